//! The engine without element types: from expressions to storage and back.

use std::sync::{Arc, Mutex};

use wavefold_core::{Cache, Download, Error, Gpu, Result, Wait, lock};

use super::builder::Rewrite;
use super::outputs::Sink;
use super::plan::{KernelReport, Plan};
use crate::DType;
use crate::expr::Expr;
use crate::graph::{Graph, Payload};
use crate::lower::Target;

/// The plans of this many recent structures are kept.
const PLANS: usize = 128;

pub(super) struct Runner {
    pub(super) gpu: Gpu,
    target: Target,
    plans: Mutex<Cache<Arc<Graph>, Arc<Plan>>>,
    rewrite: Option<Rewrite>,
}

impl Runner {
    pub(super) fn new(gpu: Gpu, rewrite: Option<Rewrite>) -> Result<Self> {
        Ok(Self { target: Target::of(&gpu)?, gpu, plans: Mutex::new(Cache::new(PLANS)), rewrite })
    }

    pub(super) async fn upload(
        &self,
        wait: Wait,
        dtype: DType,
        shape: &[usize],
        bytes: &[u8],
    ) -> Result<Expr> {
        Ok(Expr::input(dtype, shape, Payload::Device(Arc::new(self.gpu.upload(wait, bytes).await?))))
    }

    fn plan(&self, graph: Graph) -> Result<Arc<Plan>> {
        if let Some(plan) = lock(&self.plans).get(&graph) {
            return Ok(plan);
        }
        let graph = Arc::new(graph);
        let plan = Arc::new(Plan::new(graph.clone(), &self.gpu, &self.target, self.rewrite)?);
        lock(&self.plans).insert(graph, plan.clone());
        Ok(plan)
    }

    /// The same arrays, on the device.
    pub(super) async fn eval(
        &self,
        wait: Wait,
        exprs: &[Expr],
        reports: Option<&mut Vec<KernelReport>>,
    ) -> Result<Vec<Expr>> {
        let shaped = exprs.iter().map(Expr::resolve).collect::<Result<Vec<_>>>()?;
        let (graph, payloads) = Graph::flatten(&shaped.iter().map(|shaped| &shaped.node).collect::<Vec<_>>());
        if payloads
            .iter()
            .any(|payload| matches!(payload, Payload::Device(storage) if !self.gpu.owns(storage)))
        {
            return Err(Error::ForeignArray);
        }
        let results = self.plan(graph)?.run(&self.gpu, wait, &payloads, reports).await?;
        let arrays = shaped.iter().zip(results);
        Ok(arrays
            .map(|(shaped, storage)| Expr::input(shaped.node.dtype, &shaped.shape, Payload::Device(storage)))
            .collect())
    }

    /// Reads results of [`eval`](Self::eval), each into its sink.
    pub(super) async fn download(&self, wait: Wait, results: &[Expr], sinks: Vec<Sink<'_>>) -> Result<()> {
        let mut requests = Vec::new();
        for (result, sink) in results.iter().zip(sinks) {
            if let Payload::Device(storage) = &result.resolve()?.node.payload {
                requests.push(Download { storage, sink });
            }
        }
        self.gpu.download(wait, &mut requests).await
    }
}
