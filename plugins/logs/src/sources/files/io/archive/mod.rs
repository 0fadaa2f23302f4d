//! The members of tar and zip archives. Nothing is ever unpacked to disk.

mod tar;
mod tar_stream;
mod zip;

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use cubby_sdk::fs::File;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
pub use tar_stream::drop_kept_decoder;

use super::compression::{Compression, Window};
use super::left_out::Omission;
use super::open::LogFile;
use super::time_limit::TimeLimit;
use crate::time::Nanos;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Tar,
    Zip,
}

impl Format {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Some(Self::Zip),
            _ => tar::starts_with_header(start).then_some(Self::Tar),
        }
    }
}

/// Where in its archive a member's bytes are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Location {
    /// In a compressed tar, this counts unpacked bytes.
    pub offset: u64,
    pub length: u64,
    pub packing: Packing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Packing {
    /// With the compression of the whole archive.
    Tar(Compression),
    /// With the size and the checksum that the member has once it is unpacked.
    Zip { method: Compression, size: u64, crc: u32 },
}

impl Packing {
    pub fn compression(self) -> Compression {
        match self {
            Self::Tar(compression) | Self::Zip { method: compression, .. } => compression,
        }
    }
}

/// What a log that lies in an archive has beside a file's own facts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// The archive's path.
    pub archive: String,
    pub archive_size: u64,
    pub location: Location,
    /// For a member that is compressed itself, its share of what the archive may unpack to.
    pub most_unpacked: u64,
    /// A hash of the start of its text.
    pub sample_hash: u64,
    pub sample_length: u64,
}

/// A file in an archive, as it is listed.
pub struct Entry<'a> {
    /// As the archive has it.
    pub name: String,
    pub modified: Option<Nanos>,
    pub content: Result<(Location, &'a mut dyn BufRead), Omission>,
}

/// Takes each entry. An error ends the listing.
pub type Visitor<'a> = &'a mut dyn FnMut(Entry) -> Result<(), Omission>;

pub struct Archive {
    pub file: LogFile,
    pub format: Format,
}

impl Archive {
    /// `zone` is for a zip's times, which are local. An error says why there may be more entries.
    pub fn list(&self, zone: &TimeZone, window: Window, limit: TimeLimit, visit: Visitor) -> Result<(), Omission> {
        drop_kept_decoder();
        let disk = File::open(&self.file.path)?;
        match self.format {
            Format::Tar => tar::list(disk, &self.file, window, limit, visit),
            Format::Zip => zip::list(disk, self.file.size, zone, limit, visit),
        }
    }
}

impl Member {
    /// Whether it can be reached only by unpacking all that comes before it.
    pub fn is_in_compressed_tar(&self) -> bool {
        matches!(self.location.packing, Packing::Tar(compression) if compression != Compression::None)
    }

    /// The bytes that unpacking the archive would give `file`, which is this member.
    pub fn open(&self, mut disk: File, file: &LogFile, window: Window) -> io::Result<Box<dyn BufRead>> {
        let Location { offset, length, packing } = self.location;
        let bytes: Box<dyn Read> = match packing {
            Packing::Tar(compression) => {
                let identity = (self.archive.clone(), self.archive_size, file.changed, file.mark);
                Box::new(tar_stream::MemberReader::new(disk, identity, compression, window, self.location))
            }
            Packing::Zip { method, size, crc } => {
                disk.seek(SeekFrom::Start(offset))?;
                Box::new(zip::Checked::new(method.unpack(disk.take(length), window, u64::MAX), size, crc))
            }
        };
        Ok(Box::new(BufReader::with_capacity(32 * 1024, bytes)))
    }
}
