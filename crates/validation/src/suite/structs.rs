//! Arrays of structs.

use bytemuck::{Pod, Zeroable};
use wavefold::{Array, DType, Structs};

use super::Outcome;
use super::bench::{Bench, Expectation, listing};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Joint {
    pub(super) angle: i32,
    pub(super) colour: [u8; 3],
    pub(super) flag: i8,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Body {
    pub(super) id: u64,
    pub(super) place: [u32; 3],
    pub(super) weights: [i16; 2],
    pub(super) joints: [Joint; 2],
}

pub(super) fn random<S: Pod>(bench: &mut Bench<'_>, count: usize) -> Vec<S> {
    let words: Vec<u32> = bench.random.ordinary(DType::U32, &[count * size_of::<S>() / 4]).to_vec();
    bytemuck::pod_collect_to_vec(&words)
}

pub(super) fn same<S: Pod>(
    label: &str,
    structs: &Structs<S>,
    want: impl IntoIterator<Item = S>,
) -> Expectation {
    listing(label, structs.words(), bytemuck::pod_collect_to_vec(&Vec::from_iter(want)))
}

pub(super) fn fields(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for count in [0, 1, 1021] {
        let [host, other]: [Vec<Body>; 2] = [random(bench, count), random(bench, count)];
        let (bodies, others) = (Structs::from_vec(host.clone()), Structs::from_vec(other.clone()));
        let (joints, all_joints) =
            (bodies.nested(|body| &body.joints), || host.iter().flat_map(|body| body.joints));
        let mixed = bodies
            .with(|body| &body.id, others.field(|body| &body.id))
            .with(|body| &body.place[1], 7)
            .with(|body| &body.weights[1], others.field(|body| &body.weights[0]))
            .with(|body| &body.joints[1].colour, others.field(|body| &body.joints[0].colour));
        let mix = |(&body, other): (&Body, &Body)| Body {
            id: other.id,
            place: [body.place[0], 7, body.place[2]],
            weights: [body.weights[0], other.weights[0]],
            joints: [body.joints[0], Joint { colour: other.joints[0].colour, ..body.joints[1] }],
        };
        let expectations = [
            listing("id", bodies.field(|body| &body.id), host.iter().map(|body| body.id)),
            listing("place", bodies.field(|body| &body.place), host.iter().flat_map(|body| body.place)),
            listing("weights", bodies.field(|body| &body.weights), host.iter().flat_map(|body| body.weights)),
            listing("angle", joints.field(|joint| &joint.angle), all_joints().map(|joint| joint.angle)),
            listing(
                "colour",
                joints.field(|joint| &joint.colour),
                all_joints().flat_map(|joint| joint.colour),
            ),
            listing("flag", joints.field(|joint| &joint.flag), all_joints().map(|joint| joint.flag)),
            same("nested", &joints, all_joints()),
            same("with", &mixed, host.iter().zip(&other).map(mix)),
            same(
                "nested with",
                &joints.with(|joint| &joint.flag, -2),
                all_joints().map(|joint| Joint { flag: -2, ..joint }),
            ),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

/// To columns and back, on both sides of the tiles that structs go through.
fn round_trip<const WIDTH: usize>(bench: &mut Bench<'_>) -> Outcome {
    for count in [2, 127, 128, 129, 257, 1024, 5003] {
        let host: Vec<[u32; WIDTH]> = random(bench, count);
        let structs = Structs::from_vec(host.clone());
        let column = |field: usize| host.iter().map(move |each| each[field]);
        let columns: Vec<_> = (0..WIDTH)
            .map(|field| listing(field, structs.field(|each| &each[field]), column(field)))
            .collect();
        bench.expect(&columns, &[])?;
        let fill = |structs: Structs<[u32; WIDTH]>, field| {
            structs.with(|each| &each[field], Array::from_vec(column(field).collect()))
        };
        bench.expect(
            &[same("from columns", &(0..WIDTH).fold(Structs::zeroed(count), fill), host.clone())],
            &[],
        )?;
    }
    Ok(())
}

pub(super) fn columns(bench: &mut Bench<'_>, _: DType) -> Outcome {
    round_trip::<3>(bench)?;
    round_trip::<8>(bench)
}

/// Whole structs, gathered, filtered and sorted.
pub(super) fn rows(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for count in [0, 1, 3001] {
        let host: Vec<Body> = random(bench, count);
        let bodies = Structs::from_vec(host.clone());
        let kept = bodies.filter(&bodies.field(|body| &body.weights[0]).gt(0));
        let sorted = kept.sort_by_key(&kept.field(|body| &body.joints[1].flag));
        let mut want: Vec<Body> = host.iter().copied().filter(|body| body.weights[0] > 0).collect();
        want.sort_by_key(|body| body.joints[1].flag);

        let at: Vec<u32> = (0..50).map(|_| bench.random.below(count + 20) as u32).chain([u32::MAX]).collect();
        let gathered = |from: &[Body]| {
            at.iter().map(|&at| from.get(at as usize).copied().unwrap_or(Body::zeroed())).collect::<Vec<_>>()
        };
        let (indices, ids) = (Array::from_vec(at.clone()), sorted.field(|body| &body.id));
        let expectations = [
            same("sorted", &sorted, want.clone()),
            same("gathered", &bodies.gather_or_zeroed(&indices), gathered(&host)),
            same("gathered after sorting", &sorted.gather_or_zeroed(&indices), gathered(&want)),
            same("head", &sorted.head(5), want.iter().copied().take(5)),
            same(
                "with",
                &sorted.with(|body| &body.id, !&ids),
                want.iter().map(|&body| Body { id: !body.id, ..body }),
            ),
            same("through words", &Structs::from_words(&sorted.words()), want.clone()),
            listing("a field", ids, want.iter().map(|body| body.id)),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}
