//! `tests.toml`. An unknown key is an error, so that a typing mistake cannot make a test pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::canned::Exchange;
use crate::config::{children, dates_to_text};
use crate::model::Object;

/// Stands for the project's folder, since a plugin opens files by their absolute paths.
pub const PROJECT: &str = "${project}";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Suite {
    version: Option<u32>,
    pub settings: Object,
    /// Made-up values, by the names that the plugin asks for.
    pub secrets: BTreeMap<String, String>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub env: Vec<String>,
    pub timeout: Option<String>,
    pub memory: Option<String>,
    #[serde(rename = "test")]
    pub tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Test {
    name: Option<String>,
    call: Option<String>,
    prompt: Option<String>,
    resource: Option<String>,
    pub arguments: Object,
    /// Laid over the suite's.
    pub settings: Object,
    /// By the keys of the plugin's questions.
    pub answers: Object,
    pub expect: Expected,
    pub http: Vec<Exchange>,
}

pub enum Target<'a> {
    Tool(&'a str),
    Prompt(&'a str),
    Resource(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expected {
    pub text: Option<String>,
    pub contains: Phrases,
    pub lacks: Phrases,
    /// Without it, the call must succeed.
    pub error: Option<Phrases>,
    pub structured: Option<Value>,
}

/// One string, or a list of them.
#[derive(Default)]
pub struct Phrases(pub Vec<String>);

impl<'de> Deserialize<'de> for Phrases {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(phrase) => Ok(Self(vec![phrase])),
            list => Vec::deserialize(list)
                .map(Self)
                .map_err(|_| serde::de::Error::custom("expected a string or a list of strings")),
        }
    }
}

impl Suite {
    pub fn load(path: &Path, project: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| {
            format!("cannot read {}. `cubby test --help` describes the file's format", path.display())
        })?;
        let mut suite: Self = toml_edit::de::from_str(&text).map_err(|error| {
            let line =
                text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
            anyhow!("{}, line {line}: {}", path.display(), error.message().trim_end())
        })?;
        ensure!(
            suite.version.is_none_or(|version| version == 1),
            "{} needs a newer version of Cubby; upgrade Cubby",
            path.display()
        );
        ensure!(!suite.tests.is_empty(), "{} contains no [[test]]", path.display());

        let project = project.to_string_lossy();
        for value in suite.settings.values_mut() {
            fill_in(value, &project);
        }
        for (index, test) in suite.tests.iter_mut().enumerate() {
            let place = || format!("{}, test {}", path.display(), index + 1);
            test.target().with_context(place)?;
            for exchange in &test.http {
                exchange.response().with_context(place)?;
            }
            let given =
                test.arguments.values_mut().chain(test.settings.values_mut()).chain(&mut test.expect.structured);
            for value in given {
                fill_in(value, &project);
            }
            for value in test.http.iter_mut().flat_map(Exchange::values) {
                dates_to_text(value);
            }
        }
        Ok(suite)
    }
}

impl Test {
    pub fn target(&self) -> Result<Target<'_>> {
        match (&self.call, &self.prompt, &self.resource) {
            (Some(tool), None, None) => Ok(Target::Tool(tool)),
            (None, Some(prompt), None) => Ok(Target::Prompt(prompt)),
            (None, None, Some(uri)) if self.arguments.is_empty() => Ok(Target::Resource(uri)),
            (None, None, Some(_)) => bail!("a test with `resource` cannot have `arguments`"),
            _ => bail!("set exactly one of `call`, `prompt` and `resource`"),
        }
    }

    pub fn name(&self) -> &str {
        [&self.name, &self.call, &self.prompt, &self.resource].into_iter().flatten().next().map_or("", String::as_str)
    }
}

/// Fills in the project's folder, and makes a TOML date the text that JSON would hold.
fn fill_in(value: &mut Value, project: &str) {
    dates_to_text(value);
    fill_in_project(value, project);
}

fn fill_in_project(value: &mut Value, project: &str) {
    if let Value::String(text) = value {
        *text = text.replace(PROJECT, project);
    }
    for inner in children(value) {
        fill_in_project(inner, project);
    }
}
