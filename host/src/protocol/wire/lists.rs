//! The entries of the four lists.

use std::sync::Arc;

use rmcp::model as mcp;
use serde_json::{Value, json};
use url::Url;

use super::{content, extra};
use crate::catalog::Snapshot;
use crate::model::{Object, PromptInfo, ResourceInfo, ResourceTemplate, ToolInfo};

pub fn tools(snapshot: &Snapshot) -> Vec<mcp::Tool> {
    snapshot.tools().map(|entry| tool(&entry.info)).collect()
}

pub fn tool(info: &ToolInfo) -> mcp::Tool {
    let mut input = schema(&info.input_schema);
    input.insert("type".into(), "object".into());
    let mut tool = mcp::Tool::new(info.name.clone(), info.description.clone(), input);
    tool.title = info.title.clone();
    tool.output_schema = info.output_schema.as_ref().map(|output| Arc::new(schema(output)));
    tool.annotations = extra::field(&info.extra, "annotations");
    tool.icons = extra::icons(&info.extra);
    tool.meta = extra::meta(&info.extra);
    tool
}

/// Even a schema that is published as written may not have `true` or `false` for a property:
/// some clients then drop every tool. Each has an equal that is an object.
fn schema(published: &Value) -> Object {
    let mut schema = published.as_object().cloned().unwrap_or_default();
    for (_, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if let Value::Bool(is_allowed) = property {
            *property = if *is_allowed { json!({}) } else { json!({"not": {}}) };
        }
    }
    schema
}

pub fn prompts(snapshot: &Snapshot) -> Vec<mcp::Prompt> {
    snapshot.prompts().map(|entry| prompt(&entry.info)).collect()
}

fn prompt(info: &PromptInfo) -> mcp::Prompt {
    let arguments = info.arguments.iter().map(|declared| {
        let mut argument = mcp::PromptArgument::new(&declared.name).with_required(declared.required);
        argument.title = extra::field(&declared.extra, "title");
        argument.description = declared.description.clone();
        argument
    });
    let mut prompt = mcp::Prompt::new(&info.name, Some(&info.description), Some(arguments.collect()));
    prompt.title = info.title.clone();
    prompt.icons = extra::icons(&info.extra);
    prompt.meta = extra::meta(&info.extra);
    prompt
}

/// Some clients parse every URI in a list, and fail on the first that is none.
pub fn resources(resources: Vec<ResourceInfo>) -> Vec<mcp::Resource> {
    let has_uri = |resource: &ResourceInfo| {
        let uri = &resource.uri;
        Url::parse(uri).inspect_err(|error| tracing::warn!("skipped the resource {uri:?}: {error}")).is_ok()
    };
    resources.into_iter().filter(has_uri).map(content::resource).collect()
}

pub fn templates(templates: Vec<ResourceTemplate>) -> Vec<mcp::ResourceTemplate> {
    let convert = |info: ResourceTemplate| {
        let mut template = mcp::ResourceTemplate::new(info.uri_template, info.name);
        template.title = info.title;
        template.description = info.description;
        template.mime_type = info.mime_type;
        template.annotations = extra::annotations(&info.extra);
        template.icons = extra::icons(&info.extra);
        template.meta = extra::meta(&info.extra);
        template
    };
    templates.into_iter().map(convert).collect()
}
