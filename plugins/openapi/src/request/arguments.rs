//! An operation's arguments.

use serde_json::{Map, Value, json};
use url::Url;

use super::check::check;
use super::error::ArgumentError;
use crate::api::{Argument, Location, Operation, Parameter};
use crate::text;

/// Takes a link to the next page whose query the document does not describe.
pub const NEXT_PAGE: &str = "_next_page";
const MAX_SELECTED: usize = 200;

pub struct Arguments {
    /// By their names in the schema.
    pub values: Map<String, Value>,
    pub select: Vec<String>,
    /// The query to send in place of the arguments'.
    pub next_page: Option<String>,
}

pub fn schema(operation: &Operation) -> Value {
    let properties: Map<_, _> = operation.arguments().map(|one| (one.name.clone(), one.schema.clone())).collect();
    let required: Vec<_> = operation.arguments().filter(|one| one.is_required).map(|one| &one.name).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// `select`, unless the API has a parameter of that name.
pub fn select_name(operation: &Operation) -> String {
    let mut name = "select".to_owned();
    while operation.arguments().any(|argument| argument.name == name) {
        name.insert(0, '_');
    }
    name
}

impl Arguments {
    pub fn check(operation: &Operation, given: Map<String, Value>) -> Result<Self, cubby_sdk::Error> {
        Self::try_check(operation, given).map_err(cubby_sdk::Error::invalid_input)
    }

    fn try_check(operation: &Operation, mut given: Map<String, Value>) -> Result<Self, ArgumentError> {
        let select = paths(given.shift_remove(&select_name(operation)).unwrap_or_default())?;
        let link = if operation.heading.is_reading() { given.shift_remove(NEXT_PAGE) } else { None };
        let next_page = link.as_ref().map(query_of).transpose()?;
        let known = || {
            let names: Vec<_> = operation.arguments().map(|argument| &argument.name).collect();
            if names.is_empty() { "no arguments".to_owned() } else { text::list(&names, 2000) }
        };

        let mut values = Map::new();
        for (name, mut value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let Some(argument) = find(operation, &name) else {
                let name = text::shorten(&name, 100);
                return Err(ArgumentError::Unknown { operation: operation.heading.name.clone(), name, known: known() });
            };
            check(&argument.schema, &mut value, &name)?;
            values.insert(argument.name.clone(), value);
        }
        let mut missing = Vec::new();
        for argument in operation.arguments() {
            if let Some(fallback) = &argument.fallback {
                values.entry(&argument.name).or_insert_with(|| fallback.clone());
            } else if argument.is_required && !values.contains_key(&argument.name) {
                missing.push(argument.name.as_str());
            }
        }
        if !missing.is_empty() {
            let missing = missing.join(", ");
            return Err(ArgumentError::Missing { operation: operation.heading.name.clone(), missing, known: known() });
        }
        let arguments = Self { values, select, next_page };
        if let Some(name) = arguments.optional_in_query(operation).next().filter(|_| link.is_some()) {
            return Err(ArgumentError::BesideNextPage(name.to_owned()));
        }
        Ok(arguments)
    }

    /// The names of those that were given.
    pub fn optional_in_query<'a>(&'a self, operation: &'a Operation) -> impl Iterator<Item = &'a str> {
        let given = self.at(operation, Location::Query).map(|(parameter, _)| &parameter.argument);
        given.filter(|argument| !argument.is_required && argument.fallback.is_none()).map(|argument| &*argument.name)
    }

    /// The parameters there that have a value.
    pub fn at<'a>(
        &'a self,
        operation: &'a Operation,
        location: Location,
    ) -> impl Iterator<Item = (&'a Parameter, &'a Value)> {
        let parameters = operation.parameters.iter().filter(move |parameter| parameter.location == location);
        parameters.filter_map(|parameter| Some((parameter, self.values.get(&parameter.argument.name)?)))
    }
}

/// By its name in the schema, or else its parameter's own.
fn find<'a>(operation: &'a Operation, name: &str) -> Option<&'a Argument> {
    let by_parameter = || operation.parameters.iter().find(|parameter| parameter.name == name);
    operation.arguments().find(|argument| argument.name == name).or_else(|| Some(&by_parameter()?.argument))
}

fn paths(select: Value) -> Result<Vec<String>, ArgumentError> {
    let paths = match select {
        Value::Null => Some(Vec::new()),
        Value::String(path) => Some(vec![path]),
        list => serde_json::from_value::<Vec<String>>(list).ok(),
    };
    let paths = paths.filter(|paths| paths.len() <= MAX_SELECTED);
    paths.ok_or(ArgumentError::Invalid { name: "select".into(), wanted: "a list of up to 200 paths".into() })
}

/// Only the query is taken, so that a link cannot lead to another operation or host.
fn query_of(link: &Value) -> Result<String, ArgumentError> {
    let url = link.as_str().and_then(|link| Url::parse(link).ok());
    let query = url.and_then(|url| url.query().map(str::to_owned));
    query
        .ok_or(ArgumentError::Invalid { name: NEXT_PAGE.into(), wanted: "the link that a reply gave in `next`".into() })
}
