//! The arguments that every tool that filters takes, and the filter that they make.

use cubby_sdk::schemars::{JsonSchema, Schema};
use cubby_sdk::{Error, Result, arguments};
use serde_json::{Map, Value};

use super::output::{AnyObject, tighten_arguments};
use super::{argument_zone, given, guess, window};
use crate::level::Level;
use crate::query::Filter;
use crate::query::condition::{self, Condition};
use crate::query::extract::Extract;
use crate::time::Nanos;

const LONGEST_TEXT: usize = 4096;
const MOST_FIELDS: usize = 64;
const VALID_CONDITION: &str = "status >= 500 AND route NOT LIKE '/health%' AND service IN ('api', 'web')";

// A doc comment would be published.
#[arguments]
#[derive(Debug, Default)]
pub struct Filters {
    /// Exact name, any case
    pub service: Option<String>,
    /// The last "30m", "2 days"; "yesterday"
    pub time_range: Option<String>,
    /// RFC 3339, a date, "06:40", "yesterday 14:00"
    pub start: Option<String>,
    /// Exclusive
    pub end: Option<String>,
    /// Of trace, debug, info, warn, error (includes fatal), fatal
    pub log_levels: Option<Vec<String>>,
    /// Substring, any case
    pub keyword: Option<String>,
    pub regex: Option<String>,
    /// Exact values
    pub fields: Option<AnyObject>,
    /// SQL on fields: status >= 500 AND route NOT LIKE '/health%'
    pub r#where: Option<String>,
    /// Regex whose named groups become fields
    pub extract: Option<String>,
    /// A result's next_since: only what arrived after it
    pub since: Option<String>,
    /// For times with no zone
    pub timezone: Option<String>,
    /// One of other_sources
    pub source: Option<String>,
}

/// For the tools that leave it to `query_logs` to describe the filters.
pub fn tighten_with_bare_filters(schema: &mut Schema) {
    tighten_arguments(schema);
    let filters = Filters::json_schema(&mut Default::default());
    let names = filters.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    for name in names {
        if let Some(Value::Object(property)) = schema.pointer_mut(&format!("/properties/{name}")) {
            property.remove("description");
        }
    }
}

impl Filters {
    pub fn read(&self, now: Nanos) -> Result<Filter> {
        let zone = argument_zone(given(&self.timezone))?;
        let mut fields = Vec::new();
        self.fields.iter().try_for_each(|object| flatten("", object, &mut fields))?;
        fields.sort();
        let regex = text("regex", &self.regex)?;
        if let Some(Err(error)) = regex.as_deref().map(regex::bytes::Regex::new) {
            return Err(Error::invalid_input(format!(
                "regex: {error}\nGive one such as \"timeout|refused\" or \"took \\\\d+ ms\". For plain text, use `keyword`."
            )));
        }
        let extract = text("extract", &self.extract)?;
        extract.as_deref().map(Extract::new).transpose()?;
        Ok(Filter {
            service: given(&self.service).map(Into::into),
            window: window::window(given(&self.time_range), given(&self.start), given(&self.end), &zone, now)?,
            levels: levels(self.log_levels.as_deref().unwrap_or_default())?,
            keyword: text("keyword", &self.keyword)?,
            regex,
            fields,
            condition: given(&text("where", &self.r#where)?).map(parse_condition).transpose()?,
            extract,
            since: given(&text("since", &self.since)?).map(Into::into),
            is_following: false,
        })
    }

    /// What may have been misread.
    pub fn warnings(&self) -> Vec<String> {
        let times = [("time_range", &self.time_range), ("start", &self.start), ("end", &self.end)];
        times.into_iter().filter_map(|(name, text)| window::month_warning(name, given(text)?)).collect()
    }
}

fn parse_condition(text: &str) -> Result<Condition> {
    condition::parse(text).map_err(|error| {
        let remedy = match guess::from_condition(text) {
            Some(meant) => format!("In SQL, that is: {meant}"),
            None => format!("A valid one: {VALID_CONDITION}"),
        };
        Error::invalid_input(format!("where: {error}\n{remedy}"))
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
        let takes_worse = level == Level::Error || name.ends_with('+');
        levels.extend(Level::ALL.into_iter().filter(|other| *other == level || (takes_worse && *other > level)));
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
            Value::Array(items) => {
                let any = guess::any_of(&path, items);
                return Err(Error::invalid_input(format!(
                    "fields: give {path:?} one value, as in {{\"status\": 500}}. For any of several, use `where`: {any}"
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
