//! Gathers outgoing lines, so that replies that are ready together take one write.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

use super::streams::Output;

/// With this much unread by the client, no more requests are taken from it.
const MAX_BACKLOG_BYTES: usize = 32 << 20;
const KEPT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    filled: Notify,
    emptied: Notify,
}

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    is_closed: bool,
}

impl Outbox {
    pub fn push(&self, message: &impl Serialize) -> io::Result<()> {
        let lines = &mut self.state.lock().lines;
        let start = lines.len();
        serde_json::to_writer(&mut *lines, message).inspect_err(|_| lines.truncate(start))?;
        lines.push(b'\n');
        self.filled.notify_one();
        Ok(())
    }

    pub async fn has_room(&self) {
        while self.state.lock().lines.len() > MAX_BACKLOG_BYTES {
            self.emptied.notified().await;
        }
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.filled.notify_one();
    }

    /// Runs until the outbox is closed and empty.
    pub async fn write_to(self: Arc<Self>, mut output: Output) -> io::Result<()> {
        let mut batch = Vec::new();
        loop {
            self.filled.notified().await;
            let is_closed = {
                let mut state = self.state.lock();
                std::mem::swap(&mut state.lines, &mut batch);
                state.is_closed
            };
            self.emptied.notify_one();
            output.write_all(&batch).await?;
            output.flush().await?;
            if is_closed {
                return Ok(());
            }
            batch.clear();
            batch.shrink_to(KEPT_BYTES);
        }
    }
}
