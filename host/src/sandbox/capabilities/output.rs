//! A guest's stdout and stderr. Only their end is kept, and it goes to the host's log.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const KEPT_BYTES: usize = 8 * 1024;
const QUOTED_BYTES: usize = 2 * 1024;
const WRITE_PERMIT: usize = 64 * 1024;

#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Tail>>);

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    total: u64,
}

impl Output {
    fn append(&self, bytes: &[u8]) {
        let mut tail = self.0.lock();
        tail.total += bytes.len() as u64;
        tail.bytes.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        let excess = tail.bytes.len().saturating_sub(KEPT_BYTES);
        tail.bytes.drain(..excess);
    }

    fn last(&self, most: usize) -> Option<String> {
        let mut tail = self.0.lock();
        let bytes = tail.bytes.make_contiguous();
        let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(most)..]);
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn clear(&self) {
        *self.0.lock() = Tail::default();
    }

    /// Enough to hold a panic's message.
    pub fn last_lines(&self) -> Option<String> {
        self.last(QUOTED_BYTES)
    }

    pub fn log(&self, plugin: &str) {
        if let Some(text) = self.last(KEPT_BYTES) {
            let dropped = self.0.lock().total.saturating_sub(KEPT_BYTES as u64);
            let note = if dropped > 0 { format!(" {dropped} bytes, and then") } else { String::new() };
            // Marked line by line, so that it cannot pass for the host's own words.
            tracing::info!("{plugin} printed{note}:\n  | {}", text.replace('\n', "\n  | "));
        }
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_PERMIT)
    }
}

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
