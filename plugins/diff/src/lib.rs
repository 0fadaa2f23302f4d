//! Compares two texts as a unified diff.

mod unified;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

const MAX_INPUT: usize = 2 * MIB;

#[arguments]
pub struct Compare {
    /// Old text
    original: String,
    /// New text
    modified: String,
}

/// Compares two texts by line. Returns a unified diff for `patch`, or "No differences."
#[tool(read_only)]
pub fn diff_compare(Compare { original, modified }: Compare) -> Result<String> {
    check::size("original", &original, MAX_INPUT)?;
    check::size("modified", &modified, MAX_INPUT)?;
    Ok(if original == modified { "No differences.".into() } else { unified::diff(&original, &modified) })
}

cubby_sdk::export!(tools: [diff_compare]);
