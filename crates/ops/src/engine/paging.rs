//! Streaming: runs a graph's kernels with its large arrays on the host, and each page of them on the
//! device only while dispatches bind it. Uploads, kernels and downloads overlap, since nothing waits
//! until a staging ring is full.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use wavefold_core::{Chunk, Deliver, Inbox, Pipeline, Result, Storage};

use super::kernels::Kernels;
use super::run::Run;
use crate::lower::{Bound, Fill, Memory, Step};
use crate::node::Payload;
use wavefold_base::Meter;
use wavefold_cpu::{HostMemory, Pool, Sink, Space, Targets};
use wavefold_ir::{Graph, Id};

/// A vertex, or the scratch that is the step's place with this number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Vertex(Id),
    Scratch(usize),
}

/// What a download is of.
#[derive(Clone, Copy)]
enum Tag {
    Page(Owner, usize),
    /// How many elements of this size a filter has kept so far.
    Count(usize),
    /// The page that holds those since the count before.
    Ring(Owner),
}

/// The arrays on the host that a step writes.
struct Outputs<'a> {
    spaces: HashMap<Owner, Space<'a>>,
    page_bytes: usize,
    /// The bytes of a filter's result that its next page holds.
    kept: std::ops::Range<usize>,
}

impl Outputs<'_> {
    fn receiver(&mut self) -> impl Deliver<Tag> {
        |tag, offset, bytes: &[u8]| self.deliver(tag, offset, bytes)
    }

    fn deliver(&mut self, tag: Tag, offset: usize, bytes: &[u8]) {
        let mut put = |id, at, bytes| {
            self.spaces.get_mut(&id).into_iter().for_each(|space| Sink::Bytes(space).put(at, bytes))
        };
        match tag {
            Tag::Page(id, page) => put(id, page * self.page_bytes + offset, bytes),
            Tag::Count(size) => {
                self.kept = self.kept.end..bytemuck::pod_read_unaligned::<u32>(bytes) as usize * size
            }
            Tag::Ring(id) => {
                for lap in [0, 1] {
                    let first = (self.kept.start / self.page_bytes + lap) * self.page_bytes + offset;
                    let (start, end) = (first.max(self.kept.start), self.kept.end.min(first + bytes.len()));
                    if start < end {
                        put(id, start, &bytes[start - first..end - first]);
                    }
                }
            }
        }
    }
}

struct Pager<'a, 'b, 'c> {
    run: Run<'a, 'b>,
    graph: &'c Graph,
    memory: HostMemory<'c>,
    page_bytes: u64,
}

impl Pager<'_, '_, '_> {
    /// Whether a vertex has its home on the host. One of a single page is simply kept on the device.
    fn is_paged(&self, id: Id) -> bool {
        self.graph[id].bytes() > self.page_bytes && self.run.payloads[id].storage().is_none()
    }

    fn length(&self, whole: u64, page: usize) -> u64 {
        self.page_bytes.min(whole - page as u64 * self.page_bytes)
    }

    fn bytes(&self, bound: &Bound) -> u64 {
        match bound.place {
            Memory::Vertex(id) => self.graph[id].bytes(),
            Memory::Scratch(bytes) => bytes,
            // Loops are not streamed.
            Memory::Progress => 0,
        }
    }

    /// Puts a page on the device. `earlier` is its array, if the page has been written and sent away before.
    async fn bring(
        &mut self,
        bound: &Bound,
        page: usize,
        earlier: Option<&[u8]>,
    ) -> Result<(Chunk, Arc<Storage>)> {
        let (gpu, wait, start) = (self.run.gpu, self.run.wait, page as u64 * self.page_bytes);
        let length = self.length(self.bytes(bound), page);
        let upload = async |bytes: &[u8]| {
            gpu.upload(wait, &bytes[start as usize..][..length as usize]).await.map(Arc::new)
        };
        let (storage, offset) = match (bound.place, earlier) {
            (_, Some(bytes)) => (upload(bytes).await?, 0),
            (Memory::Vertex(id), _) if !self.is_paged(id) => {
                (self.run.vertex(id, self.graph[id].bytes()).await?, start)
            }
            (Memory::Vertex(id), _) if !bound.written => (upload(self.memory.bytes(id)).await?, 0),
            // Whole even if it is the last, since a filter's places go round and round it.
            (Memory::Vertex(_), _) => (self.run.allocate(self.page_bytes).await?, 0),
            (Memory::Scratch(_) | Memory::Progress, _) => (self.run.allocate(length).await?, 0),
        };
        if earlier.is_none() {
            self.run.fill(self.graph, bound.fill, &storage).await?;
        }
        Ok((storage.part(offset, self.page_bytes), storage))
    }

    async fn step(&mut self, step: &Step, pipeline: &Arc<Pipeline>, meter: &mut Meter<'_>) -> Result<()> {
        let (gpu, wait, mut time) = (self.run.gpu, self.run.wait, Some(Duration::ZERO));
        let owner = |place: usize| match step.places[place].place {
            Memory::Vertex(id) => Owner::Vertex(id),
            Memory::Scratch(_) | Memory::Progress => Owner::Scratch(place),
        };
        let name = |&(place, page): &(usize, usize)| (owner(place), page);
        let mut outputs =
            Outputs { spaces: HashMap::default(), page_bytes: self.page_bytes as usize, kept: 0..0 };
        for (place, bound) in step.places.iter().enumerate().filter(|(_, bound)| bound.written) {
            let space = match bound.place {
                Memory::Vertex(id) if self.is_paged(id) => self.memory.take(id)?,
                Memory::Scratch(bytes) if bytes > self.page_bytes => {
                    Space::Owned(self.memory.pool.take(bytes as usize)?)
                }
                _ => continue,
            };
            outputs.spaces.insert(owner(place), space);
        }
        let (mut resident, mut sent, mut inbox) = (HashMap::default(), HashSet::default(), Inbox::default());
        for (number, launch) in step.launches.iter().enumerate() {
            for binding @ &(place, page) in &launch.bindings {
                if resident.contains_key(&name(binding)) {
                    continue;
                }
                let mut earlier = None;
                if sent.contains(&name(binding)) || matches!(step.places[place].fill, Fill::Kept) {
                    gpu.collect(wait, &mut inbox, &mut outputs.receiver()).await?;
                    earlier = outputs.spaces.get(&owner(place)).map(|space| &space[..]);
                }
                resident.insert(name(binding), self.bring(&step.places[place], page, earlier).await?);
            }
            let chunks = launch.bindings.iter().map(|binding| &resident[&name(binding)].0).collect();
            self.run.launch(self.graph, (step, pipeline), launch, chunks, &mut time).await?;

            let next = step.launches.get(number + 1).map_or(&[][..], |next| &next.bindings);
            for binding @ &(place, page) in &launch.bindings {
                let (owner, written) = (owner(place), outputs.spaces.contains_key(&owner(place)));
                let paged = written || matches!(owner, Owner::Vertex(id) if self.is_paged(id));
                if !paged || next.iter().any(|other| name(other) == name(binding)) {
                    continue;
                }
                let Some((_, storage)) = resident.remove(&name(binding)).filter(|_| written) else {
                    continue;
                };
                let (mut tag, mut bytes) =
                    (Tag::Page(owner, page), self.length(self.bytes(&step.places[place]), page));
                let counted = step.running_count.and_then(|place| resident.get(&(Owner::Scratch(place), 0)));
                if let (Owner::Vertex(id), Some((_, count))) = (owner, counted) {
                    let size = self.graph[id].dtype.bytes();
                    gpu.fetch(wait, &mut inbox, (count, 4), Tag::Count(size), &mut outputs.receiver())
                        .await?;
                    (tag, bytes) = (Tag::Ring(owner), self.page_bytes);
                }
                gpu.fetch(wait, &mut inbox, (&storage, bytes), tag, &mut outputs.receiver()).await?;
                sent.insert(name(binding));
            }
            gpu.pace(wait).await?;
            meter.advance(step.traffic / step.launches.len() as u64)?;
        }
        gpu.collect(wait, &mut inbox, &mut outputs.receiver()).await?;
        for (owner, space) in outputs.spaces {
            if let Owner::Vertex(id) = owner {
                self.memory.put(id, space);
            }
        }
        self.run.finish_kernel(step, time).await
    }
}

/// `kernels` were lowered for pages of `page_bytes`. Outputs of more than a page end on the host.
pub(super) async fn run(
    kernels: &Kernels,
    run: Run<'_, '_>,
    page_bytes: u64,
    (pool, targets): (&Pool, &mut Targets<'_>),
    meter: &mut Meter<'_>,
) -> Result<Vec<Payload>> {
    let (graph, payloads, pipelines) =
        (&kernels.lowered.graph, run.payloads.clone(), kernels.pipelines(run.gpu)?);
    let mut pager = Pager {
        run,
        graph,
        memory: HostMemory::new(pool, graph, |id| payloads[id].on_host(), targets)?,
        page_bytes,
    };
    let steps = kernels.lowered.steps();
    meter.expect(steps.iter().map(|step| step.traffic).sum());
    for ((step, spent), pipeline) in steps.into_iter().zip(&kernels.lowered.spent).zip(pipelines) {
        pager.step(step, pipeline, meter).await?;
        for &id in spent {
            pager.run.release(id);
            pager.memory.release(id);
        }
    }
    meter.finish()?;
    super::on_host::outputs(graph, &payloads, pager.memory, |id| {
        pager.run.vertices[id].take().map(Payload::Device)
    })
}
