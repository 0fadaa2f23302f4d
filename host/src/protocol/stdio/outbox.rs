//! Gathers outgoing lines, so that replies that are ready together take one write.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::queue::Queue;
use super::shutdown::Shutdown;
use super::streams::Output;

/// With this much unread by the client, no more requests start.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// Short lines are gathered up to this size, and long ones are written in pieces of it.
const BATCH_BYTES: usize = 64 << 10;

/// Why some replies did not reach the client.
#[derive(Debug, thiserror::Error)]
pub enum Undelivered {
    #[error("some replies were not delivered, because standard output cannot be written: {0}")]
    Broken(io::Error),
    #[error(
        "some replies were not delivered, because the input has ended and nothing read standard output for {}. \
         `--shutdown-timeout` sets how long Cubby waits",
        humantime::format_duration(*.0)
    )]
    Unread(Duration),
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    filled: Notify,
    emptied: Notify,
}

#[derive(Default)]
struct State {
    batches: VecDeque<Vec<u8>>,
    /// With the batch that is being written.
    unwritten_bytes: usize,
    last_full: Option<Instant>,
    is_closed: bool,
}

impl State {
    fn is_full(&self) -> bool {
        self.unwritten_bytes > MAX_BACKLOG_BYTES
    }
}

impl Outbox {
    pub fn push(&self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let mut state = self.state.lock();
        state.unwritten_bytes += line.len();
        match state.batches.back_mut() {
            Some(batch) if batch.len() + line.len() <= BATCH_BYTES => batch.extend(line),
            _ => state.batches.push_back(line),
        }
        self.filled.notify_one();
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.state.lock().is_full()
    }

    /// When a slow reader last held up the work.
    pub fn last_full(&self) -> Option<Instant> {
        let state = self.state.lock();
        if state.is_full() { Some(Instant::now()) } else { state.last_full }
    }

    pub async fn wait_for_room(&self) {
        loop {
            let emptied = self.emptied.notified();
            if !self.is_full() {
                return;
            }
            emptied.await;
        }
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.filled.notify_one();
    }

    /// Runs until the outbox is closed and empty.
    pub async fn write_to(
        self: Arc<Self>,
        mut output: Output,
        queue: Arc<Queue>,
        shutdown: Shutdown,
    ) -> Result<(), Undelivered> {
        while let Some(batch) = self.next_batch(&queue).await {
            let mut rest = batch.as_slice();
            while !rest.is_empty() {
                let written = tokio::select! {
                    biased;
                    written = write_some(&mut output, rest) => written.map_err(Undelivered::Broken)?,
                    waited = shutdown.reader_timeout() => return Err(Undelivered::Unread(waited)),
                };
                rest = &rest[written..];
                self.record_write(written);
            }
        }
        Ok(())
    }

    async fn next_batch(&self, queue: &Queue) -> Option<Vec<u8>> {
        loop {
            {
                let mut state = self.state.lock();
                if state.is_closed || !state.batches.is_empty() {
                    return state.batches.pop_front();
                }
            }
            self.filled.notified().await;
            // Each write wakes the client, so the replies that are nearly ready get the chance to join this one.
            if !queue.is_idle() {
                tokio::task::yield_now().await;
            }
        }
    }

    fn record_write(&self, bytes: usize) {
        let mut state = self.state.lock();
        let was_full = state.is_full();
        state.unwritten_bytes -= bytes;
        if was_full && !state.is_full() {
            state.last_full = Some(Instant::now());
            self.emptied.notify_waiters();
        }
    }
}

async fn write_some(output: &mut Output, bytes: &[u8]) -> io::Result<usize> {
    let written = output.write(&bytes[..bytes.len().min(BATCH_BYTES)]).await?;
    if written == 0 {
        return Err(io::ErrorKind::WriteZero.into());
    }
    output.flush().await?;
    Ok(written)
}
