//! Streaming: runs a graph's kernels with its large arrays on the host, and each page of them on the
//! device only while dispatches bind it. Uploads, kernels and downloads overlap, since nothing waits
//! until a staging ring is full.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use wavefold_core::{Chunk, Inbox, Pipeline, Result, Storage};

use super::kernels::Kernels;
use super::run::Run;
use crate::graph::{Graph, Id, Payload};
use crate::host::{HostMemory, Pool, Sink, Space, Targets, Vertices};
use crate::lower::{Bound, Place, Step};
use crate::watch::Meter;

/// What a download is of.
#[derive(Clone, Copy)]
enum Tag {
    Page(Id, usize),
    /// How many elements of this size a filter has kept so far.
    Count(usize),
    /// The page that holds those since the count before.
    Ring(Id),
}

/// The arrays on the host that a step writes.
struct Outputs<'a> {
    spaces: HashMap<Id, Space<'a>>,
    page_bytes: usize,
    /// The bytes of a filter's result that its next page holds.
    kept: std::ops::Range<usize>,
}

impl Outputs<'_> {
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

/// A page of a vertex, or else of the step's place with that number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Page {
    Vertex(Id, usize),
    Scratch(usize, usize),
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

    /// Puts a page on the device. `earlier` is its array, if the page has been written and sent away before.
    async fn bring(
        &mut self,
        bound: &Bound,
        page: usize,
        earlier: Option<&[u8]>,
    ) -> Result<(Chunk, Arc<Storage>)> {
        let (gpu, wait, start) = (self.run.gpu, self.run.wait, page as u64 * self.page_bytes);
        let (storage, offset) = match bound.place {
            Place::Vertex(id) if !self.is_paged(id) => {
                (self.run.vertex(id, self.graph[id].bytes()).await?, start)
            }
            Place::Vertex(id) if earlier.is_some() || !bound.written => {
                let bytes = &earlier.unwrap_or_else(|| self.memory.bytes(id))[start as usize..];
                (
                    Arc::new(
                        gpu.upload(wait, &bytes[..self.length(self.graph[id].bytes(), page) as usize])
                            .await?,
                    ),
                    0,
                )
            }
            // Whole even if it is the last, since a filter's places go round and round it.
            Place::Vertex(_) => (self.run.allocate(self.page_bytes).await?, 0),
            Place::Scratch(bytes) => (self.run.allocate(self.length(bytes, page)).await?, 0),
        };
        if earlier.is_none() {
            self.run.fill(self.graph, bound.fill, &storage).await?;
        }
        Ok((storage.part(offset, self.page_bytes), storage))
    }

    async fn step(&mut self, step: &Step, pipeline: &Arc<Pipeline>, meter: &mut Meter<'_>) -> Result<()> {
        let (gpu, wait, mut time) = (self.run.gpu, self.run.wait, Some(Duration::ZERO));
        let name = |&(place, page): &(usize, usize)| match step.places[place].place {
            Place::Vertex(id) => Page::Vertex(id, page),
            Place::Scratch(_) => Page::Scratch(place, page),
        };
        let mut outputs =
            Outputs { spaces: HashMap::default(), page_bytes: self.page_bytes as usize, kept: 0..0 };
        for bound in step.places.iter().filter(|bound| bound.written) {
            if let Place::Vertex(id) = bound.place
                && self.is_paged(id)
            {
                outputs.spaces.insert(id, self.memory.take(id)?);
            }
        }
        let (mut resident, mut sent, mut inbox) =
            (HashMap::default(), foldhash::HashSet::default(), Inbox::default());
        for (number, launch) in step.launches.iter().enumerate() {
            for binding in &launch.bindings {
                let page = name(binding);
                if resident.contains_key(&page) {
                    continue;
                }
                let mut earlier = None;
                if let (Page::Vertex(id, _), true) = (page, sent.contains(&page)) {
                    gpu.collect(wait, &mut inbox, &mut |tag, offset, bytes: &[u8]| {
                        outputs.deliver(tag, offset, bytes)
                    })
                    .await?;
                    earlier = outputs.spaces.get(&id).map(|space| &space[..]);
                }
                resident.insert(page, self.bring(&step.places[binding.0], binding.1, earlier).await?);
            }
            let chunks = launch.bindings.iter().map(|binding| &resident[&name(binding)].0).collect();
            self.run.launch(self.graph, (step, pipeline), launch, chunks, &mut time).await?;

            let next = step.launches.get(number + 1).map_or(&[][..], |next| &next.bindings);
            for page in
                launch.bindings.iter().map(name).filter(|&page| next.iter().all(|other| name(other) != page))
            {
                let Page::Vertex(id, at) = page else { continue };
                let gone = if self.is_paged(id) { resident.remove(&page) } else { None };
                let Some((_, storage)) = gone.filter(|_| outputs.spaces.contains_key(&id)) else { continue };
                let deliver = &mut |tag, offset, bytes: &[u8]| outputs.deliver(tag, offset, bytes);
                let mut tag = Tag::Page(id, at);
                if let Some((_, count)) =
                    step.running_count.and_then(|place| resident.get(&Page::Scratch(place, 0)))
                {
                    gpu.fetch(
                        wait,
                        &mut inbox,
                        (count, 4),
                        Tag::Count(self.graph[id].dtype.bytes()),
                        deliver,
                    )
                    .await?;
                    tag = Tag::Ring(id);
                }
                let bytes = if step.running_count.is_some() {
                    self.page_bytes
                } else {
                    self.length(self.graph[id].bytes(), at)
                };
                gpu.fetch(wait, &mut inbox, (&storage, bytes), tag, deliver).await?;
                sent.insert(page);
            }
            gpu.pace(wait).await?;
            meter.advance(step.traffic / step.launches.len() as u64)?;
        }
        if !outputs.spaces.is_empty() {
            gpu.collect(wait, &mut inbox, &mut |tag, offset, bytes: &[u8]| {
                outputs.deliver(tag, offset, bytes)
            })
            .await?;
        }
        outputs.spaces.into_iter().for_each(|(id, space)| self.memory.put(id, space));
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
    let (graph, payloads, pipelines) = (&kernels.graph, run.payloads.clone(), kernels.pipelines(run.gpu)?);
    let mut pager =
        Pager { run, graph, memory: HostMemory::new(pool, graph, &payloads, targets)?, page_bytes };
    meter.expect(kernels.steps.iter().map(|step| step.traffic).sum());
    for ((step, spent), pipeline) in kernels.steps.iter().zip(&kernels.spent).zip(pipelines) {
        pager.step(step, pipeline, meter).await?;
        for &id in spent {
            pager.run.release(id);
            pager.memory.release(id);
        }
    }
    meter.finish()?;
    pager.memory.finish(|id| pager.run.vertices[id].take().map(Payload::Device))
}
