use wavefold::wgpu::Features;
use wavefold::{AnyArray, Array, DType, Element, Engine, Error, Wgsl};

use super::Outcome;
use crate::{Failure, Generator, Sample, Tensor, Tolerance, compare_each};

/// A result to check.
pub(super) struct Expectation {
    pub(super) label: String,
    pub(super) array: AnyArray,
    pub(super) want: Tensor,
    /// One for all elements, or one for each.
    pub(super) tolerances: Vec<Tolerance>,
}

impl Expectation {
    pub(super) fn new(
        label: impl ToString,
        array: Option<AnyArray>,
        want: Tensor,
        tolerances: Vec<Tolerance>,
    ) -> Result<Self, Failure> {
        let label = label.to_string();
        let array = array.ok_or_else(|| Failure::Wrong(format!("{label} is not defined for this type")))?;
        Ok(Self { label, array, want, tolerances })
    }

    pub(super) fn exact(
        label: impl ToString,
        array: Option<AnyArray>,
        want: Tensor,
    ) -> Result<Self, Failure> {
        Self::new(label, array, want, vec![Tolerance::Exact])
    }
}

/// That `array` is exactly `want`.
pub(super) fn exactly<T: Element>(label: impl ToString, array: Array<T>, want: Tensor) -> Expectation {
    Expectation { label: label.to_string(), array: array.into(), want, tolerances: vec![Tolerance::Exact] }
}

/// That `array` has exactly these elements.
pub(super) fn listing<T: Sample>(
    label: impl ToString,
    array: Array<T>,
    want: impl IntoIterator<Item = T>,
) -> Expectation {
    exactly(label, array.flatten(), Tensor::from_slice(&Vec::from_iter(want)))
}

/// Defines a check of a type given as a value, from a function that is generic over a class of types.
macro_rules! for_type {
    ($class:ident: $name:ident = $generic:ident) => {
        pub(super) fn $name(bench: &mut Bench<'_>, dtype: wavefold::DType) -> Outcome {
            let unfit = || Err(crate::Failure::Wrong(format!("this check is not for {dtype}")));
            crate::with_type!($class T = dtype => $generic::<T>(bench)).unwrap_or_else(unfit)
        }
    };
}

pub(super) use for_type;

/// What a check works with.
pub(super) struct Bench<'a> {
    pub(super) engine: &'a Engine,
    pub(super) random: Generator,
}

impl<'a> Bench<'a> {
    pub(super) fn new(engine: &'a Engine, seed: u64) -> Self {
        Self { engine, random: Generator::new(seed) }
    }

    pub(super) fn supports(&self, dtype: DType) -> bool {
        let has_f64 = |device: &wavefold::wgpu::Device| {
            device.features().contains(Features::SHADER_F64 | Features::SHADER_INT64)
        };
        dtype != DType::F64 || self.engine.device().is_none_or(has_f64)
    }

    pub(super) fn refuses_what_it_lacks(&self) -> Outcome {
        if self.engine.device().is_none() {
            return self.refuses_gpu_work();
        }
        // An engine that chooses its side gives it to the CPU.
        let can = || self.supports(DType::F64) || self.engine.stats().cpu_jobs > 0;
        match self.engine.read(&Array::from_vec(vec![1.0_f64]).exp()) {
            Err(error @ Error::Unsupported { .. }) if !can() && error.to_string().contains("SHADER_F64") => {
                Ok(())
            }
            Ok(values) if can() && (values[0] - 1_f64.exp()).abs() < 1e-15 => Ok(()),
            other => Err(Failure::Wrong(format!(
                "exp of f64 should be refused only without SHADER_F64, but gave {other:?}"
            ))),
        }
    }

    fn refuses_gpu_work(&self) -> Outcome {
        let called: Array<f32> = Wgsl::new("fn same(x: f32) -> f32 { return x; }")?.call("same", 1.0_f32);
        for outcome in [self.engine.read(&called).map(drop), self.engine.plan().build().map(drop)] {
            if !matches!(&outcome, Err(error @ Error::Unsupported { .. }) if error.to_string().contains("CPU"))
            {
                return Err(Failure::Wrong(format!(
                    "the CPU should refuse WGSL and plans, but gave {outcome:?}"
                )));
            }
        }
        Ok(())
    }

    /// Computes the results together, in dirty memory, and checks each.
    pub(super) fn expect(&self, expectations: &[Expectation], inputs: &[&Tensor]) -> Outcome {
        poison(
            self.engine,
            expectations.iter().map(|each| each.want.values.len() * each.want.dtype.bytes()),
        )?;
        let evaluated = self.engine.eval(expectations.iter().map(|each| &each.array).collect::<Vec<_>>());
        let labels = || expectations.iter().map(|each| &each.label[..]).collect::<Vec<_>>().join(", ");
        let results = evaluated.map_err(|error| Failure::from(error).during(labels()))?;
        for (Expectation { label, want, tolerances, .. }, result) in expectations.iter().zip(&results) {
            let got = Tensor::read(self.engine, result)?;
            compare_each(&got, want, |index| tolerances[index % tolerances.len()], inputs)
                .map_err(|failure| failure.during(label))?;
        }
        Ok(())
    }
}

/// Leaves garbage in the pool's buffers of these sizes, and of the small sizes that scratch takes.
pub(crate) fn poison(engine: &Engine, sizes: impl IntoIterator<Item = usize>) -> Outcome {
    let sizes = sizes.into_iter().chain([256, 512, 1024]);
    let garbage = |bytes: usize| engine.eval(&Array::full([bytes.div_ceil(4)], 0xffa5_7e01_u32));
    Ok(sizes.map(garbage).collect::<Result<Vec<_>, _>>().map(drop)?)
}

/// The lengths on both sides of the tiles of scans and sorts, and one of many tiles.
pub(super) fn tile_sizes() -> Vec<usize> {
    let edges = [1024, 2048, 4096, 8192];
    [0, 1, 2, 17]
        .into_iter()
        .chain(edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]))
        .chain([40_003])
        .collect()
}

/// The lengths on both sides of each edge: a quad, a subgroup's and a workgroup's loads, a tile, a part.
pub(crate) fn edge_sizes() -> Vec<usize> {
    let edges = [4, 32, 128, 256, 1024, 4096, 16_384, 65_536];
    [0, 1, 2].into_iter().chain(edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1])).collect()
}
