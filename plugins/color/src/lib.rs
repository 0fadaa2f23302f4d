//! Converts between CSS color notations.

mod notations;
#[cfg(test)]
mod tests;

use cubby_sdk::{Result, arguments, check, tool};

const MAX_INPUT: usize = 256;

#[arguments]
pub struct Convert {
    /// A CSS name, hex, rgb(), hsl(), oklch() etc.
    input: String,
}

/// Converts a color between CSS notations, alpha included. Returns hex, rgb, hsl, oklch and any name.
#[tool(read_only)]
pub fn color_convert(Convert { input }: Convert) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    notations::report(&input)
}

cubby_sdk::export!(tools: [color_convert]);
