//! One change to a plugin's settings, from the command line's text to a value of the type that the schema wants.

use std::fmt;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use toml_edit::Key;

use crate::catalog::schema::Schema;
use crate::model::Object;

/// The keys that lead to a setting. It is written as in TOML: `a.b`, or `a."b.c"`.
#[derive(Clone, PartialEq)]
pub struct KeyPath(pub Vec<String>);

impl KeyPath {
    pub fn parse(text: &str) -> Result<Self> {
        let keys = Key::parse(text).ok().filter(|keys| !keys.is_empty() && keys.iter().all(|key| !key.is_empty()));
        let keys = keys.context(
            "a key is made of letters, digits, - and _, with dots between its parts. Put a part in quotes if it has \
             other characters",
        )?;
        Ok(Self(keys.iter().map(|key| key.get().to_owned()).collect()))
    }

    pub fn top(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    pub fn keys(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }

    pub fn set(&self, settings: &mut Object, value: Value) -> Result<()> {
        let Some((last, parents)) = self.0.split_last() else { return Ok(()) };
        let mut table = settings;
        for key in parents {
            let Value::Object(inner) = table.entry(key).or_insert(Object::new().into()) else {
                bail!("{key} is not a table, so {self} cannot be set. Set {key} as a whole");
            };
            table = inner;
        }
        table.insert(last.clone(), value);
        Ok(())
    }

    /// Gives the path that is gone, which is shorter than this one if a table was left empty.
    pub fn remove(&self, settings: &mut Object) -> Option<Self> {
        let (last, parents) = self.0.split_last()?;
        let table = parents.iter().try_fold(&mut *settings, |table, key| table.get_mut(key)?.as_object_mut())?;
        table.shift_remove(last)?;
        let emptied = if table.is_empty() { Self(parents.to_vec()).remove(settings) } else { None };
        emptied.or_else(|| Some(self.clone()))
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let keys: Vec<_> = self.0.iter().map(|key| Key::new(key).to_string()).collect();
        formatter.write_str(&keys.join("."))
    }
}

/// The first reading that the schema takes at this path: the text itself, JSON, or a list of that one item.
pub fn typed(text: &str, path: &KeyPath, settings: &Object, schema: &Schema) -> Result<Value> {
    let json = serde_json::from_str::<Value>(text).ok().filter(|json| !json.is_null());
    let mut readings = vec![Value::from(text)];
    readings.extend(json.clone());
    // A list with a slip in it must not become one item.
    if !text.trim_start().starts_with('[') {
        let lists: Vec<Value> = readings.iter().map(|item| vec![item.clone()].into()).collect();
        readings.extend(lists);
    }
    let mut fitting = Vec::new();
    for value in readings {
        let mut trial = settings.clone();
        path.set(&mut trial, value.clone())?;
        let faults = schema.check(&trial.into()).err().unwrap_or_default();
        if !faults.iter().any(|fault| fault.path.starts_with(&path.0)) {
            fitting.push((faults.len(), value));
        }
    }
    // Where a table is one of several kinds, a wrong type is a fault of the table and not of the key.
    let best = fitting.into_iter().min_by_key(|(faults, _)| *faults).map(|(_, value)| value);
    Ok(best.or(json).unwrap_or_else(|| text.into()))
}

/// Each value that is not a table, with its path.
pub fn leaves(settings: &Object) -> Vec<(KeyPath, &Value)> {
    let mut found = Vec::new();
    for (key, value) in settings {
        match value.as_object().filter(|table| !table.is_empty()) {
            Some(table) => {
                for (KeyPath(inner), leaf) in leaves(table) {
                    found.push((KeyPath([vec![key.clone()], inner].concat()), leaf));
                }
            }
            None => found.push((KeyPath(vec![key.clone()]), value)),
        }
    }
    found
}
