//! `cubby_status`, the host's one tool. No tool can load a plugin or grant anything.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde_json::json;

use super::setup::SetupCheck;
use super::{Hub, Plugin, Problem, Snapshot, Tool, disabled, resources};
use crate::model::{
    ClientId, DisabledPlugin, Object, PluginStatus, SetupReport, Status, StatusProblem, ToolInfo, ToolResult,
};
use crate::text::printable;

pub fn tool(hub: &Arc<Hub>) -> Tool {
    let info = ToolInfo {
        name: Status::TOOL.into(),
        title: None,
        description: "Shows the plugins that loaded, those that did not and why, what was denied, and the command \
                      that fixes each. Pick it when a tool is missing or was refused access."
            .into(),
        input_schema: json!({ "type": "object", "properties": {} }),
        output_schema: Some(Status::schema()),
        extra: Object::from_iter([("annotations".into(), json!({ "readOnlyHint": true, "openWorldHint": false }))]),
    };
    Tool::status(info, hub)
}

/// Some clients show only the text and some only the structured part, so each contains the whole status.
pub async fn call(hub: &Hub, arguments: &Object, client: Option<&ClientId>) -> ToolResult {
    if let Some(check) = SetupCheck::requested(arguments) {
        return Box::pin(call_with_check(hub, check, client)).await;
    }
    let status = gather(hub, &hub.current(), client).await;
    ToolResult { structured: Some(json!(status)), ..ToolResult::text(status.to_string()) }
}

/// Only `cubby doctor` asks for this, and it reads only the structured part.
async fn call_with_check(hub: &Hub, check: SetupCheck, client: Option<&ClientId>) -> ToolResult {
    check.wait_for_plugins(hub).await;
    let snapshot = hub.current();
    let (status, setup) = tokio::join!(gather(hub, &snapshot, client), check.run(hub, &snapshot, client));
    let mut structured = json!(status);
    structured[SetupReport::KEY] = json!(setup);
    ToolResult { structured: Some(structured), ..ToolResult::text(status.to_string()) }
}

/// The text alone.
pub async fn report(hub: &Hub, snapshot: &Snapshot) -> String {
    gather(hub, snapshot, Some(&ClientId::PARENT)).await.to_string()
}

async fn gather(hub: &Hub, snapshot: &Snapshot, client: Option<&ClientId>) -> Status {
    let (_, resource_problems) = resources::list(snapshot, client).await;
    let mut tools: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for tool in snapshot.tools() {
        if let Some(plugin) = tool.plugin() {
            tools.entry(plugin.name()).or_default().push(tool.info.name.clone());
        }
    }
    let plugins =
        snapshot.plugins.iter().map(|plugin| plugin_status(plugin, tools.remove(plugin.name()).unwrap_or_default()));
    Status {
        version: env!("CARGO_PKG_VERSION").into(),
        config: shown(snapshot.config.path.display()),
        plugin_folders: hub.options.plugin_folders.iter().map(|folder| shown(folder.display())).collect(),
        plugins: plugins.collect(),
        disabled: disabled::list(&hub.options, &snapshot.config).iter().map(disabled_status).collect(),
        loading: snapshot.loading.iter().map(shown).collect(),
        problems: snapshot.problems.iter().chain(&resource_problems).map(problem_status).collect(),
        denials: hub.recent_denials().iter().map(shown).collect(),
    }
}

fn plugin_status(plugin: &Plugin, tools: Vec<String>) -> PluginStatus {
    let held = plugin.permissions().held();
    let asked = plugin.permissions().network().asked_hosts();
    PluginStatus {
        name: shown(plugin.name()),
        version: shown(&plugin.manifest().version),
        origin: shown(&plugin.origin),
        tools,
        read: held.read.iter().map(|path| shown(path.display())).collect(),
        write: held.write.iter().map(|path| shown(path.display())).collect(),
        hosts: held.hosts.iter().map(|grant| shown(asked.describe(grant))).collect(),
        roots: held.roots,
    }
}

fn disabled_status(plugin: &DisabledPlugin) -> DisabledPlugin {
    DisabledPlugin { name: shown(&plugin.name), enable_command: shown(&plugin.enable_command) }
}

fn problem_status(problem: &Problem) -> StatusProblem {
    StatusProblem {
        plugin: problem.plugin.as_ref().map(shown),
        message: shown(&problem.text),
        warning: problem.is_warning,
    }
}

/// Much of the report is text that a third party chose.
fn shown(text: impl Display) -> String {
    printable(&text.to_string()).into_owned()
}
