//! Shows a person what a plugin offers, asks for and holds, and what changed in it.

use std::fmt::Write;

use serde_json::Value;

use crate::model::{AccessRequest, CommandInfo, ContentsEntry, Manifest, Recipe, ToolInfo, diff};
use crate::text::{one_line, shorten, visible};

const MAX_DIFFERENCES: usize = 200;
const MAX_ENTRY_CHARACTERS: usize = 300;

/// A title and its items, or nothing if there are none. An item's later lines are indented further, so that a
/// plugin's text cannot pass for another item.
pub fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let items = items.into_iter().map(|item| format!("  {}\n", visible(item.trim()).replace('\n', "\n      ")));
    match items.collect::<String>() {
        items if items.is_empty() => items,
        items => format!("\n{title}:\n{items}"),
    }
}

/// Its name and version, and where it is.
pub fn heading(name: &str, manifest: &Manifest, place: &str, sha256: &str) -> String {
    let mut text = format!("{}\n", one_line(&format!("{name} {} ({place})", manifest.version)));
    if !manifest.description.is_empty() {
        _ = writeln!(text, "  {}", one_line(&manifest.description));
    }
    text + &format!("  SHA-256 {sha256}\n")
}

/// Descriptions are shown whole, as a model reads them whole.
pub fn offers(manifest: &Manifest) -> String {
    let prompts = manifest.prompts.iter().map(|prompt| format!("{}\n{}", prompt.name, prompt.description));
    let also = [(manifest.has_resources, "resources"), (manifest.has_completions, "completions")];
    [
        section("Tools", manifest.tools.iter().map(tool)),
        section("Prompts", prompts),
        section("Commands (available if the plugin is bundled or pinned)", manifest.commands.iter().map(command)),
        section(
            "Connection recipes (available if the plugin is bundled or pinned)",
            manifest.recipes.iter().map(recipe),
        ),
        section("Also serves", also.into_iter().filter(|(has, _)| *has).map(|(_, what)| what.to_owned())),
        section("Contents", manifest.contents.iter().map(contents_entry)),
        section("Skipped", manifest.skipped.iter().map(|item| format!("{}: {}", item.name, item.reason))),
        section("Settings", manifest.settings_schema.iter().flat_map(fields).map(|field| field.describe())),
    ]
    .concat()
}

pub fn requests(manifest: &Manifest) -> String {
    match manifest.access.as_slice() {
        [] => "\nIt asks for no access.\n".into(),
        access => section("It asks to", access.iter().map(request)),
    }
}

pub fn request(request: &AccessRequest) -> String {
    let optional = if request.is_optional() { " (optional)" } else { "" };
    let mut text = format!("{}{optional}\nWhy: {}", one_line(&request.to_string()), one_line(&request.reason));
    if let Some(url) = request.detail("url") {
        _ = write!(text, "\nGet one at {}", one_line(url));
    }
    text
}

/// With no `old` manifest to compare with, all of the new one is shown.
pub fn changes(old: Option<&Manifest>, new: &Manifest) -> String {
    changes_of("Its code", old, new)
}

/// `part` is what is known to differ, if the manifests do not.
pub fn changes_of(part: &str, old: Option<&Manifest>, new: &Manifest) -> String {
    let title = if old.is_some() {
        "What changed"
    } else {
        "Cubby has no record of the approved version, so all of this may be new"
    };
    match differences(old.unwrap_or(&Manifest::default()), new) {
        changes if changes.is_empty() => format!("\n{part} changed. Its tools and requests did not.\n"),
        changes => section(title, changes),
    }
}

/// A line for each. Only changes to the contents are ever left out, and then they are counted.
fn differences(old: &Manifest, new: &Manifest) -> Vec<String> {
    let mut lines: Vec<String> = diff::apart_from_contents(old, new).iter().map(ToString::to_string).collect();
    let in_contents = diff::in_contents(old, new);
    let room = MAX_DIFFERENCES.saturating_sub(lines.len());
    lines.extend(in_contents.iter().take(room).map(ToString::to_string));
    if in_contents.len() > room {
        lines.push(format!("and {} more in its contents", in_contents.len() - room));
    }
    lines
}

fn contents_entry(entry: &ContentsEntry) -> String {
    let separator = if entry.description.is_empty() { "" } else { ": " };
    shorten(&one_line(&format!("{}{separator}{}", entry.name, entry.description)), MAX_ENTRY_CHARACTERS).into_owned()
}

fn tool(tool: &ToolInfo) -> String {
    let argument = |field: Field| format!("{}{}", field.name, if field.required { "" } else { "?" });
    let arguments: Vec<String> = fields(&tool.input_schema).map(argument).collect();
    let mut text = format!("{}({})\n{}", tool.name, arguments.join(", "), tool.description);
    for field in fields(&tool.input_schema) {
        if let Some(description) = field.schema["description"].as_str() {
            _ = write!(text, "\n- {}: {}", one_line(field.name), one_line(description));
        }
    }
    text
}

fn command(command: &CommandInfo) -> String {
    let paths = if command.paths.is_some() { " [PATH | -]..." } else { "" };
    let follow = if command.follow.is_some() { " [--follow]" } else { "" };
    let mut text = format!("cubby {}{paths}{follow}\n{}\nCalls {}", command.name, command.description, command.tool);
    for flag in &command.flags {
        let sets = flag.argument.iter().map(|argument| format!("sets {argument}"));
        let effects: Vec<String> = sets.chain(flag.selects.iter().map(|tool| format!("calls {tool}"))).collect();
        _ = write!(text, "\n--{} {}", flag.name, one_line(&effects.join(" and ")));
    }
    text
}

fn recipe(recipe: &Recipe) -> String {
    let mut text = format!("cubby connect {}\n{}", recipe.name, one_line(&recipe.description));
    for (verb, items) in [("Looks in", &recipe.places), ("Grants", &recipe.allow)] {
        if !items.is_empty() {
            _ = write!(text, "\n{verb} {}", one_line(&items.join(", ")));
        }
    }
    text
}

/// One property of an object's schema.
pub struct Field<'a> {
    pub name: &'a str,
    pub required: bool,
    pub schema: &'a Value,
}

pub fn fields(schema: &Value) -> impl Iterator<Item = Field<'_>> {
    let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|one| one == name));
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(move |(name, schema)| Field { name, required: required(name), schema })
}

impl Field<'_> {
    pub fn describe(&self) -> String {
        let note = match &self.schema["default"] {
            _ if self.required => " (required)".into(),
            Value::Null => String::new(),
            default => format!(" (default {default})"),
        };
        format!("{}{note}\n{}", self.name, self.schema["description"].as_str().unwrap_or_default())
    }
}
