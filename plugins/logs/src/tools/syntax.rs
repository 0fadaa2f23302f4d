//! The syntax document, as a resource and as the tool `log_query_syntax`.

use cubby_sdk::{Error, Listing, ReadResult, ResourceContents, ResourceInfo, Resources, Result, tool};

const SYNTAX: &str = include_str!("../../../../resources/log-query-syntax.md");
const MARKDOWN: &str = "text/markdown";
pub const SYNTAX_URI: &str = "file:///docs/log-query-syntax.md";
/// It names the tool too, since in some clients only the user can attach a resource.
pub const SYNTAX_HINT: &str = "Syntax: call log_query_syntax, or read file:///docs/log-query-syntax.md";

/// Returns the log tools' manual. Read it before a first query.
#[tool(read_only)]
pub fn log_query_syntax() -> &'static str {
    SYNTAX
}

pub fn contents() -> ResourceContents {
    ResourceContents::text(SYNTAX_URI, MARKDOWN, SYNTAX)
}

/// The plugin `syntax-doc` serves the same document, but may not be loaded.
pub struct SyntaxDocument;

impl Resources for SyntaxDocument {
    const IS_FIXED: bool = true;

    fn list() -> Result<Listing> {
        let syntax = ResourceInfo::new(SYNTAX_URI, "log-query-syntax")
            .title("Log query syntax")
            .description("Read this before you first call query_logs, and when a query is invalid or finds nothing.")
            .mime_type(MARKDOWN)
            .size(SYNTAX.len() as u64)
            .fallback();
        Ok(Listing::new(vec![syntax]))
    }

    fn read(uri: &str) -> Result<ReadResult> {
        if uri != SYNTAX_URI {
            return Err(Error::not_found(format!("No document has the URI {uri}. List the resources to see them.")));
        }
        Ok(contents().into())
    }
}
