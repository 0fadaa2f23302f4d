//! How many guests run at once, and how many wait.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use crate::sandbox::limits::{MAX_CALLS, MAX_EXTRA_PIECES, MAX_WAITING};

/// What all plugins draw on.
pub struct Slots {
    calls: Arc<Semaphore>,
    extra_pieces: Arc<Semaphore>,
    queues: Mutex<HashMap<(String, usize), Weak<CallQueue>>>,
}

/// One plugin's share.
pub struct CallQueue {
    admitted: Arc<Semaphore>,
    running: Arc<Semaphore>,
    all_calls: Arc<Semaphore>,
    extra_pieces: Arc<Semaphore>,
}

/// The right to run one call.
pub struct Slot {
    _permits: [OwnedSemaphorePermit; 3],
    /// For an instance with state.
    _turn: Option<OwnedMutexGuard<()>>,
    /// A guest that is stuck may outlive its plugin's profile, and must still count against the name.
    queue: Arc<CallQueue>,
}

impl Slots {
    pub fn new() -> Self {
        Self {
            calls: Arc::new(Semaphore::new(MAX_CALLS)),
            extra_pieces: Arc::new(Semaphore::new(MAX_EXTRA_PIECES)),
            queues: Mutex::default(),
        }
    }

    /// A name keeps its queue across reloads, so replacing a file does not double its share.
    pub fn queue(&self, plugin: &str, concurrency: usize) -> Arc<CallQueue> {
        let mut queues = self.queues.lock();
        let key = (plugin.to_owned(), concurrency);
        if let Some(queue) = queues.get(&key).and_then(Weak::upgrade) {
            return queue;
        }
        if queues.len() == queues.capacity() {
            queues.retain(|_, queue| queue.strong_count() > 0);
        }
        let queue = Arc::new(CallQueue {
            admitted: Arc::new(Semaphore::new(concurrency + MAX_WAITING)),
            running: Arc::new(Semaphore::new(concurrency)),
            all_calls: self.calls.clone(),
            extra_pieces: self.extra_pieces.clone(),
        });
        queues.insert(key, Arc::downgrade(&queue));
        queue
    }
}

impl CallQueue {
    /// Waits for a turn, or gives nothing at once if the queue is full.
    pub async fn enter(self: &Arc<Self>) -> Option<Slot> {
        let admitted = self.admitted.clone().try_acquire_owned().ok()?;
        self.take_slot(admitted, None).await
    }

    /// Waits for an instance with state first, so that the calls behind it hold no slot that others could use.
    pub async fn enter_after(self: &Arc<Self>, turn: impl Future<Output = OwnedMutexGuard<()>>) -> Option<Slot> {
        let admitted = self.admitted.clone().try_acquire_owned().ok()?;
        self.take_slot(admitted, Some(turn.await)).await
    }

    async fn take_slot(
        self: &Arc<Self>,
        admitted: OwnedSemaphorePermit,
        turn: Option<OwnedMutexGuard<()>>,
    ) -> Option<Slot> {
        let running = self.running.clone().acquire_owned().await.ok()?;
        let call = self.all_calls.clone().acquire_owned().await.ok()?;
        Some(Slot { _permits: [admitted, running, call], _turn: turn, queue: self.clone() })
    }
}

impl Slot {
    /// The right to run one more piece, if that is free now.
    pub fn extra_piece(&self) -> Option<OwnedSemaphorePermit> {
        self.queue.extra_pieces.clone().try_acquire_owned().ok()
    }
}
