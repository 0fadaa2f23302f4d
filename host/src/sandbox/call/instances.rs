//! Makes a call's instances: its first, and one for each of its pieces.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::Store;

use super::guest::{CallState, Guest};
use super::linked::Linked;
use super::slots::Slot;
use crate::sandbox::bindings::types::Error;
use crate::sandbox::capabilities::parallel::{Parallel, PieceOutput, PieceRunner};
use crate::sandbox::faults::{Exceeded, HostPanic, Malformed};

type Queue = Mutex<std::iter::Enumerate<std::vec::IntoIter<Vec<u8>>>>;

/// A call that has its turn. Whoever has one of its stores holds this until that is dropped, so the slot is free only
/// once every instance is back in the pool.
pub struct RunningCall {
    pub linked: Arc<Linked>,
    pub state: CallState,
    pub slot: Slot,
}

impl RunningCall {
    pub fn first_store(self: &Arc<Self>) -> Store<Guest> {
        self.store(self.parallel())
    }

    /// Gives this call an instance that an earlier one left.
    pub fn resume(self: &Arc<Self>, store: &mut Store<Guest>) {
        Guest::resume(store, &self.state, self.parallel());
    }

    fn parallel(self: &Arc<Self>) -> Parallel {
        Parallel(Some(Box::new(self.clone())))
    }

    fn store(&self, parallel: Parallel) -> Store<Guest> {
        Guest::store(self.linked.pre.engine(), &self.state, self.linked.attached.clone(), parallel)
    }

    async fn run_pieces(self: &Arc<Self>, inputs: Vec<Vec<u8>>, width: usize) -> wasmtime::Result<Vec<PieceOutput>> {
        let wanted = inputs.len().min(width);
        let queue = Arc::new(Mutex::new(inputs.into_iter().enumerate()));
        // The first worker is the call's by right. More are used only if they are free now.
        let extra = std::iter::from_fn(|| self.slot.extra_piece()).map(Some);
        let mut workers = Vec::new();
        for permit in std::iter::once(None).chain(extra).take(wanted) {
            let worker = self.linked.runtime.spawn(self.clone().work(queue.clone(), permit));
            workers.push(async { worker.await.ok_or(HostPanic)? });
        }
        let mut outputs: Vec<(usize, PieceOutput)> = try_join_all(workers).await?.into_iter().flatten().collect();
        outputs.sort_by_key(|(index, _)| *index);
        // They are about to be copied into the caller's memory, and charged there.
        self.state.context.memory.give_back(outputs.iter().map(|(_, output)| weight(output)).sum());
        Ok(outputs.into_iter().map(|(_, output)| output).collect())
    }

    async fn work(
        self: Arc<Self>,
        queue: Arc<Queue>,
        _permit: Option<OwnedSemaphorePermit>,
    ) -> wasmtime::Result<Vec<(usize, PieceOutput)>> {
        let missing = || Malformed("it calls `parallel.run` but does not export the `pieces` interface".into());
        let exports = self.linked.pieces.as_ref().ok_or_else(missing)?;
        let mut outputs = Vec::new();
        while let Some((index, input)) = take_next(&queue) {
            let mut store = self.store(Parallel(None));
            let instance = self.linked.pre.instantiate_async(&mut store).await?;
            let output = exports.load(&mut store, &instance)?.call_run_piece(&mut store, &input).await?;
            drop(store);
            if !self.state.context.memory.take(weight(&output)) {
                return Err(Exceeded::Memory.into());
            }
            outputs.push((index, output));
            // Pieces too short to meet an epoch tick must still let a timeout in.
            tokio::task::yield_now().await;
        }
        Ok(outputs)
    }
}

impl PieceRunner for Arc<RunningCall> {
    fn run(&self, inputs: Vec<Vec<u8>>, width: usize) -> BoxFuture<'_, wasmtime::Result<Vec<PieceOutput>>> {
        self.run_pieces(inputs, width).boxed()
    }
}

fn take_next(queue: &Queue) -> Option<(usize, Vec<u8>)> {
    queue.lock().next()
}

fn weight(output: &PieceOutput) -> u64 {
    match output {
        Ok(bytes) => bytes.len() as u64,
        Err(Error::NotFound(text) | Error::InvalidInput(text) | Error::Failed(text)) => text.len() as u64,
    }
}
