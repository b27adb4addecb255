//! The engine without element types: from expressions to storage and back.

use std::sync::{Arc, Mutex};

use wavefold_core::{Cache, Download, Error, Gpu, Result, Storage, Wait, lock};

use super::builder::Rewrite;
use super::kernels::Kernels;
use super::outputs::{Sink, sink};
use super::run::Destination;
use crate::DType;
use crate::expr::Expr;
use crate::graph::{Graph, Node, Payload};
use crate::lower::Target;

/// The plans of this many recent structures are kept.
const PLANS: usize = 128;

pub(super) struct Runner {
    pub(super) gpu: Gpu,
    target: Target,
    plans: Mutex<Cache<Graph, Arc<Kernels>>>,
    rewrite: Option<Rewrite>,
}

impl Runner {
    pub(super) fn new(gpu: Gpu, rewrite: Option<Rewrite>, stalls: bool) -> Result<Self> {
        Ok(Self { target: Target::of(&gpu, stalls)?, gpu, plans: Mutex::new(Cache::new(PLANS)), rewrite })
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

    fn plan(&self, graph: Graph) -> Result<Arc<Kernels>> {
        if let Some(plan) = lock(&self.plans).get(&graph) {
            return Ok(plan);
        }
        let plan = Arc::new(Kernels::new(&graph, &self.gpu, &self.target, self.rewrite)?);
        lock(&self.plans).insert(graph, plan.clone());
        Ok(plan)
    }

    /// Records the work that computes `nodes`, and returns their storage.
    pub(super) async fn run(
        &self,
        wait: Wait,
        nodes: &[&Arc<Node>],
        destination: Destination<'_>,
    ) -> Result<Vec<Arc<Storage>>> {
        let (graph, payloads) = Graph::flatten(nodes);
        let stored = || payloads.iter().filter_map(|payload| payload.storage());
        if stored().any(|storage| !self.gpu.owns(storage)) {
            return Err(Error::ForeignArray);
        }
        let (kernels, streams) = (self.plan(graph)?, !matches!(destination, Destination::Tape(_)));
        let borrowed = || stored().filter_map(|storage| Some(storage.borrowed()?.0));
        // Work on a host's buffer goes at once, so that it keeps its place among the host's submissions.
        let at_once = streams && borrowed().next().is_some();
        if at_once {
            self.gpu.try_out(borrowed())?;
        }
        let results = kernels.run(&self.gpu, wait, &payloads, destination).await;
        if at_once {
            self.gpu.flush()?;
        }
        if streams {
            self.gpu.pace(wait).await?;
        }
        results
    }

    /// The same arrays, on the device.
    pub(super) async fn eval(
        &self,
        wait: Wait,
        exprs: &[Expr],
        destination: Destination<'_>,
    ) -> Result<Vec<Expr>> {
        let exprs: Vec<Expr> = exprs.iter().map(Expr::snapshot).collect();
        let shaped = exprs.iter().map(Expr::resolve).collect::<Result<Vec<_>>>()?;
        let lengths = shaped.iter().filter_map(|shaped| Some(&shaped.length.as_ref()?.node));
        let nodes: Vec<_> = shaped.iter().map(|shaped| &shaped.node).chain(lengths).collect();
        let mut results = self.run(wait, &nodes, destination).await?;
        let mut lengths = results.split_off(shaped.len()).into_iter();
        Ok(shaped
            .iter()
            .zip(results)
            .map(|(shaped, storage)| shaped.evaluated(storage, &mut lengths))
            .collect())
    }

    /// The number of elements in each result of [`eval`](Self::eval), fetched if it is on the device.
    pub(super) async fn sizes(&self, wait: Wait, results: &[Expr]) -> Result<Vec<usize>> {
        let shaped = results.iter().map(Expr::resolve).collect::<Result<Vec<_>>>()?;
        let mut sizes: Vec<u32> = shaped.iter().map(|shaped| shaped.node.count as u32).collect();
        let lengths =
            shaped.iter().zip(&mut sizes).filter_map(|(shaped, size)| Some((shaped.length.as_ref()?, size)));
        let mut requests: Vec<_> = lengths
            .filter_map(|(length, size)| request(&length.node, sink(std::slice::from_mut(size))))
            .collect();
        self.gpu.download(wait, &mut requests).await?;
        drop(requests);
        Ok(shaped.iter().zip(sizes).map(|(shaped, size)| shaped.node.count.min(size as usize)).collect())
    }

    /// Reads results of [`eval`](Self::eval), each into its sink.
    pub(super) async fn download(&self, wait: Wait, results: &[Expr], sinks: Vec<Sink<'_>>) -> Result<()> {
        let mut requests = Vec::new();
        for (result, sink) in results.iter().zip(sinks) {
            requests.extend(request(&result.resolve()?.node, sink));
        }
        self.gpu.download(wait, &mut requests).await
    }
}

fn request<'a>(node: &'a Node, (bytes, sink): Sink<'a>) -> Option<Download<'a>> {
    Some(Download { storage: node.payload.storage()?, bytes: bytes as u64, sink })
}
