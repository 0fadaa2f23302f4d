//! A plugin's granted paths. A shell's glob can make thousands, so they are looked up by name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::text::mkdir_command;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathGrant {
    /// As the user wrote it.
    pub path: PathBuf,
    /// With links resolved, once.
    pub real: PathBuf,
    pub is_folder: bool,
    pub writable: bool,
}

impl PathGrant {
    /// A path that does not exist is granted as one file, though the user may have meant a folder.
    pub fn missing_folder_advice(path: &Path) -> String {
        let mkdir = mkdir_command(path);
        format!(
            "{} does not exist, so it is granted as a single file. If it should be a folder, create it with `{mkdir}`",
            path.display()
        )
    }

    /// The part of `path` below this grant, by either of its names. A file has nothing below it.
    pub fn below<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let rest = path.strip_prefix(&self.path).or_else(|_| path.strip_prefix(&self.real)).ok()?;
        (self.is_folder || rest.as_os_str().is_empty()).then_some(rest)
    }
}

#[derive(Clone, Debug, Default)]
pub struct PathGrants {
    grants: Vec<PathGrant>,
    /// Indices into `grants`, under both names of each.
    by_name: HashMap<PathBuf, Vec<usize>>,
    /// The most components that a name has. It bounds the work on a guest's long path.
    deepest: usize,
}

impl PathGrants {
    pub fn all(&self) -> &[PathGrant] {
        &self.grants
    }

    pub fn push(&mut self, grant: PathGrant) {
        for name in [&grant.path, &grant.real] {
            self.by_name.entry(name.clone()).or_default().push(self.grants.len());
            self.deepest = self.deepest.max(name.components().count());
        }
        self.grants.push(grant);
    }

    /// The index of the grant that covers `path`, and the part of it below that.
    pub fn covering<'a>(&self, path: &'a Path, write: bool) -> Option<(usize, &'a Path)> {
        let too_deep = path.components().count().saturating_sub(self.deepest);
        let named = path.ancestors().skip(too_deep).filter_map(|above| self.by_name.get(above)).flatten();
        let usable = named.filter(|index| self.grants[**index].writable || !write);
        // The widest, so that a link inside it has the most room.
        usable
            .filter_map(|index| Some((*index, self.grants[*index].below(path)?)))
            .max_by_key(|(index, rest)| (rest.as_os_str().len(), *index))
    }
}
