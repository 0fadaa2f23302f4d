use std::time::{Duration, Instant};

use cubby_sdk::serde_json::{Map, Value, json};
use cubby_sdk::{Error, Result, call, check};
use fancy_regex::{Captures, Match, Regex, RegexBuilder};

use crate::replacement::{self, Part};

/// Later matches are counted and replaced, but not listed.
const MAX_LISTED: usize = 100;
/// About what listing a group takes, besides its text.
const GROUP_BYTES: usize = 40;
/// For one match.
const MAX_BACKTRACKS: usize = 2_000_000;
/// For all matches.
const MAX_TIME: Duration = Duration::from_secs(10);

pub fn compile(pattern: &str, flags: &str) -> Result<Regex> {
    // JavaScript's g and u ask for what is always so here.
    if let Some(flag) = flags.chars().find(|flag| !"imsxgu".contains(*flag)) {
        return Err(Error::invalid_input(format!(
            "`flags` contains the unknown flag {flag:?}. Use any of i, m, s and x, such as \"im\"."
        )));
    }
    RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .ignore_whitespace(flags.contains('x'))
        .crlf(true)
        .backtrack_limit(MAX_BACKTRACKS)
        .build()
        .map_err(|error| Error::invalid_input(format!("`pattern` is not a valid regex: {}", explain(&error))))
}

/// The inner engine keeps the cause one level down.
fn explain(error: &fancy_regex::Error) -> String {
    if let fancy_regex::Error::CompileError(error) = error
        && let fancy_regex::CompileError::InnerError(inner) = &**error
        && let Some(cause) = std::error::Error::source(inner)
    {
        return cause.to_string();
    }
    error.to_string()
}

pub fn run(regex: &Regex, input: &str, replacement: Option<&[Part]>) -> Result<Value> {
    let deadline = Instant::now() + MAX_TIME.min(call::time_left() / 2);
    let offsets: Vec<usize> = input.char_indices().map(|(at, _)| at).collect();
    let (mut count, mut listed, mut listed_bytes) = (0, Vec::new(), 0);
    let (mut replaced, mut copied) = (String::new(), 0);
    for captures in regex.captures_iter(input) {
        let captures = captures.ok().filter(|_| Instant::now() < deadline).ok_or_else(too_much_work)?;
        count += 1;
        if count <= MAX_LISTED {
            listed_bytes +=
                captures.iter().map(|group| GROUP_BYTES + group.map_or(0, |group| group.range().len())).sum::<usize>();
            check::result_size(listed_bytes)?;
            listed.push(describe(regex, &captures, &offsets));
        }
        if let (Some(parts), Some(whole)) = (replacement, captures.get(0)) {
            replaced.push_str(input.get(copied..whole.start()).unwrap_or_default());
            replacement::expand(parts, &captures, &mut replaced)?;
            copied = whole.end();
        }
    }
    let mut report = json!({ "count": count, "matches": listed });
    if count > MAX_LISTED {
        report["note"] = format!("Only the first {MAX_LISTED} matches are listed.").into();
    }
    if replacement.is_some() {
        report["replaced"] = (replaced + &input[copied..]).into();
    }
    Ok(report)
}

fn too_much_work() -> Error {
    Error::invalid_input(
        "`pattern` backtracks too much on this input. Avoid nested repeats such as (a+)+, anchor it, or send less text.",
    )
}

/// `offsets` holds the byte at which each character starts.
fn describe(regex: &Regex, captures: &Captures<str>, offsets: &[usize]) -> Value {
    let position = |byte| offsets.partition_point(|&at| at < byte);
    let span = |found: Option<Match>| match found {
        Some(found) => {
            json!({ "text": found.as_str(), "start": position(found.start()), "end": position(found.end()) })
        }
        None => json!({ "text": null }),
    };
    let mut groups = Map::new();
    for (number, name) in regex.capture_names().enumerate().skip(1) {
        let mut group = span(captures.get(number));
        if let Some(name) = name {
            group["name"] = name.into();
        }
        groups.insert(number.to_string(), group);
    }
    let mut whole = span(captures.get(0));
    if !groups.is_empty() {
        whole["groups"] = groups.into();
    }
    whole
}
