//! Reading and writing a host's buffers, through plans.

use wavefold::wgpu::{Buffer, BufferUsages};
use wavefold::{Array, DType, Engine, Param, Plan};

use super::Outcome;
use super::bench::{Bench, for_type, listing};
use super::structs::{Body, random, same};
use crate::{Failure, Sample};

pub(super) fn buffer_of<T: Sample>(engine: &Engine, values: &[T]) -> Result<Buffer, Failure> {
    Ok(engine.to_buffer(&Array::from_vec(values.to_vec()), BufferUsages::empty())?)
}

pub(super) fn submit(engine: &Engine, plan: &Plan) -> Outcome {
    let gpu = engine.device().zip(engine.queue());
    let (device, queue) = gpu.ok_or_else(|| Failure::Wrong("a plan needs a GPU".to_owned()))?;
    let mut encoder = device.create_command_encoder(&Default::default());
    plan.encode(&mut encoder)?;
    queue.submit([encoder.finish()]);
    Ok(())
}

for_type!(Number: parts = parts_of);

/// Part of one buffer goes to part of another, or over itself, and no other byte changes.
fn parts_of<T: Sample + wavefold::Number>(bench: &mut Bench<'_>) -> Outcome {
    let (engine, size) = (bench.engine, size_of::<T>());
    for (case, count) in [0, 1, 2, 3, 5, 63, 1024, 1027, 20_001, 70_001].into_iter().enumerate() {
        // The source ends where its buffer does, or as near as whole words allow.
        let (from, to) = (bench.random.below(40) * 4_usize.div_ceil(size), bench.random.below(90));
        let source: Vec<T> = bench.random.ordinary(T::DTYPE, &[from + count]).to_vec();
        let before: Vec<T> = bench.random.ordinary(T::DTYPE, &[count + 200]).to_vec();
        let (input, output) = (buffer_of(engine, &source)?, buffer_of(engine, &before)?);
        let part = engine.wrap_at::<T>(&input, (from * size) as u64, count)?;
        let whole = engine.wrap::<T>(&output, before.len())?;

        let kept = bench.random.below(count + 2).min(count);
        let (values, new) = match case % 3 {
            0 => (part.clone(), &source[from..]),
            1 => (part.head(Param::new(kept as u32)), &source[from..from + kept]),
            _ => (whole.slice(0, ..count), &before[..count]),
        };
        submit(engine, &engine.plan().write(&values, &output, (to * size) as u64).build()?)?;
        let mut want = before.clone();
        want[to..to + new.len()].copy_from_slice(new);
        let reversed = source[from..].iter().rev().copied();
        let label = format!("{count} elements from {from} to {to}");
        bench.expect(&[listing(&label, whole, want), listing(&label, part.flip(0), reversed)], &[])?;
    }
    Ok(())
}

/// Culling, a depth sort and the arguments of a draw, with a count and a far plane that change.
pub(super) fn frame(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    const COUNT: usize = 30_011;
    let engine = bench.engine;
    let depths: Vec<f32> = bench.random.ordinary(dtype, &[COUNT]).to_vec();
    let (mut indices, mut arguments) = (vec![u32::MAX; COUNT], [6, 0, 7, 8]);
    let (index_buffer, draw) = (buffer_of(engine, &indices)?, buffer_of(engine, &arguments)?);
    let (live, far) = (Param::new(0_u32), Param::new(0.0_f32));

    let depth = engine.wrap::<f32>(&buffer_of(engine, &depths)?, COUNT)?.head(&live);
    let visible = depth.lt(&far);
    let order = Array::<u32>::arange(COUNT).head(&live).filter(&visible).sort_by_key(&depth.filter(&visible));
    let mut plan =
        engine.plan().write(&order, &index_buffer, 0).write(&visible.count_true(), &draw, 4).build()?;
    for (count, plane) in [(COUNT, 3.0), (17_000, -1.0), (0, 5.0), (COUNT + 9, -5.0), (3, 5.0)] {
        plan.set(&live, count as u32)?;
        plan.set(&far, plane)?;
        submit(engine, &plan)?;
        let mut want: Vec<u32> =
            (0..count.min(COUNT) as u32).filter(|&at| depths[at as usize] < plane).collect();
        want.sort_by(|&a, &b| depths[a as usize].total_cmp(&depths[b as usize]));
        indices[..want.len()].copy_from_slice(&want);
        arguments[1] = want.len() as u32;
        let written = [
            listing("the order", engine.wrap(&index_buffer, COUNT)?, indices.iter().copied()),
            listing("the draw", engine.wrap(&draw, 4)?, arguments),
        ];
        bench
            .expect(&written, &[])
            .map_err(|failure| failure.during(format_args!("{count} before {plane}")))?;
    }
    Ok(())
}

/// Fields of wrapped structs are written over themselves, and the bytes between them stay.
pub(super) fn fields(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for count in [0, 1, 2051] {
        let (engine, mut host) = (bench.engine, random::<Body>(bench, count));
        let buffer = buffer_of::<u32>(engine, &bytemuck::pod_collect_to_vec(&host))?;
        let (bodies, live) = (engine.wrap_structs::<Body>(&buffer, count)?, Param::new(0_u32));
        let joints = bodies.nested(|body| &body.joints);
        let mut plan = engine
            .plan()
            .write_field(&bodies.field(|body| &body.place).flip(1), &bodies, |body| &body.place)
            .write_field(&bodies.field(|body| &body.place[0]).cast().head(&live), &bodies, |body| &body.id)
            .write_field(&!joints.field(|joint| &joint.colour), &joints, |joint| &joint.colour)
            .write_field(&Array::scalar(-3), &bodies, |body| &body.weights[1])
            .build()?;
        plan.set(&live, 2000)?;
        submit(engine, &plan)?;
        for (index, body) in host.iter_mut().enumerate() {
            body.id = if index < 2000 { body.place[0].into() } else { body.id };
            body.place.reverse();
            body.joints.iter_mut().for_each(|joint| joint.colour = joint.colour.map(|channel| !channel));
            body.weights[1] = -3;
        }
        bench.expect(&[same("written fields", &bodies, host)], &[])?;
    }
    Ok(())
}
