//! A file as UTF-8 bytes, whatever it is compressed with or encoded in.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use cubby_sdk::fs::File;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::archive::{self, Member};
use super::compression::{self, Compression, Window};
use super::fingerprint::Fingerprint;
use super::name;
use crate::entries::records::Framing;
use crate::entries::{Input, Sizes};
use crate::sources::scan::{Dating, Log};
use crate::time::Nanos;

/// How much of a file's start tells whether it is still the same file.
pub(super) const MARK_LENGTH: u64 = 1024;

/// A file as it was when the call began. Bytes that were added since are not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogFile {
    /// An archive's member has the archive's path, a slash and its own name.
    pub path: String,
    pub member: Option<Box<Member>>,
    /// The service of the entries that name none.
    pub service: String,
    /// Other names that select the entries that name no service, such as the file's own stem.
    pub aliases: Vec<String>,
    /// The folders between the file and its grant. Each selects all of its entries.
    pub folders: Vec<String>,
    /// How many bytes it takes on disk, or in its archive.
    pub size: u64,
    pub modified: Nanos,
    /// Unlike `modified`, a program that rewrites the file cannot set this back.
    pub changed: Nanos,
    pub compression: Compression,
    /// The encoding's name, unless it is UTF-8.
    pub encoding: Option<String>,
    /// Whether its lines end in a carriage return alone.
    pub has_cr_endings: bool,
    /// How it is divided into records, unless into lines.
    pub framing: Option<Framing>,
    /// A hash of the first bytes on disk.
    pub mark: u64,
    /// A hash of the first line, which outlives renaming and compression.
    pub id: u32,
    /// Tells apart files with the same `id`.
    pub twin: u32,
    pub fingerprint: Fingerprint,
    /// If set, only the entries that start in these ranges of its text are searched.
    pub wanted: Option<Vec<Range<u64>>>,
}

pub enum OpenError {
    /// It was rotated, truncated or rewritten after it was listed.
    Changed,
    Io(io::Error),
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Changed } else { Self::Io(error) }
    }
}

impl LogFile {
    /// A file of which only the name and the time are known yet.
    pub(super) fn new(path: String, modified: Nanos) -> Self {
        Self {
            path,
            member: None,
            service: String::new(),
            aliases: Vec::new(),
            folders: Vec::new(),
            size: 0,
            modified,
            changed: 0,
            compression: Compression::None,
            encoding: None,
            has_cr_endings: false,
            framing: None,
            mark: 0,
            id: 0,
            twin: 0,
            fingerprint: Fingerprint::default(),
            wanted: None,
        }
    }

    /// Whether offsets in the text are offsets on disk, and reading can start at any line.
    pub fn is_seekable(&self) -> bool {
        self.is_stored_as_text() && self.framing.is_none()
    }

    /// Whether offsets in the text are offsets on disk.
    pub fn is_stored_as_text(&self) -> bool {
        !self.is_packed() && self.encoding.is_none()
    }

    pub fn as_log(&self) -> Log<'_> {
        let Self { path, service, aliases, folders, id, twin, wanted, .. } = self;
        Log { path, service, aliases, folders, labels: &[], id: *id, twin: *twin, wanted: wanted.as_deref() }
    }

    pub fn dating(&self) -> Dating<'_> {
        Dating { path: &self.path, modified: self.modified, named_date: self.named_date() }
    }

    /// Whether none of its entries is searched.
    pub fn is_passed_over(&self) -> bool {
        self.wanted.as_ref().is_some_and(Vec::is_empty)
    }

    /// The date in its name, as in `web-2025-03-12.log`.
    pub fn named_date(&self) -> Option<Date> {
        name::date_in(self.path.rsplit('/').next()?)?.to_string().parse().ok()
    }

    /// Whether it is compressed, or in an archive.
    pub fn is_packed(&self) -> bool {
        self.compression != Compression::None || self.member.is_some()
    }

    /// Whether a fault in a piece may come from its small share of memory, so that the call should try itself.
    pub fn may_need_much_memory(&self) -> bool {
        self.compression.may_need_much_memory() || self.archive_needs_much_memory()
    }

    fn archive_needs_much_memory(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.location.packing.compression().may_need_much_memory())
    }

    /// Whether both are in one compressed tar. Reading them in separate pieces would unpack it twice.
    pub fn shares_decoder_with(&self, other: &Self) -> bool {
        match (&self.member, &other.member) {
            (Some(member), Some(other)) => member.is_in_compressed_tar() && member.archive == other.archive,
            _ => false,
        }
    }

    /// Why reading stopped, as the reason in `skipped`.
    pub fn describe(&self, error: &io::Error) -> String {
        if self.is_packed() { compression::describe(error) } else { format!("the read failed ({error}).") }
    }

    /// Sorts files into the order in which they are best read. If time runs out, it is the old and
    /// the compressed files that go unread. A compressed tar's members come last, as they lie in it.
    pub fn reading_order(&self) -> impl Ord + use<> {
        let in_tar = self.member.as_ref().filter(|member| member.is_in_compressed_tar());
        let place_in_tar = in_tar.map(|member| (xxh3_64(member.archive.as_bytes()), member.location.offset));
        (place_in_tar, !self.is_seekable(), std::cmp::Reverse(self.modified))
    }

    /// `offset` is 0 unless the file is seekable.
    pub fn open(&self, offset: u64, sizes: Sizes) -> Result<Box<dyn Input>, OpenError> {
        let bytes = self.open_bytes(offset, sizes)?;
        let text = match self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes())) {
            None => bytes,
            encoding => buffered(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes)),
        };
        Ok(if self.has_cr_endings { buffered(CrToLf(text)) } else { text })
    }

    /// Its bytes unpacked, but still in their encoding.
    pub(super) fn open_bytes(&self, offset: u64, sizes: Sizes) -> Result<Box<dyn Input>, OpenError> {
        let window = Window::AtMost(sizes.zstd_window);
        if let Some(member) = &self.member {
            if !member.is_in_compressed_tar() {
                archive::drop_kept_decoder();
            }
            let disk = self.open_unchanged(&member.archive, member.archive_size)?;
            let bytes = member.open(disk, self, window)?;
            // Two decoders are then in memory at once.
            let window = if self.archive_needs_much_memory() { Window::AtMost(sizes.zstd_window / 4) } else { window };
            return Ok(buffered(self.compression.unpack(bytes, window, member.most_unpacked)));
        }
        let mut disk = self.open_unchanged(&self.path, self.size)?;
        disk.seek(SeekFrom::Start(offset))?;
        let bytes = disk.take(self.size.saturating_sub(offset));
        if self.compression == Compression::None {
            return Ok(Box::new(bytes));
        }
        archive::drop_kept_decoder();
        Ok(buffered(self.compression.unpack(bytes, window, u64::MAX)))
    }

    /// Whether the file that is on disk now starts as this one did, and is no shorter.
    pub(super) fn is_still_there(&self) -> bool {
        let opened = match &self.member {
            Some(member) => self.open_unchanged(&member.archive, member.archive_size),
            None => self.open_unchanged(&self.path, self.size),
        };
        opened.is_ok()
    }

    fn open_unchanged(&self, path: &str, size: u64) -> Result<File, OpenError> {
        let disk = File::open(path)?;
        if disk.size()? < size || mark_of(&disk, size)? != self.mark {
            return Err(OpenError::Changed);
        }
        Ok(disk)
    }
}

/// `size` is the file's size when it was listed.
pub(super) fn mark_of(disk: &File, size: u64) -> io::Result<u64> {
    Ok(xxh3_64(&disk.read_at(0, size.min(MARK_LENGTH) as usize)?))
}

fn buffered(reader: impl Read + 'static) -> Box<dyn Input> {
    Box::new(BufReader::with_capacity(32 * 1024, reader))
}

struct CrToLf<R>(R);

impl<R: Read> Read for CrToLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in buffer[..length].iter_mut().filter(|byte| **byte == b'\r') {
            *byte = b'\n';
        }
        Ok(length)
    }
}
