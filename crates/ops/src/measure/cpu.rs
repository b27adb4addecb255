//! The processor's speed.

use std::hint::black_box;

use rayon::prelude::*;
use web_time::Instant;

/// Larger than the caches of most processors, twice over.
const COPIED_BYTES: usize = 128 << 20;
const TURNS: usize = 1 << 20;
/// A multiplication of integers waits this many cycles for the one before, on nearly every processor.
const MULTIPLY_CYCLES: f64 = 3.0;

/// The speed of the host's processor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CpuProbe {
    /// The threads that rayon uses.
    pub threads: usize,
    /// The bandwidth of a copy on all of them, counting bytes read and written.
    pub bytes_per_second: f64,
    /// The same on one.
    pub core_bytes_per_second: f64,
    /// The peak `f32` operations a second on all of them. A multiply-add is two.
    pub flops: f64,
    /// Estimated from a chain of multiplications: a core's clock.
    pub core_cycles_per_second: f64,
}

/// The least seconds of a few calls.
fn seconds(mut call: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        call();
        start.elapsed().as_secs_f64().max(1e-6)
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}

/// Multiplies and adds in as many chains as fill the vector registers, and returns the operations done.
#[multiversion::multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn arithmetic() -> usize {
    use multiversion::target::target_cfg_f;
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const LANES: usize = if target_cfg_f!(target_feature = "avx512f") {
        192
    } else if FUSED {
        80
    } else {
        48
    };
    let (mut chains, [a, b]) = (black_box([1.0_f32; LANES]), black_box([0.5_f32, 1.0]));
    for _ in 0..TURNS {
        for x in &mut chains {
            *x = if FUSED { x.mul_add(a, b) } else { *x * a + b };
        }
    }
    black_box(chains);
    2 * LANES * TURNS
}

pub(super) fn measure() -> CpuProbe {
    let (threads, from, mut to) =
        (rayon::current_num_threads(), vec![1_u8; COPIED_BYTES], vec![2_u8; COPIED_BYTES]);
    let share = COPIED_BYTES.div_ceil(threads);
    let together = seconds(|| {
        black_box(&mut to)
            .par_chunks_mut(share)
            .zip(from.par_chunks(share))
            .for_each(|(to, from)| to.copy_from_slice(from))
    });
    let alone = seconds(|| black_box(&mut to).copy_from_slice(&from));
    let mut operations = 0.0;
    let computing = seconds(|| {
        operations = (0..4 * threads).into_par_iter().with_max_len(1).map(|_| arithmetic() as f64).sum()
    });
    let waiting = seconds(|| _ = black_box((0..4 * TURNS).fold(black_box(3_u64), |x, _| x.wrapping_mul(x))));
    CpuProbe {
        threads,
        bytes_per_second: (2.0 * COPIED_BYTES as f64 / together).round(),
        core_bytes_per_second: (2.0 * COPIED_BYTES as f64 / alone).round(),
        flops: (operations / computing).round(),
        core_cycles_per_second: (MULTIPLY_CYCLES * (4 * TURNS) as f64 / waiting).round(),
    }
}
