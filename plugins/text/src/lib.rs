//! Counts and transforms text.

mod stats;
#[cfg(test)]
mod tests;
mod transform;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

use crate::transform::Operation;

const MAX_INPUT: usize = 4 * MIB;

#[arguments]
pub struct Stats {
    /// Any text
    input: String,
}

/// Measures text exactly. Returns counts of characters (graphemes), code points, bytes, words, Chinese characters and
/// lines.
#[tool(read_only)]
pub fn text_stats(Stats { input }: Stats) -> Result<String> {
    check::size("input", &input, MAX_INPUT)?;
    Ok(stats::report(&input))
}

#[arguments]
pub struct Transform {
    /// Any text
    input: String,
    /// All except `reverse` work on lines
    operation: Operation,
}

/// Changes letter or identifier case, or trims, sorts, dedupes or reverses text. Returns the new text.
#[tool(read_only)]
pub fn text_transform(Transform { input, operation }: Transform) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    Ok(operation.apply(&input))
}

cubby_sdk::export!(tools: [text_stats, text_transform]);
