//! Stops data that unpacks to far more than any log does.

use std::cell::Cell;
use std::io::{self, BufRead, ErrorKind, Read};
use std::rc::Rc;

/// Repetitive logs compress very well, so this much is unpacked whatever the ratio.
const ALWAYS_UNPACKED: u64 = 256 << 20;
const HIGHEST_RATIO: u64 = 200;

/// The most that `packed` bytes may unpack to.
pub fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(HIGHEST_RATIO).max(ALWAYS_UNPACKED)
}

pub fn describe() -> String {
    format!(
        "not read in full: it may be a decompression bomb. The limit for a file or an archive is {} MiB, \
        or {HIGHEST_RATIO} times its packed size if that is more. Unpack it first.",
        ALWAYS_UNPACKED >> 20
    )
}

/// A decoder's input, which counts the bytes that are taken from it.
pub struct Counted<'a> {
    input: Box<dyn BufRead + 'a>,
    taken: Rc<Cell<u64>>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.taken.update(|taken| taken + length as u64);
        Ok(length)
    }
}

impl BufRead for Counted<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.taken.update(|taken| taken + length as u64);
        self.input.consume(length);
    }
}

/// A decoder that fails with [`ErrorKind::FileTooLarge`] once it has given too much.
pub struct Guard<'a> {
    decoder: Box<dyn Read + 'a>,
    taken: Rc<Cell<u64>>,
    given: u64,
    most: u64,
    /// A decoder that has failed is not asked again, since its state is then unknown.
    fault: Option<(ErrorKind, String)>,
}

impl<'a> Guard<'a> {
    pub fn new(input: Box<dyn BufRead + 'a>, most: u64, decode: impl Fn(Counted<'a>) -> Box<dyn Read + 'a>) -> Self {
        let taken = Rc::default();
        Self { decoder: decode(Counted { input, taken: Rc::clone(&taken) }), taken, given: 0, most, fault: None }
    }

    fn decode(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.given += length as u64;
        if self.given > most_unpacked(self.taken.get()).min(self.most) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        Ok(length)
    }
}

impl Read for Guard<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((kind, message)) = &self.fault {
            return Err(io::Error::new(*kind, message.clone()));
        }
        let read = self.decode(buffer);
        if let Err(error) = &read {
            self.fault = Some((error.kind(), error.to_string()));
        }
        read
    }
}
