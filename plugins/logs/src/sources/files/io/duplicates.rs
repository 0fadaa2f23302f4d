//! Counts a log once when it lies beside its own compressed copy, or its own archive.
//!
//! logrotate keeps both `app.log.1` and `app.log.1.gz` while it compresses. Either may be the one
//! that is half written, and two such names may also hold different logs.

use std::collections::BTreeMap;
use std::io::{BufRead, ErrorKind};

use super::compression::Compression;
use super::left_out::{LeftOut, Omission};
use super::name;
use super::open::LogFile;
use super::time_limit::TimeLimit;
use crate::entries::{Input, Sizes};

/// When a copy was made after its original's last write, agreeing this far is enough.
const ENOUGH: u64 = 1 << 20;

/// Which of two files holds nothing that the other lacks.
enum Redundant {
    Packed,
    Other,
    Neither,
}

pub fn remove(files: &mut Vec<LogFile>, sizes: Sizes, limit: TimeLimit, left_out: &mut LeftOut) {
    if !files.iter().any(LogFile::is_packed) {
        return;
    }
    let mut packed: Vec<usize> = (0..files.len()).filter(|file| files[*file].is_packed()).collect();
    packed.sort_by_key(|file| files[*file].reading_order());
    // The file that stands for each path, once any compression is undone.
    let mut kept: BTreeMap<&str, usize> = BTreeMap::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.compression == Compression::None) {
        kept.insert(&file.path, index);
    }
    let mut is_redundant = vec![false; files.len()];
    for index in packed {
        let file = &files[index];
        if file.compression != Compression::None {
            kept.entry(name::without_compression(&file.path)).or_insert(index);
        }
        for path in unpacked_paths(file) {
            let Some(other) = kept.get_mut(path.as_str()).filter(|other| **other != index) else { continue };
            if is_redundant[*other] || is_redundant[index] {
                continue;
            }
            match compare(file, &files[*other], sizes, limit) {
                Redundant::Packed => is_redundant[index] = true,
                Redundant::Other => is_redundant[std::mem::replace(other, index)] = true,
                Redundant::Neither => {}
            }
        }
    }
    let mut is_redundant = is_redundant.into_iter();
    for file in files.extract_if(.., |_| is_redundant.next() == Some(true)) {
        left_out.add(&file.path, Omission::Duplicate);
    }
}

/// Where unpacking would put a file: beside itself or its archive, or in a folder named after that.
fn unpacked_paths(file: &LogFile) -> Vec<String> {
    let mut paths = vec![name::without_compression(&file.path).to_owned()];
    if let Some(member) = &file.member {
        let inner = &file.path[member.archive.len()..];
        let folder = member.archive.rsplit_once('/').map_or("", |(folder, _)| folder);
        for folder in [folder, name::without_compression(&member.archive)] {
            paths.push(format!("{folder}{}", name::without_compression(inner)));
        }
    }
    paths
}

fn compare(packed: &LogFile, other: &LogFile, sizes: Sizes, limit: TimeLimit) -> Redundant {
    // A second member could not be opened without unpacking its archive again.
    if let (Some(member), Some(other_member)) = (&packed.member, &other.member) {
        let is_copy = member.archive == other_member.archive && member.sample_hash == other_member.sample_hash;
        return if is_copy { Redundant::Packed } else { Redundant::Neither };
    }
    // Two decoders are then in memory at once.
    let sizes = if other.is_packed() { Sizes { zstd_window: sizes.zstd_window / 4, ..sizes } } else { sizes };
    let Ok(mut packed_bytes) = packed.open_bytes(0, sizes) else { return Redundant::Neither };
    let Ok(mut other_bytes) = other.open_bytes(0, sizes) else { return Redundant::Neither };
    let is_other_original = other.modified <= packed.modified && !other.is_packed();
    let enough = if is_other_original { ENOUGH } else { u64::MAX };
    let mut agreed = 0;
    while agreed < enough && !limit.has_passed() {
        let (Some(left), Some(right)) = (next(&mut *packed_bytes), next(&mut *other_bytes)) else {
            return Redundant::Neither;
        };
        let length = left.len().min(right.len());
        if left.is_empty() {
            return Redundant::Packed;
        } else if right.is_empty() {
            return Redundant::Other;
        } else if left[..length] != right[..length] {
            return Redundant::Neither;
        }
        packed_bytes.consume(length);
        other_bytes.consume(length);
        agreed += length as u64;
    }
    if agreed > 0 { Redundant::Packed } else { Redundant::Neither }
}

/// A half-written file ends at its fault. Nothing is known of the rest of one that meets a limit.
fn next(bytes: &mut dyn Input) -> Option<&[u8]> {
    match bytes.fill_buf() {
        Ok(bytes) => Some(bytes),
        Err(error)
            if matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::FileTooLarge | ErrorKind::TimedOut) =>
        {
            None
        }
        Err(_) => Some(&[]),
    }
}
