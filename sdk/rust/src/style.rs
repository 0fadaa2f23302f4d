//! Named styles for text that a person reads in a terminal.

use std::ops::Range;

use serde::Serialize;
use serde_json::json;

use crate::Content;

/// What a piece of text is. Cubby picks the colour, and shows none in a pipe or to an MCP client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Style {
    /// A failure.
    Error,
    /// Something to look at.
    Warning,
    /// Something that is in order.
    Success,
    /// A name.
    Accent,
    /// A heading, or the main figure.
    Strong,
    /// A detail.
    Dim,
}

/// Text with styles. They travel beside the text, so nothing in the text can choose one.
///
/// ```
/// # use cubby_sdk::{Style, Styled};
/// let mut line = Styled::new("FAILED", Style::Error);
/// line.push(" in 3 s", None);
/// assert_eq!(line.text(), "FAILED in 3 s");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Styled {
    text: String,
    spans: Vec<(Range<usize>, Style)>,
}

impl Styled {
    /// Text in one style, or in none.
    pub fn new(text: &str, style: impl Into<Option<Style>>) -> Self {
        let mut styled = Self::default();
        styled.push(text, style);
        styled
    }

    /// Adds text in one style, or in none.
    pub fn push(&mut self, text: &str, style: impl Into<Option<Style>>) {
        let start = self.text.len();
        self.text.push_str(text);
        if let Some(style) = style.into().filter(|_| !text.is_empty()) {
            self.spans.push((start..self.text.len(), style));
        }
    }

    /// The text alone.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The ranges of bytes that have a style, in order.
    pub fn spans(&self) -> &[(Range<usize>, Style)] {
        &self.spans
    }
}

impl From<String> for Styled {
    fn from(text: String) -> Self {
        Self { text, spans: Vec::new() }
    }
}

impl From<Styled> for Content {
    fn from(Styled { text, spans }: Styled) -> Self {
        with_spans(text, &spans)
    }
}

pub(crate) fn with_spans(text: String, spans: &[(Range<usize>, Style)]) -> Content {
    let content = Content::text(text);
    if spans.is_empty() {
        return content;
    }
    let styles: Vec<_> = spans.iter().map(|(range, style)| (range.start, range.end, style)).collect();
    content.extra(json!({ "styles": styles }))
}
