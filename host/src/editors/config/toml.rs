//! Client configs in TOML.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Map, Value};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use super::{Launch, SERVER_NAME, URL_KEYS};
use crate::config::remove_table;

pub fn contents(text: &str) -> Result<Map<String, Value>> {
    Ok(toml_edit::de::from_document(parse(text)?)?)
}

pub fn set(text: &str, servers_key: &str, launch: &Launch) -> Result<Option<String>> {
    edit(text, |document| {
        let mut headless = Table::new();
        headless.set_implicit(true);
        let servers = table(document.as_table_mut(), servers_key, headless.into())?;
        let entry = table(servers, SERVER_NAME, Table::new().into())?;
        if URL_KEYS.iter().any(|key| entry.contains_key(key)) {
            entry.clear();
        }
        put(entry, "command", launch.command.as_str().into());
        put(entry, "args", Array::from_iter(&launch.args).into());
        for (name, value) in &launch.env {
            put(table(entry, "env", InlineTable::new().into())?, name, value.into());
        }
        Ok(())
    })
}

pub fn remove(text: &str, servers_key: &str, name: &str) -> Result<Option<String>> {
    edit(text, |document| {
        remove_table(document, servers_key, name);
        Ok(())
    })
}

pub fn set_variable(text: &str, keys: &[String], name: &str, value: &str) -> Result<Option<String>> {
    edit(text, |document| {
        put(table(table_at(document, keys)?, "env", InlineTable::new().into())?, name, value.into());
        Ok(())
    })
}

pub fn inherit_variable(text: &str, keys: &[String], name: &str) -> Result<Option<String>> {
    edit(text, |document| {
        let names = table_at(document, keys)?.entry("env_vars").or_insert(Array::new().into());
        let names = names.as_array_mut().context("`env_vars` must be a list")?;
        if !names.iter().any(|listed| listed.as_str() == Some(name)) {
            names.push(name);
        }
        Ok(())
    })
}

fn table_at<'a>(document: &'a mut DocumentMut, keys: &[String]) -> Result<&'a mut dyn TableLike> {
    let top: &mut dyn TableLike = document.as_table_mut();
    keys.iter().try_fold(top, |parent, key| table(parent, key, Table::new().into()))
}

/// The parser's own error quotes the line, which may hold a token.
fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message().trim_end())
    })
}

fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<Option<String>> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = Some(document.to_string()).filter(|after| *after != before);
    // The printer ends every line with LF.
    let uses_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(after.map(|after| if uses_crlf { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after }))
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str, empty: Item) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        parent.insert(key, empty);
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("`{key}` must be a table"))
}

/// Leaves a value that is already right as it was written, and keeps the comments around one that is not.
fn put(parent: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    let plain = |value: &toml_edit::Value| Value::deserialize(value.clone().into_deserializer()).ok();
    match parent.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if plain(old) == plain(&value) => {}
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(parent.insert(key, value.into())),
    }
}
