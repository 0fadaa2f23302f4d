//! Counts a log once when it lies beside its own compressed copy, or its own archive.
//!
//! logrotate keeps both `app.log.1` and `app.log.1.gz` while it compresses. Either may be the one
//! that is half written, and two such names may also hold different logs.

use std::collections::BTreeMap;
use std::io::{BufRead, ErrorKind};

use super::archive::Member;
use super::compression::Compression;
use super::left_out::{LeftOut, Omission};
use super::name;
use super::open::LogFile;
use super::sample::SAMPLE_LENGTH;
use super::time_limit::TimeLimit;
use crate::entries::{Input, Sizes};

/// Which of two files holds nothing that the other lacks.
enum Redundant {
    Packed,
    Other,
    Neither,
    /// They start alike, and the rest could not be compared.
    Unsure,
}

pub fn remove(files: &mut Vec<LogFile>, sizes: Sizes, limit: TimeLimit, left_out: &mut LeftOut) {
    if !files.iter().any(LogFile::is_packed) {
        return;
    }
    let mut packed: Vec<usize> = (0..files.len()).filter(|file| files[*file].is_packed()).collect();
    packed.sort_by_key(|file| files[*file].reading_order());
    // The file that stands for each path, once any compression is undone.
    let mut kept: BTreeMap<String, usize> = BTreeMap::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.compression == Compression::None) {
        kept.insert(file.path.clone(), index);
    }
    let mut omissions = vec![None; files.len()];
    for index in packed {
        let file = &files[index];
        let mut paths = unpacked_paths(file);
        for path in &paths {
            kept.entry(path.clone()).or_insert(index);
        }
        // An archive that was made from another folder has longer names than the files beside it.
        let is_on_disk = |path: &String| kept.get(path).is_some_and(|other| files[*other].member.is_none());
        paths.extend(path_beside_archive(file).filter(is_on_disk));
        for path in paths {
            let Some(other) = kept.get_mut(&path).filter(|other| **other != index) else { continue };
            if omissions[*other].is_some() || omissions[index].is_some() {
                continue;
            }
            match compare(file, &files[*other], sizes, limit) {
                Redundant::Packed => omissions[index] = Some(Omission::Duplicate),
                Redundant::Other => omissions[std::mem::replace(other, index)] = Some(Omission::Duplicate),
                Redundant::Unsure => omissions[index] = Some(Omission::PossibleDuplicate),
                Redundant::Neither => {}
            }
        }
    }
    let mut omissions = omissions.into_iter();
    files.retain(|file| {
        let Some(omission) = omissions.next().flatten() else { return true };
        left_out.add(&file.path, omission);
        false
    });
}

fn path_beside_archive(file: &LogFile) -> Option<String> {
    let (folder, _) = file.member.as_ref()?.archive.rsplit_once('/')?;
    Some(format!("{folder}/{}", name::without_compression(file.path.rsplit('/').next()?)))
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
        return compare_members((packed, member), (other, other_member));
    }
    // Two decoders are then in memory at once.
    let sizes = if other.is_packed() { Sizes { zstd_window: sizes.zstd_window / 4, ..sizes } } else { sizes };
    let Ok(mut packed_bytes) = packed.open_bytes(0, sizes) else { return Redundant::Neither };
    let Ok(mut other_bytes) = other.open_bytes(0, sizes) else { return Redundant::Neither };
    while !limit.has_passed() {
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
    }
    if packed.id == other.id { Redundant::Unsure } else { Redundant::Neither }
}

fn compare_members((file, member): (&LogFile, &Member), (other, other_member): (&LogFile, &Member)) -> Redundant {
    let is_sample_whole = member.sample_length < SAMPLE_LENGTH;
    let is_equally_long =
        file.compression == other.compression && member.location.length == other_member.location.length;
    if member.sample_hash != other_member.sample_hash {
        Redundant::Neither
    } else if is_sample_whole || is_equally_long {
        Redundant::Packed
    } else {
        Redundant::Unsure
    }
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
