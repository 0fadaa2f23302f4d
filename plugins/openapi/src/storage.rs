//! The files that are attached to an API's plugin. They travel with the code that reads them, so they need no version.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use cubby_sdk::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::{Api, IndexEntry, Operation, Skipped};

const ROOT: &str = "/plugin-files";
const API: &str = "api.json";
const INDEX: &str = "index.json";
const SKIPPED: &str = "skipped.json";

/// An operation's name and its path's template.
pub type Route = (String, String);

/// Each file's name and text.
#[derive(Default, Serialize)]
pub struct Files(BTreeMap<String, String>);

impl Files {
    /// Gives the text that was stored.
    pub fn add_operation(&mut self, operation: &Operation) -> Result<&str> {
        self.add(operation_file(&operation.heading.name), operation)
    }

    pub fn add_api(&mut self, api: &Api, index: &[IndexEntry], skipped: &[Skipped]) -> Result<()> {
        let mut routes: BTreeMap<&str, Vec<(&str, &str)>> = BTreeMap::new();
        for IndexEntry { heading, .. } in index {
            routes.entry(&heading.method).or_default().push((&heading.name, &heading.path));
        }
        for (method, routes) in routes {
            self.add(routes_file(method), &routes)?;
        }
        self.add(API.into(), api)?;
        self.add(INDEX.into(), &index)?;
        self.add(SKIPPED.into(), &skipped)?;
        Ok(())
    }

    fn add(&mut self, name: String, contents: &impl Serialize) -> Result<&str> {
        let text = serde_json::to_string(contents)?;
        Ok(self.0.entry(name).or_insert(text))
    }
}

/// `None` for the bridge itself.
pub fn api() -> Result<Option<Api>> {
    // With nothing attached, the folder is denied like any other.
    if std::fs::metadata(ROOT).is_err() {
        return Ok(None);
    }
    read(API)
}

pub fn index() -> Result<Vec<IndexEntry>> {
    Ok(read(INDEX)?.unwrap_or_default())
}

pub fn skipped() -> Result<Vec<Skipped>> {
    Ok(read(SKIPPED)?.unwrap_or_default())
}

pub fn routes(method: &str) -> Result<Vec<Route>> {
    Ok(read(&routes_file(method))?.unwrap_or_default())
}

pub fn operation(name: &str) -> Result<Option<Operation>> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Ok(None);
    }
    read(&operation_file(name))
}

pub fn bytes(name: &str) -> std::io::Result<Vec<u8>> {
    std::fs::read(format!("{ROOT}/{name}"))
}

fn operation_file(name: &str) -> String {
    format!("operations/{name}.json")
}

fn routes_file(method: &str) -> String {
    format!("routes/{method}.json")
}

fn read<T: DeserializeOwned>(name: &str) -> Result<Option<T>> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::failed(format!("The plugin's file {name} is damaged: {cause}. Run `cubby update` for it."))
    };
    match bytes(name) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|error| damaged(&error)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(damaged(&error)),
    }
}
