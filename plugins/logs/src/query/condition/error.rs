//! A condition that cannot be read.

use std::fmt;

/// How many characters are shown on each side of the fault.
const REACH: usize = 60;

#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    pub cause: String,
    /// The condition on one line, and the index of the character at which it goes wrong.
    pub line: String,
    pub at: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let start = self.at.saturating_sub(REACH);
        let shown: String = self.line.chars().skip(start).take(2 * REACH).collect();
        let before: String = shown.chars().take(self.at - start).collect();
        let indent = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
        write!(formatter, "at character {}, {}\n  {shown}\n  {indent}^", self.at + 1, self.cause)
    }
}

impl std::error::Error for SyntaxError {}
