//! An operation's arguments. Their names and shapes are checked here, and their values by the API.

use serde_json::{Map, Value, json};
use url::Url;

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
        let next_page = given.shift_remove(NEXT_PAGE).as_ref().map(query_of).transpose()?;
        let known = || {
            let names: Vec<_> = operation.arguments().map(|argument| &argument.name).collect();
            if names.is_empty() { "no arguments".to_owned() } else { text::list(&names, 2000) }
        };

        let mut values = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let Some(argument) = find(operation, &name) else {
                let name = text::shorten(&name, 100);
                return Err(ArgumentError::Unknown { operation: operation.heading.name.clone(), name, known: known() });
            };
            values.insert(argument.name.clone(), shaped(argument, value)?);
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
        Ok(Self { values, select, next_page })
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

/// Inside a free-form object nothing has checked the value, and models often send JSON as text there.
fn shaped(argument: &Argument, value: Value) -> Result<Value, ArgumentError> {
    let mut types = Vec::new();
    if !collect_types(&argument.schema, &mut types) {
        return Ok(value);
    }
    let takes = |name: &str| types.contains(&name);
    let takes_scalar = types.iter().any(|name| !matches!(*name, "object" | "array" | "null"));
    let fits = |value: &Value| match value {
        Value::Object(_) => takes("object"),
        Value::Array(_) => takes("array"),
        _ => takes_scalar,
    };
    if fits(&value) {
        return Ok(value);
    }
    if let Some(parsed) = value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(fits) {
        return Ok(parsed);
    }
    if takes("array") && !value.is_object() {
        return Ok(vec![value].into());
    }
    let wanted = match () {
        () if takes_scalar => "a single value",
        () if takes("array") => "a list",
        () => "an object",
    };
    Err(ArgumentError::WrongType { name: argument.name.clone(), wanted })
}

/// Gives false if the schema takes any type.
fn collect_types<'a>(schema: &'a Value, types: &mut Vec<&'a str>) -> bool {
    match (&schema["type"], &schema["anyOf"]) {
        (Value::String(name), _) => types.push(name),
        (Value::Array(names), _) => types.extend(names.iter().filter_map(Value::as_str)),
        (_, Value::Array(branches)) => return branches.iter().all(|branch| collect_types(branch, types)),
        _ => return false,
    }
    true
}

fn paths(select: Value) -> Result<Vec<String>, ArgumentError> {
    let paths = match select {
        Value::Null => Some(Vec::new()),
        Value::String(path) => Some(vec![path]),
        list => serde_json::from_value::<Vec<String>>(list).ok(),
    };
    let paths = paths.filter(|paths| paths.len() <= MAX_SELECTED);
    paths.ok_or(ArgumentError::WrongType { name: "select".into(), wanted: "a list of up to 200 paths" })
}

/// Only the query is taken, so that a link cannot lead to another operation or host.
fn query_of(link: &Value) -> Result<String, ArgumentError> {
    let url = link.as_str().and_then(|link| Url::parse(link).ok());
    let query = url.and_then(|url| url.query().map(str::to_owned));
    query.ok_or(ArgumentError::WrongType { name: NEXT_PAGE.into(), wanted: "the link that a reply gave in `next`" })
}
