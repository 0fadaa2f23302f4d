//! Files that travel with a plugin: a zip in a last custom section, which the guest reads at [`ATTACHED_ROOT`].
//!
//! The section is no part of the code, so plugins that differ only in their files share one compilation.

use std::io::{self, Cursor, Read};
use std::path::Path;

use bytes::Bytes;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{BinaryReader, CustomSectionReader};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::text::{shorten, size};

pub const ATTACHED_ROOT: &str = "/plugin-files";
const SECTION_NAME: &str = "cubby:files";
const CUSTOM_SECTION_ID: u8 = 0;
const COMPONENT_HEADER_BYTES: usize = 8;
const CENTRAL_HEADER_MAGIC: &[u8] = b"PK\x01\x02";
const MAX_FILES: usize = 200_000;
const MAX_FILE_BYTES: u64 = 128 << 20;

/// A plugin's file that is `component` with the files of `zip`.
pub fn attach_files(component: &[u8], zip: &[u8]) -> Vec<u8> {
    let mut plugin = component.to_vec();
    CustomSection { name: SECTION_NAME.into(), data: zip.into() }.append_to_component(&mut plugin);
    plugin
}

/// The code of a plugin's file, and its zip if it has one. A malformed file is left for the compiler to refuse.
pub fn split_attached(plugin: &[u8]) -> (&[u8], Option<&[u8]>) {
    match last_custom_section(plugin) {
        Some((start, section)) if section.name() == SECTION_NAME => (&plugin[..start], Some(section.data())),
        _ => (plugin, None),
    }
}

fn last_custom_section(plugin: &[u8]) -> Option<(usize, CustomSectionReader<'_>)> {
    let mut reader = BinaryReader::new(plugin, 0);
    reader.read_bytes(COMPONENT_HEADER_BYTES).ok()?;
    loop {
        let start = reader.current_position();
        let id = reader.read_u8().ok()?;
        let payload = reader.read_reader().ok()?;
        if reader.eof() && id == CUSTOM_SECTION_ID {
            return Some((start, CustomSectionReader::new(payload).ok()?));
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum AttachedError {
    #[error(transparent)]
    Zip(#[from] ZipError),
    #[error("there are more than {MAX_FILES} of them")]
    TooMany,
    #[error("{0} is larger than {limit}", limit = size(MAX_FILE_BYTES))]
    TooLarge(String),
    #[error("{0} is not a plain relative path")]
    BadName(String),
    #[error("{0} is encrypted, or uses a zip compression method other than store or deflate")]
    Unreadable(String),
}

/// They stay compressed until one is opened.
pub struct AttachedFiles {
    archive: ZipArchive<Cursor<Bytes>>,
    /// In order of name. A folder exists by the files below it.
    files: Vec<AttachedFile>,
}

pub struct AttachedFile {
    name: Box<str>,
    index: usize,
    pub size: u64,
}

pub enum Entry<'a> {
    File(&'a AttachedFile),
    Folder,
}

impl AttachedFiles {
    pub fn new(zip: Bytes) -> Result<Self, AttachedError> {
        // The library keeps a record of each entry, so they are counted before it reads them.
        if memchr::memmem::find_iter(&zip, CENTRAL_HEADER_MAGIC).nth(MAX_FILES).is_some() {
            return Err(AttachedError::TooMany);
        }
        let mut archive = ZipArchive::new(Cursor::new(zip))?;
        let mut files = Vec::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            let name = entry.name()?;
            if name.ends_with('/') {
                continue;
            }
            let shown = || shorten(&name, 200).into_owned();
            if name.split('/').any(|part| matches!(part, "" | "." | "..")) {
                return Err(AttachedError::BadName(shown()));
            }
            if entry.size() > MAX_FILE_BYTES {
                return Err(AttachedError::TooLarge(shown()));
            }
            if entry.encrypted()
                || !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated)
            {
                return Err(AttachedError::Unreadable(shown()));
            }
            files.push(AttachedFile { name: name.into(), index, size: entry.size() });
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { archive, files })
    }

    /// A guest's path as a name in the zip, if it is under [`ATTACHED_ROOT`]. The root's own name is empty.
    pub fn name_of(path: &Path) -> Option<String> {
        let parts: Vec<_> = path.strip_prefix(ATTACHED_ROOT).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    pub fn find(&self, name: &str) -> Option<Entry<'_>> {
        if let Ok(at) = self.files.binary_search_by(|file| (*file.name).cmp(name)) {
            return Some(Entry::File(&self.files[at]));
        }
        (name.is_empty() || self.below(name).next().is_some()).then_some(Entry::Folder)
    }

    /// The names in a folder, and whether each is a folder.
    pub fn list(&self, folder: &str) -> Vec<(String, bool)> {
        let first_step = |rest| str::split_once(rest, '/').map_or((rest, false), |(name, _)| (name, true));
        let mut names: Vec<_> = self.below(folder).map(first_step).collect();
        names.dedup();
        names.into_iter().map(|(name, is_folder)| (name.to_owned(), is_folder)).collect()
    }

    pub fn read(&self, file: &AttachedFile) -> io::Result<Vec<u8>> {
        let mut archive = self.archive.clone();
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(file.size as usize)?;
        // The stated size is all that the caller was charged for. The checksum is checked only by a read past it.
        archive.by_index(file.index)?.take(file.size + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != file.size {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "its size does not match the size recorded in the zip",
            ));
        }
        Ok(bytes)
    }

    /// The way from a folder to each file below it.
    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let first = self.files.partition_point(|file| *file.name < *prefix);
        self.files[first..].iter().map_while(move |file| file.name.strip_prefix(&prefix))
    }
}
