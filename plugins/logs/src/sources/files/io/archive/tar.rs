//! Lists a tar, which has no index: all of a compressed one is unpacked to find its members.

use std::cell::Cell;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use cubby_sdk::fs::File;
use tar::{Archive, EntryType};

use super::tar_stream::Stream;
use super::{Entry, Location, Packing, Visitor};
use crate::sources::files::io::compression::Window;
use crate::sources::files::io::left_out::Omission;
use crate::sources::files::io::open::LogFile;
use crate::sources::files::io::time_limit::TimeLimit;
use crate::time::{Nanos, SECOND};

const BLOCK: usize = 512;
/// The library reads a member's name and attributes into memory, however long they claim to be.
const LONGEST_HEADERS: u64 = 4 << 20;

/// The oldest tars have no signature, but every header has a checksum.
pub fn starts_with_header(start: &[u8]) -> bool {
    let Some(block) = start.get(..BLOCK) else { return false };
    let header = tar::Header::from_byte_slice(block);
    let mut summed = header.clone();
    summed.set_cksum();
    block.contains(&0) && header.cksum().is_ok_and(|written| summed.cksum().is_ok_and(|sum| sum == written))
}

pub fn list(disk: File, file: &LogFile, window: Window, limit: TimeLimit, visit: Visitor) -> Result<(), Omission> {
    let allowance = Cell::new(LONGEST_HEADERS);
    let stream = Stream::new(disk, file.size, file.compression, window);
    let mut archive = Archive::new(Input { stream, allowance: &allowance, limit });
    // This finds the members of joined tars, and reaches the compression's checksum.
    archive.set_ignore_zeros(true);
    let mut end_of_members = 0;
    for entry in archive.entries_with_seek().map_err(Omission::damaged)? {
        limit.check().map_err(Omission::damaged)?;
        let mut entry = entry.map_err(Omission::damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let modified =
            entry.header().mtime().ok().and_then(|seconds| Nanos::try_from(seconds).ok()?.checked_mul(SECOND));
        let (offset, length) = (entry.raw_file_position(), entry.size());
        let location = Location { offset, length, packing: Packing::Tar(file.compression) };
        allowance.set(u64::MAX);
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous => {
                end_of_members = offset.saturating_add(length);
                visit(Entry { name, modified, content: Ok((location, &mut BufReader::new(&mut entry))) })?;
            }
            EntryType::GNUSparse => visit(Entry { name, modified, content: Err(Omission::UnsupportedMember) })?,
            EntryType::Symlink | EntryType::Link => {
                visit(Entry { name, modified, content: Err(Omission::LinkInArchive) })?;
            }
            _ => {}
        }
        allowance.set(LONGEST_HEADERS);
    }
    // A tar ends in empty blocks. One that was cut between two members shows no other sign of it.
    if archive.into_inner().stream.position < end_of_members.saturating_add(BLOCK as u64) {
        return Err(Omission::damaged(ErrorKind::UnexpectedEof.into()));
    }
    Ok(())
}

/// What the library reads from. It seeks only forwards, from where it is.
struct Input<'a> {
    stream: Stream,
    /// How much more may be read, as opposed to skipped.
    allowance: &'a Cell<u64>,
    limit: TimeLimit,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(length)
    }
}

impl Seek for Input<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance @ 0..) = to else { return Err(ErrorKind::Unsupported.into()) };
        self.stream.skip(distance.unsigned_abs(), self.limit)?;
        Ok(self.stream.position)
    }
}
