//! One file of a plugin, with its schemas checked.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::Semaphore;

use super::schema::{Schema, SchemaError};
use super::tool::Checked;
use crate::config::Config;
use crate::model::{PromptInfo, Skipped};
use crate::sandbox::Code;

/// Each stays compiled in memory.
const MAX_PATTERNS: usize = 256;

/// What is worked out once for each file, whatever the config says.
pub struct Version {
    pub code: Arc<Code>,
    pub(super) tools: Vec<Checked>,
    pub(super) pattern_checks: Arc<Semaphore>,
    skipped: Vec<Skipped>,
    settings_schema: Option<Result<Schema, SchemaError>>,
}

impl Version {
    pub fn new(code: Arc<Code>) -> Self {
        let mut tools = Vec::new();
        let mut skipped = code.manifest.skipped.clone();
        let mut patterns = 0;
        for tool in &code.manifest.tools {
            match Checked::new(tool) {
                Ok(checked) if patterns + checked.pattern_count() > MAX_PATTERNS => {
                    let reason = format!("the plugin's schemas have more than {MAX_PATTERNS} patterns in total");
                    skipped.push(Skipped::new(&tool.name, reason));
                }
                Ok(checked) => {
                    patterns += checked.pattern_count();
                    tools.push(checked);
                }
                Err(error) => skipped.push(Skipped::new(&tool.name, error.to_string())),
            }
        }
        let settings_schema = code.manifest.settings_schema.as_ref().map(Schema::new);
        Self { settings_schema, pattern_checks: Arc::new(Semaphore::new(1)), tools, skipped, code }
    }

    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    pub fn prompts(&self) -> &[PromptInfo] {
        &self.code.manifest.prompts
    }
}

/// Why a plugin cannot run with its settings. A place is where in the config they are.
#[derive(Debug, thiserror::Error)]
pub(super) enum SettingsError {
    #[error("{place}: the plugin has no settings, so remove them.")]
    Unexpected { place: String },
    #[error("Its settings schema cannot be used: {0}. Report this to the plugin's author.")]
    Schema(SchemaError),
    #[error("Fix its `settings` under [plugins.{plugin}]. {}", faults.join("; "))]
    Invalid { plugin: String, faults: Vec<String> },
}

pub(super) fn check_settings(
    name: &str,
    version: &Version,
    settings: &Value,
    config: &Config,
) -> Result<(), SettingsError> {
    let place = |path: &[String]| {
        config.place(
            &["plugins", name, "settings"].into_iter().chain(path.iter().map(String::as_str)).collect::<Vec<_>>(),
        )
    };
    match &version.settings_schema {
        None if settings.as_object().is_some_and(|settings| !settings.is_empty()) => {
            Err(SettingsError::Unexpected { place: place(&[]) })
        }
        None => Ok(()),
        Some(Err(error)) => Err(SettingsError::Schema(error.clone())),
        Some(Ok(schema)) => schema.check(settings).map_err(|faults| {
            let faults = faults.iter().map(|fault| format!("{}: {fault}", place(&fault.path))).collect();
            SettingsError::Invalid { plugin: name.to_owned(), faults }
        }),
    }
}
