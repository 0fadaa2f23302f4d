//! Checks a query's arguments, and turns them into a filter.

use cubby_sdk::{Error, Result};
use serde_json::{Map, Value};

use super::query::Query;
use super::{argument_zone, given, window};
use crate::level::Level;
use crate::query::Filter;
use crate::time::Nanos;

const LONGEST_TEXT: usize = 4096;
const MOST_FIELDS: usize = 64;

pub fn filter(query: &Query, now: Nanos) -> Result<Filter> {
    let zone = argument_zone(given(&query.timezone))?;
    let mut fields = Vec::new();
    query.fields.iter().try_for_each(|object| flatten("", object, &mut fields))?;
    fields.sort();
    let regex = text("regex", &query.regex)?;
    if let Some(Err(error)) = regex.as_deref().map(regex::bytes::Regex::new) {
        return Err(Error::invalid_input(format!(
            "regex: {error}\nGive one such as \"timeout|refused\" or \"took \\\\d+ ms\". For plain text, use `keyword`."
        )));
    }
    Ok(Filter {
        service: given(&query.service).map(Into::into),
        window: window::window(given(&query.time_range), given(&query.start), given(&query.end), &zone, now)?,
        levels: levels(query.log_levels.as_deref().unwrap_or_default())?,
        keyword: text("keyword", &query.keyword)?,
        regex,
        fields,
    })
}

fn text(argument: &str, text: &Option<String>) -> Result<Option<String>> {
    match text {
        Some(text) if text.len() > LONGEST_TEXT => {
            Err(Error::invalid_input(format!("{argument}: it may be {LONGEST_TEXT} bytes at most.")))
        }
        _ => Ok(text.clone().filter(|text| !text.is_empty())),
    }
}

fn levels(names: &[String]) -> Result<Vec<Level>> {
    let mut levels = Vec::new();
    for name in names.iter().flat_map(|names| names.split(',')).map(str::trim).filter(|name| !name.is_empty()) {
        let level = Level::from_field(name.as_bytes()).ok_or_else(|| {
            Error::invalid_input(format!(
                "log_levels: {name:?} is not a level. The levels are trace, debug, info, warn, error and fatal, as in [\"warn\", \"error\"]."
            ))
        })?;
        levels.push(level);
        levels.extend((level == Level::Error).then_some(Level::Fatal));
    }
    levels.sort();
    levels.dedup();
    Ok(levels)
}

fn flatten(prefix: &str, object: &Map<String, Value>, fields: &mut Vec<(String, String)>) -> Result<()> {
    for (key, value) in object {
        let path = format!("{prefix}{key}");
        match value {
            Value::Object(inner) => flatten(&format!("{path}."), inner, fields)?,
            Value::String(text) => fields.push((path, text.clone())),
            Value::Array(_) => {
                return Err(Error::invalid_input(format!(
                    "fields: give {path:?} one value, as in {{\"status\": 500}}. For any of several, use `regex`."
                )));
            }
            scalar => fields.push((path, scalar.to_string())),
        }
    }
    if fields.len() > MOST_FIELDS || fields.iter().any(|(path, value)| path.len().max(value.len()) > LONGEST_TEXT) {
        return Err(Error::invalid_input(format!(
            "fields: give at most {MOST_FIELDS}, each of {LONGEST_TEXT} bytes at most."
        )));
    }
    Ok(())
}
