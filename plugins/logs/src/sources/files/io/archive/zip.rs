//! Lists a zip from its central directory, and checks its members as they are read.

use std::io::{self, BufReader, ErrorKind, Read};

use cubby_sdk::fs::File;
use flate2::Crc;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rawzip::time::ZipDateTimeKind;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};

use super::{Entry, Location, Packing, Visitor};
use crate::sources::files::io::compression::{self, Compression, Window};
use crate::sources::files::io::left_out::Omission;
use crate::sources::files::io::time_limit::TimeLimit;
use crate::time::{self, Nanos};

/// It holds the longest record that a central directory can have.
const BUFFER: usize = 256 * 1024;

pub fn list(disk: File, size: u64, zone: &TimeZone, limit: TimeLimit, visit: Visitor) -> Result<(), Omission> {
    let mut buffer = vec![0; BUFFER];
    let archive = ZipLocator::new().locate_in_reader(Disk(disk), &mut buffer, size);
    let archive = archive.map_err(|(_, error)| damaged(error))?;
    let mut records = archive.entries(&mut buffer);
    // Members may share their bytes, so the limit on bombs is for all of them together.
    let mut room = compression::most_unpacked(size);
    let mut count = 0;
    while let Some(record) = records.next_entry().map_err(damaged)? {
        limit.check().map_err(Omission::damaged)?;
        count += 1;
        if record.is_dir() {
            continue;
        }
        let name = String::from_utf8_lossy(record.file_path().as_bytes()).replace('\\', "/");
        let modified = modified(&record, zone);
        match locate(&archive, &record, &mut room) {
            Ok(location) => {
                let range = location.offset..location.offset + location.length;
                let packed = BufReader::new(rawzip::RangeReader::new(archive.get_ref(), range));
                let bytes = location.packing.compression().unpack(packed, Window::Sample, u64::MAX);
                visit(Entry { name, modified, content: Ok((location, &mut BufReader::new(bytes))) })?;
            }
            Err(omission) => visit(Entry { name, modified, content: Err(omission) })?,
        }
    }
    if count < archive.entries_hint() {
        return Err(Omission::damaged(ErrorKind::UnexpectedEof.into()));
    }
    Ok(())
}

fn locate(archive: &ZipArchive<Disk>, record: &ZipFileHeaderRecord, room: &mut u64) -> Result<Location, Omission> {
    if record.mode().is_symlink() {
        return Err(Omission::LinkInArchive);
    }
    if record.flags().is_encrypted() {
        return Err(Omission::Encrypted);
    }
    let method = match record.compression_method() {
        CompressionMethod::STORE => Compression::None,
        CompressionMethod::DEFLATE => Compression::Deflate,
        CompressionMethod::BZIP2 => Compression::Bzip2,
        CompressionMethod::ZSTD => Compression::Zstd,
        CompressionMethod::XZ => Compression::Xz,
        _ => return Err(Omission::UnsupportedMember),
    };
    let (start, end) = archive.get_entry(record.wayfinder()).map_err(damaged)?.compressed_data_range();
    let size = record.uncompressed_size_hint();
    *room = room.checked_sub(size).ok_or_else(|| Omission::damaged(ErrorKind::FileTooLarge.into()))?;
    Ok(Location { offset: start, length: end - start, packing: Packing::Zip { method, size, crc: record.crc32() } })
}

fn modified(record: &ZipFileHeaderRecord, zone: &TimeZone) -> Option<Nanos> {
    let written = record.last_modified();
    let zone = match written {
        ZipDateTimeKind::Utc(_) => TimeZone::UTC,
        ZipDateTimeKind::Local(_) => zone.clone(),
    };
    let [month, day, hour, minute, second] =
        [written.month(), written.day(), written.hour(), written.minute(), written.second()].map(u8::cast_signed);
    let civil = DateTime::new(written.year().cast_signed(), month, day, hour, minute, second, 0).ok()?;
    // A zip that keeps no times gives the first year that it can.
    if civil.year() <= 1980 {
        return None;
    }
    zone.to_timestamp(civil).ok().map(time::from_timestamp)
}

fn damaged(error: rawzip::Error) -> Omission {
    Omission::damaged(io::Error::other(error.to_string()))
}

struct Disk(File);

impl ReaderAt for Disk {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(offset, buffer.len())?.as_slice().read(buffer)
    }
}

/// A member's unpacked bytes, which must have the size and the checksum that were listed.
pub struct Checked<R> {
    bytes: R,
    left: u64,
    crc: Crc,
    listed_crc: u32,
}

impl<R> Checked<R> {
    pub fn new(bytes: R, size: u64, crc: u32) -> Self {
        Self { bytes, left: size, crc: Crc::new(), listed_crc: crc }
    }
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let left = self.left.checked_sub(length as u64);
        self.left = left.ok_or_else(|| io::Error::other("it is longer than the zip says"))?;
        self.crc.update(&buffer[..length]);
        let is_at_end = length == 0 && !buffer.is_empty();
        if is_at_end && (self.left > 0 || self.crc.sum() != self.listed_crc) {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(length)
    }
}
