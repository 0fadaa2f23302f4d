//! What `cubby_status` reports. Its text is rendered from this, and `cubby doctor` reads it back.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub config: String,
    pub plugin_folders: Vec<String>,
    pub plugins: Vec<PluginStatus>,
    /// Present only if there are any, and omitted from the schema, which every conversation pays for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disabled: Vec<DisabledPlugin>,
    pub loading: Vec<String>,
    pub problems: Vec<StatusProblem>,
    pub denials: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginStatus {
    pub name: String,
    pub version: String,
    pub origin: String,
    pub tools: Vec<String>,
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub hosts: Vec<String>,
    /// Present only if true, and omitted from the schema.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub roots: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DisabledPlugin {
    pub name: String,
    pub enable_command: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusProblem {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    pub message: String,
    /// Nothing is broken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub warning: bool,
}

impl Status {
    /// The name of the tool that returns it.
    pub const TOOL: &str = "cubby_status";

    pub fn schema() -> Value {
        let text = |description: &str| json!({ "type": "string", "description": description });
        let texts =
            |description: &str| json!({ "type": "array", "items": { "type": "string" }, "description": description });
        let plugin = json!({
            "type": "object",
            "properties": {
                "name": { "type": "string" },
                "version": { "type": "string" },
                "origin": text("Its file, or `bundled`."),
                "tools": texts("The names that its tools are served under."),
                "read": texts("The paths that it may read."),
                "write": texts("The paths that it may read and write."),
                "hosts": texts("The hosts that it may reach."),
            },
            "required": ["name", "version", "origin", "tools", "read", "write", "hosts"],
        });
        let problem = json!({
            "type": "object",
            "properties": {
                "plugin": text("The plugin that it concerns, if any."),
                "message": text("What is wrong, and how to fix it."),
                "warning": { "type": "boolean" },
            },
            "required": ["message"],
        });
        json!({
            "type": "object",
            "properties": {
                "version": text("Cubby's version."),
                "config": text("The config file in use."),
                "plugin_folders": texts("The folders that plugins are loaded from."),
                "plugins": { "type": "array", "items": plugin },
                "loading": texts("The plugins that are still compiling."),
                "problems": { "type": "array", "items": problem },
                "denials": texts("What plugins were recently refused, newest first, and what would allow it."),
            },
            "required": ["version", "config", "plugin_folders", "plugins", "loading", "problems", "denials"],
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Cubby {}\nConfig: {}", self.version, self.config)?;
        for folder in &self.plugin_folders {
            writeln!(f, "Plugins folder: {folder}")?;
        }
        section(f, "Plugins", &self.plugins)?;
        section(f, "Disabled", &self.disabled)?;
        section(f, "Loading", &self.loading)?;
        section(f, "Problems", &self.problems)?;
        section(f, "Denied, newest first", &self.denials)
    }
}

impl fmt::Display for PluginStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.name, self.version, self.origin)?;
        if !self.tools.is_empty() {
            write!(f, ": {}", self.tools.join(", "))?;
        }
        for (verb, grants) in [("read", &self.read), ("write", &self.write), ("reach", &self.hosts)] {
            for grant in grants {
                write!(f, "\nmay {verb} {grant}")?;
            }
        }
        if self.roots {
            write!(f, "\nmay read a stdio client's roots")?;
        }
        Ok(())
    }
}

impl fmt::Display for DisabledPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. To enable it: {}", self.name, self.enable_command)
    }
}

impl fmt::Display for StatusProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

fn section(f: &mut fmt::Formatter<'_>, title: &str, items: &[impl fmt::Display]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n{title}:")?;
    }
    for item in items {
        writeln!(f, "- {}", item.to_string().replace('\n', "\n  "))?;
    }
    Ok(())
}
