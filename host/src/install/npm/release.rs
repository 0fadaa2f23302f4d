//! One version of a package, as its registry describes it.

use std::collections::BTreeMap;
use std::fmt;

use nodejs_semver::Version;
use serde_json::Value;

use super::integrity;
use super::spec::{SpecError, Wanted};

#[derive(Clone)]
pub struct Release {
    pub package: String,
    pub version: Version,
    pub tarball: String,
    pub integrity: String,
    /// From a shrinkwrap. The archive must match both.
    pub locked_integrity: Option<String>,
    pub deprecation: Option<String>,
    /// In the order of their names.
    pub dependencies: Vec<Dependency>,
    /// Whether it is made for some systems or processors only.
    pub is_platform_specific: bool,
    /// Whether its archive has a say in its dependencies, by holding some or by locking their versions.
    pub brings_dependencies: bool,
}

#[derive(Clone)]
pub struct Dependency {
    /// The name that the code imports.
    pub name: String,
    pub wanted: Result<Wanted, SpecError>,
    pub is_peer: bool,
    pub is_optional: bool,
}

impl Dependency {
    pub fn accepts(&self, release: &Release) -> bool {
        self.wanted.as_ref().is_ok_and(|wanted| wanted.accepts(&release.package, &release.version))
    }
}

impl Release {
    /// Registries hold every shape that npm ever let through, so a field of the wrong type counts as absent.
    pub fn new(package: &str, version: Version, entry: &Value) -> Self {
        let dist = &entry["dist"];
        let integrity = dist["integrity"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let has_bundle = ["bundleDependencies", "bundledDependencies"]
            .iter()
            .any(|key| entry[key] == true || entry[key].as_array().is_some_and(|names| !names.is_empty()));
        Self {
            package: package.to_owned(),
            version,
            tarball: dist["tarball"].as_str().unwrap_or_default().to_owned(),
            integrity: integrity.or_else(|| integrity::from_shasum(dist["shasum"].as_str()?)).unwrap_or_default(),
            locked_integrity: None,
            deprecation: entry["deprecated"].as_str().filter(|text| !text.is_empty()).map(str::to_owned),
            dependencies: dependencies(entry),
            is_platform_specific: names_a_platform(&entry["os"]) || names_a_platform(&entry["cpu"]),
            brings_dependencies: has_bundle || entry["_hasShrinkwrap"] == true || entry["hasShrinkwrap"] == true,
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}@{}", self.package, self.version)
    }
}

/// Where a name is in several tables, the last of these wins, as in npm.
fn dependencies(entry: &Value) -> Vec<Dependency> {
    let mut found = BTreeMap::new();
    for table in ["peerDependencies", "dependencies", "optionalDependencies"] {
        for (name, version) in entry[table].as_object().into_iter().flatten() {
            let is_peer = table == "peerDependencies";
            let is_optional_peer = is_peer && entry["peerDependenciesMeta"][name]["optional"] == true;
            let dependency = Dependency {
                name: name.clone(),
                wanted: Wanted::of_dependency(name, version.as_str().unwrap_or_default()),
                is_peer,
                is_optional: is_optional_peer || table == "optionalDependencies",
            };
            found.insert(name, dependency);
        }
    }
    found.into_values().collect()
}

/// A list that only rules some out, as `["!win32"]` does, names none.
fn names_a_platform(list: &Value) -> bool {
    let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    items.iter().filter_map(Value::as_str).any(|item| item != "any" && !item.starts_with('!'))
}
