//! Formats and minifies JSON without changing a value.

mod layout;
#[cfg(test)]
mod tests;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

const MAX_INPUT: usize = 8 * MIB;

#[arguments]
pub struct Format {
    /// JSON text
    input: String,
    /// Spaces, a number of spaces, or "tab"
    #[serde(default)]
    #[schemars(extend("default" = layout::DEFAULT_INDENT))]
    indent: String,
}

/// Validates and pretty-prints JSON, keeping key order, duplicate keys and all digits. Returns the JSON, or the
/// error's line and column.
#[tool(read_only)]
pub fn json_format(Format { input, indent }: Format) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    layout::rewrite(&input, Some(&layout::indent(&indent)?))
}

#[arguments]
pub struct Compress {
    /// JSON text
    input: String,
}

/// Validates and minifies JSON, changing no value. Use it to save space. Returns one line of JSON.
#[tool(read_only)]
pub fn json_compress(Compress { input }: Compress) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    layout::rewrite(&input, None)
}

cubby_sdk::export!(tools: [json_format, json_compress]);
