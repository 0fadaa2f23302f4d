//! `npm-shrinkwrap.json`, with which a package fixes the versions of all its dependencies.

use anyhow::Result;
use serde_json::Value;

use super::spec::{Wanted, check_name};
use super::tarball::{self, Files};

pub struct Locked {
    /// The folders that lead to it from the package, and then its own.
    pub names: Vec<String>,
    pub wanted: Wanted,
    pub integrity: Option<String>,
    pub is_optional: bool,
}

/// A folder comes before those in it. An entry that is no registry's package is left to the usual rules.
pub fn read(files: &Files) -> Result<Vec<Locked>> {
    let Some(lock) = tarball::json(files, "npm-shrinkwrap.json")? else { return Ok(Vec::new()) };
    let mut entries = Vec::new();
    match lock["packages"].as_object() {
        Some(packages) => {
            for (path, entry) in packages {
                if let Some(path) = path.strip_prefix("node_modules/") {
                    entries.push((path.split("/node_modules/").map(str::to_owned).collect(), entry));
                }
            }
        }
        None => flatten(&lock, &[], &mut entries),
    }
    let mut locked: Vec<_> = entries.into_iter().filter_map(|(names, entry)| locked(names, entry)).collect();
    locked.sort_by(|a, b| a.names.cmp(&b.names));
    Ok(locked)
}

/// The first version of the format nests its entries.
fn flatten<'a>(entry: &'a Value, above: &[String], found: &mut Vec<(Vec<String>, &'a Value)>) {
    for (name, inner) in entry["dependencies"].as_object().into_iter().flatten() {
        let names = [above, std::slice::from_ref(name)].concat();
        flatten(inner, &names, found);
        found.push((names, inner));
    }
}

fn locked(names: Vec<String>, entry: &Value) -> Option<Locked> {
    let is_not_fetched = ["dev", "link", "inBundle", "bundled"].iter().any(|flag| entry[flag] == true);
    if is_not_fetched || names.iter().any(|name| check_name(name).is_err()) {
        return None;
    }
    let package = entry["name"].as_str().unwrap_or(names.last()?);
    Some(Locked {
        wanted: Wanted::of_dependency(package, entry["version"].as_str()?).ok()?,
        integrity: entry["integrity"].as_str().map(str::to_owned),
        is_optional: entry["optional"] == true || entry["devOptional"] == true,
        names,
    })
}
