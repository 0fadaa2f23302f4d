//! Decides whether a file is the one that the user meant by its name.

use super::bundled::Bundled;
use super::name::is_bundled;
use crate::config::{Config, Options, PluginConfig};
use crate::policy::Grants;
use crate::sandbox::StoreFile;

/// How far a file is known to be the one that the user meant by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The name is pinned to another file, or is a bundled plugin's. It gets none of the name's
    /// grants, settings or data.
    Unapproved,
    Unpinned,
    Pinned,
    Bundled,
}

impl Trust {
    pub fn of(name: &str, digest: &str, config: &PluginConfig) -> Self {
        match (Bundled::find(name), &config.sha256) {
            (Some(bundled), _) if bundled.digest == digest => Self::Bundled,
            (_, Some(pin)) if pin == digest => Self::Pinned,
            (_, Some(_)) => Self::Unapproved,
            (_, None) if !may_take_name(name, config) => Self::Unapproved,
            _ => Self::Unpinned,
        }
    }
}

pub fn is_pinned(config: &PluginConfig) -> bool {
    config.sha256.is_some()
}

/// A file gets a bundled plugin's name only with `replace`.
pub fn may_take_name(name: &str, config: &PluginConfig) -> bool {
    config.replace || !is_bundled(name)
}

/// What a file gets of all that is held under its name.
pub struct Entitlement {
    pub trust: Trust,
    pub grants: Grants,
    pub store: StoreFile,
}

impl Entitlement {
    pub fn of(name: &str, digest: &str, config: &Config, options: &Options) -> Self {
        let table = config.plugin(name);
        let trust = Trust::of(name, digest, table);
        let is_approved = trust != Trust::Unapproved;
        let mut grants = if is_approved { table.grants() } else { Grants::default() };
        if !options.uses_own_config() {
            grants.roots = false;
            grants.secrets.retain(|_, grant| grant.source.command().is_none());
        }
        if options.only_reads {
            grants.read.clear();
            grants.write.clear();
        }
        // A flag is a grant to whichever file has the name, unless a pin says which file is meant.
        if is_approved || !is_pinned(table) {
            grants.read.extend(options.reads_of(name).cloned());
        }
        let owner = if is_approved { name.to_owned() } else { format!("{name}@{digest}") };
        Self { trust, grants, store: StoreFile::new(&options.home.data(), &owner) }
    }
}

/// The name's own store, and that of each file that ran under it unapproved.
pub(super) fn stores_of(name: &str, options: &Options) -> Vec<StoreFile> {
    let folder = options.home.data();
    let is_unapproved =
        |owner: &String| owner.rsplit_once('@').is_some_and(|(own, rest)| own == name && is_digest(rest));
    let unapproved = StoreFile::owners(&folder).into_iter().filter(is_unapproved);
    [name.to_owned()].into_iter().chain(unapproved).map(|owner| StoreFile::new(&folder, &owner)).collect()
}

pub(super) fn is_digest(text: &str) -> bool {
    text.len() == 64 && hex::decode(text).is_ok()
}
