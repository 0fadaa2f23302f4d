//! The API's tools: one for each operation, or three that reach them all.

mod list;
pub mod names;

use cubby_sdk::{Content, Error, Result, arguments, call};
use heck::ToSnakeCase;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub use self::list::list;
use self::names::{CALL, DESCRIBE, SEARCH};
use crate::api::{Heading, Operation};
use crate::request::{self, Arguments};
use crate::scope::{self, Scope};
use crate::{convert, reply, search, storage, text};

const DEFAULT_FOUND: usize = 10;
const MAX_FOUND: usize = 50;

#[arguments]
struct SearchArguments {
    #[serde(default)]
    query: String,
    tag: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

#[arguments]
struct DescribeArguments {
    operation: String,
}

#[arguments]
struct CallArguments {
    operation: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    select: Option<Value>,
}

pub fn run(tool: &str, arguments: Map<String, Value>) -> Result<Vec<Content>> {
    let unknown = || Error::not_found(format!("no tool named {tool}"));
    let api = match storage::api()? {
        Some(api) => api,
        None if tool == convert::TOOL => return Ok(vec![convert::convert(parse(arguments)?)?.into()]),
        None => return Err(unknown()),
    };
    let settings = call::settings()?;
    let hosts = call::granted_hosts();
    let scope = Scope::new(&api, &settings, &hosts)?;
    let as_text = |result: Value| vec![Content::text(result.to_string())];
    match names::without_prefix(&api.name, tool).ok_or_else(unknown)? {
        SEARCH => search(&scope, parse(arguments)?).map(as_text),
        DESCRIBE => {
            let DescribeArguments { operation } = parse(arguments)?;
            Ok(as_text(describe(&scope, &find(&scope, &operation)?)))
        }
        CALL => {
            let CallArguments { operation, mut arguments, select } = parse(arguments)?;
            let operation = find(&scope, &operation)?;
            if let Some(select) = select {
                arguments.insert(request::select_name(&operation), select);
            }
            call(&scope, &operation, arguments)
        }
        name => call(&scope, &find(&scope, name)?, arguments),
    }
}

fn parse<T: DeserializeOwned>(mut arguments: Map<String, Value>) -> Result<T> {
    arguments.retain(|_, value| !value.is_null());
    serde_json::from_value(arguments.into()).map_err(Error::invalid_input)
}

fn search(scope: &Scope, arguments: SearchArguments) -> Result<Value> {
    let mut index = storage::index()?;
    index.retain(|entry| scope.is_chosen(&entry.heading));
    if let Some(tag) = arguments.tag.as_deref().filter(|tag| !tag.is_empty()) {
        if !index.iter().any(|entry| scope::has_tag(&entry.heading, tag)) {
            let known = text::list(&scope::tags(index.iter().map(|entry| &entry.heading)), 4000);
            return Err(Error::invalid_input(format!("No operation has the tag {tag:?}. The tags: {known}.")));
        }
        index.retain(|entry| scope::has_tag(&entry.heading, tag));
    }
    let ranked = search::rank(&index, &arguments.query);
    let listed: Vec<&Heading> = ranked.iter().copied().filter(|operation| scope.is_listed(operation)).collect();
    let limit = arguments.limit.unwrap_or(DEFAULT_FOUND).min(MAX_FOUND);
    let page: Vec<Value> = listed.iter().skip(arguments.offset).take(limit).map(|found| summary(found)).collect();

    let mut result = json!({"total": listed.len(), "operations": page});
    let name = &scope.api.name;
    if ranked.is_empty() {
        result["note"] = "Nothing matches. Try other words, or give a tag and no query.".into();
    } else if listed.len() < ranked.len() && !arguments.query.trim().is_empty() {
        result["not_shown"] = format!(
            "{} operations that write also match, and need a grant. The user can list them with `cubby inspect {name}`.",
            ranked.len() - listed.len()
        )
        .into();
    }
    Ok(result)
}

fn summary(operation: &Heading) -> Value {
    let mut summary = json!({
        "operation": operation.name,
        "method": operation.method,
        "path": format!("{}{}", operation.path, operation.variant),
        "summary": operation.summary,
    });
    if operation.is_deprecated {
        summary["deprecated"] = true.into();
    }
    summary
}

fn describe(scope: &Scope, operation: &Operation) -> Value {
    let mut result = summary(&operation.heading);
    result["description"] = operation.description.clone().into();
    result["arguments"] = request::schema(operation);
    result["reply"] = operation.reply.outline.clone().into();
    if !scope.is_listed(&operation.heading) {
        result["note"] = not_granted(scope, &operation.heading).into();
    }
    result
}

fn not_granted(scope: &Scope, operation: &Heading) -> String {
    let command = scope.grant_command(operation);
    format!("{} writes, so it needs a grant. The user can allow all its calls with: {command}", operation.name)
}

fn call(scope: &Scope, operation: &Operation, given: Map<String, Value>) -> Result<Vec<Content>> {
    let heading = &operation.heading;
    let arguments = Arguments::check(operation, given)?;
    let base = scope.target.base_of(&heading.servers).url(&scope.api.name)?;
    let request = request::build(operation, &arguments, &base, &storage::routes(&heading.method)?)?;
    let url = request.url.clone();
    let response = request.send().map_err(|error| {
        if heading.is_reading() {
            error
        } else if scope.admits(heading, &url[base.len()..]) {
            Error::failed(format!("{error} It was not retried. If it was sent, the API may have carried it out."))
        } else {
            Error::failed(format!("{error} {}", not_granted(scope, heading)))
        }
    })?;
    let size = scope.settings.reply_size.min(call::result_limit() / 3);
    reply::render(&reply::Exchange { api: scope.api, operation, arguments: &arguments, url: &url }, response, size)
}

/// By its name, its tool's name, its id in the document, or its method and path.
fn find(scope: &Scope, wanted: &str) -> Result<Operation> {
    // The index of a large API takes far longer to read than one operation.
    let is_wanted = |found: &Operation| found.heading.name == wanted || found.heading.id.as_deref() == Some(wanted);
    let operation = match storage::operation(&wanted.to_snake_case())?.filter(is_wanted) {
        Some(operation) => operation,
        None => find_in_index(scope, wanted.trim())?,
    };
    if !scope.is_chosen(&operation.heading) {
        return Err(Error::failed(format!(
            "The user's choice of tags and paths leaves out {}. `cubby set {}` shows and changes it.",
            operation.heading.name, scope.api.name
        )));
    }
    Ok(operation)
}

fn find_in_index(scope: &Scope, wanted: &str) -> Result<Operation> {
    let plugin = &scope.api.name;
    let index = storage::index()?;
    let is_wanted = |operation: &&Heading| {
        let tool = names::tool(plugin, &operation.name);
        let route = wanted.split_once(' ');
        operation.name == wanted
            || operation.id.as_deref() == Some(wanted)
            || tool == wanted
            || names::without_prefix(plugin, &tool) == Some(wanted)
            || route.is_some_and(|(method, path)| {
                method.eq_ignore_ascii_case(&operation.method)
                    && path.strip_prefix(&operation.path) == Some(&operation.variant)
            })
    };
    let found: Vec<&str> = index.iter().map(|entry| &entry.heading).filter(is_wanted).map(|one| &*one.name).collect();
    let wanted = text::shorten(wanted, 200);
    if found.len() > 1 {
        let names = text::list(&found, 500);
        return Err(Error::invalid_input(format!("{wanted:?} could be any of these, so give one of them: {names}.")));
    }
    if let Some(name) = found.first()
        && let Some(operation) = storage::operation(name)?
    {
        return Ok(operation);
    }
    let near = search::rank(&index, &wanted).into_iter().filter(|operation| scope.is_listed(operation));
    let near: Vec<&str> = near.take(3).map(|operation| operation.name.as_str()).collect();
    let near = if near.is_empty() { String::new() } else { format!(" The nearest: {}.", near.join(", ")) };
    let search = names::tool(plugin, SEARCH);
    Err(Error::invalid_input(format!("There is no operation {wanted:?}.{near} Find one with {search}.")))
}
