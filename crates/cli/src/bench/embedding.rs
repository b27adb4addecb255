//! The cases of an application's frame, and of arrays of structs.

use std::time::Instant;

use anyhow::{Context, Result};
use wavefold::wgpu::{BufferUsages, PollType};
use wavefold::{Array, Param, Structs};

use super::cases::{CALLS, Case, timed};
use super::data::Data;
use super::timing::{Measured, measure, measure_rounds};

pub(super) const CASES: &[(&str, Case)] = &[
    ("frame_gpu", |data| frame(data, true)),
    ("frame_encode", |data| frame(data, false)),
    ("structs_to_columns", to_columns),
    ("columns_to_structs", to_structs),
];

const PARTICLES: usize = 1 << 20;
const FRAMES: u32 = 50;
/// The floats in a struct: a particle's position, velocity, mass and age.
const FIELDS: usize = 8;

/// Culls particles, sorts the rest by depth and writes the arguments of their draw, with a new far plane in
/// each frame. The time is that of running frames that are already encoded, or else that of encoding one.
fn frame(data: &Data, on_gpu: bool) -> Result<Measured> {
    let (engine, count) = (&data.engine, data.count.min(PARTICLES));
    let (device, queue) = engine.device().zip(engine.queue()).context("a frame needs a GPU")?;
    let host = &data.input(0)?.host[..count];
    let depth = engine.wrap::<f32>(&engine.to_buffer(&engine.upload(host)?, BufferUsages::VERTEX)?, count)?;
    let indices = engine.to_buffer(&Array::<u32>::zeros([count]), BufferUsages::INDEX)?;
    let draw = engine.to_buffer(&Array::<u32>::zeros([4]), BufferUsages::INDIRECT)?;

    let far = Param::new(0.0_f32);
    let visible = depth.lt(&far);
    let order = Array::<u32>::arange(count).filter(&visible).sort_by_key(&depth.filter(&visible));
    let mut plan = engine.plan().write(&order, &indices, 0).write(&visible.count_true(), &draw, 4).build()?;
    // Nearly every particle is visible, which is the slowest case.
    let plane = |frame: u32| 0.99 - frame as f32 * 1e-4;
    let frames = if engine.device().is_some_and(crate::device::is_software) { 2 } else { FRAMES };
    let measured = measure_rounds(data, engine, frames as usize, 8 * count, || {
        let (mut encoder, start) = (device.create_command_encoder(&Default::default()), Instant::now());
        for frame in (0..frames).rev() {
            plan.set(&far, plane(frame))?;
            plan.encode(&mut encoder)?;
        }
        let commands = encoder.finish();
        let (encoding, start) = (start.elapsed(), Instant::now());
        queue.submit([commands]);
        device.poll(PollType::wait_indefinitely())?;
        Ok(if on_gpu { start.elapsed() } else { encoding })
    })?;

    let mut want: Vec<usize> = (0..count).filter(|&index| host[index] < plane(0)).collect();
    want.sort_by(|&a, &b| host[a].total_cmp(&host[b]));
    data.check(&engine.wrap_at::<u32>(&draw, 4, 1)?, 0.0, |_| want.len() as f64)?;
    data.check(&engine.wrap::<u32>(&indices, want.len())?, 0.0, |rank| want[rank] as f64)?;
    Ok(measured)
}

fn to_columns(data: &Data) -> Result<Measured> {
    let input = data.input(0)?;
    let structs = Structs::<[f32; FIELDS]>::from_words(&input.device.bitcast());
    let call = || {
        let columns: Vec<_> = (0..FIELDS).map(|field| structs.field(|each| &each[field])).collect();
        data.engine.eval(columns.iter().collect::<Vec<_>>())
    };
    let measured = measure(data, CALLS, 8 * data.count, call)?;
    for (field, column) in call()?.iter().enumerate() {
        data.check(column, 0.0, |index| input.host[index * FIELDS + field].into())?;
    }
    Ok(measured)
}

fn to_structs(data: &Data) -> Result<Measured> {
    let (input, count) = (data.input(0)?, data.count / FIELDS);
    let column = |field| data.engine.eval(&input.device.slice(0, field * count..(field + 1) * count));
    let columns = (0..FIELDS).map(column).collect::<Result<Vec<_>, _>>()?;
    let fill =
        |structs: Structs<[f32; FIELDS]>, field: usize| structs.with(|each| &each[field], &columns[field]);
    let build = || (0..FIELDS).fold(Structs::zeroed(count), fill).words().bitcast::<f32>();
    timed(data, 2 * data.count, build, 0.0, |index| {
        input.host[index % FIELDS * count + index / FIELDS].into()
    })
}
