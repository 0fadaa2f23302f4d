//! Text that is read in order.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};

use cubby_sdk::fs::File;

pub trait Input: BufRead {
    /// Swaps `last`, the bytes read last, for the same and up to `more` new ones, and says whether
    /// it did. Reading a few bytes twice spares a copy of the many after them.
    fn read_again(&mut self, _last: &mut Vec<u8>, _more: usize) -> io::Result<bool> {
        Ok(false)
    }
}

impl<R: Read> Input for BufReader<R> {}

impl Input for Take<File> {
    fn read_again(&mut self, last: &mut Vec<u8>, more: usize) -> io::Result<bool> {
        let (left, position) = (self.limit(), self.get_mut().stream_position()?);
        let Some(start) = position.checked_sub(last.len() as u64).filter(|_| last.len() <= more / 8) else {
            return Ok(false);
        };
        // The large buffer is freed first, so that the new bytes land in the same warm memory.
        *last = last.clone();
        let bytes = self.get_ref().read_at(start, last.len() + left.min(more as u64) as usize)?;
        if bytes.len() <= last.len() {
            return Ok(false);
        }
        let added = (bytes.len() - last.len()) as u64;
        self.get_mut().seek(SeekFrom::Start(position + added))?;
        self.set_limit(left - added);
        *last = bytes;
        Ok(true)
    }
}
