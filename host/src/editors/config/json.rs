//! Client configs in JSON, with the comments and trailing commas that editors allow.

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{Launch, SERVER_NAME, URL_KEYS};

/// The parser's defaults also forgive mistakes that no client does.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn contents(text: &str) -> Result<Map<String, Value>> {
    let (_root, top) = parse(text)?;
    Ok(serde_json::from_value(top.to_serde_value().unwrap_or_default())?)
}

pub fn set(text: &str, servers_key: &str, transport: Option<&str>, launch: &Launch) -> Result<Option<String>> {
    let (root, top) = parse(text)?;
    let servers = object(&top, servers_key)?;
    let entry = object(&servers, SERVER_NAME)?;
    if URL_KEYS.iter().any(|key| entry.get(key).is_some()) {
        for property in entry.properties() {
            property.remove();
        }
    }
    if let Some(transport) = transport {
        put(&entry, "type", transport)?;
    }
    put(&entry, "command", launch.command.as_str())?;
    put(&entry, "args", launch.args.clone())?;
    for (name, value) in &launch.env {
        put(&object(&entry, "env")?, name, value.as_str())?;
    }
    Ok(Some(root.to_string()).filter(|edited| edited != text))
}

/// An emptied list of servers stays, since a client may insist on the key.
pub fn remove(text: &str, keys: &[String], name: &str) -> Result<Option<String>> {
    let (root, top) = parse(text)?;
    let Some(entry) = property(&object_at(top, keys)?, name)? else { return Ok(None) };
    entry.remove();
    Ok(Some(root.to_string()))
}

pub fn set_variable(text: &str, keys: &[String], name: &str, value: &str) -> Result<Option<String>> {
    let (root, top) = parse(text)?;
    put(&object(&object_at(top, keys)?, "env")?, name, value)?;
    Ok(Some(root.to_string()))
}

fn object_at(top: CstObject, keys: &[String]) -> Result<CstObject> {
    keys.iter().try_fold(top, |parent, key| object(&parent, key))
}

/// Nodes hold their parents weakly, so the root must outlive the object.
fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    let root = CstRootNode::parse(text, &DIALECT)?;
    let top = root.object_value_or_create().context("it must contain one object, in { }")?;
    Ok((root, top))
}

fn property(parent: &CstObject, key: &str) -> Result<Option<CstObjectProp>> {
    let mut found = parent.properties().into_iter().filter(|property| property.decoded_name().as_deref() == Some(key));
    let first = found.next();
    ensure!(found.next().is_none(), "\"{key}\" appears twice, and a client reads only one of them");
    Ok(first)
}

/// The object under `key`, which is made if the key is absent or null.
fn object(parent: &CstObject, key: &str) -> Result<CstObject> {
    match property(parent, key)?.and_then(|property| property.value()) {
        Some(value) if value.as_null_keyword().is_none() => {
            value.as_object().with_context(|| format!("\"{key}\" must be an object, in {{ }}"))
        }
        _ => Ok(parent.object_value_or_set(key)),
    }
}

/// Leaves a value that is already right as it was written.
fn put(parent: &CstObject, key: &str, value: impl Into<CstInputValue> + Into<Value> + Clone) -> Result<()> {
    match property(parent, key)? {
        Some(property) if property.to_serde_value() == Some(value.clone().into()) => {}
        Some(property) => property.set_value(value.into()),
        None => drop(parent.append(key, value.into())),
    }
    Ok(())
}
