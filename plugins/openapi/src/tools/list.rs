//! The tools as a model sees them.

use cubby_sdk::{Error, Result, ToolInfo};
use serde_json::{Value, json};

use super::names::{self, CALL, DESCRIBE, SEARCH};
use super::{DEFAULT_FOUND, MAX_FOUND};
use crate::api::{Heading, IndexEntry, Operation};
use crate::scope::{self, Scope};
use crate::{request, storage, text};

const MAX_DESCRIPTION: usize = 1000;
const MAX_OUTLINE: usize = 400;
const MAX_TAG_LIST: usize = 240;

pub fn list(scope: &Scope, index: &[IndexEntry]) -> Result<Vec<ToolInfo>> {
    let listed: Vec<&Heading> = index.iter().map(|entry| &entry.heading).filter(|one| scope.is_listed(one)).collect();
    if listed.len() > scope.settings.max_tools {
        return Ok(general_tools(scope, &listed));
    }
    let mut tools = Vec::new();
    for heading in listed {
        let operation = storage::operation(&heading.name)?;
        let operation = operation.ok_or_else(|| Error::failed(format!("The file of {} is missing.", heading.name)))?;
        tools.push(operation_tool(&scope.api.name, &operation));
    }
    Ok(tools)
}

fn operation_tool(plugin: &str, operation: &Operation) -> ToolInfo {
    let Operation { heading, description, reply, .. } = operation;
    let mut lines = Vec::new();
    if heading.is_deprecated {
        lines.push("Deprecated.".to_owned());
    }
    if !heading.summary.is_empty() && !description.starts_with(heading.summary.trim_end_matches('…')) {
        lines.push(heading.summary.clone());
    }
    if !description.is_empty() {
        lines.push(text::shorten(description, MAX_DESCRIPTION));
    }
    lines.push(format!("Sends {} {}, and returns the status and the body.", heading.method, heading.path));
    if !reply.outline.is_empty() {
        lines.push(format!("The body has {}", text::shorten(&reply.outline, MAX_OUTLINE)));
    }
    let mut schema = request::schema(operation);
    schema["properties"][request::select_name(operation)] = select_schema();
    tool(names::tool(plugin, &heading.name), lines.join("\n"), &schema, annotations(&[heading]))
}

fn general_tools(scope: &Scope, listed: &[&Heading]) -> Vec<ToolInfo> {
    let title = &scope.api.title;
    let [search, describe, call] = [SEARCH, DESCRIBE, CALL].map(|name| names::tool(&scope.api.name, name));
    let tags = text::list(&scope::tags(listed.iter().copied()), MAX_TAG_LIST);
    let tag =
        if tags.is_empty() { "This API has no tags.".into() } else { format!("Only those with this tag: {tags}.") };
    let operation = json!({"type": "string", "description": "Its name, from the search."});
    let local = json!({"readOnlyHint": true, "openWorldHint": false});
    let reach = if listed.iter().all(|one| one.is_reading()) {
        "It only reads."
    } else {
        "It reads, and writes where the user allows."
    };

    let search_schema = json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "A few words for what to do, such as \"list open orders\"."},
            "tag": {"type": "string", "description": tag},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_FOUND, "default": DEFAULT_FOUND},
            "offset": {"type": "integer", "minimum": 0, "description": "How many to skip."},
        },
    });
    let describe_schema = json!({"type": "object", "properties": {"operation": operation}, "required": ["operation"]});
    let call_schema = json!({
        "type": "object",
        "properties": {
            "operation": operation,
            "arguments": {"type": "object", "additionalProperties": true, "description": "The operation's arguments."},
            "select": select_schema(),
        },
        "required": ["operation"],
    });
    let search_text = format!(
        "Finds operations among the {} of this API: {title}. Start here. Returns the best first, each with its name, \
         method, path and summary.",
        listed.len()
    );
    let describe_text = format!(
        "Describes an operation that {search} found. Returns the schema of its arguments, and the fields of its reply."
    );
    let call_text = format!(
        "Calls an operation. {reach} Returns the status and the body. A long body is shortened, \
         and `left_out` says how. `next` holds the arguments for the next page."
    );
    vec![
        tool(search, search_text, &search_schema, local.clone()),
        tool(describe, describe_text, &describe_schema, local),
        tool(call, call_text, &call_schema, annotations(listed)),
    ]
}

fn select_schema() -> Value {
    json!({
        "type": "array",
        "items": {"type": "string"},
        "description": "Return only these parts of the body, such as [\"id\", \"user.name\", \"items[10:20].title\"].",
    })
}

/// Which method is harmless is the API's to say, so any that writes is taken to be destructive.
fn annotations(operations: &[&Heading]) -> Value {
    json!({"readOnlyHint": operations.iter().all(|operation| operation.is_reading()), "openWorldHint": true})
}

fn tool(name: String, description: String, schema: &Value, annotations: Value) -> ToolInfo {
    ToolInfo {
        name,
        title: None,
        description,
        input_schema: schema.to_string(),
        output_schema: None,
        extra: Some(json!({"annotations": annotations}).to_string()),
    }
}
