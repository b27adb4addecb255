use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use wavefold_core::Storage;

use wavefold_ir::Op;

use super::{Caller, Mark, Range};
use crate::DType;

/// Elements in host memory.
pub(crate) trait HostData: Send + Sync {
    fn bytes(&self) -> &[u8];

    /// Whether an engine made it. Then it is treated alike on every side: as if only a device could see it.
    fn is_result(&self) -> bool {
        false
    }
}

impl HostData for wavefold_cpu::Buffer {
    fn bytes(&self) -> &[u8] {
        self
    }

    fn is_result(&self) -> bool {
        true
    }
}

/// A number that has not been given out before.
fn serial() -> u64 {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

/// A scalar that can be given another value.
pub(crate) struct Variable {
    /// Shared only with its snapshots.
    pub(crate) serial: u64,
    bits: AtomicU64,
}

impl Variable {
    pub(crate) fn new(bits: u64) -> Self {
        Self { serial: serial(), bits: bits.into() }
    }

    pub(crate) fn set(&self, bits: u64) {
        self.bits.store(bits, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.bits.load(Ordering::Relaxed)
    }
}

/// What a node holds besides its structure: it can change without changing the plan.
#[derive(Clone)]
pub(crate) enum Payload {
    None,
    Scalar(u64),
    Variable(Arc<Variable>),
    Host(Arc<dyn HostData>),
    Device(Arc<Storage>),
    /// It stands for the state of the loop that this call describes, and has no values outside that.
    State(Caller),
}

impl Payload {
    /// The bits of a scalar, or those that a variable has now.
    pub(crate) fn bits(&self) -> Option<u64> {
        match self {
            Self::Scalar(bits) => Some(*bits),
            Self::Variable(variable) => Some(variable.get()),
            _ => None,
        }
    }

    /// For each variable among `payloads`, its place and a copy that keeps its present value. A job reads
    /// a value many times, and another thread may set it meanwhile.
    pub(crate) fn snapshots(payloads: &[&Self]) -> Vec<(usize, Self)> {
        let mut copies = HashMap::default();
        let snapshot = |(at, payload): (usize, &&Self)| {
            let Self::Variable(variable) = payload else { return None };
            let copy = || Arc::new(Variable { serial: variable.serial, bits: variable.get().into() });
            Some((at, Self::Variable(copies.entry(variable.serial).or_insert_with(copy).clone())))
        };
        payloads.iter().enumerate().filter_map(snapshot).collect()
    }

    /// The bytes of an array that the caller made on the host.
    pub(crate) fn given(&self) -> Option<&[u8]> {
        match self {
            Self::Host(data) if !data.is_result() => Some(data.bytes()),
            _ => None,
        }
    }

    pub(crate) fn on_host(&self) -> Option<&[u8]> {
        if let Self::Host(data) = self { Some(data.bytes()) } else { None }
    }

    pub(crate) fn storage(&self) -> Option<&Arc<Storage>> {
        if let Self::Device(storage) = self { Some(storage) } else { None }
    }
}

/// The array whose length a scalar is.
#[derive(Clone, Copy)]
pub(crate) struct Measured {
    /// That of its length.
    pub(crate) key: u64,
    pub(crate) capacity: usize,
}

/// One step of a computation, shared by everything built from it.
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Arc<Node>>,
    pub(crate) dtype: DType,
    pub(crate) count: usize,
    /// A `u32` scalar. Only that many of the elements that it runs over count; the rest may be skipped.
    pub(crate) live_count: Option<Arc<Node>>,
    pub(crate) payload: Payload,
    /// Never shared by two nodes, even after one is dropped, and greater than that of any node that it holds.
    pub(crate) serial: u64,
    pub(crate) range: Range,
    /// Whether it is made, elementwise, from windows that overlap.
    pub(crate) overlaps: bool,
    pub(crate) measured: Option<Measured>,
    /// Those of the checks of this step itself.
    pub(super) marks: Vec<Mark>,
    /// Whether it or anything that it is made from has any.
    pub(crate) marked: bool,
    /// Whether any of those may lack its location.
    pub(super) unlocated: AtomicBool,
    /// The public call that made it, if it is too large to store.
    pub(super) made_at: OnceLock<Caller>,
}

impl Node {
    pub(crate) fn new(op: Op, inputs: Vec<Arc<Self>>, dtype: DType, count: usize, payload: Payload) -> Self {
        let (range, marks, marked, unlocated) = (Range::whole(dtype), Vec::new(), false, false.into());
        Self {
            op,
            inputs,
            dtype,
            count,
            live_count: None,
            payload,
            serial: serial(),
            range,
            overlaps: false,
            measured: None,
            marks,
            marked,
            unlocated,
            made_at: OnceLock::new(),
        }
        .refreshed()
    }

    fn refreshed(mut self) -> Self {
        let (mut marked, mut unlocated) =
            (!self.marks.is_empty(), self.marks.iter().any(|mark| mark.location.get().is_none()));
        for source in self.sources() {
            marked |= source.marked;
            unlocated |= source.unlocated.load(Ordering::Relaxed);
        }
        (self.marked, self.unlocated) = (marked, unlocated.into());
        self.overlaps |=
            matches!(self.op, Op::Map(_) | Op::View(_)) && self.inputs.iter().any(|input| input.overlaps);
        // Data keeps what was known of it when it was computed.
        if self.op != Op::Input {
            self.range = Range::of(&self);
        }
        self
    }

    /// Another node for the same step.
    pub(crate) fn copy(&self) -> Self {
        let Self { op, inputs, live_count, payload, marks, .. } = self;
        Self {
            op: op.clone(),
            inputs: inputs.clone(),
            live_count: live_count.clone(),
            payload: payload.clone(),
            serial: serial(),
            marks: marks.clone(),
            unlocated: self.unlocated.load(Ordering::Relaxed).into(),
            made_at: self.made_at.clone(),
            ..*self
        }
    }

    pub(crate) fn limited(mut self, live_count: Option<Arc<Self>>) -> Self {
        (self.live_count, self.serial) = (live_count, serial());
        self.refreshed()
    }

    pub(crate) fn measuring(mut self, measured: Measured) -> Self {
        self.measured = Some(measured);
        self
    }

    /// With these marks too.
    pub(crate) fn marked(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.marks.extend(marks);
        self.serial = serial();
        self.refreshed()
    }

    /// The same elements as `data`, with no history but `marks`.
    pub(crate) fn evaluated(&self, data: Payload, marks: &[Mark]) -> Arc<Self> {
        let mut input = Self::new(Op::Input, Vec::new(), self.dtype, self.count, data);
        (input.range, input.measured) = (self.range, self.measured);
        Arc::new(input.marked(marks.iter().cloned()))
    }

    /// Every node that it holds.
    pub(crate) fn sources(&self) -> impl DoubleEndedIterator<Item = &Arc<Self>> {
        self.inputs.iter().chain(&self.live_count).chain(self.marks.iter().map(|mark| &mark.node))
    }

    fn let_go(&mut self, orphans: &mut Vec<Arc<Self>>) {
        orphans.append(&mut self.inputs);
        orphans.extend(self.live_count.take().into_iter().chain(self.marks.drain(..).map(|mark| mark.node)));
    }
}

impl Drop for Node {
    /// A loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inputs);
        self.let_go(&mut orphans);
        while let Some(input) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(input) {
                node.let_go(&mut orphans);
            }
        }
    }
}
