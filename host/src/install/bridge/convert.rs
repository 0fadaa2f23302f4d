//! Calls a bridge's tool `convert` in the sandbox, with the documents attached and no grants.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::json;

use super::documents::Document;
use super::source::Bridge;
use crate::config::{Config, Limits};
use crate::files::temporary_file;
use crate::install::archive;
use crate::install::progress::spinner;
use crate::model::{Caller, Content, Object, Outcome, ToolResult};
use crate::sandbox::{LoadOptions, PluginContext, Sandbox, attach_files};
use crate::text::{shorten, visible};

const TOOL: &str = "convert";
const TIMEOUT: Duration = Duration::from_secs(120);
const MEMORY: u64 = 2 << 30;
const RESULT_SIZE: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Conversion {
    /// It must be called again with these too.
    Needs(Vec<Need>),
    /// To attach to the bridge, by name.
    Files(BTreeMap<String, String>),
}

#[derive(Deserialize)]
pub struct Need {
    pub url: String,
    /// Where a document refers to it.
    pub place: String,
}

pub struct Converter<'a> {
    pub sandbox: &'a Sandbox,
    pub config: &'a Config,
    /// Of the plugin to be.
    pub name: &'a str,
}

impl Converter<'_> {
    pub(super) async fn convert(&self, bridge: Bridge, documents: &[Document]) -> Result<Conversion> {
        let _spinner = spinner("Reading it in the sandbox");
        let file_name = |index: usize| format!("sources/{index}");
        let sources = documents.iter().enumerate().map(|(index, source)| (file_name(index), source.bytes.as_slice()));
        let bytes = attach_files(bridge.bytes, &archive::uncompressed(sources)?);
        let mut file = temporary_file(&std::env::temp_dir())?;
        file.write_all(&bytes)?;
        let code = self.sandbox.load_undescribed(file.path(), &bytes, &LoadOptions::new(self.name, self.config));
        drop(bytes);

        let listed = documents
            .iter()
            .enumerate()
            .map(|(index, source)| json!({"url": source.url, "base": source.base, "file": file_name(index)}));
        let arguments = Object::from_iter([("name".into(), self.name.into()), ("documents".into(), listed.collect())]);
        let profile =
            self.sandbox.profile(PluginContext::new(self.name, self.limits(), self.config.path.clone()), None);
        match code.call_tool(&profile, TOOL, arguments, Caller::default()).await.result {
            Ok(Outcome::Done(result)) => read(&result),
            Ok(Outcome::NeedsInput(_)) => bail!("the document converter asked for input, which is not allowed"),
            Err(error) => Err(refusal(&error.to_string())),
        }
    }

    /// The name's own limits count where they are higher, so the advice to raise one holds.
    fn limits(&self) -> Limits {
        let own = Limits::of(self.config.plugin(self.name));
        Limits {
            timeout: own.timeout.max(TIMEOUT),
            memory: own.memory.max(MEMORY),
            result_size: own.result_size.max(RESULT_SIZE),
            ..own
        }
    }
}

fn read(result: &ToolResult) -> Result<Conversion> {
    let Some(Content::Text { text, .. }) = result.content.first() else {
        bail!("the document converter returned no text")
    };
    if result.is_error {
        return Err(refusal(text));
    }
    serde_json::from_str(text).context("the document converter's output is malformed")
}

/// It may quote the document.
fn refusal(text: &str) -> anyhow::Error {
    anyhow!(visible(&shorten(text, 4000)))
}
