//! The engine without element types: places each job, and runs it there.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use foldhash::HashMap;
use wavefold_core::{Cache, Error, Gpu, Result, Stats, Wait, lock, raise, wgpu};
use web_time::Instant;

use super::KernelReport;
use super::device::Device;
use super::prepared::Prepared;
use super::run::{Call, Destination};
use crate::estimate::Demand;
use crate::node::{Node, Payload};
use crate::tuning::{Settings, Tuning};
use crate::{Estimate, Side, Speeds};
use wavefold_base::Meter;
use wavefold_cpu::Job;
use wavefold_cpu::{HostMemory, Pool, Sink};
use wavefold_ir::{Graph, Op};

/// What has been worked out for this many recent structures is kept.
const STRUCTURES: usize = 128;

/// Where jobs run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    Gpu,
    /// On the CPU if they can, and otherwise on any adapter.
    Cpu,
    Faster,
}

/// What an engine knows of its device, and has worked out from that. Tuning replaces it whole.
struct Knowledge {
    tuning: Option<Tuning>,
    settings: Arc<Settings>,
    /// Typical ones, when they are first needed: counting rayon's threads starts them.
    speeds: Arc<OnceLock<Speeds>>,
    prepared: Cache<Arc<Graph>, Arc<Prepared>>,
}

impl Knowledge {
    fn new(settings: Settings, speeds: Option<Speeds>, tuning: Option<Tuning>) -> Self {
        let speeds = Arc::new(speeds.map_or_else(OnceLock::new, OnceLock::from));
        Self { tuning, settings: Arc::new(settings), speeds, prepared: Cache::new(STRUCTURES) }
    }
}

fn replaced<'a>(mut payloads: Vec<&'a Payload>, others: &'a [(usize, Payload)]) -> Vec<&'a Payload> {
    others.iter().for_each(|(at, other)| payloads[*at] = other);
    payloads
}

pub(crate) struct Runner {
    pub(super) device: Option<Arc<Device>>,
    pub(super) policy: Policy,
    pub(super) pool: Pool,
    /// The caller's, which no tuning replaces.
    given_speeds: Option<Speeds>,
    knowledge: Mutex<Knowledge>,
    cpu_jobs: AtomicU64,
    gpu_jobs: AtomicU64,
}

impl Runner {
    pub(super) fn new(
        device: Option<Arc<Device>>,
        policy: Policy,
        speeds: Option<Speeds>,
        settings: Settings,
    ) -> Self {
        // A software adapter is only a slower way to use the CPU.
        let software = policy == Policy::Faster
            && device
                .as_ref()
                .is_none_or(|device| device.kind() == wgpu::DeviceType::Cpu && speeds.is_none());
        Self {
            device,
            policy: if software { Policy::Cpu } else { policy },
            pool: Pool::default(),
            knowledge: Mutex::new(Knowledge::new(settings, speeds.clone(), None)),
            given_speeds: speeds,
            cpu_jobs: 0.into(),
            gpu_jobs: 0.into(),
        }
    }

    /// Uses a profile from now on, unless it is not for this device.
    pub(crate) fn adopt(&self, tuning: Tuning) -> Result<()> {
        let settings = tuning.settings_for(&self.device_for("tuning")?.key())?;
        let speeds = self.given_speeds.clone().unwrap_or_else(|| tuning.speeds_here());
        *lock(&self.knowledge) = Knowledge::new(settings, Some(speeds), Some(tuning));
        Ok(())
    }

    pub(super) fn tuning(&self) -> Option<Tuning> {
        lock(&self.knowledge).tuning.clone()
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::clone(&lock(&self.knowledge).settings)
    }

    fn speeds(&self) -> Speeds {
        let (speeds, kind) = (lock(&self.knowledge).speeds.clone(), || {
            self.device.as_ref().map_or(wgpu::DeviceType::Cpu, |device| device.kind())
        });
        speeds.get_or_init(|| Speeds::typical(kind())).clone()
    }

    /// The device, which `what` cannot do without.
    pub(crate) fn device_for(&self, what: &str) -> Result<&Arc<Device>> {
        self.device
            .as_ref()
            .ok_or_else(|| raise::unsupported(what, "a GPU adapter, and this engine has only the CPU"))
    }

    /// The GPU, which `what` cannot do without.
    pub(super) fn gpu(&self, what: &str) -> Result<&Gpu> {
        Ok(&self.device_for(what)?.gpu)
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = self.device.as_ref().map(|device| device.gpu.stats()).unwrap_or_default();
        (stats.cpu_jobs, stats.gpu_jobs) = (self.cpu_jobs.load(Relaxed), self.gpu_jobs.load(Relaxed));
        stats
    }

    pub(super) async fn upload(&self, wait: Wait, bytes: &[u8]) -> Result<Payload> {
        self.device.as_ref().map_or(Ok(()), |device| device.gpu.check())?;
        Ok(match self.device.as_ref().filter(|_| self.policy != Policy::Cpu) {
            Some(device) => Payload::Device(Arc::new(device.gpu.upload(wait, bytes).await?)),
            None => Payload::Host(Arc::new(self.pool.copy(bytes)?)),
        })
    }

    fn prepare<'a>(&self, nodes: &[&'a Arc<Node>]) -> Result<(Arc<Prepared>, Vec<&'a Payload>)> {
        self.device.as_ref().map_or(Ok(()), |device| device.gpu.check())?;
        let (graph, payloads) = crate::node::flatten(nodes);
        for payload in &payloads {
            if let Payload::State(location) = payload {
                let reason = "a loop's state has values only while the loop runs; use what the loop returns";
                return Err(raise::invalid(reason, location));
            }
        }
        let own = |storage| self.device.as_ref().is_some_and(|device| device.gpu.owns(storage));
        if !payloads.iter().filter_map(|payload| payload.storage()).all(|storage| own(storage)) {
            return Err(Error::ForeignArray);
        }
        let Knowledge { prepared: cache, settings, .. } = &mut *lock(&self.knowledge);
        let prepared = cache.get(&graph).unwrap_or_else(|| {
            let prepared = Arc::new(Prepared::new(Arc::new(graph), settings.clone()));
            cache.insert(prepared.graph.clone(), prepared.clone());
            prepared
        });
        Ok((prepared, payloads))
    }

    /// The device, if the job should run on it.
    fn choose(&self, prepared: &Prepared, payloads: &[&Payload], reading: bool) -> Option<&Device> {
        let device = self.device.as_ref()?;
        let Some(jobs) =
            Some(prepared).filter(|_| self.policy != Policy::Gpu).and_then(|prepared| prepared.jobs().ok())
        else {
            return Some(device);
        };
        let faster =
            || Demand::new(&prepared.graph, Some(jobs), payloads, reading).faster(&self.speeds(), 1.0);
        (self.policy == Policy::Faster && faster() == Side::Gpu && prepared.suits(&device.target))
            .then_some(device)
    }

    pub(super) fn estimate(&self, nodes: &[&Arc<Node>]) -> Result<Estimate> {
        let (prepared, payloads) = self.prepare(nodes)?;
        let (jobs, speeds, chosen) =
            (prepared.jobs(), &self.speeds(), self.choose(&prepared, &payloads, true));
        match chosen {
            Some(device) => prepared.kernels(&device.target).map(drop)?,
            None => jobs.as_ref().map(drop).map_err(Clone::clone)?,
        }
        let on_gpu = self.device.as_ref().is_some_and(|device| prepared.suits(&device.target));
        let demand = Demand::new(&prepared.graph, jobs.as_ref().ok().copied(), &payloads, true);
        let (time, (gpu, transfers)) = (
            |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            demand.gpu(speeds, 1.0),
        );
        Ok(Estimate {
            cpu: jobs.is_ok().then(|| time(demand.cpu(speeds, 1.0))),
            gpu: on_gpu.then(|| time(gpu)),
            transfer_share: if on_gpu && gpu > 0.0 { transfers / gpu } else { 0.0 },
            choice: if chosen.is_some() { Side::Gpu } else { Side::Cpu },
            size: demand.size,
            flips_at: demand.flips_at(speeds).filter(|_| on_gpu && jobs.is_ok()),
        })
    }

    /// Has the device compile the kernels of `nodes`.
    pub(super) fn compile(&self, nodes: &[&Arc<Node>]) -> Result<()> {
        let device = self.device_for("compiling")?;
        self.prepare(nodes)?.0.kernels(&device.target)?.pipelines(&device.gpu).map(drop)
    }

    /// Computes `nodes` on the GPU, or records that work.
    pub(super) async fn run_on_gpu(
        &self,
        nodes: &[&Arc<Node>],
        wait: Wait,
        destination: Destination<'_>,
    ) -> Result<Vec<Payload>> {
        let (prepared, payloads) = self.prepare(nodes)?;
        let snapshots = Payload::snapshots(&payloads);
        let payloads = replaced(payloads, &snapshots);
        let device = self.device.as_ref().ok_or(Error::ForeignArray)?;
        device
            .run(
                &prepared,
                &payloads,
                &self.pool,
                &mut Call { wait, destination, meter: Meter::new(None), targets: None },
            )
            .await
    }

    /// Computes `nodes`. A result that went straight to its target is nothing.
    pub(super) async fn run(&self, nodes: &[&Arc<Node>], mut call: Call<'_, '_>) -> Result<Vec<Payload>> {
        let (prepared, payloads) = self.prepare(nodes)?;
        let snapshots = Payload::snapshots(&payloads);
        let payloads = replaced(payloads, &snapshots);
        if let Some(device) = self.choose(&prepared, &payloads, call.targets.is_some()) {
            match device.run(&prepared, &payloads, &self.pool, &mut call).await {
                Err(
                    error @ (Error::OverBudget { .. } | Error::OutOfMemory { .. } | Error::Backend { .. }),
                ) if self.policy != Policy::Gpu && prepared.jobs().is_ok() => {
                    let level =
                        if let Error::Backend { .. } = error { log::Level::Warn } else { log::Level::Info };
                    log::log!(level, "using the CPU: {error}");
                    call.destination.restart();
                }
                done => return done.inspect(|_| _ = self.gpu_jobs.fetch_add(1, Relaxed)),
            }
        }
        self.run_on_cpu(&prepared, &payloads, call).await.inspect(|_| _ = self.cpu_jobs.fetch_add(1, Relaxed))
    }

    async fn run_on_cpu(
        &self,
        prepared: &Prepared,
        payloads: &[&Payload],
        call: Call<'_, '_>,
    ) -> Result<Vec<Payload>> {
        let (jobs, Call { wait, destination, mut meter, targets }) = (prepared.jobs()?, call);
        let (graph, payloads) = (&jobs.graph, &super::on_host::inherited(&jobs.origins, payloads));
        let mut memory =
            HostMemory::new(&self.pool, graph, |id| payloads[id].on_host(), targets.unwrap_or_default())?;
        let wanted = |&id: &usize| payloads[id].storage().is_some() && jobs.loads(id);
        let fetched: Vec<usize> = (0..payloads.len()).filter(wanted).collect();
        if let Some(device) = self.device.as_ref().filter(|_| !fetched.is_empty()) {
            let mut sources = Vec::new();
            for &id in &fetched {
                let (vertex, mut source) = (&graph[id], payloads[id].clone());
                // A host's buffer may not allow copies from it.
                if vertex.op.is_live() {
                    let live = Arc::new(Node::new(
                        vertex.op.clone(),
                        Vec::new(),
                        vertex.dtype,
                        vertex.count,
                        source,
                    ));
                    let snapshot = Arc::new(Node::new(
                        Op::Stored,
                        vec![live],
                        vertex.dtype,
                        vertex.count,
                        Payload::None,
                    ));
                    source = self.run_on_gpu(&[&snapshot], wait, Destination::Stream).await?.remove(0);
                }
                sources.push((source, vertex.bytes() as usize));
            }
            let mut spaces = fetched.iter().map(|&id| memory.take(id)).collect::<Result<Vec<_>>>()?;
            device
                .download(
                    wait,
                    &mut sources,
                    &mut Vec::from_iter(spaces.iter_mut().map(|space| Sink::Bytes(space))),
                )
                .await?;
            fetched.into_iter().zip(spaces).for_each(|(id, space)| memory.put(id, space));
        }
        let reports = if let Destination::Timed(reports) = destination { Some(reports) } else { None };
        let timed = reports.map(|reports| {
            let mut numbers = HashMap::default();
            move |job: &Job, start: Instant| {
                let (time, name, bytes) = (Some(start.elapsed()), job.name(), job.bytes);
                let report =
                    KernelReport { name, bytes, dispatches: 1, time, side: Side::Cpu, wgsl: String::new() };
                let number = *numbers.entry(std::ptr::from_ref(job).addr()).or_insert(reports.len());
                match reports.get_mut(number) {
                    Some(earlier) => earlier.add(&report),
                    None => reports.push(report),
                }
            }
        });
        jobs.run(&|id| payloads[id].bits().unwrap_or(0), &mut memory, &mut meter, timed)?;
        super::on_host::outputs(graph, payloads, memory, |_| None)
    }
}
