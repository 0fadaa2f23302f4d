//! JSON Schemas that strangers wrote: vetting them, publishing them, and checking values by them.

mod document;
mod effort;
mod faults;
mod leniency;
mod plain;
#[cfg(test)]
mod tests;
mod vetting;

use std::sync::OnceLock;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use self::document::Document;
pub use self::faults::Fault;
use self::faults::Finding;

type Object = serde_json::Map<String, Value>;

const MAX_COMPILED_PATTERN_BYTES: usize = 256 << 10;

/// A schema that is valid, self-contained, and cheap enough to check values by.
pub struct Schema {
    document: Document,
    extent: vetting::Extent,
    validator: OnceLock<Result<Validator, String>>,
}

impl Schema {
    /// Vets a schema. The error is a clause that says what is wrong with it.
    pub fn new(original: &Value) -> Result<Self, String> {
        let document = Document::new(original)?;
        let extent = vetting::measure(&document)?;
        jsonschema::meta::validate(original).map_err(|error| faults::in_schema(&error))?;
        let schema = Self { document, extent, validator: OnceLock::new() };
        // Most tools are never called, so compiling waits, unless it could still find a mistake.
        if schema.document.has_patterns_or_references() {
            schema.validator().map_err(str::to_owned)?;
        }
        Ok(schema)
    }

    /// Compiled patterns are what a schema costs in memory, and what can make a check slow.
    pub fn pattern_count(&self) -> usize {
        self.document.pattern_count()
    }

    pub fn original(&self) -> &Value {
        self.document.root()
    }

    /// The form of an *input* schema that every client takes. For an output, see [`Self::plain_output`].
    pub fn plain(&self) -> Result<Object, String> {
        plain::input(&self.document)
    }

    /// The form of an *output* schema that every client takes. Clients check results by it, so
    /// unlike [`Self::plain`] it allows all that the original does, `null` included.
    pub fn plain_output(&self) -> Result<Object, String> {
        plain::output(&self.document)
    }

    /// Checks a value as it is.
    pub fn check(&self, value: &Value) -> Result<(), Vec<Fault>> {
        self.examine(value).map_err(faults::first_few)
    }

    /// Checks an object, and mends the slips that clients are known to make.
    /// Values that the schema accepts are never altered.
    pub fn mend(&self, fields: Object) -> Result<Object, Vec<Fault>> {
        let mut value = Value::Object(fields);
        match (leniency::mend(self, &mut value), value) {
            (Ok(()), Value::Object(fields)) => Ok(fields),
            (outcome, _) => Err(faults::first_few(outcome.err().unwrap_or_default())),
        }
    }

    /// Like [`Self::mend`], with the faults as a message for whoever called the tool.
    pub fn accept(&self, arguments: Object) -> Result<Object, String> {
        self.mend(arguments).map_err(|faults| {
            let lines: String = faults.iter().map(|fault| format!("- {fault}\n")).collect();
            format!("Invalid arguments:\n{lines}Correct them and call again.")
        })
    }

    fn examine(&self, value: &Value) -> Result<(), Vec<Finding>> {
        let whole = |message: &str| vec![Finding::about_the_whole(message)];
        let validator = self.validator().map_err(whole)?;
        if !effort::can_decide(&self.document, self.extent, value) {
            return Err(whole("the value is too large or too deeply nested to check against this schema"));
        }
        if validator.is_valid(value) {
            return Ok(());
        }
        if !effort::can_explain(&self.document, value) {
            return Err(whole("the value does not match the schema"));
        }
        Err(faults::explain(&self.document, validator.iter_errors(value)))
    }

    fn validator(&self) -> Result<&Validator, &str> {
        let compile = || {
            jsonschema::options()
                .offline()
                .should_validate_formats(false)
                // This engine never backtracks.
                .with_pattern_options(PatternOptions::regex().size_limit(MAX_COMPILED_PATTERN_BYTES))
                .build(self.original())
                .map_err(|error| faults::in_schema(&error))
        };
        self.validator.get_or_init(compile).as_ref().map_err(String::as_str)
    }
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Schema").field(self.original()).finish()
    }
}
