//! Reads a plain file in steps, without a copy.

use std::io::{self, Seek, SeekFrom, Take};

use cubby_sdk::fs::File;

use crate::entries::Input;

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
