//! Makes compressed files, archives and trees of folders, and lists them.

use std::fs;
use std::io::Write;
use std::path::Path;

use cubby_sdk::testing::Host;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::Value;
use tempfile::TempDir;

pub const ERROR: &[u8] = b"2025-03-12 10:00:00 ERROR low\n";
/// 2025-03-12 11:00:00 UTC
pub const MEMBER_TIME: u64 = 1_741_777_200;

pub type Files<'a> = &'a [(&'a str, &'a [u8])];
pub type Compress = fn(&[u8]) -> Vec<u8>;
pub const COMPRESSIONS: [(&str, Compress); 4] = [("gz", gzip), ("zst", zstd), ("xz", xz), ("bz2", bzip2)];

/// Errors that differ enough for half of their compressed form to be no whole log.
pub fn errors(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).flat_map(|_| format!("2025-03-12 10:00:00 ERROR job {} failed\n", random.u64(..)).into_bytes()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar_header(size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mtime(MEMBER_TIME);
    header
}

pub fn tar(files: Files) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        builder.append_data(&mut tar_header(bytes.len() as u64), name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn zip(files: Files) -> Vec<u8> {
    let mut output = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut output);
    for (name, bytes) in files {
        let file = archive.new_file(*name).compression_method(CompressionMethod::DEFLATE);
        let time = rawzip::time::UtcDateTime::from_unix(MEMBER_TIME.cast_signed());
        let (mut entry, config) = file.last_modified(time).start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    output
}

/// Writes the files, whose names may have folders in them, into a new folder, and grants it.
pub fn grant_tree(files: Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    Host::new().read(folder.path()).install();
    folder
}

/// The files that an answer's entries come from, below `folder`, in order and each once.
pub fn files_read(answer: &Value, folder: &Path) -> Vec<String> {
    let paths = answer["entries"].as_array().unwrap().iter().map(|entry| Path::new(entry["file"].as_str().unwrap()));
    let mut files: Vec<String> =
        paths.map(|path| path.strip_prefix(folder).unwrap().to_string_lossy().into()).collect();
    files.sort();
    files.dedup();
    files
}

/// Asserts that `skipped` has a row for a path with this ending, whose reason has these words.
#[track_caller]
pub fn assert_skipped(answer: &Value, ending: &str, words: &str) {
    let is_it =
        |row: &Value| row["file"].as_str().unwrap().ends_with(ending) && row["reason"].to_string().contains(words);
    assert!(answer["skipped"].as_array().is_some_and(|rows| rows.iter().any(is_it)), "{}", answer["skipped"]);
}

#[track_caller]
pub fn assert_total(answer: &Value, total: usize, is_complete: bool) {
    let found = (answer["total"].as_u64(), answer["complete"].as_bool());
    assert_eq!(found, (Some(total as u64), Some(is_complete)), "{}", answer["skipped"]);
}
