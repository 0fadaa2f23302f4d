//! Renders Markdown as safe HTML.

mod html;
#[cfg(test)]
mod tests;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

#[arguments]
pub struct Render {
    /// Markdown
    input: String,
}

/// Renders CommonMark with GitHub tables and task lists. Returns HTML that is safe to embed: raw HTML is escaped,
/// script URLs removed.
#[tool(read_only)]
pub fn markdown_render(Render { input }: Render) -> Result<String> {
    check::filled("input", &input, MIB)?;
    html::render(&input)
}

cubby_sdk::export!(tools: [markdown_render]);
