//! Rewrites only the white space between tokens, so every key, number and escape stays as written.

use cubby_sdk::serde::de::IgnoredAny;
use cubby_sdk::{Error, Result, check, serde_json};

pub const DEFAULT_INDENT: &str = "  ";
const MAX_INDENT: usize = 16;
const MAX_DEPTH: usize = 512;

/// The white space that the `indent` argument stands for.
pub fn indent(argument: &str) -> Result<String> {
    match (argument, argument.parse::<usize>()) {
        ("", _) => Ok(DEFAULT_INDENT.into()),
        ("tab" | "\\t", _) => Ok("\t".into()),
        (_, Ok(count @ ..=MAX_INDENT)) => Ok(" ".repeat(count)),
        _ if argument.len() <= MAX_INDENT && argument.chars().all(|c| matches!(c, ' ' | '\t')) => Ok(argument.into()),
        _ => Err(Error::invalid_input(format!(
            "`indent` must be up to {MAX_INDENT} spaces, a number of spaces such as \"4\", or \"tab\"."
        ))),
    }
}

/// One value a line with an `indent`, and all on one line with none.
pub fn rewrite(json: &str, indent: Option<&str>) -> Result<String> {
    let json = json.trim_start_matches('\u{feff}');
    serde_json::from_str::<IgnoredAny>(json).map_err(|error| explain(json, &error))?;

    let mut output = String::with_capacity(json.len());
    let (mut depth, mut previous) = (0, "");
    for token in tokens(json) {
        let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        depth = depth + usize::from(opened) - usize::from(closes);
        if depth > MAX_DEPTH {
            return Err(Error::invalid_input(format!(
                "`input` is nested more than {MAX_DEPTH} levels deep. Send a less deeply nested part of it."
            )));
        }
        match indent {
            Some(indent) if opened != closes || previous == "," => {
                output.push('\n');
                output.extend(std::iter::repeat_n(indent, depth));
            }
            Some(_) if previous == ":" => output.push(' '),
            _ => {}
        }
        output.push_str(token);
        check::result_size(output.len())?;
        previous = token;
    }
    Ok(output)
}

/// Splits JSON that is known to be valid.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let length = match json.bytes().next()? {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            b'"' => {
                let mut escaped = false;
                2 + json.bytes().skip(1).position(|byte| {
                    let ends = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    ends
                })?
            }
            _ => json.find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(json.len()),
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

/// serde_json counts columns in bytes, and an editor in characters.
fn explain(json: &str, error: &serde_json::Error) -> Error {
    let line = json.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|(at, _)| *at < error.column()).count().max(1);
    let near: String = line.chars().skip(column.saturating_sub(20)).take(40).collect();
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let line = error.line();
    Error::invalid_input(format!(
        "`input` is not JSON: {cause} at line {line}, column {column}, near `{}`.",
        near.trim()
    ))
}
