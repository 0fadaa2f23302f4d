//! What the config already holds of one recipe's entry: its settings, and the grants that were made for it.

use std::path::PathBuf;

use serde_json::Value;

use super::template::{Filling, Values};
use crate::config::PluginConfig;
use crate::model::{Object, Recipe};
use crate::policy::{Grants, SecretGrant};

#[derive(Clone, Copy)]
pub struct Connection<'a> {
    pub held: &'a PluginConfig,
    pub recipe: &'a Recipe,
    pub name: &'a str,
}

impl<'a> Connection<'a> {
    /// All the entries of the recipe's table.
    pub fn entries(&self) -> Option<&'a Object> {
        self.held.settings.get(&self.recipe.table)?.as_object()
    }

    pub fn entry(&self) -> Option<&'a Object> {
        self.entries()?.get(self.name)?.as_object()
    }

    /// The keys that a recipe always gives one value, such as a type, tell its entries from another recipe's. This is
    /// one in which the entry differs, with the entry's value.
    pub fn foreign_key(&self) -> Option<(&'a String, &'a Value)> {
        let is_fixed = |value: &Value| !value.as_str().is_some_and(|text| text.contains('{'));
        let mut fixed = self.recipe.settings.iter().filter(|(_, value)| is_fixed(value));
        fixed.find_map(|(key, value)| Some((key, self.entry()?.get(key).filter(|other| *other != value)?)))
    }

    pub fn secret_name(&self) -> Option<String> {
        let mut values = Values::default();
        values.set("name", Filling::One(self.name.into()));
        self.recipe.secret.as_ref().map(|name| values.fill_text(name))
    }

    pub fn secret(&self) -> Option<&'a SecretGrant> {
        self.held.secrets.get(&self.secret_name()?)
    }

    pub fn grants(&self) -> Grants {
        let hosts = self.held.hosts.iter().filter(|grant| grant.connection.as_deref() == Some(self.name));
        let keys = self.recipe.settings.iter().filter(|(_, value)| *value == "{paths}").map(|(key, _)| key);
        let paths = keys.filter_map(|key| self.entry()?.get(key)?.as_array()).flatten();
        let mut read: Vec<PathBuf> = paths.filter_map(Value::as_str).map(PathBuf::from).collect();
        read.retain(|path| self.held.read.contains(path));
        let secrets = self.secret_name().zip(self.secret().cloned()).into_iter().collect();
        Grants { hosts: hosts.cloned().collect(), read, secrets, ..Grants::default() }
    }
}
