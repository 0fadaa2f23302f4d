//! Takes a plugin's file and its grants away together.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::installer::Installer;
use super::name::is_bundled;
use super::pin;
use super::trust::{may_take_name, stores_of};
use crate::config::remove_table;
use crate::sandbox::StoreFile;

/// What a removal did.
pub struct Removal {
    pub file: Option<PathBuf>,
    pub changed_config: bool,
    pub deleted_data: bool,
    pub kept_data: bool,
    /// Cubby never deletes these.
    pub damaged_stores: Vec<PathBuf>,
}

impl Installer {
    pub fn remove(&self, name: &str, delete_data: bool) -> Result<Removal> {
        let state = self.look_up(name)?;
        let own_store = StoreFile::new(&self.options.home.data(), name);
        let stores = stores_of(name, &self.options);
        let has_table = self.config.plugins.contains_key(name);
        if state.file().is_none() {
            ensure!(
                may_take_name(name, state.table),
                "{name} is bundled, so it cannot be removed. To disable it, run: {}",
                self.options.command(&["disable", name], None)
            );
            if !has_table && !stores.iter().any(StoreFile::exists) {
                return Err(self.unknown(name));
            }
        }

        let mut transaction = self.begin(&state)?;
        let edit = &mut transaction.edit;
        // The pin outlives the plugin for as long as its data does, or the next file of that name would get the data.
        let has_data = own_store.exists() && !is_bundled(name);
        let kept_pin = state.table.sha256.as_deref().or(state.file_digest()).filter(|_| has_data);
        remove_table(&mut edit.document, "plugins", name);
        if let Some(digest) = kept_pin {
            pin::write(edit, name, digest)?;
        }
        // The config goes first, since that step can be taken back.
        let changed_config = has_table || kept_pin.is_some();
        let config = if changed_config { edit.save()? } else { edit.before.clone() };
        if let Some(file) = state.file()
            && let Err(error) = fs::remove_file(file)
        {
            if changed_config {
                edit.undo().with_context(|| {
                    format!("cannot delete {}, and its grants could not be restored", file.display())
                })?;
            }
            return Err(error).with_context(|| format!("cannot delete {}, so nothing was changed", file.display()));
        }
        self.options.delete_unused_secrets(&state.table.grants(), &config);

        let mut deleted_data = false;
        if delete_data {
            for store in stores {
                let advice =
                    "it was removed, but its data cannot be deleted; close any client that uses it, and try again";
                deleted_data |= store.delete().context(advice)?;
            }
            if kept_pin.is_some() {
                remove_table(&mut edit.document, "plugins", name);
                edit.save()?;
            }
        }
        let file = state.file().map(Into::into);
        let damaged_stores = own_store.damaged_copies();
        Ok(Removal { file, damaged_stores, changed_config, deleted_data, kept_data: has_data && !delete_data })
    }
}
