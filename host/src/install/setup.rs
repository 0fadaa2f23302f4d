//! What the user chose for a plugin besides its source. It is saved in the same write as the pin.

use std::collections::BTreeSet;

use anyhow::Result;
use toml_edit::DocumentMut;

use super::bridge::Agreement;
use crate::config::PluginConfig;
use crate::config::grants::{self, plugin_table, set};
use crate::model::Object;
use crate::policy::Grants;

#[derive(Clone, Default)]
pub struct Setup {
    /// The variables that an npm server is built to take as secrets.
    pub secret_variables: BTreeSet<String>,
    /// Where a document's references may lead.
    pub agreement: Agreement,
    /// Added to those that the name has.
    pub settings: Object,
    /// Tools to leave out, besides those that are hidden already.
    pub hide: Vec<String>,
    /// Tools and prompts to serve as `PLUGIN_NAME`, since another plugin has the plain name.
    pub qualify: Vec<String>,
    /// Whether it may keep its state. `None` leaves that as it is.
    pub state: Option<bool>,
}

impl Setup {
    /// The settings as they will be.
    pub fn settings_over(&self, held: &PluginConfig) -> Object {
        let mut settings = held.settings.clone();
        settings.extend(self.settings.clone());
        settings
    }

    /// The config's `follow` as it will be.
    pub fn follow(&self) -> Vec<String> {
        self.agreement.places.iter().map(ToString::to_string).collect()
    }

    pub(super) fn write(&self, document: &mut DocumentMut, name: &str, held: &PluginConfig) -> Result<()> {
        let table = plugin_table(document, name)?;
        if self.secret_variables.is_empty() {
            table.remove("secret_variables");
        } else if self.secret_variables != held.secret_variables {
            set(table, "secret_variables", self.secret_variables.iter().collect());
        }
        let follow = self.follow();
        if follow.is_empty() {
            table.remove("follow");
        } else if follow != held.follow {
            set(table, "follow", follow.iter().collect());
        }
        let newly_hidden: Vec<_> = self.hide.iter().filter(|tool| !held.hide.contains(tool)).collect();
        if !newly_hidden.is_empty() {
            set(table, "hide", held.hide.iter().chain(newly_hidden).collect());
        }
        if let Some(state) = self.state {
            set(table, "state", state.into());
        }
        grants::qualify(document, name, held, &self.qualify)?;
        grants::add(document, name, held, &Grants { settings: self.settings.clone(), ..Grants::default() })
    }
}
