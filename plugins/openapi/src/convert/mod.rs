//! Turns an OpenAPI document into the files that an API's plugin reads. `cubby add` calls this, with no grants.

mod body;
mod documents;
mod error;
mod names;
mod operation;
mod parameters;
mod parse;
mod references;
mod reply;
mod schema;
mod security;
mod servers;
mod yaml;

use cubby_sdk::{Error, Result, arguments};
use serde::Serialize;
use url::Url;

use self::documents::{Documents, Node, Parsed};
use self::error::{OperationError, Refusal};
use self::names::Names;
use self::operation::{Converter, Definition, METHODS};
use self::references::Need;
use self::schema::Schemas;
use crate::api::{Api, IndexEntry, Operation, Skipped};
use crate::storage::{self, Files};
use crate::tools::names::MAX_PLUGIN_NAME;
use crate::{search, text};

pub const TOOL: &str = "convert";
const MAX_OPERATIONS: usize = 50_000;

#[arguments]
pub struct Sources {
    /// The name that the plugin will have.
    name: String,
    /// The OpenAPI document, and then those that it refers to.
    documents: Vec<Source>,
}

#[arguments]
struct Source {
    /// Where it came from.
    url: String,
    /// Where a redirect led.
    base: Option<String>,
    /// Its name among the attached files.
    file: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Needs(Vec<Need>),
    Files(Files),
}

/// Gives the files for the attached document's plugin, or the further documents that it needs, as JSON.
pub fn convert(sources: Sources) -> Result<String> {
    let mut parsed = Vec::new();
    for Source { url, base, file } in &sources.documents {
        let base = Url::parse(base.as_ref().unwrap_or(url))?;
        let url = Url::parse(url)?;
        let value = parse::document(&storage::bytes(file)?, documents::file_name(&url))?;
        parsed.push(Parsed { url, base, value });
    }
    Ok(serde_json::to_string(&run(&sources.name, &parsed)?)?)
}

fn run(name: &str, parsed: &[Parsed]) -> Result<Outcome> {
    if name.len() > MAX_PLUGIN_NAME {
        return Err(Refusal::LongName(MAX_PLUGIN_NAME).into());
    }
    let documents = Documents::new(parsed);
    let root = documents.root().ok_or_else(|| Error::invalid_input("there is no document"))?;
    let is_swagger = parse::is_swagger(root.value, root.file_name())?;
    let needs = references::check(root)?;
    if !needs.is_empty() {
        return Ok(Outcome::Needs(needs));
    }

    let (definitions, mut skipped) = operations(root);
    if definitions.len() > MAX_OPERATIONS {
        return Err(Refusal::TooManyOperations(MAX_OPERATIONS).into());
    }
    let servers = servers::of_api(root, is_swagger);
    let secrets = security::secrets(root, &definitions, &servers, &mut skipped);
    let converter = Converter { root, is_swagger, secrets: &secrets, schemas: Schemas::default() };
    let mut names = Names::for_operations();
    let mut files = Files::default();
    let mut index = Vec::new();
    for one in &definitions {
        match converter.convert(one, &mut names) {
            Ok(operation) => {
                let checksum = text::checksum(files.add_operation(&operation)?, 6);
                index.push(index_entry(operation, checksum));
            }
            Err(error) => skipped.push(skip(&format!("{} {}", one.method, one.path), &error)),
        }
    }
    if index.is_empty() {
        let first = skipped.first().map(|first| format!(". {} is left out: {}", first.name, first.reason));
        return Err(Refusal::NoOperations { file: root.file_name().into(), first: first.unwrap_or_default() }.into());
    }

    let info = root.get("info");
    let title = text::one_line(info.get("title").text(), 100);
    let api = Api {
        name: name.into(),
        title: if title.is_empty() { name.into() } else { title },
        version: text::one_line(&info.get("version").scalar().unwrap_or_default(), 50),
        source: servers::source(root.base()),
        servers,
        secrets,
    };
    files.add_api(&api, &index, &skipped)?;
    Ok(Outcome::Files(files))
}

/// Those that the document has, and the paths that are malformed.
fn operations(root: Node<'_>) -> (Vec<Definition<'_>>, Vec<Skipped>) {
    let mut definitions = Vec::new();
    let mut skipped = Vec::new();
    // Azure's generators put the paths that have a query apart.
    let paths = ["paths", "x-ms-paths"].into_iter().flat_map(|section| root.get(section).written_fields());
    for (path, own) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        let referent = own.followed();
        if !referent.value.is_object() && !referent.value.is_null() {
            skipped.push(skip(path, &OperationError::NotAnObject));
        }
        // A path's item can have fields of its own beside a reference.
        let item = if own.value.get("parameters").is_some() { own } else { referent };
        let inherited = referent.fields().filter(|(key, _)| own.value.get(key).is_none());
        for (key, node) in own.fields().chain(inherited) {
            if let Some(method) = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(key)) {
                definitions.push(Definition { method, path, item, node });
            }
        }
    }
    (definitions, skipped)
}

fn skip(name: &str, error: &OperationError) -> Skipped {
    Skipped { name: text::one_line(name, 200), reason: text::one_line(&error.to_string(), 300) }
}

fn index_entry(operation: Operation, checksum: String) -> IndexEntry {
    let names = operation.arguments().map(|one| format!("{}{}", one.name, if one.is_required { "" } else { "?" }));
    IndexEntry {
        arguments: text::list(&names.collect::<Vec<_>>(), 200),
        checksum,
        terms: search::terms(&operation),
        heading: operation.heading,
    }
}

#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
