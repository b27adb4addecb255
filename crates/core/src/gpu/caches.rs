//! What a device makes once and keeps: pipelines, bind groups and tables.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use foldhash::HashSet;

use super::Gpu;
use crate::{Chunk, Dispatch, Interface, Pipeline, Resource, Result, Storage, lock, raise, wgpu};

/// All that a table depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// A kernel, its parameters, and the recipes of the arrays that it reads.
    Computed(u64, Vec<u32>, Vec<Recipe>),
    /// What tells it from any other that the host works out.
    Named(String),
}

impl Recipe {
    /// That of `pipeline` with `parameters` and `inputs`.
    pub fn new(pipeline: &Pipeline, parameters: Vec<u32>, inputs: Vec<Self>) -> Self {
        Self::Computed(pipeline.id, parameters, inputs)
    }
}

impl Gpu {
    /// Fails if a browser refuses `source`. Of a [`pipeline`](Self::pipeline) it would say so only later, and then
    /// the device would be lost.
    pub async fn try_source(&self, source: &str) -> Result<()> {
        if cfg!(not(target_family = "wasm")) {
            return Ok(());
        }
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let verdict = self.judged(|| drop(self.device().create_shader_module(descriptor)));
        verdict.await.map_or(Ok(()), |error| Err(raise::backend("compiling a kernel", error)))
    }

    /// The error that `call` makes, which a browser tells only later.
    pub(crate) fn judged(&self, call: impl FnOnce()) -> impl Future<Output = Option<wgpu::Error>> {
        let scope = self.device().push_error_scope(wgpu::ErrorFilter::Validation);
        call();
        scope.pop()
    }

    /// The pipeline for `source`, compiled unless the same text was compiled lately.
    pub fn pipeline(&self, label: &str, source: &str, interface: &Interface) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = lock(&self.pipelines).get(source) {
            return Ok(pipeline);
        }
        let parameters = &self.stream.uniforms.layout;
        let pipeline =
            Arc::new(self.twice(|| Pipeline::compile(&self.context, parameters, label, source, interface))?);
        lock(&self.pipelines).insert(source.to_owned(), pipeline.clone());
        Ok(pipeline)
    }

    /// The [`pipeline`](Self::pipeline) for each label, source and interface. New ones are compiled side by side.
    pub fn pipelines(&self, kernels: &[(&str, &str, &Interface)]) -> Result<Vec<Arc<Pipeline>>> {
        let compile =
            |&(label, source, interface): &(&str, &str, &Interface)| self.pipeline(label, source, interface);
        let mut seen = HashSet::default();
        let new =
            Vec::from_iter(kernels.iter().filter(|(_, source, _)| {
                lock(&self.pipelines).get(*source).is_none() && seen.insert(source)
            }));
        let next = AtomicUsize::new(0);
        let work = || {
            std::iter::from_fn(|| new.get(next.fetch_add(1, Relaxed)))
                .try_for_each(|kernel| compile(kernel).map(drop))
        };
        // Not rayon's threads, one of which may be the caller: while it waited it would run others of the host's jobs.
        thread::scope(|scope| {
            let cores = || thread::available_parallelism().map_or(1, usize::from);
            for _ in (1..new.len()).take_while(|&helper| helper < cores()) {
                // Whatever a helper does not achieve is done again below.
                let _ = thread::Builder::new().name("wavefold compiler".to_owned()).spawn_scoped(scope, work);
            }
            work()
        })?;
        kernels.iter().map(compile).collect()
    }

    /// Prepares a launch of `pipeline` on `buffers`, which are in the order of its bindings.
    pub fn dispatch(
        &self,
        pipeline: &Arc<Pipeline>,
        buffers: &[&Chunk],
        parameters: Vec<u32>,
        groups: [u32; 3],
    ) -> Result<Dispatch> {
        self.dispatch_with(pipeline, (buffers, &[]), parameters, groups)
    }

    /// The same, with the resources that follow its buffers.
    pub fn dispatch_with(
        &self,
        pipeline: &Arc<Pipeline>,
        (buffers, others): (&[&Chunk], &[&Resource]),
        parameters: Vec<u32>,
        groups: [u32; 3],
    ) -> Result<Dispatch> {
        // One that holds anything of a host's is not kept, since it would keep that alive.
        let ids = buffers.iter().map(|chunk| Some(chunk.lease.as_ref()?.id));
        let key: Option<Vec<u64>> = ids.chain([others.is_empty().then_some(pipeline.id)]).collect();
        let cached = key.as_ref().and_then(|key| lock(&self.bind_groups).get(key));
        let bindings = match cached {
            Some(bindings) => bindings,
            None => {
                let stored = pipeline.interface.reads + pipeline.interface.writes;
                let resources = (0..).zip(buffers).map(|(binding, chunk)| {
                    chunk.binding(if binding < stored { chunk.bytes() } else { Interface::UNIFORM_BYTES })
                });
                let resources = resources.chain(others.iter().map(|other| other.binding()));
                let entries = Vec::from_iter(
                    (0..)
                        .zip(resources)
                        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }),
                );
                let label = Some(pipeline.label.as_str());
                let descriptor =
                    wgpu::BindGroupDescriptor { label, layout: &pipeline.layout, entries: &entries };
                let bindings = self.twice(|| {
                    self.context.guard("binding buffers", || self.device().create_bind_group(&descriptor))
                })?;
                if let Some(key) = key {
                    lock(&self.bind_groups).insert(key, bindings.clone());
                }
                bindings
            }
        };
        Ok(Dispatch { pipeline: pipeline.clone(), bindings, parameters, groups, indirect: None })
    }

    /// What was [kept](Self::keep_table) for `recipe`, if that was lately.
    pub fn table(&self, recipe: &Recipe) -> Option<Arc<Storage>> {
        lock(self.tables.as_ref()?).get(recipe)
    }

    /// Keeps a small result whose dispatch has been recorded, and which nothing will write again.
    pub fn keep_table(&self, recipe: Recipe, storage: Arc<Storage>) {
        if let Some(tables) = &self.tables {
            lock(tables).insert(recipe, storage);
        }
    }
}
