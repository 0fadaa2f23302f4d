//! bzip2 as a reader. The library gives whole blocks.

use std::io::{self, Cursor, ErrorKind, Read};

use oxiarc_bzip2::BzDecoder;

use super::Window;

/// A block of long runs unpacks to 45 MB. That is too much for each of several pieces to hold at
/// once, so a decoder with a smaller window than this leaves bzip2 to the call.
const SMALLEST_WINDOW: u64 = 16 << 20;

pub struct Blocks<R: Read> {
    /// The input, until the first read.
    input: Option<R>,
    decoder: Option<BzDecoder<R>>,
    block: Cursor<Vec<u8>>,
    window: Window,
}

impl<R: Read> Blocks<R> {
    pub fn new(input: R, window: Window) -> Self {
        Self { input: Some(input), decoder: None, block: Cursor::default(), window }
    }
}

impl<R: Read> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if matches!(self.window, Window::AtMost(..SMALLEST_WINDOW)) {
            return Err(ErrorKind::OutOfMemory.into());
        }
        if let Some(input) = self.input.take() {
            self.decoder = Some(BzDecoder::new(input).map_err(io::Error::other)?);
        }
        let decoder = self.decoder.as_mut().ok_or(ErrorKind::InvalidData)?;
        while self.block.position() == self.block.get_ref().len() as u64 {
            // Freed first, so that two blocks are never held.
            self.block = Cursor::default();
            match decoder.read_block().map_err(io::Error::other)? {
                Some(block) => self.block = Cursor::new(block),
                None => return Ok(0),
            }
        }
        self.block.read(buffer)
    }
}
