//! Names, descriptions and schemas.

use std::collections::HashSet;

use serde_json::Value;

use super::Finding;
use crate::catalog::MAX_NAME;
use crate::catalog::schema::Schema;
use crate::install::{check_name, is_bundled};
use crate::model::{Listing, Manifest, ToolInfo};

/// Clients add the server's name, and Cursor drops a tool when the two pass 60 characters.
const SAFE_NAME: usize = 40;
const FEWEST_WORDS: usize = 6;
/// For scripts that put no spaces between words.
const FEWEST_WIDE_CHARACTERS: usize = 10;
/// Claude Code cuts a description here.
const MAX_DESCRIPTION_BYTES: usize = 2048;
const MANY_TOOLS: usize = 40;

pub fn in_manifest(manifest: &Manifest) -> Vec<Finding> {
    let mut found = about_the_plugin(manifest);
    found.extend(in_names("tool", manifest.tools.iter().map(|tool| tool.name.as_str())));
    found.extend(in_names("prompt", manifest.prompts.iter().map(|prompt| prompt.name.as_str())));
    found.extend(manifest.tools.iter().flat_map(in_tool));
    for prompt in &manifest.prompts {
        if prompt.description.trim().is_empty() {
            found.push(Finding::warning(format!("The prompt {} has no description.", prompt.name)));
        }
        let bare = prompt.arguments.iter().filter(|argument| is_blank(argument.description.as_deref()));
        found.extend(undescribed(&prompt.name, bare.map(|argument| &argument.name)));
    }
    found
}

pub fn in_listing(listing: &Listing) -> Vec<Finding> {
    let resources = listing.resources.iter().map(|resource| (&resource.uri, &resource.description));
    let templates = listing.templates.iter().map(|template| (&template.uri_template, &template.description));
    let mut found = Vec::new();
    for (uri, description) in resources.chain(templates) {
        if !uri.contains(':') {
            found.push(Finding::error(format!("The resource {uri} needs a scheme, as in notes://index.")));
        }
        if is_blank(description.as_deref()) {
            found.push(Finding::warning(format!("The resource {uri} has no description. Say when to read it.")));
        }
    }
    found
}

fn about_the_plugin(manifest: &Manifest) -> Vec<Finding> {
    let name = &manifest.name;
    let mut found = Vec::new();
    // A component that knows nothing of Cubby declares no name, and goes by its file's.
    if let (Err(reason), false) = (check_name(name), name.is_empty()) {
        found.push(Finding::error(format!("The plugin cannot be installed as {name:?}: {reason}.")));
    }
    if is_bundled(name) {
        found.push(Finding::warning(format!(
            "A bundled plugin is named {name}, so this plugin loads only if the config sets `replace = true` for it."
        )));
    }
    if manifest.description.trim().is_empty() {
        found.push(Finding::warning("The plugin has no description. Users read it before they grant anything.".into()));
    }
    if manifest.tools.is_empty() && manifest.prompts.is_empty() && !manifest.has_resources {
        found.push(Finding::warning("The plugin offers no tool, prompt or resource.".into()));
    }
    if manifest.tools.len() > MANY_TOOLS {
        found.push(Finding::warning(format!(
            "The plugin has more than {MANY_TOOLS} tools, which is the limit in some clients."
        )));
    }
    if let Some(Err(reason)) = manifest.settings_schema.as_ref().map(Schema::new) {
        found.push(Finding::error(format!("The settings schema cannot be used: {reason}.")));
    }
    found
}

fn in_names<'a>(noun: &str, names: impl Iterator<Item = &'a str>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for name in names {
        let says = |text: &str| format!("The {noun} name {name:?} {text}.");
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if !seen.insert(name) {
            found.push(Finding::error(says("is used twice")));
        } else if !is_plain || name.is_empty() || name.len() > MAX_NAME {
            found.push(Finding::error(says(&format!(
                "is not valid in some clients. Use 1 to {MAX_NAME} ASCII letters, digits, `_` and `-`"
            ))));
        } else if name.to_ascii_lowercase().starts_with("cubby_") {
            found.push(Finding::error(says("starts with cubby_, which is reserved")));
        } else if name.len() > SAFE_NAME {
            found
                .push(Finding::warning(says(&format!("is over {SAFE_NAME} characters, so some clients will drop it"))));
        }
    }
    found
}

fn in_tool(tool: &ToolInfo) -> Vec<Finding> {
    let ToolInfo { name, description, .. } = tool;
    let mut found = Vec::new();
    let wide_characters = description.chars().filter(|c| c.len_utf8() > 2).count();
    if description.split_whitespace().count() < FEWEST_WORDS && wide_characters < FEWEST_WIDE_CHARACTERS {
        let advice = "Say what it does, when to use it, and what it returns";
        found.push(Finding::warning(format!("The description of {name} is too short: {description:?}. {advice}.")));
    }
    if description.len() > MAX_DESCRIPTION_BYTES {
        let advice = "Move background information to a resource";
        found.push(Finding::warning(format!(
            "The description of {name} is over 2 KiB, so some clients will truncate it. {advice}."
        )));
    }
    // What a client gets. A schema that has no such form is reported as left out.
    let Ok(plain) = Schema::new(&tool.input_schema).and_then(|schema| schema.plain()) else { return found };
    let properties = || plain.get("properties").and_then(Value::as_object).into_iter().flatten();
    let bare = properties().filter(|(_, schema)| is_blank(schema["description"].as_str()));
    found.extend(undescribed(name, bare.map(|(key, _)| key)));
    for (key, _) in
        tool.input_schema["properties"].as_object().into_iter().flatten().filter(|(_, schema)| is_untyped(schema))
    {
        found.push(Finding::warning(format!(
            "`{key}` of {name} has no type, so some clients will send it as a string."
        )));
    }
    let required = plain.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    for key in required.filter(|key| properties().all(|(known, _)| known != key)) {
        found.push(Finding::error(format!("{name} requires `{key}`, which is not among its properties.")));
    }
    found
}

fn undescribed<'a>(owner: &str, keys: impl Iterator<Item = &'a String>) -> Option<Finding> {
    let keys: Vec<String> = keys.map(|key| format!("`{key}`")).collect();
    (!keys.is_empty()).then(|| Finding::warning(format!("{owner} has no description for {}.", keys.join(", "))))
}

fn is_untyped(schema: &Value) -> bool {
    let typing = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
    *schema != false && typing.iter().all(|keyword| schema.get(keyword).is_none())
}

fn is_blank(text: Option<&str>) -> bool {
    text.is_none_or(|text| text.trim().is_empty())
}
