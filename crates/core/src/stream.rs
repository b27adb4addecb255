//! The one ordered stream of commands, submitted in batches: a submission costs as much as several
//! small kernels.

use std::sync::{Arc, Mutex};

use crate::command::{self, Uniforms};
use crate::context::Context;
use crate::progress::Progress;
use crate::{Command, Result, Wait, lock};

/// A batch goes once it has this many commands,
const BATCH_COMMANDS: usize = 128;
/// or once it moves this many bytes, so that large work starts without waiting for more.
const BATCH_TRAFFIC: u64 = 8 << 20;
/// Recording waits while more submissions than this are unfinished.
const MAX_IN_FLIGHT: u64 = 8;

/// Runs on the encoder of the batch that it was recorded in, to ask for a mapping.
pub(crate) type Epilogue = Box<dyn FnOnce(&wgpu::CommandEncoder) + Send>;

#[derive(Default)]
struct Batch {
    commands: Vec<Command>,
    epilogues: Vec<Epilogue>,
    traffic: u64,
    uniform_bytes: usize,
}

pub(crate) struct Stream {
    context: Arc<Context>,
    pub(crate) progress: Progress,
    pub(crate) uniforms: Uniforms,
    batch: Mutex<Batch>,
}

impl Stream {
    pub(crate) fn new(context: Arc<Context>) -> Result<Self> {
        let (progress, uniforms) = (Progress::new(context.clone()), Uniforms::new(&context)?);
        Ok(Self { context, progress, uniforms, batch: Mutex::default() })
    }

    /// Appends a command that reads and writes about `traffic` bytes.
    pub(crate) fn record(&self, command: Command, traffic: u64, epilogue: Option<Epilogue>) -> Result<()> {
        let mut batch = lock(&self.batch);
        let uniform_bytes = command.uniform_bytes(self.uniforms.alignment);
        if batch.uniform_bytes + uniform_bytes > Uniforms::BYTES {
            self.submit(&mut batch)?;
        }
        batch.commands.push(command);
        batch.epilogues.extend(epilogue);
        batch.traffic += traffic;
        batch.uniform_bytes += uniform_bytes;
        Ok(())
    }

    /// Submits the batch if it is full, and then waits if too much is in flight.
    pub(crate) async fn pace(&self, wait: Wait) -> Result<()> {
        {
            let mut batch = lock(&self.batch);
            let traffic = match std::env::var("WF_HOLD").ok().filter(|_| batch.traffic >= BATCH_TRAFFIC) {
                Some(v) if self.progress.in_flight() > 0 => v.parse::<u64>().unwrap() << 30,
                _ => BATCH_TRAFFIC,
            };
            if batch.commands.len() < BATCH_COMMANDS && batch.traffic < traffic {
                return self.context.check();
            }
            self.submit(&mut batch)?;
        }
        self.progress.drain(wait, MAX_IN_FLIGHT).await
    }

    /// Submits whatever has been recorded.
    pub(crate) fn flush(&self) -> Result<()> {
        self.submit(&mut lock(&self.batch))
    }

    fn submit(&self, batch: &mut Batch) -> Result<()> {
        let Batch { commands, epilogues, .. } = std::mem::take(batch);
        if commands.is_empty() {
            return self.context.check();
        }
        let context = &*self.context;
        let submitted = context.guard("submitting work", || {
            let descriptor = wgpu::CommandEncoderDescriptor { label: Some("wavefold") };
            let mut encoder = context.device.create_command_encoder(&descriptor);
            command::encode(context, &self.uniforms, &commands, &mut encoder);
            epilogues.into_iter().for_each(|epilogue| epilogue(&encoder));
            self.progress.submit(encoder)
        });
        // Arrays already handed out depend on this batch, so its failure must outlive this call.
        match submitted {
            Ok(true) => Ok(()),
            Ok(false) => Err(context.lose("the queue refused a submission")),
            Err(error) => Err(context.lose(error)),
        }
    }
}
