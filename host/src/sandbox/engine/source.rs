//! A plugin's bytes, and where they can be had again.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::LoadError;
use crate::sandbox::attached::{AttachedFiles, split_attached};
use crate::sandbox::context::PluginContext;

/// A SHA-256, in hex.
pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a plugin's file, and of the code in it. They differ if it has attached files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Digests {
    pub file: String,
    pub code: String,
}

impl Digests {
    pub fn of(plugin: &[u8]) -> Self {
        let (code, _) = split_attached(plugin);
        let mut hasher = Sha256::new_with_prefix(code);
        let of_code = hex::encode(hasher.clone().finalize());
        hasher.update(&plugin[code.len()..]);
        Self { file: hex::encode(hasher.finalize()), code: of_code }
    }

    /// For a file with nothing attached.
    pub fn all_code(digest: &str) -> Self {
        Self { file: digest.to_owned(), code: digest.to_owned() }
    }
}

#[derive(Clone)]
pub enum Location {
    Embedded(&'static [u8]),
    File(PathBuf),
}

/// All that it takes to compile one version of a plugin. The bytes are not kept in memory.
#[derive(Clone)]
pub struct ComponentSource {
    pub location: Location,
    pub digests: Digests,
    pub compile_timeout: Duration,
}

impl ComponentSource {
    pub fn bytes(&self) -> Result<Cow<'static, [u8]>, LoadError> {
        match &self.location {
            Location::Embedded(bytes) => Ok(Cow::Borrowed(bytes)),
            Location::File(path) => match fs::read(path) {
                Ok(bytes) if digest(&bytes) == self.digests.file => Ok(bytes.into()),
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(LoadError::OutOfMemory),
                _ => Err(LoadError::Changed(path.clone())),
            },
        }
    }

    pub fn attached_files(&self) -> Result<Option<AttachedFiles>, LoadError> {
        if self.digests.code == self.digests.file {
            return Ok(None);
        }
        let bytes = self.bytes()?;
        let (_, zip) = split_attached(&bytes);
        Ok(zip.map(|zip| AttachedFiles::new(Bytes::copy_from_slice(zip))).transpose()?)
    }
}

/// Reads a file that starts as a component does, and is within the plugin's limit.
pub fn read_component(path: &Path, plugin: &PluginContext) -> Result<Vec<u8>, LoadError> {
    let found = fs::metadata(path).map_err(LoadError::Unreadable)?;
    let limit = plugin.limits.file_size;
    if !found.is_file() {
        return Err(LoadError::NotAFile);
    }
    if found.len() > limit {
        return Err(LoadError::TooLarge { bytes: found.len(), limit, setting: plugin.setting("file_size") });
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(found.len() as usize).map_err(|_| LoadError::OutOfMemory)?;
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(LoadError::Unreadable)?;
    match bytes[..] {
        [] => Err(LoadError::Empty),
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Err(LoadError::CoreModule),
        [0, b'a', b's', b'm', ..] => Ok(bytes),
        _ => Err(LoadError::NotWasm),
    }
}
