//! The zip of a plugin's attached files. The same files always give the same bytes.

use std::io::{Cursor, Write};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

type Buffer = Cursor<Vec<u8>>;

/// Some files, compressed already, so that several parts can be made at once.
pub struct Part(Vec<u8>);

impl Part {
    pub fn new<'a>(files: impl IntoIterator<Item = (String, &'a [u8])>) -> Result<Self> {
        write(files, CompressionMethod::Deflated).map(Self)
    }
}

/// Quick to write, and quick for a guest to open.
pub fn uncompressed<'a>(files: impl IntoIterator<Item = (String, &'a [u8])>) -> Result<Vec<u8>> {
    write(files, CompressionMethod::Stored)
}

fn write<'a>(files: impl IntoIterator<Item = (String, &'a [u8])>, method: CompressionMethod) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(method)
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix);
    let mut zip = ZipWriter::new(Buffer::default());
    for (path, contents) in files {
        zip.start_file(path, options)?;
        zip.write_all(contents)?;
    }
    Ok(zip.finish()?.into_inner())
}

pub fn join(parts: impl IntoIterator<Item = Part>) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Buffer::default());
    for Part(bytes) in parts {
        zip.merge_archive(ZipArchive::new(Cursor::new(bytes))?)?;
    }
    Ok(zip.finish()?.into_inner())
}
