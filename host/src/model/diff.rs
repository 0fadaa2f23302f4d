//! How two versions of a plugin differ in what they tell a model and ask of the user.
//!
//! Manifests are compared as JSON, so no field can be left out, whether it exists now or is added later.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::{AccessKind, AccessRequest, Manifest, Object, text};
use crate::text::{one_line, shorten};

const QUOTED_CHARACTERS: usize = 200;

/// It displays as one line that holds the new text whole, because a model will take that as an instruction.
#[derive(Debug)]
pub enum Difference {
    NewRequest(AccessRequest),
    DroppedRequest(AccessRequest),
    /// A tool, a prompt or a command, such as `tool add`.
    NewItem {
        item: String,
        description: String,
    },
    DroppedItem(String),
    Field {
        owner: String,
        path: Vec<String>,
        old: Option<Value>,
        new: Option<Value>,
    },
}

/// Requests come first. The version is left out, since whoever shows this names both versions.
pub fn between(old: &Manifest, new: &Manifest) -> Vec<Difference> {
    let mut found = apart_from_contents(old, new);
    found.extend(in_contents(old, new));
    found
}

pub fn in_requests(old: &Manifest, new: &Manifest) -> Vec<Difference> {
    let mut found = Vec::new();
    compare_requests(&mut found, &old.access, &new.access);
    found
}

/// In what a plugin says that it holds and leaves out. There may be thousands.
pub fn in_contents(old: &Manifest, new: &Manifest) -> Vec<Difference> {
    let entries = |manifest: &Manifest| {
        let skipped = manifest.skipped.iter().filter(|item| item.by_plugin);
        let skipped: Vec<_> = skipped.map(|item| json!({"name": item.name, "description": item.reason})).collect();
        [items("", &manifest.contents), items("left-out", &skipped)]
    };
    let mut found = Vec::new();
    for (old, mut new) in entries(old).into_iter().zip(entries(new)) {
        for (_, fields) in new.iter_mut().filter(|(key, _)| !old.contains_key(key)) {
            fold_into_description(fields);
        }
        compare_items(&mut found, old, new);
    }
    found
}

/// So that a new entry takes one line.
fn fold_into_description(fields: &mut Object) {
    let mut description = fields.shift_remove("description").as_ref().map(text).unwrap_or_default();
    for (key, value) in std::mem::take(fields) {
        description += &format!(" ({key}: {})", text(&value));
    }
    fields.insert("description".into(), description.into());
}

pub fn apart_from_contents(old: &Manifest, new: &Manifest) -> Vec<Difference> {
    let mut found = in_requests(old, new);
    compare_items(&mut found, items("tool", &old.tools), items("tool", &new.tools));
    compare_items(&mut found, items("prompt", &old.prompts), items("prompt", &new.prompts));
    compare_items(&mut found, items("command", &old.commands), items("command", &new.commands));
    compare_items(&mut found, items("recipe", &old.recipes), items("recipe", &new.recipes));
    let rest = |manifest: &Manifest| {
        let skipped = manifest.skipped.iter().filter(|item| !item.by_plugin).cloned().collect();
        let mut fields = fields_of(&Manifest { contents: Vec::new(), skipped, ..manifest.clone() });
        fields.retain(|key, _| {
            !matches!(key.as_str(), "access" | "tools" | "prompts" | "commands" | "recipes" | "version")
        });
        fields
    };
    compare_fields(&mut found, "the plugin", &[], &rest(old), &rest(new));
    found
}

fn compare_requests(found: &mut Vec<Difference>, old: &[AccessRequest], new: &[AccessRequest]) {
    let is_same = |a: &AccessRequest, b: &AccessRequest| a.kind == b.kind && a.to_string() == b.to_string();
    for request in new.iter().filter(|request| !old.contains(request)) {
        match old.iter().find(|before| is_same(before, request)) {
            Some(before) => {
                compare_fields(
                    found,
                    &format!("the request to {request}"),
                    &[],
                    &fields_of(before),
                    &fields_of(request),
                );
            }
            None => found.push(Difference::NewRequest(request.clone())),
        }
    }
    for request in old {
        if !new.iter().any(|after| is_same(request, after)) {
            found.push(Difference::DroppedRequest(request.clone()));
        }
    }
}

/// By label and, since a name can be declared twice, by how many had that label before.
type Items = BTreeMap<(String, usize), Object>;

fn items(noun: &str, list: &[impl Serialize]) -> Items {
    let mut items = Items::new();
    let mut counts = HashMap::new();
    for item in list {
        let mut fields = fields_of(item);
        let name = fields.shift_remove("name").unwrap_or_default();
        let label = format!("{noun} {}", name.as_str().unwrap_or_default()).trim_start().to_owned();
        let earlier = counts.entry(label.clone()).or_insert(0);
        items.insert((label, *earlier), fields);
        *earlier += 1;
    }
    items
}

fn compare_items(found: &mut Vec<Difference>, mut old: Items, new: Items) {
    for (key, mut after) in new {
        let before = old.remove(&key).unwrap_or_else(|| {
            let description = after.shift_remove("description").as_ref().map(text).unwrap_or_default();
            found.push(Difference::NewItem { item: key.0.clone(), description });
            Object::new()
        });
        compare_fields(found, &key.0, &[], &before, &after);
    }
    found.extend(old.into_keys().map(|(item, _)| Difference::DroppedItem(item)));
}

/// A record's fields, less those that are not set.
fn fields_of(record: &impl Serialize) -> Object {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(record) else { return Object::new() };
    fields.retain(|_, value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    });
    fields
}

fn compare_fields(found: &mut Vec<Difference>, owner: &str, parent: &[String], old: &Object, new: &Object) {
    let dropped = old.keys().filter(|key| !new.contains_key(*key));
    for key in new.keys().chain(dropped) {
        let path = [parent, std::slice::from_ref(key)].concat();
        match (old.get(key), new.get(key)) {
            (before, after) if before == after => {}
            (Some(Value::Object(before)), Some(Value::Object(after))) => {
                compare_fields(found, owner, &path, before, after)
            }
            // A new schema is easier to read with a line for each property.
            (None, Some(Value::Object(after))) if has_properties(key, after) => {
                compare_fields(found, owner, &path, &Object::new(), after);
            }
            (before, after) => {
                found.push(Difference::Field { owner: owner.into(), path, old: before.cloned(), new: after.cloned() });
            }
        }
    }
}

fn has_properties(key: &str, fields: &Object) -> bool {
    fields.contains_key("properties") || (key == "properties" && !fields.is_empty())
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match self {
            Self::NewRequest(request) => format!("+ now asks to {}: {}", in_full(request), request.reason),
            Self::DroppedRequest(request) => format!("- no longer asks to {request}"),
            Self::NewItem { item, description } => format!("+ new {item}: {description}"),
            Self::DroppedItem(item) => format!("- {item} is gone"),
            Self::Field { owner, path, old, new } => match (old, new, path.split_last()) {
                (_, Some(Value::String(new)), Some((last, parent))) if last == "description" => {
                    format!("~ {} is now described as: {new}", place(owner, parent))
                }
                (None, Some(new), _) => format!("+ {}: {}", place(owner, path), text(new)),
                (Some(_), Some(new), _) => format!("~ {} is now: {}", place(owner, path), text(new)),
                (_, None, _) => format!("- {} is gone", place(owner, path)),
            },
        };
        f.write_str(&one_line(&line))
    }
}

impl Difference {
    /// What it is in, such as `tool add`. A request that comes or goes is in nothing.
    pub fn item(&self) -> Option<&str> {
        match self {
            Self::NewRequest(_) | Self::DroppedRequest(_) => None,
            Self::NewItem { item, .. } | Self::DroppedItem(item) | Self::Field { owner: item, .. } => Some(item),
        }
    }

    /// Short enough for a log.
    pub fn brief(&self) -> String {
        let line = match self {
            Self::Field { owner, path, old: Some(old), new: Some(new) } => {
                one_line(&format!("~ {} {}", place(owner, path), edit(&text(old), &text(new))))
            }
            other => other.to_string(),
        };
        shorten(&line, 3 * QUOTED_CHARACTERS).into_owned()
    }
}

/// A request, with the details that its usual wording leaves out.
fn in_full(request: &AccessRequest) -> String {
    let wording = request.to_string();
    let mut line = wording.clone();
    for (key, value) in &request.details {
        let is_worded = request.kind == AccessKind::Http && matches!(key.as_str(), "methods" | "by_path");
        if !is_worded && !wording.contains(&text(value)) {
            line += &format!(" ({key}: {})", text(value));
        }
    }
    line
}

/// Such as `tool add, argument x, minimum`.
fn place(owner: &str, path: &[String]) -> String {
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    let (part, rest) = match path.as_slice() {
        ["input_schema", "properties", name, rest @ ..] => (format!("argument {name}"), rest),
        ["output_schema", "properties", name, rest @ ..] => (format!("result {name}"), rest),
        ["settings_schema", "properties", name, rest @ ..] => (format!("setting {name}"), rest),
        ["has_resources"] => ("serving resources".to_owned(), &[][..]),
        ["has_completions"] => ("serving completions".to_owned(), &[][..]),
        ["extra", rest @ ..] => (String::new(), rest),
        [first, rest @ ..] => (first.replace('_', " "), rest),
        [] => (String::new(), &[][..]),
    };
    let rest = rest.join(".");
    [owner, &part, &rest].into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(", ")
}

/// Quotes only the words that differ, so that a sentence slipped into a long text is the one shown.
fn edit(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.split_inclusive([' ', ',', '\n', '.']).collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    match (&old[..old.len() - end], &new[..new.len() - end]) {
        ([], added) => format!("gained {}", quote(added)),
        (removed, []) => format!("lost {}", quote(removed)),
        (removed, added) => format!("changed from {} to {}", quote(removed), quote(added)),
    }
}

fn quote(words: &[&str]) -> String {
    let text = words.concat();
    let start: String = text.trim().chars().take(QUOTED_CHARACTERS).collect();
    format!("{start:?}{}", if start.len() < text.trim().len() { "..." } else { "" })
}

#[cfg(test)]
mod tests;
