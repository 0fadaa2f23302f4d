//! From an operation and its arguments to a request.

mod arguments;
mod body;
mod check;
mod error;
mod path;
mod query;
mod style;

use cubby_sdk::http::Request;

pub use self::arguments::{Arguments, NEXT_PAGE, schema, select_name};
use self::error::ArgumentError;
use self::style::Escape;
use crate::api::{Location, Operation, Parameter};
use crate::storage::Route;

/// `routes` are all those of the operation's method.
pub fn build(
    operation: &Operation,
    arguments: &Arguments,
    base: &str,
    routes: &[Route],
) -> Result<Request, cubby_sdk::Error> {
    try_build(operation, arguments, base, routes).map_err(cubby_sdk::Error::invalid_input)
}

fn try_build(
    operation: &Operation,
    arguments: &Arguments,
    base: &str,
    routes: &[Route],
) -> Result<Request, ArgumentError> {
    let mut url = format!("{base}{}", path::build(operation, arguments, routes)?);
    let query = query::build(operation, arguments)?;
    if !query.is_empty() {
        url = format!("{url}?{query}");
    }
    let mut request = Request::new(&operation.heading.method, url);
    for (parameter, value) in arguments.at(operation, Location::Header) {
        request = request.header(&parameter.name, header(parameter, value)?);
    }
    let has_accept = request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("accept"));
    if let Some(media_type) = operation.reply.media_type.as_ref().filter(|_| !has_accept) {
        request = request.header("accept", format!("{media_type}, */*;q=0.5"));
    }
    let mut cookies = Vec::new();
    for (parameter, value) in arguments.at(operation, Location::Cookie) {
        cookies.extend(style::pairs(&parameter.name, value, parameter.encoding, Escape::Cookie)?);
    }
    if !cookies.is_empty() {
        request = request.header("cookie", style::join(&cookies, "; "));
    }
    if let Some(payload) = body::build(operation, arguments)? {
        request = request.header("content-type", payload.content_type).body(payload.bytes);
    }
    Ok(request)
}

/// A header has no escapes, and servers disagree on what bytes beyond ASCII mean.
fn header(parameter: &Parameter, value: &serde_json::Value) -> Result<String, ArgumentError> {
    let text = style::text(&parameter.name, value, parameter.encoding, Escape::None)?;
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        return Err(ArgumentError::NotHeaderText(parameter.argument.name.clone()));
    }
    Ok(text)
}

#[cfg(test)]
mod tests;
