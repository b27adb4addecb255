//! A kernel of the caller's, which binds each array whole.

use wavefold_core::{Interface, Result, raise};
use wavefold_ir::{Dispatch, Graph, Id, Slot, Stage};

use super::step::{Bound, Fill, Launch, Memory, Step};
use super::target::Target;
use super::texture::binding_types;

pub(super) fn lower(
    graph: &Graph,
    stage: &Stage,
    id: Id,
    dispatch: &Dispatch,
    target: &Target,
) -> Result<Step> {
    let Dispatch { code, groups, counted, slots, handles } = dispatch;
    let reads = slots.iter().filter(|slot| !slot.written).count();
    let place = |(number, slot): (usize, &Slot)| {
        let bytes = (slot.count as u64 * slot.dtype.bytes() as u64).next_multiple_of(4);
        let input = slot.input.map(|input| graph[id].inputs[input]);
        let (place, fill) = match input.filter(|_| !slot.written) {
            Some(input) => (Memory::Vertex(input), Fill::Anything),
            None => (
                stage.output(number - reads).map_or(Memory::Scratch(bytes), Memory::Vertex),
                input.map_or(Fill::Zeros, Fill::CopyOf),
            ),
        };
        Bound { place, fill, written: slot.written, bytes: Some(bytes) }
    };
    let places: Vec<Bound> = slots.iter().enumerate().map(place).collect();
    let sizes = || places.iter().filter_map(|bound| bound.bytes);
    let demands = [
        ("max_storage_buffer_binding_size", sizes().max().unwrap_or(0), target.chunk_bytes),
        ("max_storage_buffers_per_shader_stage", slots.len() as u64, target.bindings as u64),
        (
            "max_compute_workgroups_per_dimension",
            groups.iter().fold(0, |most, &axis| most.max(axis.into())),
            target.groups_per_axis.into(),
        ),
    ];
    if let Some(&(limit, needed, allowed)) = demands.iter().find(|(_, needed, allowed)| needed > allowed) {
        return Err(raise::limit(format!("the kernel `{}`", code.title), limit, needed, allowed));
    }
    let bindings = (0..slots.len()).map(|place| (place, 0)).collect();
    Ok(Step {
        name: code.title.clone(),
        source: [&code.directives[..], &code.text].concat().into(),
        interface: Interface {
            reads: reads as u32,
            writes: (slots.len() - reads) as u32,
            others: binding_types(&code.title, handles, target)?,
            foreign: true,
            ..Interface::default()
        },
        scalars: Vec::new(),
        traffic: sizes().sum(),
        effort: sizes().sum(),
        places,
        others: graph[id].inputs[graph[id].inputs.len() - handles.len()..].to_vec(),
        counted: counted.map(|input| graph[id].inputs[input]),
        running_count: None,
        launches: vec![Launch { groups: *groups, parameters: Vec::new(), bindings }],
    })
}
