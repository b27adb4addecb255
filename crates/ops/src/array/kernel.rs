use std::fmt;
use std::sync::Arc;

use super::values::exprs;
use super::{Arguments, Array};
use crate::expr::{Beyond, Built, Expr};
use crate::wgsl::{Binding, Fit, Source};
use crate::{DType, Element};
use wavefold_core::{Resource, wgpu};
use wavefold_ir::{Dispatch, Slot};

/// One dispatch of your own compute shader, from [`Wgsl::kernel`](crate::Wgsl::kernel).
///
/// Give an array to each buffer that it uses, by the variable's name; group and binding numbers do not
/// matter. Its [`result`](Self::result)s are arrays like any others, and those asked for together share
/// the dispatch.
///
/// An array's type must be that of the variable's scalars. Structs take `u32` too, as from
/// [`Structs::words`](crate::Structs::words), and `u32` takes narrower types, packed. `arrayLength` is
/// exact, but where a length is on the device it gives the capacity. An `array<vec3<f32>>` takes the shape `[n, 3]`, which
/// is padded for it, or `[n, 4]`.
///
/// A source that defines a type `Value`, an operator on it as for [`Wgsl::reduce`](crate::Wgsl::reduce),
/// and `const WORKGROUP`, its number of threads, can call these blocks. `WORKGROUP` is a multiple of 16,
/// every thread must make each call, and `thread` is its `local_invocation_index`.
///
/// | Block | Gives each thread |
/// |---|---|
/// | `workgroup_reduce(value, thread) -> Value` | The total of all the threads' values |
/// | `workgroup_scan(value, thread) -> Scanned` | `.before`, the total of the earlier threads', and `.total` |
///
/// ```
/// use wavefold::{Array, Engine, Wgsl};
///
/// let wgsl = Wgsl::new("
///     @group(0) @binding(0) var<storage, read> x: array<f32>;
///     @group(0) @binding(1) var<storage, read_write> y: array<f32>;
///     @compute @workgroup_size(64)
///     fn reverse(@builtin(global_invocation_id) id: vec3<u32>) {
///         if id.x < arrayLength(&y) { y[id.x] = x[arrayLength(&x) - 1u - id.x]; }
///     }
/// ")?;
/// let x = Array::from_vec(vec![1.0_f32, 2.0, 3.0]);
/// let y: Array<f32> = wgsl.kernel("reverse", [1, 1, 1]).input("x", &x).output("y", [3]).result("y");
/// assert_eq!(Engine::gpu()?.read(&y)?, [3.0, 2.0, 1.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Kernel {
    source: Arc<Source>,
    name: String,
    groups: Workgroups,
    given: Vec<Given>,
    /// Its textures and samplers, by their variables.
    others: Vec<(String, Resource)>,
}

#[derive(Clone)]
pub(super) enum Workgroups {
    Fixed([u32; 3]),
    /// Their counts, and the most along x.
    Counted(Expr, u32),
}

impl Workgroups {
    fn most(&self) -> [u32; 3] {
        match *self {
            Self::Fixed(groups) => groups,
            Self::Counted(_, most) => [most, 1, 1],
        }
    }
}

#[derive(Clone)]
struct Given {
    variable: String,
    /// What it holds before the kernel runs, or the mistake in giving it.
    array: Expr,
    written: bool,
    zeros: bool,
    /// Whether a fourth element has been put after each three.
    padded: bool,
}

/// The words of a buffer that holds one value, from the arrays that stand for its scalars.
fn pack(source: &Source, name: &str, binding: &Binding, values: &[Expr]) -> Built {
    let leaves = source.leaves(name, binding)?;
    let (_, scalars) = Fit::split(&format!("`{name}` holds"), &leaves, values)?;
    let mut words = vec![Expr::full(DType::U32, &[1], 0); binding.bytes.div_ceil(4)];
    for (leaf, scalar) in leaves.iter().zip(scalars) {
        words[leaf.offset / 4] = scalar.bitcast(DType::U32).reshape(&[1]);
    }
    let words = Expr::concatenate(DType::U32, &words, 0);
    Ok(words.bitcast(binding.dtype.unwrap_or(DType::U32)))
}

impl Given {
    fn check(&self, binding: &Binding) -> Built<()> {
        let (name, dtype, count) = (&self.variable, self.array.dtype, self.array.count()?);
        let words = dtype == DType::U32 && binding.has_structs;
        if !(binding.dtype == Some(dtype)
            || words
            || (binding.dtype == Some(DType::U32) && dtype.bytes() < 4))
        {
            let held = binding
                .dtype
                .map_or("several types, so it takes u32 words".to_owned(), |dtype| dtype.to_string());
            Err(format!("`{name}` holds {held}, but was given an array of {dtype}"))?;
        }
        let (bytes, least) = ((count * dtype.bytes()).next_multiple_of(4), binding.bytes);
        if bytes < least || (binding.repeats && !bytes.is_multiple_of(least)) {
            let rule = if binding.repeats { "a positive multiple of" } else { "at least" };
            Err(format!(
                "`{name}` needs {rule} {least} bytes, but its {count} elements of {dtype} are {bytes}"
            ))?;
        }
        Ok(())
    }
}

impl Kernel {
    pub(super) fn new(source: Arc<Source>, name: &str, groups: Workgroups) -> Self {
        Self { source, name: name.to_owned(), groups, given: Vec::new(), others: Vec::new() }
    }

    #[track_caller]
    fn give(
        mut self,
        variable: &str,
        written: bool,
        zeros: bool,
        make: impl FnOnce(&Source, &Binding) -> Built,
    ) -> Self {
        let mut padded = false;
        let array = Expr::attempt(DType::U32, || {
            let binding = self.source.binding(variable)?;
            if self.given.iter().any(|given| given.variable == variable) {
                Err(format!("`{variable}` is given twice"))?;
            }
            if binding.written != written {
                let advice = if written {
                    "is read-only; give it as an `input`"
                } else {
                    "is read_write; give it as an `output` or an `update`"
                };
                Err(format!("`{variable}` {advice}"))?;
            }
            let array = make(&self.source, &binding)?;
            let mut widths = vec![(0, 0); array.shape()?.len()];
            padded = binding.has_gaps && widths.len() > 1 && array.shape()?.ends_with(&[3]);
            widths.last_mut().filter(|_| padded).into_iter().for_each(|last| last.1 = 1);
            Ok(array.pad(&widths, &Beyond::Value(array.like(0.0))))
        });
        self.given.push(Given {
            variable: variable.to_owned(),
            array: array.located(),
            written,
            zeros,
            padded,
        });
        self
    }

    /// Gives a read-only storage or uniform variable one array, or else [`Arguments`] for the parts of its value.
    #[track_caller]
    pub fn input(self, variable: &str, values: impl Arguments) -> Self {
        self.give(variable, false, false, |source, binding| match &exprs(values)[..] {
            [array] => Ok(array.clone()),
            scalars => pack(source, variable, binding, scalars),
        })
    }

    /// Gives a `read_write` variable an array of zeros. Its type is that of the variable's scalars, or
    /// `u32` if it has structs, and `shape` counts those.
    #[track_caller]
    pub fn output(self, variable: &str, shape: impl AsRef<[usize]>) -> Self {
        self.give(variable, true, true, |_, binding| {
            let dtype = binding.dtype.filter(|_| !binding.has_structs).unwrap_or(DType::U32);
            Ok(Expr::full(dtype, shape.as_ref(), 0))
        })
    }

    /// Gives a `read_write` variable a copy of `array`, which itself stays as it is.
    #[track_caller]
    pub fn update<T: Element>(self, variable: &str, array: &Array<T>) -> Self {
        self.give(variable, true, false, |_, _| Ok(array.expr.clone()))
    }

    /// Gives a texture variable a view of the engine's device. It is live, as one from
    /// [`Engine::wrap_texture`](crate::Engine::wrap_texture) is.
    ///
    /// A kernel that writes a storage texture has no results, and runs only by
    /// [`PlanBuilder::dispatch`](crate::PlanBuilder::dispatch).
    pub fn texture(mut self, variable: &str, view: &wgpu::TextureView) -> Self {
        self.others.push((variable.to_owned(), Resource::View(view.clone())));
        self
    }

    /// Gives a sampler variable a sampler of the engine's device.
    pub fn sampler(mut self, variable: &str, sampler: &wgpu::Sampler) -> Self {
        self.others.push((variable.to_owned(), Resource::Sampler(sampler.clone())));
        self
    }

    /// What the kernel leaves in an [`output`](Self::output) or an [`update`](Self::update).
    #[track_caller]
    pub fn result<T: Element>(&self, variable: &str) -> Array<T> {
        Array::new(Expr::attempt(T::DTYPE, || self.build(variable, T::DTYPE)))
    }

    /// The launch, unless it has no workgroups; and whether it writes textures.
    fn launch(&self) -> Built<(Option<Expr>, bool)> {
        self.given.iter().try_for_each(|given| given.array.shape().map(drop))?;
        let (written, read): (Vec<&Given>, Vec<&Given>) = self.given.iter().partition(|given| given.written);
        let (all, mut handles) = ([read, written].concat(), Vec::new());
        for (number, (variable, resource)) in self.others.iter().enumerate() {
            if self.others[..number].iter().any(|other| other.0 == *variable) {
                Err(format!("`{variable}` is given twice"))?;
            }
            handles.push(self.source.handle(variable, resource, &self.others)?);
        }
        let variables =
            all.iter().map(|given| &given.variable[..]).chain(self.others.iter().map(|other| &other.0[..]));
        let code = self.source.kernel(&self.name, &Vec::from_iter(variables))?;
        let (mut inputs, mut launch) = (
            Vec::new(),
            Dispatch { code, groups: self.groups.most(), counted: None, slots: Vec::new(), handles },
        );
        let paints = launch.writes_textures();
        if launch.groups.contains(&0) {
            return Ok((None, paints));
        }
        for given in all {
            given.check(&self.source.binding(&given.variable)?)?;
            let (input, dtype, count) =
                ((!given.zeros).then_some(inputs.len()), given.array.dtype, given.array.count()?);
            inputs.extend(input.map(|_| given.array.clone()));
            launch.slots.push(Slot { dtype, count, input, written: given.written });
        }
        if let Workgroups::Counted(counts, _) = &self.groups {
            launch.counted = Some(inputs.len());
            inputs.push(counts.clone());
        }
        Ok((Some(Expr::launch(launch, &inputs, self.others.iter().map(|other| other.1.clone()))), paints))
    }

    fn build(&self, variable: &str, dtype: DType) -> Built {
        self.given.iter().try_for_each(|given| given.array.shape().map(drop))?;
        let mut written = self.given.iter().filter(|given| given.written).enumerate();
        let (number, Given { array: before, padded, .. }) = written
            .find(|(_, given)| given.variable == variable)
            .ok_or_else(|| format!("{variable:?} was not given as an `output` or an `update`"))?;
        if before.dtype != dtype {
            Err(format!("`{variable}` is an array of {}, not of {dtype}", before.dtype))?;
        }
        match self.launch()? {
            (_, true) => Err(format!(
                "`{}` writes a texture, so it has no results; `dispatch` it in a plan",
                self.name
            ))?,
            (launch, _) => {
                let after = launch.map_or(Ok(before.clone()), |launch| launch.left_in(number, before))?;
                Ok(if *padded { after.range(after.shape()?.len() - 1, 0, 3) } else { after })
            }
        }
    }

    /// Its launch, for a plan that wants only the textures that it writes.
    pub(crate) fn for_textures(&self) -> Option<Expr> {
        let launch = self.launch().and_then(|(launch, paints)| match paints {
            true => Ok(launch),
            false => Err(format!("`{}` writes no texture; `write` its `result`s instead", self.name))?,
        });
        launch.transpose().map(|launch| Expr::attempt(DType::U32, || launch))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Kernel")
            .field("name", &self.name)
            .field("workgroups", &self.groups.most())
            .finish_non_exhaustive()
    }
}
