//! Which plugins there are: bundled ones, and the files in the plugins folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Problem;
use crate::config::{Config, Options};
use crate::install::bundled::BUNDLED;
use crate::install::{check_name, may_take_name, wasm_files};
use crate::sandbox::damaged_stores;

/// Where a plugin comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Bundled,
    File(PathBuf),
}

impl Location {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Bundled => None,
            Self::File(path) => Some(path),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bundled => f.write_str("bundled"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// Changes whenever a file's contents may have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// A copy can keep the size and the modification time, but not these.
    #[cfg(unix)]
    inode_and_change_time: (u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let stamp = |found: fs::Metadata| Self {
            size: found.len(),
            modified: found.modified().ok(),
            #[cfg(unix)]
            inode_and_change_time: (found.ino(), found.ctime(), found.ctime_nsec()),
        };
        fs::metadata(path).map(stamp).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub origin: Location,
    pub stamp: Stamp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    pub candidates: BTreeMap<String, Candidate>,
    pub problems: Vec<Problem>,
    /// Granted paths that are not there. One that appears should start to work.
    missing_grants: Vec<PathBuf>,
}

pub fn scan(options: &Options, config: &Config) -> Found {
    let mut found = Found::default();
    let wanted = |name: &str| {
        let is_selected = options.only.is_empty() || options.only.iter().any(|only| only == name);
        is_selected && config.plugin(name).enabled != Some(false)
    };
    for bundled in BUNDLED.iter().filter(|bundled| options.bundled && wanted(bundled.name)) {
        found.candidates.insert(bundled.name.into(), Candidate { origin: Location::Bundled, stamp: Stamp::default() });
    }
    for folder in &options.plugin_folders {
        match wasm_files(folder) {
            Ok(files) => {
                for (name, path) in files.into_iter().filter(|(name, _)| wanted(name)) {
                    found.add(name, path, config);
                }
            }
            Err(error) => {
                found.problems.push(Problem::general(format!("{} cannot be read: {error}.", folder.display())))
            }
        }
    }
    for name in options.only.iter().chain(options.reads.iter().map(|(name, _)| name)) {
        if wanted(name) && !found.candidates.contains_key(name) {
            found.problems.push(Problem::general(format!("A flag refers to the plugin {name}, which does not exist.")));
        }
    }
    for file in damaged_stores(&options.home.data()) {
        found.problems.push(Problem::general(format!(
            "A plugin's store was damaged, and is kept as {}, with any -wal and -shm files beside it. Recover what you \
             need from them, then move or delete them.",
            file.display()
        )));
    }
    let granted = config.plugins.values().flat_map(|plugin| plugin.read.iter().chain(&plugin.write));
    let granted = granted.chain(options.reads.iter().map(|(_, path)| path));
    found.missing_grants = granted.filter(|path| !path.exists()).cloned().collect();
    found
}

impl Found {
    fn add(&mut self, name: String, path: PathBuf, config: &Config) {
        let fault = match self.candidates.get(&name).map(|other| &other.origin) {
            Some(Location::File(other)) => {
                Some(format!("{} has the same name, and was found first. Rename one of the files", other.display()))
            }
            Some(Location::Bundled) if !may_take_name(&name, config.plugin(&name)) => Some(format!(
                "a bundled plugin has that name. Rename the file, or set `replace = true` under [plugins.{name}] in {}",
                config.path.display()
            )),
            _ => check_name(&name).err().map(|error| error.to_string()),
        };
        match fault {
            Some(reason) => self.problems.push(Problem::not_loaded(&name, &Location::File(path), &reason)),
            None => {
                _ = self.candidates.insert(name, Candidate { stamp: Stamp::of(&path), origin: Location::File(path) })
            }
        }
    }
}
