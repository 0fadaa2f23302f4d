//! One journal file, as <https://systemd.io/JOURNAL_FILE_FORMAT> lays it out. No offset or size in it is trusted.
//!
//! A chain of arrays lists the entries in the order in which they were written. An entry lists the data objects that
//! hold its fields, each `NAME=value`, and entries share those.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use cubby_sdk::fs::File;

use super::pages::Pages;
use crate::sources::streams::LONGEST_LINE;
use crate::time::Nanos;

const SIGNATURE: &[u8] = b"LPKSHHRH";
/// The part of the header that every version has.
const HEADER_BYTES: usize = 208;
/// Compression with xz, lz4 and zstd, keyed hashes, and the compact layout.
const KNOWN_FLAGS: u32 = 0b1_1111;
const COMPACT: u32 = 0b1_0000;

const DATA: u8 = 1;
const ENTRY: u8 = 3;
const ENTRY_ARRAY: u8 = 6;
const OBJECT_HEADER_BYTES: usize = 16;
const ARRAY_HEADER_BYTES: u64 = 24;
const ENTRY_HEADER_BYTES: usize = 64;
/// Arrays double in length, so a sound file has a few dozen.
const MOST_ARRAYS: usize = 1000;
/// journald allows an entry 1,024 fields of the sender's, and adds its own.
const MOST_FIELDS: usize = 2048;

const XZ: u8 = 1;
const LZ4: u8 = 2;
const ZSTD: u8 = 4;
/// In KiB.
const XZ_MEMORY: u32 = 32 << 10;
const ZSTD_WINDOW: u64 = 16 << 20;

#[derive(Debug)]
pub enum JournalError {
    Io(io::Error),
    NotAJournal,
    NewerFormat,
    Damaged,
    Rotated,
}

impl From<io::Error> for JournalError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl fmt::Display for JournalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => match error.kind() {
                ErrorKind::PermissionDenied => {
                    f.write_str("permission denied. The user can join the group systemd-journal, and log in again")
                }
                ErrorKind::UnexpectedEof => f.write_str("the file is cut short"),
                ErrorKind::NotFound => Self::Rotated.fmt(f),
                kind => write!(f, "{kind}"),
            },
            Self::NotAJournal => f.write_str("it is not a journal file"),
            Self::NewerFormat => f.write_str("it is in a newer format. Export it with `journalctl -o json`"),
            Self::Damaged => f.write_str("the file is damaged. `journalctl --verify` says more"),
            Self::Rotated => f.write_str("it was just rotated. Ask again"),
        }
    }
}

type Result<T> = std::result::Result<T, JournalError>;

#[derive(Clone, Copy)]
pub struct Header {
    pub file_id: u128,
    pub sequence_id: u128,
    pub entry_count: u64,
    pub first_time: Nanos,
    pub last_time: Nanos,
    is_compact: bool,
    first_array: u64,
}

impl Header {
    pub fn span(&self) -> (Nanos, Nanos) {
        (self.first_time.min(self.last_time), self.first_time.max(self.last_time))
    }
}

/// An entry, without its fields' values.
#[derive(Default)]
pub struct Entry {
    pub sequence: u64,
    pub time: Nanos,
    pub monotonic: u64,
    pub boot_id: u128,
    /// Of all its fields.
    pub hash: u64,
    /// Where each field's data object is.
    pub fields: Vec<u64>,
}

pub struct JournalFile {
    pub header: Header,
    pages: Pages,
    /// For each array, how many entries come before it, and where its items start.
    arrays: Vec<(u64, u64)>,
    /// How many entries the arrays have room for.
    pub capacity: u64,
    size: u64,
    buffer: Vec<u8>,
}

/// The little-endian number in these bytes, which were read.
fn number(bytes: &[u8], start: usize, length: usize) -> u64 {
    bytes.iter().skip(start).take(length).rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn id(bytes: &[u8], start: usize) -> u128 {
    bytes.iter().skip(start).take(16).fold(0, |id, byte| id << 8 | u128::from(*byte))
}

fn time(bytes: &[u8], start: usize) -> Nanos {
    Nanos::try_from(number(bytes, start, 8)).unwrap_or(Nanos::MAX).saturating_mul(1000)
}

impl JournalFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let bytes = file.read_at(0, HEADER_BYTES)?;
        if !bytes.starts_with(SIGNATURE) {
            return Err(JournalError::NotAJournal);
        } else if bytes.len() < HEADER_BYTES {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        let flags = number(&bytes, 12, 4) as u32;
        if flags & !KNOWN_FLAGS != 0 {
            return Err(JournalError::NewerFormat);
        }
        let header = Header {
            file_id: id(&bytes, 24),
            sequence_id: id(&bytes, 72),
            entry_count: number(&bytes, 152, 8),
            first_array: number(&bytes, 176, 8),
            first_time: time(&bytes, 184),
            last_time: time(&bytes, 192),
            is_compact: flags & COMPACT != 0,
        };
        if header.entry_count == 0 && header.first_time != 0 {
            return Err(JournalError::Damaged);
        }
        let size = file.size()?;
        Ok(Self { header, pages: Pages::new(file), arrays: Vec::new(), capacity: 0, size, buffer: Vec::new() })
    }

    fn offset_bytes(&self) -> usize {
        if self.header.is_compact { 4 } else { 8 }
    }

    fn read(&mut self, offset: u64, length: usize) -> Result<&[u8]> {
        self.buffer.clear();
        self.pages.read(offset, length, &mut self.buffer)?;
        Ok(&self.buffer)
    }

    /// The flags and the size of an object that must be of this type, and at least this large.
    fn object(&mut self, offset: u64, kind: u8, least: u64) -> Result<(u8, u64)> {
        let header = self.read(offset, OBJECT_HEADER_BYTES)?;
        let size = number(header, 8, 8);
        if header[0] != kind || size < least || !offset.is_multiple_of(8) {
            return Err(JournalError::Damaged);
        }
        Ok((header[1], size))
    }

    /// Follows the chain of arrays. After an error, those before it can still be used.
    pub fn load_arrays(&mut self) -> Result<()> {
        let mut offset = self.header.first_array;
        while self.capacity < self.header.entry_count {
            let is_onward = self.arrays.last().is_none_or(|(_, items)| offset > *items);
            if offset == 0 || !is_onward || self.arrays.len() == MOST_ARRAYS {
                return Err(JournalError::Damaged);
            }
            let (_, size) = self.object(offset, ENTRY_ARRAY, ARRAY_HEADER_BYTES)?;
            let next = number(self.read(offset + OBJECT_HEADER_BYTES as u64, 8)?, 0, 8);
            self.arrays.push((self.capacity, offset + ARRAY_HEADER_BYTES));
            let present = size.min(self.size.saturating_sub(offset)).saturating_sub(ARRAY_HEADER_BYTES);
            self.capacity += present / self.offset_bytes() as u64;
            if size > self.size.saturating_sub(offset) {
                return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
            }
            offset = next;
        }
        Ok(())
    }

    /// `index` counts from the file's first entry.
    pub fn entry(&mut self, index: u64, entry: &mut Entry) -> Result<()> {
        let array = self.arrays.iter().rfind(|(before, _)| *before <= index).filter(|_| index < self.capacity);
        let (before, items) = *array.ok_or(JournalError::Damaged)?;
        let width = self.offset_bytes();
        let offset = number(self.read(items + (index - before) * width as u64, width)?, 0, width);
        // Beside each field's offset, the older layout has its hash.
        let item_bytes = if self.header.is_compact { width } else { 2 * width };
        let (_, size) = self.object(offset, ENTRY, ENTRY_HEADER_BYTES as u64)?;
        if size > (ENTRY_HEADER_BYTES + MOST_FIELDS * item_bytes) as u64 {
            return Err(JournalError::Damaged);
        }
        let bytes = self.read(offset, size as usize)?;
        entry.sequence = number(bytes, 16, 8);
        entry.time = time(bytes, 24);
        entry.monotonic = number(bytes, 32, 8);
        entry.boot_id = id(bytes, 40);
        entry.hash = number(bytes, 56, 8);
        entry.fields.clear();
        entry.fields.extend(bytes[ENTRY_HEADER_BYTES..].chunks_exact(item_bytes).map(|item| number(item, 0, width)));
        if entry.time == 0 || entry.fields.is_empty() { Err(JournalError::Damaged) } else { Ok(()) }
    }

    /// A field as `NAME=value`, cut at `most` bytes.
    pub fn field(&mut self, offset: u64, most: usize) -> Result<Vec<u8>> {
        let start = if self.header.is_compact { 72 } else { 64 };
        let (flags, size) = self.object(offset, DATA, start)?;
        let mut payload = Vec::new();
        let room = if flags == 0 { most } else { LONGEST_LINE };
        self.pages.read(offset + start, (size - start).min(room as u64) as usize, &mut payload)?;
        if flags == 0 {
            return Ok(payload);
        }
        unpack(flags, &payload, most).ok_or(JournalError::Damaged)
    }
}

fn unpack(flags: u8, packed: &[u8], most: usize) -> Option<Vec<u8>> {
    let read = |reader: &mut dyn Read| {
        let mut text = Vec::new();
        reader.take(most as u64).read_to_end(&mut text).ok().map(|_| text)
    };
    match flags {
        XZ => read(&mut lzma_rust2::XzReader::new_mem_limit(packed, false, XZ_MEMORY)),
        ZSTD => {
            let mut decoder = ruzstd::decoding::FrameDecoder::new();
            decoder.set_max_window_size(ZSTD_WINDOW);
            read(&mut ruzstd::decoding::StreamingDecoder::new_with_decoder(packed, decoder).ok()?)
        }
        LZ4 => {
            let length = usize::try_from(number(packed, 0, 8)).ok().filter(|length| *length <= LONGEST_LINE)?;
            let mut text = lz4_flex::block::decompress(packed.get(8..)?, length).ok()?;
            text.truncate(most);
            Some(text)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// systemd writes only zstd now. Before that it wrote an xz stream, or a length and an lz4 block.
    #[test]
    fn the_older_compressions_are_unpacked_and_cut() {
        let text = format!("MESSAGE={}", "again ".repeat(200)).into_bytes();
        let lz4 = [&(text.len() as u64).to_le_bytes()[..], &lz4_flex::block::compress(&text)].concat();
        let mut xz = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
        xz.write_all(&text).unwrap();
        for (flags, packed) in [(LZ4, lz4), (XZ, xz.finish().unwrap())] {
            assert_eq!(unpack(flags, &packed, 10_000).as_ref(), Some(&text));
            assert_eq!(unpack(flags, &packed, 7).unwrap(), b"MESSAGE");
            assert_eq!(unpack(flags, &packed[..packed.len() / 2], 10_000), None);
        }
    }
}
