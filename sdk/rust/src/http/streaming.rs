//! Responses that are read as they arrive, and requests that run side by side.

use std::io::{self, BufRead, Read};
use std::time::{Duration, Instant};

use super::{Response, find_header};
use crate::{Result, host};

/// A request that is on its way. Dropping it cancels it.
pub struct Pending(pub(super) host::Sent);

impl Pending {
    /// Waits for the response's head.
    pub fn wait(self) -> Result<Streaming> {
        self.wait_until(None)
    }

    /// The same with a limit on the whole response. Once that has passed, reading the body fails too.
    pub fn wait_at_most(self, limit: Duration) -> Result<Streaming> {
        self.wait_until(Instant::now().checked_add(limit))
    }

    fn wait_until(self, deadline: Option<Instant>) -> Result<Streaming> {
        let (head, body) = self.0.wait(deadline)?;
        Ok(Streaming { status: head.status, headers: head.headers, body, chunk: Vec::new(), consumed: 0 })
    }
}

/// A response whose body is still to be read, through [`BufRead`]. Dropping it closes the connection.
pub struct Streaming {
    /// Such as 200.
    pub status: u16,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    body: host::Incoming,
    chunk: Vec<u8>,
    consumed: usize,
}

impl Streaming {
    /// The first header with this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// Reads the rest of the body.
    pub fn into_response(mut self) -> Result<Response> {
        // Joined at the end, since a buffer that doubles can take four times the body from the memory limit.
        let mut chunks = vec![self.chunk.split_off(self.consumed)];
        while let Some(chunk) = self.body.next_chunk()? {
            chunks.push(chunk);
        }
        Ok(Response { status: self.status, headers: self.headers, body: chunks.concat() })
    }
}

impl BufRead for Streaming {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.chunk.len() {
            let next = self.body.next_chunk().map_err(|error| io::Error::other(error.message()))?;
            let Some(chunk) = next else { break };
            self.chunk = chunk;
            self.consumed = 0;
        }
        Ok(&self.chunk[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed = self.chunk.len().min(self.consumed.saturating_add(amount));
    }
}

impl Read for Streaming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
