//! A tool under its served name.

use std::sync::{Arc, Weak};

use serde_json::Value;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::plugin::Plugin;
use super::schema::{Schema, SchemaError};
use super::{Hub, pages, status};
use crate::audit::CallOutcome;
use crate::install::Trust;
use crate::model::{Caller, Content, Object, Outcome, ToolInfo, ToolResult};

/// A tool whose schemas passed their checks.
pub(super) struct Checked {
    /// With its schemas in the plain form.
    pub info: ToolInfo,
    input: Schema,
    output: Option<Schema>,
}

/// Why a tool is left out.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadSchema {
    #[error("its input schema cannot be used: {0}")]
    Input(SchemaError),
    #[error("its output schema cannot be used: {0}")]
    Output(SchemaError),
}

#[derive(Debug, thiserror::Error)]
#[error("The patterns in the schema of {tool} took too long to check. Report this to the plugin's author.")]
struct CheckTimeout {
    tool: String,
}

impl Checked {
    pub fn new(tool: &ToolInfo) -> Result<Self, BadSchema> {
        let input = Schema::new(&tool.input_schema).map_err(BadSchema::Input)?;
        let output = tool.output_schema.as_ref().map(Schema::new).transpose().map_err(BadSchema::Output)?;
        let info = ToolInfo {
            name: tool.name.clone(),
            title: tool.title.clone(),
            description: tool.description.clone(),
            input_schema: input.plain().map_err(BadSchema::Input)?.into(),
            output_schema: output
                .as_ref()
                .map(Schema::plain_output)
                .transpose()
                .map_err(BadSchema::Output)?
                .map(Value::Object),
            extra: tool.extra.clone(),
        };
        Ok(Self { info, input, output })
    }

    pub fn pattern_count(&self) -> usize {
        self.input.pattern_count() + self.output.as_ref().map_or(0, Schema::pattern_count)
    }
}

/// It keeps its plugin's version alive, so a call ends on the version that it began with.
pub struct Tool {
    /// What to publish.
    pub info: ToolInfo,
    owner: Owner,
}

enum Owner {
    Plugin { plugin: Arc<Plugin>, index: usize },
    Host(Weak<Hub>),
}

impl Tool {
    pub(super) fn new(name: String, plugin: Arc<Plugin>, index: usize, original_schemas: bool) -> Self {
        let checked = &plugin.version.tools[index];
        let mut info = ToolInfo { name, ..checked.info.clone() };
        pages::filter_definition(&plugin, &mut info.extra);
        if let Some(description) = plugin.descriptions.get(&checked.info.name) {
            info.description.clone_from(description);
        }
        if original_schemas {
            info.input_schema = checked.input.original().clone();
            info.output_schema = checked.output.as_ref().map(|schema| schema.original().clone());
        }
        Self { info, owner: Owner::Plugin { plugin, index } }
    }

    /// For the plugin's own command, which a `prefix` or `hide` in the config does not affect.
    pub fn by_own_name(plugin: &Arc<Plugin>, name: &str) -> Option<Self> {
        let index = plugin.version.tools.iter().position(|tool| tool.info.name == name)?;
        Some(Self::new(name.to_owned(), plugin.clone(), index, false))
    }

    pub(super) fn status(info: ToolInfo, hub: &Arc<Hub>) -> Self {
        Self { info, owner: Owner::Host(Arc::downgrade(hub)) }
    }

    pub fn plugin(&self) -> Option<&Arc<Plugin>> {
        match &self.owner {
            Owner::Plugin { plugin, .. } => Some(plugin),
            Owner::Host(_) => None,
        }
    }

    pub fn plugin_name(&self) -> &str {
        self.plugin().map_or("cubby", |plugin| plugin.name())
    }

    pub fn digest(&self) -> &str {
        self.plugin().map_or("", |plugin| plugin.digest())
    }

    pub(super) fn is_bundled(&self) -> bool {
        self.plugin().is_some_and(|plugin| plugin.trust == Trust::Bundled)
    }

    /// Every failure is a result with `is_error`, so that a model can read it and try again.
    pub async fn call(&self, arguments: Object, caller: Caller) -> Outcome<ToolResult> {
        match &self.owner {
            Owner::Plugin { plugin, index } => {
                let tool = &plugin.version.tools[*index];
                let begun = plugin.trail.begin("tool", Some(&tool.info.name));
                let outcome = call(plugin, *index, arguments, caller).await;
                begun.end(match &outcome {
                    Outcome::Done(result) if result.is_error => CallOutcome::Error,
                    Outcome::Done(_) => CallOutcome::Ok,
                    Outcome::NeedsInput(_) => CallOutcome::NeedsInput,
                });
                outcome
            }
            Owner::Host(hub) => Outcome::Done(match hub.upgrade() {
                Some(hub) => status::call(&hub, &arguments, caller.client.as_ref()).await,
                None => ToolResult::error("Cubby is shutting down."),
            }),
        }
    }
}

async fn call(plugin: &Arc<Plugin>, index: usize, arguments: Object, mut caller: Caller) -> Outcome<ToolResult> {
    let tool = &plugin.version.tools[index];
    let arguments = match run_check(plugin, index, |_, tool| tool.input.accept(arguments)).await {
        Ok(Ok(arguments)) => arguments,
        Ok(Err(invalid)) => return Outcome::Done(ToolResult::error(invalid.to_string())),
        Err(timeout) => return Outcome::Done(ToolResult::error(timeout.to_string())),
    };
    let (profile, refused_roots) = plugin.profile_with(std::mem::take(&mut caller.roots)).await;
    let client = caller.client.clone();
    let call = plugin.code().call_tool(&profile, &tool.info.name, arguments, caller);
    let (outcome, mut notes) = plugin.run(pages::filtered(plugin, plugin.run_round(call, client.as_ref()))).await;
    notes.extend(refused_roots);
    let mut result = match outcome {
        Ok(Outcome::NeedsInput(needs)) => return Outcome::NeedsInput(needs),
        // A client would check it against the schema, and report that in place of the real error.
        Ok(Outcome::Done(result)) if result.is_error => ToolResult { structured: None, ..result },
        Ok(Outcome::Done(result)) => run_check(plugin, index, |plugin, tool| check_output(plugin, tool, result))
            .await
            .unwrap_or_else(|timeout| ToolResult::error(timeout.to_string())),
        Err(error) => ToolResult::error(error.to_string()),
    };
    notes.extend(plugin.take_state_notice(client.as_ref()));
    notes.extend(plugin.state_reminder());
    result.add_notes(&notes);
    Outcome::Done(result)
}

/// Patterns can be slow even within their budget, so a check that uses one runs off the caller's
/// thread, and only one at a time for each plugin.
async fn run_check<T: Send + 'static>(
    plugin: &Arc<Plugin>,
    index: usize,
    check: impl FnOnce(&Plugin, &Checked) -> T + Send + 'static,
) -> Result<T, CheckTimeout> {
    let tool = &plugin.version.tools[index];
    if tool.pattern_count() == 0 {
        return Ok(check(plugin, tool));
    }
    let owned = plugin.clone();
    let elsewhere = Box::pin(timeout(plugin.limits().timeout, async move {
        let turn = owned.version.pattern_checks.clone().acquire_owned().await;
        let work = move || {
            let _turn = turn;
            check(&owned, &owned.version.tools[index])
        };
        spawn_blocking(work).await.ok()
    }));
    elsewhere.await.ok().flatten().ok_or_else(|| CheckTimeout { tool: tool.info.name.clone() })
}

fn check_output(plugin: &Plugin, tool: &Checked, mut result: ToolResult) -> ToolResult {
    let fault = match (&tool.output, &result.structured) {
        (Some(_), None) => Some("it has no structured content".to_owned()),
        (Some(schema), Some(value)) => schema
            .check(value)
            .err()
            .map(|faults| faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")),
        (None, _) => None,
    };
    if let Some(fault) = fault {
        let (plugin, tool) = (plugin.name(), &tool.info.name);
        return ToolResult::error(format!(
            "The plugin {plugin} returned a result that does not match the output schema of {tool}: {fault}. Report \
             this to the plugin's author."
        ));
    }
    // Some clients show only the text.
    if let Some(value) = &result.structured
        && result.content.is_empty()
    {
        result.content.push(Content::text(value.to_string()));
    }
    result
}
