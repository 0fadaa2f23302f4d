//! Tools' names.

use crate::text;

pub const SEARCH: &str = "search_operations";
pub const DESCRIBE: &str = "describe_operation";
pub const CALL: &str = "call_operation";

/// Cubby leaves out a tool with a longer name.
const MAX_TOOL_NAME: usize = 54;
pub const MAX_PLUGIN_NAME: usize = MAX_TOOL_NAME - DESCRIBE.len() - 1;
const CHECKSUM_BYTES: usize = 3;

/// A name that is too long ends in a checksum, which no other operation can change.
pub fn tool(plugin: &str, operation: &str) -> String {
    let name = format!("{plugin}_{operation}");
    if name.len() <= MAX_TOOL_NAME {
        return name;
    }
    let kept = name.floor_char_boundary(MAX_TOOL_NAME - 2 * CHECKSUM_BYTES - 1);
    format!("{}_{}", name[..kept].trim_end_matches('_'), text::checksum(operation, CHECKSUM_BYTES))
}

pub fn without_prefix<'a>(plugin: &str, tool: &'a str) -> Option<&'a str> {
    tool.strip_prefix(plugin)?.strip_prefix('_')
}
