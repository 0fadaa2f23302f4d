//! A pin: the SHA-256 of the one file that gets a name's grants, settings and data.

use anyhow::{Result, ensure};

use super::trust::{Trust, is_digest};
use crate::audit;
use crate::config::grants::{plugin_table, set};
use crate::config::{Config, ConfigEdit, Home};
use crate::model::Manifest;

pub(super) fn write(edit: &mut ConfigEdit, name: &str, digest: &str) -> Result<()> {
    set(plugin_table(&mut edit.document, name)?, "sha256", digest.into());
    Ok(())
}

/// The user's word that a file which is already in place is the one meant by its name.
pub struct Approval<'a> {
    pub name: &'a str,
    pub digest: &'a str,
    /// The config that the user decided by.
    pub seen: &'a Config,
}

impl Approval<'_> {
    /// Pins the file as part of `edit`, and says whether that changed the pin. A bundled plugin needs none.
    pub fn record(&self, edit: &mut ConfigEdit) -> Result<bool> {
        let Self { name, digest, seen } = *self;
        let table = edit.before.plugin(name);
        if Trust::of(name, digest, table) >= Trust::Pinned {
            return Ok(false);
        }
        ensure!(
            table.sha256 == seen.plugin(name).sha256,
            "another command pinned a different file as {name} at the same time; run the command again"
        );
        write(edit, name, digest)?;
        Ok(true)
    }
}

/// What the pinned file said of itself, if that is still on record.
pub fn pinned_manifest(name: &str, config: &Config, home: &Home) -> Option<Manifest> {
    audit::seen_manifest(&home.audit(), name, config.plugin(name).sha256.as_ref()?)
}

/// For `--sha256`.
pub fn parse_digest(text: &str) -> Result<String> {
    let digest = text.trim().to_ascii_lowercase().trim_start_matches("sha256:").to_owned();
    ensure!(is_digest(&digest), "expected 64 hex digits, as `sha256sum` prints them");
    Ok(digest)
}
