use super::*;
use crate::graph::Split;
use crate::{AnyArray, Array, Axes};

const BUDGET: Budget = Budget { buffers: 8, weight: 256, state_bytes: 64, threads: 256 };

fn input(shape: &[usize]) -> Array<f32> {
    Array::from_vec(vec![0.0; shape.iter().product()]).reshape(shape)
}

fn stages(outputs: &[AnyArray]) -> Vec<Stage> {
    let nodes: Vec<_> = outputs.iter().map(|output| &output.0.resolve().unwrap().node).collect();
    schedule(&Graph::flatten(&nodes).0, BUDGET)
}

/// For each stage: arrays loaded, arrays stored.
fn traffic(outputs: &[AnyArray]) -> Vec<(usize, usize)> {
    let count = |stage: &Stage| {
        (stage.loads().collect::<HashSet<_>>().len(), stage.stores.len() + stage.results.len())
    };
    stages(outputs).iter().map(count).collect()
}

#[test]
fn a_chain_is_one_stage_even_into_a_reduction() {
    let (a, b) = (input(&[100]), input(&[100]));
    assert_eq!(traffic(&[((&a * &b + 1.0).tanh() * 0.5).into()]), [(2, 1)]);
    assert_eq!(traffic(&[(&a - &b).square().mean().sqrt().into()]), [(2, 1)]);
    assert_eq!(traffic(&[(&a + &b).into(), ((&a + &b) * 2.0).into()]), [(2, 2)]);
}

#[test]
fn five_statistics_share_a_pass_under_default_limits() {
    let x = input(&[100]);
    let five = [x.min().into(), x.max().into(), x.mean().into(), x.var().into(), x.argmax().into()];
    assert_eq!(traffic(&five), [(1, 5)]);
}

#[test]
fn standardising_takes_two_stages_and_one_if_by_rows() {
    let x = input(&[10, 10]);
    assert_eq!(traffic(&[((&x - x.mean()) / x.std()).into()]), [(1, 2), (3, 1)]);
    let rows = || Axes::keep(1);
    assert_eq!(traffic(&[((&x - x.mean_axis(rows())) / x.std_axis(rows())).into()]), [(1, 1)]);
    assert_eq!(traffic(&[x.softmax(1).into()]), [(1, 1)]);
    assert_eq!(traffic(&[x.logsumexp(1).into()]), [(1, 1)]);
    assert_eq!(stages(&[input(&[2, 20_000]).softmax(1).into()]).len(), 3);
}

#[test]
fn a_row_result_used_in_another_row_is_not_fused() {
    let x = input(&[10, 10]);
    assert_eq!(stages(&[(&x - x.sum_axis(1)).into()]).len(), 2);
    assert_eq!(stages(&[(&x - x.sum_axis(Axes::keep(1)).flip(0)).into()]).len(), 2);
}

#[test]
fn many_inputs_and_long_chains_are_split_within_the_budget() {
    let sum = (1..40).fold(input(&[4]), |sum, _| sum + input(&[4]));
    let chain = (0..5000).fold(input(&[4]), |x, _| &x * &x + 1.0);
    for (array, most) in [(sum, 8), (chain, 70)] {
        let stages = stages(&[array.into()]);
        assert!((2..=most).contains(&stages.len()), "{}", stages.len());
        assert!(stages.iter().all(|stage| stage.fits(&BUDGET)));
    }
}

#[test]
fn views_that_multiply_paths_stay_bounded() {
    let tangle = (0..60).fold(input(&[8, 8]), |x, turn| x.transpose().roll(0, turn) + x.flip(1));
    assert!(stages(&[tangle.into()]).iter().all(|stage| stage.body.instrs.len() < 1000));
}

#[test]
fn a_transposed_reduction_reads_in_memory_order() {
    let x = input(&[30, 50]).transpose();
    let by_rows = stages(&[x.sum_axis(1).into()]);
    assert_eq!(by_rows[0].kind, Kind::Reduce(Split { outer: 1, length: 30, inner: 50 }));
    for stage in by_rows.iter().chain(&stages(&[x.sum().into(), x.sum_axis(0).into()])) {
        assert!(stage.body.loads().all(|(_, at)| at == Program::POSITION));
    }
}
