//! Knows a file again by its bytes, since a rotation changes its name and a copy has another inode.

use std::io::{self, BufRead, ErrorKind};
use std::ops::Range;

use cubby_sdk::fs::File;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::open::{LogFile, MARK_LENGTH, OpenError};
use super::sample::SAMPLE_LENGTH;
use crate::entries::{Input, Sizes};
use crate::sources::scan::Deadline;

/// Every listing reads this much of each file's end, so it is short.
const TAIL_LENGTH: u64 = 4 << 10;

/// Hashes of a file's first `length` bytes, unpacked: of all of them, or of both ends if they are many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub length: u64,
    head: u64,
    rest: u64,
}

fn rest_of(length: u64) -> Range<u64> {
    length.saturating_sub(TAIL_LENGTH).max(SAMPLE_LENGTH).min(length)..length
}

impl Fingerprint {
    pub(super) fn of_sample(sample: &[u8]) -> Self {
        Self { length: sample.len() as u64, head: xxh3_64(sample), rest: xxh3_64(&[]) }
    }

    /// Whether both have a whole sample, and it is the same.
    pub fn has_same_head(self, other: Self) -> bool {
        self.length.min(other.length) >= SAMPLE_LENGTH && self.head == other.head
    }

    /// Extends a sample's to all of a file that is not packed.
    pub(super) fn extend(&mut self, disk: &File, size: u64) -> io::Result<()> {
        let (range, mut bytes) = (rest_of(size), Vec::new());
        while let left @ 1.. = range.end - range.start - bytes.len() as u64 {
            let more = disk.read_at(range.end - left, left as usize)?;
            if more.is_empty() {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            bytes.extend(more);
        }
        (self.length, self.rest) = (size, xxh3_64(&bytes));
        Ok(())
    }
}

/// Reads short stretches of files.
#[derive(Clone, Copy)]
pub struct Probe {
    pub sizes: Sizes,
    pub deadline: Deadline,
}

impl Probe {
    pub fn fingerprint(self, file: &LogFile, length: u64) -> Result<Fingerprint, OpenError> {
        if length == file.fingerprint.length {
            return Ok(file.fingerprint);
        }
        let head = if length >= SAMPLE_LENGTH { file.fingerprint.head } else { xxh3_64(&self.bytes(file, 0..length)?) };
        Ok(Fingerprint { length, head, rest: xxh3_64(&self.bytes(file, rest_of(length))?) })
    }

    /// Makes a file that is stored as text end at `size`.
    pub fn shorten(self, file: &mut LogFile, size: u64) -> Result<(), OpenError> {
        file.fingerprint = self.fingerprint(file, size)?;
        file.mark = xxh3_64(&self.bytes(file, 0..size.min(MARK_LENGTH))?);
        file.size = size;
        Ok(())
    }

    /// Whether the file starts with the bytes that `earlier` was taken of.
    pub fn starts_with(self, file: &LogFile, earlier: Fingerprint) -> Result<bool, OpenError> {
        let is_known_whole = !file.is_packed() || file.fingerprint.length < SAMPLE_LENGTH;
        let is_shorter = is_known_whole && file.fingerprint.length < earlier.length;
        if is_shorter || (earlier.length >= SAMPLE_LENGTH && earlier.head != file.fingerprint.head) {
            return Ok(false);
        }
        Ok(self.fingerprint(file, earlier.length)? == earlier)
    }

    /// Unpacked, but still in the file's encoding. There are fewer if the file ends first.
    pub fn bytes(self, file: &LogFile, range: Range<u64>) -> Result<Vec<u8>, OpenError> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let start = if file.is_packed() { 0 } else { range.start };
        self.take(file.open_bytes(start, self.sizes)?, start, range)
    }

    /// As [`Self::bytes`], but of the text that entries' offsets count.
    pub fn text(self, file: &LogFile, range: Range<u64>) -> Result<Vec<u8>, OpenError> {
        let start = if file.is_stored_as_text() { range.start } else { 0 };
        self.take(file.open(start, self.sizes)?, start, range)
    }

    fn take(self, mut input: Box<dyn Input>, mut at: u64, range: Range<u64>) -> Result<Vec<u8>, OpenError> {
        let mut taken = Vec::new();
        while at < range.end {
            if self.deadline.has_passed() {
                return Err(OpenError::Io(ErrorKind::TimedOut.into()));
            }
            // A damaged file ends at its fault, which the scan reports.
            let Ok(bytes @ [_, ..]) = input.fill_buf() else { break };
            let within = |offset: u64| offset.saturating_sub(at).min(bytes.len() as u64) as usize;
            let (start, end) = (within(range.start), within(range.end));
            taken.extend_from_slice(&bytes[start..end]);
            input.consume(end);
            at += end as u64;
        }
        Ok(taken)
    }
}
