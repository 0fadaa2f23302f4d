//! What a plugin says of itself. It depends on the plugin's bytes and at most its settings, so it is cached.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{AccessRequest, CommandInfo, Extra, Recipe};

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
    pub has_completions: bool,
    /// It exports `configured`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_settings: bool,
    /// Each tool, prompt, command or recipe that was left out, and why.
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}
