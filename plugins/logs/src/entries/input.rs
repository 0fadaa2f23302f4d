//! Text that is read in order.

use std::io::{self, BufRead, BufReader, Read};

pub trait Input: BufRead {
    /// Swaps `last`, the bytes read last, for the same and up to `more` new ones, and says whether
    /// it did. Reading a few bytes twice spares a copy of the many after them.
    fn read_again(&mut self, _last: &mut Vec<u8>, _more: usize) -> io::Result<bool> {
        Ok(false)
    }

    /// Passes the next `length` bytes to `each`, and says whether they could all be read.
    fn for_each_chunk(&mut self, mut length: u64, each: &mut dyn FnMut(&[u8])) -> bool {
        while length > 0 {
            let Ok(bytes @ [_, ..]) = self.fill_buf() else { return false };
            let taken = bytes.len().min(length.try_into().unwrap_or(usize::MAX));
            each(&bytes[..taken]);
            self.consume(taken);
            length -= taken as u64;
        }
        true
    }
}

impl<R: Read> Input for BufReader<R> {}
