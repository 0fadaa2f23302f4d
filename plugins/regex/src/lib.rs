//! Runs regular expressions on text.

mod replacement;
mod search;
#[cfg(test)]
mod tests;

use cubby_sdk::check::{self, KIB};
use cubby_sdk::{Result, arguments, tool};

const MAX_PATTERN: usize = 8 * KIB;
/// A look-ahead can scan the rest of the text from every position, so work grows with its square.
const MAX_INPUT: usize = 64 * KIB;

#[arguments]
pub struct Test {
    /// Regex; supports look-around and back-references
    pattern: String,
    /// Text to search
    input: String,
    /// Any of i, m, s, x
    flags: Option<String>,
    /// Replacement text; may use $1 or ${name}
    replacement: Option<String>,
}

/// Tests a regex, or extracts or replaces matches. Returns JSON: matches with groups and character offsets, and
/// the replaced text.
#[tool(read_only)]
pub fn regex_test(Test { pattern, input, flags, replacement }: Test) -> Result<String> {
    check::filled("pattern", &pattern, MAX_PATTERN)?;
    check::size("input", &input, MAX_INPUT)?;
    let regex = search::compile(&pattern, flags.as_deref().unwrap_or_default())?;
    let parts = replacement.as_deref().map(|template| replacement::parse(template, &regex)).transpose()?;
    Ok(search::run(&regex, &input, parts.as_deref())?.to_string())
}

cubby_sdk::export!(tools: [regex_test]);
