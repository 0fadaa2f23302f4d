//! Text that is read in order.

use std::io::{self, BufRead, BufReader, Read};

pub trait Input: BufRead {
    /// Swaps `last`, the bytes read last, for the same and up to `more` new ones, and says whether
    /// it did. Reading a few bytes twice spares a copy of the many after them.
    fn read_again(&mut self, _last: &mut Vec<u8>, _more: usize) -> io::Result<bool> {
        Ok(false)
    }
}

impl<R: Read> Input for BufReader<R> {}
