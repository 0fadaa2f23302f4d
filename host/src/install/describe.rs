//! Describes an installed plugin with other settings than the config's, and saves them.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use toml_edit::DocumentMut;

use super::bundled::Bundled;
use super::installer::{Installer, NameState};
use super::trust::{Trust, may_take_name};
use crate::model::Object;
use crate::sandbox::Code;

impl Installer {
    /// The plugin that gets this name's settings. If it cannot start with these, it still loads, with a start fault.
    pub async fn describe_with(&self, state: &NameState<'_>, settings: &Object) -> Result<Arc<Code>> {
        let name = state.name;
        let limits = self.limits(name).with_settings(&settings.clone().into()).even_if_it_cannot_start();
        let file = state.file().filter(|_| may_take_name(name, state.table));
        let loaded = match (file, Bundled::find(name)) {
            (Some(file), _) => {
                let trust = state.file_digest().map(|digest| Trust::of(name, digest, state.table));
                ensure!(
                    trust != Some(Trust::Unapproved),
                    "{} is not the file that was approved as {name}, so it gets no settings. Review it with `cubby \
                     inspect`, and approve it with: {}",
                    file.display(),
                    self.options.command(&["grant", name, "--approve"], Some(file))
                );
                self.load(file, &limits).await
            }
            (None, Some(bundled)) => {
                self.sandbox.load_embedded(bundled.bytes, bundled.digest, bundled.recorded_manifest(), &limits).await
            }
            (None, None) => return Err(self.unknown(name)),
        };
        loaded.map_err(|error| anyhow!("{name} was not loaded: {error}"))
    }

    /// Edits the config, unless another command changed this name since `state` was taken.
    pub fn edit_config(&self, state: &NameState, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let mut transaction = self.begin(state)?;
        change(&mut transaction.edit.document)?;
        transaction.edit.save().map(drop)
    }
}
