//! What a plugin says of itself. It depends on the plugin's bytes and at most its settings and hosts, so it is cached.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{AccessRequest, CommandInfo, Extra, Object, Recipe, ResourceInfo};
use crate::text::shell_word;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    pub tools: Vec<ToolInfo>,
    pub prompts: Vec<PromptInfo>,
    /// The first release's stored manifests lack it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<CommandInfo>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recipes: Vec<Recipe>,
    pub settings_schema: Option<Value>,
    pub access: Vec<AccessRequest>,
    pub has_resources: bool,
    /// All of its resources, if it says that they never change. They are then listed without running it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_resources: Option<Vec<ResourceInfo>>,
    pub has_completions: bool,
    /// The tool that `cubby doctor` calls, which need not be among `tools`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// It exports `configured`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_settings: bool,
    /// It also imports `hosts`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_hosts: bool,
    /// What it holds beyond what its tools show. Only a person sees this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contents: Vec<ContentsEntry>,
    /// Each thing that was left out, and why.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolInfo {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub input_schema: Value,
    pub output_schema: Option<Value>,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptInfo {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub arguments: Vec<PromptArgument>,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptArgument {
    pub name: String,
    pub description: Option<String>,
    pub required: bool,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContentsEntry {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// They are compared when the plugin changes.
    #[serde(flatten)]
    pub details: Object,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
    /// The plugin left it out itself, and Cubby found no fault.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_plugin: bool,
}

impl Skipped {
    pub fn new(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { name: name.into(), reason: reason.into(), by_plugin: false }
    }

    /// A sentence for each of the first `most`, and one that counts the rest. Faults come first.
    pub fn summarize(items: &[Self], most: usize, plugin: &str) -> Vec<String> {
        let faults = items.iter().filter(|item| !item.by_plugin);
        let ordered = faults.chain(items.iter().filter(|item| item.by_plugin));
        let mut lines: Vec<String> = ordered.take(most).map(ToString::to_string).collect();
        if items.len() > most {
            let count = items.len();
            lines.push(format!("In all, {count} are left out. `cubby inspect {}` shows all.", shell_word(plugin)));
        }
        lines
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason.trim_end_matches('.');
        let stop = if reason.ends_with(['?', '!']) { "" } else { "." };
        write!(f, "{} is left out: {reason}{stop}", self.name)
    }
}
