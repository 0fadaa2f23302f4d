//! Gives each granted file one name, and finds the file for a name.
//!
//! A name is the file's path below its grant. Where that is taken, by the reserved name or by an
//! earlier grant, the folders above it are put in front until it is free.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const MAX_DEPTH: usize = 32;

pub struct Shelf {
    grants: Vec<String>,
    reserved: &'static str,
}

impl Shelf {
    pub fn new(mut grants: Vec<String>, reserved: &'static str) -> Self {
        // A grant inside another would only list its files twice.
        let all = grants.clone();
        grants.retain(|grant| !all.iter().any(|outer| outer != grant && is_visible_below(grant, outer)));
        Self { grants, reserved }
    }

    pub fn grants(&self) -> &[String] {
        &self.grants
    }

    /// Every document's name and path, in order. Links to folders are not entered, so none loops.
    pub fn documents(&self) -> impl Iterator<Item = (String, PathBuf)> {
        self.grants
            .iter()
            .flat_map(|grant| {
                let walk = WalkDir::new(grant).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
                walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
            })
            .flatten()
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| Some((self.name(entry.path(), entry.depth().max(1))?, entry.into_path())))
    }

    /// The file that has this name. One that cannot be looked at counts, so that reading it says why.
    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        if name == self.reserved || name.contains(['\\', '\0']) {
            return None;
        }
        let parts: Vec<&str> = name.split('/').collect();
        if parts.len() > 2 * MAX_DEPTH || parts.iter().any(|part| matches!(*part, "" | "." | "..")) {
            return None;
        }
        (0..=parts.len()).find_map(|split| {
            let (above, below) = parts.split_at(split);
            if below.iter().any(|part| is_hidden(part.as_ref())) {
                return None;
            }
            let grants = self.grants.iter().map(Path::new).filter(|grant| grant.ends_with(above.join("/")));
            // Nothing lies below a granted file, and looking there would count as a denial.
            let grants = grants.filter(|grant| below.is_empty() || !grant.is_file());
            grants.map(|grant| below.iter().fold(grant.to_owned(), |path, part| path.join(part))).find(|path| {
                match fs::metadata(path) {
                    Ok(metadata) => metadata.is_file(),
                    Err(error) => error.kind() == ErrorKind::PermissionDenied,
                }
            })
        })
    }

    /// The shortest tail of `path`, of at least `length` parts, that leads back to it.
    fn name(&self, path: &Path, length: usize) -> Option<String> {
        let parts: Vec<&str> = path.iter().map(OsStr::to_str).collect::<Option<_>>()?;
        let mut names = (0..=parts.len().checked_sub(length)?).rev().map(|start| parts[start..].join("/"));
        names.find(|name| self.locate(name).is_some_and(|found| found == path))
    }
}

/// Keeps `.git` and `.env` from a model when a whole project is granted.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_visible_below(path: &str, folder: &str) -> bool {
    Path::new(path).strip_prefix(folder).is_ok_and(|rest| !rest.iter().any(is_hidden))
}
