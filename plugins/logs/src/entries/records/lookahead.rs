//! The input, with a view of what comes next that does not depend on how reads divide it.

use std::io::{BufRead, ErrorKind};

use super::{BOM, Draft, Fault};

const READ_BYTES: usize = 64 << 10;

pub struct Lookahead {
    input: Box<dyn BufRead>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` before this are used up.
    start: usize,
    has_ended: bool,
    offset: u64,
    line: u64,
    is_mid_line: bool,
    fault: Option<Fault>,
}

impl Lookahead {
    pub fn new(input: Box<dyn BufRead>) -> Self {
        let buffer = Vec::new();
        Self { input, buffer, start: 0, has_ended: false, offset: 0, line: 0, is_mid_line: false, fault: None }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn lines(&self) -> u64 {
        self.line + u64::from(self.is_mid_line)
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// Only the first is kept, since later ones often follow from it.
    pub fn report(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// The next `length` bytes, or fewer if the input ends.
    pub fn peek(&mut self, length: usize) -> &[u8] {
        self.fill(length);
        let rest = &self.buffer[self.start..];
        &rest[..rest.len().min(length)]
    }

    /// Some of the next bytes. It is empty only at the end of the input.
    pub fn chunk(&mut self) -> &[u8] {
        self.fill(1);
        &self.buffer[self.start..]
    }

    /// Looks ever further ahead, up to `limit` bytes. More bytes must not change what `find` found.
    pub fn search<T>(&mut self, limit: usize, find: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        let mut length = self.chunk().len().min(limit);
        loop {
            let ahead = self.peek(length);
            let found = find(ahead);
            if found.is_some() || ahead.len() < length || length == limit {
                return found;
            }
            length = length.saturating_mul(2).max(1).min(limit);
        }
    }

    /// Uses up bytes that have been looked at.
    pub fn advance(&mut self, length: usize) {
        let used = &self.buffer[self.start..self.start + length];
        self.line += memchr::memchr_iter(b'\n', used).count() as u64;
        if let Some(last) = used.last() {
            self.is_mid_line = *last != b'\n';
        }
        self.offset += length as u64;
        self.start += length;
    }

    pub fn skip_bom(&mut self) {
        if self.peek(BOM.len()) == BOM {
            self.advance(BOM.len());
        }
    }

    /// Moves the next `length` bytes, which have been looked at, to `draft`.
    pub fn take(&mut self, length: usize, draft: &mut Draft) {
        draft.push(self.peek(length));
        self.advance(length);
    }

    /// Moves the rest of the line to `draft`, without its line end.
    pub fn take_line(&mut self, draft: &mut Draft) {
        loop {
            let chunk = self.chunk();
            let length = chunk.len();
            match memchr::memchr(b'\n', chunk) {
                Some(end) => {
                    self.take(end, draft);
                    self.advance(1);
                    break;
                }
                None if length == 0 => break,
                None => self.take(length, draft),
            }
        }
        draft.text.pop_if(|last| *last == b'\r');
    }

    #[inline]
    fn fill(&mut self, length: usize) {
        while self.buffer.len() - self.start < length && !self.has_ended {
            self.read();
        }
    }

    fn read(&mut self) {
        // Moving bytes only when as many are dropped keeps the time linear.
        if self.start >= self.buffer.len() - self.start {
            self.buffer.drain(..self.start);
            self.start = 0;
        }
        match self.input.fill_buf() {
            Ok([]) => self.has_ended = true,
            Ok(bytes) => {
                let length = bytes.len().min(READ_BYTES);
                self.buffer.extend_from_slice(&bytes[..length]);
                self.input.consume(length);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => {
                self.has_ended = true;
                self.fault = Some(Fault::Io(error));
            }
        }
    }
}
