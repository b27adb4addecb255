use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use wavefold_core::Result;

use super::filter::sealed::Number;
use super::kernel::Workgroups;
use super::values::{exprs, sealed::Take};
use super::{Arguments, Count, Kernel, Results, Scan};
use crate::DType;
use crate::expr::{Built, Expr};
use crate::wgsl::Source;

/// Your own WGSL, as functions to [`call`](Self::call) on arrays, an operator to [`reduce`](Self::reduce)
/// and [`scan`](Self::scan) with, or whole [`kernel`](Self::kernel)s.
///
/// The source is ordinary WGSL, and its names never meet wavefold's or another source's. It runs with
/// all of wgpu's checks, and WGSL's own rules for NaN, overflow and accuracy. A clone is the same source.
///
/// ```
/// use wavefold::{Array, Engine, Wgsl};
///
/// let wgsl = Wgsl::new("fn fade(x: f32, edge: f32) -> f32 { return smoothstep(0.0, edge, x); }")?;
/// let x = Array::from_vec(vec![0.0_f32, 1.0, 4.0]);
/// let faded: Array<f32> = wgsl.call("fade", (&x, 2.0_f32));
/// assert_eq!(Engine::gpu()?.scalar(&faded.sum())?, 1.5); // one kernel
/// # Ok::<(), wavefold::Error>(())
/// ```
#[derive(Clone)]
pub struct Wgsl(pub(super) Arc<Source>);

/// The arrays that `build` gives, or else its mistake in each.
#[track_caller]
fn results<R: Take>(build: impl FnOnce() -> Built<Vec<Expr>>) -> R {
    let (built, location, mut numbers) = (build(), Location::caller(), 0..);
    R::take(&mut |dtype| {
        let number = numbers.next().unwrap_or_default();
        Expr::attempt(dtype, || built.as_ref().map(|exprs| exprs[number].clone()).map_err(Clone::clone))
            .located_at(location)
    })
}

impl Wgsl {
    /// Checks `source`, without a device. An [`Error::Shader`](wavefold_core::Error::Shader) quotes the line at fault.
    pub fn new(source: &str) -> Result<Self> {
        Ok(Self(Arc::new(Source::new(source)?)))
    }

    /// Applies the function `name` to each element of the `arguments`, which broadcast. It fuses like a
    /// built-in one.
    ///
    /// Its parameters and its result are made of `f32`, `i32`, `u32` and `bool`: vectors, matrices,
    /// structs and fixed arrays have one Rust array for each scalar, in order. Or one array stands for a whole vector or
    /// matrix, along its last axes: `[n, 3]` for a `vec3`. Those are indexed as in WGSL, where `m[0]` is a column.
    ///
    /// It may call other functions, and use no variable outside them.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let wgsl = Wgsl::new("fn swap(v: vec2<u32>) -> vec2<u32> { return v.yx; }")?;
    /// let (first, _): (Array<u32>, Array<u32>) = wgsl.call("swap", (Array::<u32>::arange(2), 7_u32));
    /// assert_eq!(engine.read(&first)?, [7, 7]);
    /// let pairs: Array<u32> = wgsl.call("swap", Array::<u32>::arange(4).reshape([2, 2]));
    /// assert_eq!(engine.read(&pairs)?, [1, 0, 3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn call<R: Results>(&self, name: &str, arguments: impl Arguments) -> R {
        let (arguments, mut wanted) = (exprs(arguments), Vec::new());
        R::dtypes(&mut wanted);
        results(|| self.0.call(name, &arguments, &wanted))
    }

    /// The total of all the `values` in row-major order, or the identity if there are none.
    ///
    /// The source's `fn identity() -> T` and `fn combine(a: T, b: T) -> T` are the operator. It must be
    /// associative, and need not commute: `a` is always the earlier. `T` has up to 16 scalars, given as
    /// for [`call`](Self::call).
    ///
    /// ```
    /// # use wavefold::{Array, Engine, Wgsl};
    /// // Each value is the map x * scale + shift, and they are applied one after another.
    /// let affine = Wgsl::new("
    ///     fn identity() -> vec2<f32> { return vec2(1.0, 0.0); }
    ///     fn combine(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> { return vec2(a.x * b.x, a.y * b.x + b.y); }
    /// ")?;
    /// let (scale, shift) = affine.reduce((0.5_f32, &Array::from_vec(vec![8.0_f32, 2.0, 1.0])));
    /// assert_eq!(Engine::gpu()?.scalar((&scale, &shift))?, (0.125, 4.0));
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce<A: Arguments>(&self, values: A) -> A::Arrays {
        let values = exprs(values);
        results(|| self.0.with_operator(&values, Expr::fold_by))
    }

    /// The running totals of the `values`, by the operator of [`reduce`](Self::reduce), as a [`Scan`] says.
    /// The last along an axis or a segment is its total.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let last_seen = Wgsl::new("
    ///     fn identity() -> u32 { return 0u; }
    ///     fn combine(a: u32, b: u32) -> u32 { return select(b, a, b == 0u); }
    /// ")?;
    /// let filled = last_seen.scan(&Array::from_vec(vec![4_u32, 0, 9, 0]), Scan::inclusive());
    /// assert_eq!(engine.read(&filled)?, [4, 4, 9, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn scan<A: Arguments>(&self, values: A, how: Scan) -> A::Arrays {
        let values = exprs(values);
        results(|| {
            self.0
                .with_operator(&values, |code, values| Expr::scan_by(code, values, how.exclusive, &how.along))
        })
    }

    /// The compute entry point `name`, to be dispatched with this many `workgroups` along each axis.
    pub fn kernel(&self, name: &str, workgroups: [u32; 3]) -> Kernel {
        Kernel::new(self.0.clone(), name, Workgroups::Fixed(workgroups))
    }

    /// The compute entry point `name`, with as many workgroups along x as `count` threads need. The count may be on the
    /// device. The kernel must leave the last workgroup's spare threads idle, so give it the count too.
    ///
    /// ```
    /// # use wavefold::{Array, Engine, Wgsl};
    /// let wgsl = Wgsl::new("
    ///     @group(0) @binding(0) var<uniform> count: u32;
    ///     @group(0) @binding(1) var<storage, read_write> x: array<i32>;
    ///     @compute @workgroup_size(64)
    ///     fn double(@builtin(global_invocation_id) id: vec3<u32>) {
    ///         if id.x < count { x[id.x] *= 2; }
    ///     }
    /// ")?;
    /// let all = Array::from_vec(vec![3, -1, 4]);
    /// let x = all.filter(&all.gt(0));
    /// let doubled = wgsl.kernel_over("double", x.length()).input("count", x.length()).update("x", &x);
    /// assert_eq!(Engine::gpu()?.read(&doubled.result::<i32>("x"))?, [6, 8]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn kernel_over(&self, name: &str, count: impl Count) -> Kernel {
        let threads = self.0.threads(name);
        let workgroups = match count.number() {
            Number::Fixed(count) => {
                Workgroups::Fixed([count.div_ceil(threads as usize).try_into().unwrap_or(u32::MAX), 1, 1])
            }
            Number::Scalar(count) => {
                let counted = count.workgroups(threads);
                let most = counted.as_ref().map_or(1, |counted| counted.1);
                Workgroups::Counted(Expr::attempt(DType::U32, || Ok(counted?.0)).located(), most)
            }
        };
        Kernel::new(self.0.clone(), name, workgroups)
    }
}

impl fmt::Debug for Wgsl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Wgsl").finish_non_exhaustive()
    }
}
