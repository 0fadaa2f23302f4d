//! Turns the validator's errors into short sentences that name the field.

use std::fmt;

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use serde_json::Value;

use super::SchemaError;
use super::document::Document;
use crate::text::shorten;

const MAX_FAULTS: usize = 10;

/// One way in which a value fails its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The keys and indexes that lead to the field. Empty for the value as a whole.
    pub path: Vec<String>,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "`{}`: ", shorten(&self.path.join("."), 200))?;
        }
        formatter.write_str(&self.message)
    }
}

pub struct Finding {
    pub fault: Fault,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// No value of this JSON type would do.
    WrongType,
    WrongValue,
    Missing,
    Unknown,
}

impl Finding {
    pub fn about_the_whole(message: impl fmt::Display) -> Self {
        Self { fault: Fault { path: Vec::new(), message: message.to_string() }, cause: Cause::WrongValue }
    }
}

pub fn first_few(findings: Vec<Finding>) -> Vec<Fault> {
    let left_out = findings.len().saturating_sub(MAX_FAULTS);
    let mut faults: Vec<_> = findings.into_iter().take(MAX_FAULTS).map(|finding| finding.fault).collect();
    if left_out > 0 {
        faults.push(Fault { path: Vec::new(), message: format!("and {left_out} more") });
    }
    faults
}

/// Describes a mistake in a schema itself.
pub fn in_schema(error: &ValidationError<'_>) -> SchemaError {
    let hint = match error.kind() {
        Kind::Format { format } if format == "regex" => {
            " (patterns must be small, with no look-around or back-references)"
        }
        _ => "",
    };
    SchemaError::Invalid { pointer: error.instance_path().to_string(), message: stock_message(error) + hint }
}

pub fn explain<'v>(document: &Document, errors: impl Iterator<Item = ValidationError<'v>>) -> Vec<Finding> {
    errors.flat_map(|error| findings(document, &error)).collect()
}

fn findings(document: &Document, error: &ValidationError<'_>) -> Vec<Finding> {
    let finding = |field: Option<&str>, cause, message| {
        let steps = error.instance_path().as_str().split('/').skip(1);
        let steps = steps.map(|step| step.replace("~1", "/").replace("~0", "~"));
        Finding { fault: Fault { path: steps.chain(field.map(str::to_owned)).collect(), message }, cause }
    };
    let not_among = |expected: &[Expected]| {
        let mut names: Vec<_> = expected.iter().map(|one| one.name.as_str()).collect();
        names.dedup();
        let cause = if expected.iter().any(|one| one.has_same_type) { Cause::WrongValue } else { Cause::WrongType };
        let message = format!("expected {}, but got {}", shorten(&names.join(" or "), 600), show(error.instance()));
        vec![finding(None, cause, message)]
    };
    if let Some(expected) = expectations(error) {
        return not_among(&expected);
    }
    let unknown = |name: &str| finding(Some(name), Cause::Unknown, unknown_field(document, error));
    match error.kind() {
        Kind::Required { property } => vec![finding(property.as_str(), Cause::Missing, "required, but missing".into())],
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.iter().take(10 * MAX_FAULTS).map(|name| unknown(name)).collect()
        }
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            vec![finding(None, Cause::Unknown, "unknown field; remove it".into())]
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // The branch that was meant is the one that takes this sort of value and objects least.
            let plausible = context.iter().filter(|branch| !branch.iter().any(|inner| rules_out(inner, error)));
            let wrong_tags = |branch: &[ValidationError<'_>]| {
                branch.iter().filter(|inner| matches!(inner.kind(), Kind::Constant { .. })).count()
            };
            match plausible.min_by_key(|branch| (wrong_tags(branch), branch.len())) {
                Some(branch) => branch.iter().flat_map(|inner| findings(document, inner)).collect(),
                None => vec![finding(None, Cause::WrongValue, stock_message(error))],
            }
        }
        _ => vec![finding(None, Cause::WrongValue, stock_message(error))],
    }
}

struct Expected {
    name: String,
    has_same_type: bool,
}

/// The types or values that would have done, if the error is only about those.
fn expectations(error: &ValidationError<'_>) -> Option<Vec<Expected>> {
    let of_type = |name: String| Expected { name, has_same_type: false };
    let of_value = |value: &Value| Expected {
        name: show(value),
        has_same_type: std::mem::discriminant(value) == std::mem::discriminant(&**error.instance()),
    };
    match error.kind() {
        Kind::Type { kind: TypeKind::Single(kind) } => Some(vec![of_type(kind.to_string())]),
        Kind::Type { kind: TypeKind::Multiple(kinds) } => {
            let mut names: Vec<_> = kinds.iter().map(|kind| kind.to_string()).collect();
            names.sort_by_key(|name| name == "null");
            Some(names.into_iter().map(of_type).collect())
        }
        Kind::Enum { options } => Some(options.as_array()?.iter().take(100).map(of_value).collect()),
        Kind::Constant { expected_value } => Some(vec![of_value(expected_value)]),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let of_branch = |branch: &Vec<ValidationError<'_>>| {
                branch.iter().filter(|inner| inner.instance_path() == error.instance_path()).find_map(expectations)
            };
            Some(context.iter().map(of_branch).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        }
        _ => None,
    }
}

fn rules_out(inner: &ValidationError<'_>, outer: &ValidationError<'_>) -> bool {
    inner.instance_path() == outer.instance_path() && expectations(inner).is_some()
}

fn unknown_field(document: &Document, error: &ValidationError<'_>) -> String {
    let owner = error.schema_path().as_str().rsplit_once('/').and_then(|(owner, _)| document.root().pointer(owner));
    let known = owner.and_then(|owner| owner["properties"].as_object()).into_iter().flatten();
    let names: Vec<_> = known.map(|(name, _)| name.as_str()).collect();
    match names.as_slice() {
        [] => "unknown field; remove it".into(),
        names => format!("unknown field; the known fields are {}", shorten(&names.join(", "), 600)),
    }
}

fn stock_message(error: &ValidationError<'_>) -> String {
    shorten(&error.masked_with(show(error.instance())).to_string(), 400).into_owned()
}

fn show(value: &Value) -> String {
    match value {
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) => Value::from(shorten(text, 60)).to_string(),
        scalar => scalar.to_string(),
    }
}
