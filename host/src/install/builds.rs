//! Which project `cubby dev` last installed under each name. The record is in Cubby's folder, so no project can forge it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::fetch::Source;
use super::installer::{FetchedPlugin, Installer, NameState};
use crate::files::{create_private, write_atomically};
use crate::paths;

impl Installer {
    /// Whether the file under this name is this very build, was added from the same place, or is the project's last.
    pub fn is_build_of(&self, project: &Path, state: &NameState, plugin: &FetchedPlugin) -> bool {
        let Some(installed) = state.file_digest() else { return false };
        let recorded = fs::read(self.record_file(state.name)).unwrap_or_default();
        let is_pinned_to_another = state.table.sha256.as_deref().is_some_and(|pin| pin != installed);
        let was_added_from_it = match (state.table.source.as_deref(), &plugin.source) {
            (Some(source), Source::File(build)) => paths::real(Path::new(source)) == paths::real(build),
            _ => false,
        };
        let is_own = installed == plugin.digest || was_added_from_it || recorded == record(project, installed);
        is_own && !is_pinned_to_another
    }

    pub fn record_build_of(&self, project: &Path, name: &str, plugin: &FetchedPlugin) -> Result<()> {
        let file = self.record_file(name);
        create_private(file.parent().unwrap_or(&file))?;
        write_atomically(&file, &record(project, &plugin.digest))
    }

    fn record_file(&self, name: &str) -> PathBuf {
        self.options.home.data().join("dev").join(name)
    }
}

fn record(project: &Path, digest: &str) -> Vec<u8> {
    [digest.as_bytes(), b"\n", paths::real(project).as_os_str().as_encoded_bytes()].concat()
}
