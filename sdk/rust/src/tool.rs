use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::bindings::about::exports::cubby::plugin::about::ToolInfo;
use crate::bindings::tools::exports::cubby::plugin::tools::{ToolOutcome, ToolResult};
use crate::bindings::types::Round;
use crate::command::{self, Next};
use crate::error::Reply;
use crate::function::Function;
use crate::{Content, Error, Result, Style, Styled, ask, schema, style};

/// What a tool can return: a `String`, a [`Content`], a `Vec` of them, [`Styled`] text, a [`Structured`]
/// value, or a [`Result`] of any of these.
pub trait ToolOutput {
    #[doc(hidden)]
    fn schema() -> Option<String> {
        None
    }

    #[doc(hidden)]
    fn into_result(self) -> Result<ToolResult>;
}

/// A typed result. The tool declares `T`'s schema, and `T` is an `#[output]` struct.
#[derive(Debug)]
#[non_exhaustive]
pub struct Structured<T> {
    /// The result for programs.
    pub value: T,
    /// The same result as text. With none, the value's JSON is used.
    pub text: Option<String>,
    spans: Vec<(Range<usize>, Style)>,
    notes: Vec<String>,
    next: Option<Next>,
}

impl<T> Structured<T> {
    /// A result whose text is the value's JSON.
    pub fn new(value: T) -> Self {
        Self { value, text: None, spans: Vec::new(), notes: Vec::new(), next: None }
    }

    /// A result with its own text. Put the whole answer in both: some clients show only one.
    pub fn with_text(value: T, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::new(value) }
    }

    /// The same, with styles for a terminal.
    pub fn styled(value: T, text: Styled) -> Self {
        Self { spans: text.spans().to_vec(), ..Self::with_text(value, text.text()) }
    }

    /// Adds a block of text that a [command](crate::command) prints to stderr, once in a run.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Says what a [command](crate::command) with `--follow` calls next. Give empty text if nothing is new.
    pub fn next(self, next: Next) -> Self {
        Self { next: Some(next), ..self }
    }

    /// What [`note`](Self::note) added, for tests.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What [`next`](Self::next) set, for tests.
    pub fn next_call(&self) -> Option<&Next> {
        self.next.as_ref()
    }
}

impl<T: Serialize + JsonSchema> ToolOutput for Structured<T> {
    fn schema() -> Option<String> {
        Some(schema::output_schema::<T>())
    }

    fn into_result(self) -> Result<ToolResult> {
        let json = serde_json::to_string(&self.value)?;
        let text = self.text.unwrap_or_else(|| json.clone());
        let mut content = vec![style::with_spans(text, &self.spans)];
        for note in self.notes {
            content.push(Content::text(note).extra(json!({ "note": true })));
        }
        let extra = self.next.map(|next| json!({ "next": next }).to_string());
        Ok(ToolResult { structured: Some(json), extra, ..content.into_result()? })
    }
}

impl ToolOutput for Styled {
    fn into_result(self) -> Result<ToolResult> {
        Content::from(self).into_result()
    }
}

impl ToolOutput for Vec<Content> {
    fn into_result(self) -> Result<ToolResult> {
        Ok(ToolResult { content: self, structured: None, is_error: false, extra: None })
    }
}

impl ToolOutput for Content {
    fn into_result(self) -> Result<ToolResult> {
        vec![self].into_result()
    }
}

impl ToolOutput for String {
    fn into_result(self) -> Result<ToolResult> {
        Content::text(self).into_result()
    }
}

impl ToolOutput for &str {
    fn into_result(self) -> Result<ToolResult> {
        Content::text(self).into_result()
    }
}

impl<T: ToolOutput> ToolOutput for Result<T> {
    fn schema() -> Option<String> {
        T::schema()
    }

    fn into_result(self) -> Result<ToolResult> {
        self?.into_result()
    }
}

#[doc(hidden)]
pub fn describe_tool<F: Function<Output: ToolOutput>>() -> ToolInfo {
    ToolInfo {
        name: F::NAME.into(),
        title: F::TITLE.map(Into::into),
        description: schema::unwrap_lines(F::DESCRIPTION),
        input_schema: schema::input_schema::<F::Arguments>(),
        output_schema: F::Output::schema(),
        extra: Some(extra_with_hints(F::EXTRA, F::HINTS)),
    }
}

fn extra_with_hints(extra: Option<&str>, hints: &[(&str, bool)]) -> String {
    let extra = extra.unwrap_or("{}");
    let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(extra) else {
        // The host reports the fault, with the tool's name.
        return extra.into();
    };
    // MCP gives these two no meaning on a read-only tool, and every byte costs a model tokens.
    let read_only = hints.contains(&("readOnlyHint", true));
    let says_something = |key: &str| !(read_only && matches!(key, "destructiveHint" | "idempotentHint"));
    let hints = hints.iter().filter(|(key, _)| says_something(key));
    fields.entry("annotations").or_insert_with(|| hints.copied().collect());
    Value::Object(fields).to_string()
}

#[doc(hidden)]
pub fn call_tool<F: Function<Output: ToolOutput>>(arguments: String, round: Round) -> Reply<ToolOutcome> {
    let arguments = serde_json::from_str(&arguments).map_err(Error::invalid_input)?;
    command::begin(round.extra.as_deref());
    ask::in_round(round, ToolOutcome::NeedsInput, || F::run(arguments).into_result().map(ToolOutcome::Done))
}

#[doc(hidden)]
pub fn call_other_tool<T: ToolOutput>(
    run: impl Fn(&str, Map<String, Value>) -> T,
    name: &str,
    arguments: &str,
    round: Round,
) -> Reply<ToolOutcome> {
    let arguments = serde_json::from_str(arguments).map_err(Error::invalid_input)?;
    command::begin(round.extra.as_deref());
    ask::in_round(round, ToolOutcome::NeedsInput, || run(name, arguments).into_result().map(ToolOutcome::Done))
}
