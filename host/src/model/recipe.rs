//! A recipe that a plugin declares for `cubby connect`: an entry for its settings, and the grant that the entry needs.
//!
//! It has no field for a command or for a secret's source, since only the user may name those.

use serde::{Deserialize, Serialize};

use super::command::check_name;
use super::{BadCommand, Manifest, Object};

const MAX_BYTES: usize = 8 << 10;
/// The host's flags, and the names that it fills in itself.
const HOST_NAMES: [&str; 17] = [
    "help",
    "yes",
    "name",
    "config",
    "plugins",
    "url",
    "socket",
    "ca-file",
    "scheme",
    "key",
    "from-env",
    "from-file",
    "from-command",
    "path",
    "paths",
    "kubeconfig",
    "context",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub name: String,
    pub description: String,
    pub target: Target,
    /// Where the socket or the folders usually are.
    #[serde(default)]
    pub places: Vec<String>,
    #[serde(default)]
    pub options: Vec<RecipeOption>,
    /// The setting that holds entries by name.
    pub table: String,
    /// The entry.
    pub settings: Object,
    /// The setting that keeps the name of the table's first entry when another is added.
    pub fallback: Option<String>,
    #[serde(default)]
    pub allow: Vec<String>,
    pub secret: Option<String>,
    #[serde(default)]
    pub notes: Vec<String>,
    pub trial: Option<Trial>,
    pub next: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Server,
    Folders,
    Kubeconfig,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeOption {
    pub name: String,
    pub help: String,
    pub default: Option<String>,
    #[serde(default)]
    pub repeats: bool,
    /// The further requests that [`Self::all_flag`] grants.
    #[serde(default)]
    pub allow_for_all: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub tool: String,
    pub arguments: Object,
}

/// Why a recipe is left out.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadRecipe {
    #[error(transparent)]
    Name(#[from] BadCommand),
    #[error("a recipe may be at most {MAX_BYTES} bytes")]
    TooLarge,
    #[error("the plugin has another recipe of that name")]
    Repeated,
    #[error("the flag --{0} is reserved by Cubby, or is declared twice")]
    FlagTaken(String),
    #[error("it must name a setting in `table`, and at least one request in `allow` unless its target is folders")]
    Incomplete,
    #[error("the plugin has no read-only tool named {0:?} for the recipe's `trial`")]
    UnknownTool(String),
}

impl Recipe {
    /// `manifest` holds the recipes that were accepted before this one.
    pub fn check(&self, manifest: &Manifest) -> Result<(), BadRecipe> {
        if serde_json::to_vec(self).map_or(true, |json| json.len() > MAX_BYTES) {
            return Err(BadRecipe::TooLarge);
        }
        check_name(&self.name)?;
        if manifest.recipes.iter().any(|other| other.name == self.name) {
            return Err(BadRecipe::Repeated);
        }
        if self.table.is_empty() || (self.allow.is_empty() && self.target != Target::Folders) {
            return Err(BadRecipe::Incomplete);
        }
        let mut flags = Vec::from(HOST_NAMES.map(String::from));
        for option in &self.options {
            check_name(&option.name)?;
            for flag in option.all_flag().into_iter().chain([option.name.clone()]) {
                if flags.contains(&flag) {
                    return Err(BadRecipe::FlagTaken(flag));
                }
                flags.push(flag);
            }
        }
        if let Some(trial) = &self.trial {
            let tool = manifest.tools.iter().find(|tool| tool.name == trial.tool);
            let annotations = tool.and_then(|tool| tool.extra.get("annotations"));
            if annotations.is_none_or(|annotations| annotations["readOnlyHint"] != true) {
                return Err(BadRecipe::UnknownTool(trial.tool.clone()));
            }
        }
        Ok(())
    }
}

impl RecipeOption {
    /// The flag that stands for every value, if there is one.
    pub fn all_flag(&self) -> Option<String> {
        (!self.allow_for_all.is_empty()).then(|| format!("all-{}s", self.name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_fault_of_a_recipe_is_found() {
        let sound = json!({
            "name": "tracker", "description": "", "target": "server", "table": "trackers", "settings": {},
            "allow": ["GET /issues"], "options": [{"name": "project", "help": ""}], "trial": null,
        });
        let check = |recipe: Value| serde_json::from_value::<Recipe>(recipe).unwrap().check(&Manifest::default());
        assert_eq!(check(sound.clone()), Ok(()));
        for (pointer, value, fault) in [
            ("/name", json!("a b"), BadRecipe::Name(BadCommand::Name("a b".into()))),
            ("/description", json!("a".repeat(MAX_BYTES)), BadRecipe::TooLarge),
            ("/allow", json!([]), BadRecipe::Incomplete),
            ("/options/0/name", json!("from-command"), BadRecipe::FlagTaken("from-command".into())),
            ("/trial", json!({"tool": "delete", "arguments": {}}), BadRecipe::UnknownTool("delete".into())),
        ] {
            let mut changed = sound.clone();
            *changed.pointer_mut(pointer).unwrap() = value;
            assert_eq!(check(changed), Err(fault));
        }
    }
}
