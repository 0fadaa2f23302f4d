//! What the last few files under a plugin's name said of themselves, to compare a new one with.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::record::FORMAT;
use crate::files::{persist, temporary_file};
use crate::model::Manifest;

const KEPT: usize = 4;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// The latest first.
    files: Vec<Seen>,
}

#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub sha256: String,
    /// Left as text, since every start reads this and nearly always needs only the digest.
    manifest: Box<RawValue>,
}

impl Seen {
    pub fn manifest(&self) -> Option<Manifest> {
        serde_json::from_str(self.manifest.get()).ok()
    }
}

pub struct History {
    path: PathBuf,
    files: Vec<Seen>,
}

impl History {
    /// A missing or damaged history is an empty one.
    pub fn read(folder: &Path, plugin: &str) -> Self {
        let path = folder.join(format!("seen-{plugin}.json"));
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        let files = stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.files).unwrap_or_default();
        Self { path, files }
    }

    pub fn latest(&self) -> Option<&Seen> {
        self.files.first()
    }

    pub fn save_with(self, sha256: &str, manifest: &Manifest) -> io::Result<()> {
        let latest = Seen { sha256: sha256.into(), manifest: to_raw_value(manifest)? };
        let earlier = self.files.into_iter().filter(|seen| seen.sha256 != sha256);
        let stored = Stored { format: FORMAT, files: [latest].into_iter().chain(earlier).take(KEPT).collect() };
        let mut draft = temporary_file(self.path.parent().unwrap_or(&self.path))?;
        draft.write_all(&serde_json::to_vec(&stored)?)?;
        persist(draft, &self.path)
    }
}

/// The manifest of a file that was lately loaded under this name.
pub fn manifest(folder: &Path, plugin: &str, sha256: &str) -> Option<Manifest> {
    History::read(folder, plugin).files.into_iter().find(|seen| seen.sha256 == sha256)?.manifest()
}

/// The manifest of the file that was last loaded under this name.
pub fn latest_manifest(folder: &Path, plugin: &str) -> Option<Manifest> {
    History::read(folder, plugin).latest()?.manifest()
}
