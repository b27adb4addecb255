//! Loops in plans.

use wavefold::{Array, Edge, Param, Wgsl, iterate, iterate_while};

use super::Host;
use crate::assert_fails;

/// Solves `(2 + 1) x - left - right = b` by conjugate gradients.
fn solve(b: &Array<f32>, tolerance: &Param<f32>) -> (Array<f32>, Array<u32>) {
    let first = (Array::zeros(b.shape().unwrap()), b.clone(), b.clone(), b.dot(b));
    let ((x, ..), steps) = iterate_while(first, 200, |(x, r, p, size)| {
        let q = &p * 3.0 - p.shift(0, 1, 0.0) - p.shift(0, -1, 0.0);
        let length = &size / p.dot(&q);
        let (x, r) = (x + &p * &length, r - q * length);
        let next = r.dot(&r);
        let p = &r + p * (&next / size);
        ((x, r, p, next.clone()), next.sqrt().gt(tolerance))
    });
    (x, steps)
}

#[test]
fn a_solver_stops_on_the_device_at_another_step_each_frame() {
    for host in Host::both() {
        let b = Vec::from_iter((0..999).map(|at| (at as f32 * 0.7).sin() + (at % 5) as f32));
        let (input, out, count) = (host.buffer(&b), host.buffer(&[0.0_f32; 999]), host.buffer(&[0_u32]));
        let tolerance = Param::new(0.0);
        let (x, steps) = solve(&host.wrap(&input), &tolerance);
        let mut plan =
            host.engine.plan().write(&x, &out, 0).write(&steps.cast::<f32>(), &count, 0).build().unwrap();
        let (before, mut taken) = (host.engine.stats(), Vec::new());
        for wanted in [1e-3, 1.0, 0.3, 1e-2] {
            let mut encoder = host.encoder();
            plan.set(&tolerance, wanted).unwrap();
            plan.encode(&mut encoder).unwrap();
            assert!(!taken.is_empty() || host.engine.stats().downloaded_bytes == before.downloaded_bytes);
            host.submit(encoder);
            let x = host.read(&out);
            let at = |at: usize| x.get(at).copied().unwrap_or(0.0);
            let gap = |row: usize| (3.0 * x[row] - at(row.wrapping_sub(1)) - at(row + 1) - b[row]).powi(2);
            let residual = (0..999).map(gap).sum::<f32>().sqrt();
            assert!(residual <= wanted * 1.05 && residual > wanted / 5.0, "{residual} for {wanted}");
            taken.push(host.read(&count)[0] as u32);
            assert_eq!(taken.last(), Some(&host.engine.scalar(&steps).unwrap()));
        }
        assert!(taken[0] < 20 && taken.iter().any(|steps| steps % 2 != taken[0] % 2), "{taken:?}");
    }
}

#[test]
fn a_step_is_compiled_once_and_its_state_takes_two_buffers() {
    let host = Host::new(false);
    let buffer = host.buffer(&vec![1.0_f32; 4096]);
    let build = |times| {
        let grid = host.wrap(&buffer).reshape([64, 64]);
        let last =
            iterate(grid, times, |u| u.shift(0, 1, Edge::Clamp) + u.shift(1, -1, Edge::Mirror) - &u + 1.0);
        host.engine.plan().write(&last, &buffer, 0).build().unwrap()
    };
    let (few, compiled) = (build(3), host.engine.stats().pipelines_compiled);
    let (many, mut encoder) = (build(300), host.encoder());
    assert_eq!((host.engine.stats().pipelines_compiled, many.memory_bytes()), (compiled, few.memory_bytes()));
    assert!(many.memory_bytes() <= 3 * 4096 * 4);
    let reports = many.encode_timed(&mut encoder).unwrap();
    host.submit(encoder);
    assert_eq!(Vec::from_iter(host.take(reports).iter().map(|report| report.dispatches)), [1, 300, 1]);
    assert_eq!(host.read(&buffer), vec![301.0; 4096]);
}

#[test]
fn a_kernel_that_updates_the_state_stops_with_the_loop() {
    let wgsl = Wgsl::new(
        "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
         @compute @workgroup_size(4) fn double(@builtin(local_invocation_index) at: u32) { x[at] *= 2.0; }",
    )
    .unwrap();
    let host = Host::new(false);
    for (limit, want) in [(7.0, 8.0), (9.0, 16.0)] {
        let (last, _) = iterate_while(Array::full([4], 1.0_f32), 10, |x| {
            let x: Array<f32> = wgsl.kernel("double", [1; 3]).update("x", &x).result("x");
            (x.clone(), x.max().lt(limit))
        });
        let mut encoder = host.encoder();
        let later = host.engine.read_later(&mut encoder, &last).unwrap();
        host.submit(encoder);
        assert_eq!(host.take(later), [want; 4]);
    }
}

#[test]
fn a_plan_refuses_more_steps_than_a_frame_can_hold() {
    let host = Host::new(false);
    let endless = iterate(Array::scalar(1.0_f32), 1_000_000_000, |x| x + 1.0);
    assert_fails(host.engine.plan().write(&endless, &host.buffer(&[0.0_f32]), 0).build(), &["fewer steps"]);
}
