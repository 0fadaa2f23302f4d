//! The text that stands for an entry among the patterns.

use crate::bytes::find;
use crate::entries::RawEntry;
use crate::format::crash::{chains_tracebacks, is_indented, is_node_location, is_part_of_trace, is_script_error};
use crate::format::{Format, decode, fields};

/// The one line that stands for an entry among the patterns.
#[inline]
pub fn headline<'a>(entry: &RawEntry<'a>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let head = entry.head;
    let text = match head.format {
        Format::Crash => crash_headline(entry.text),
        _ if head.body.is_empty() => {
            fields::write_message(head, entry.text, scratch);
            scratch.trim_ascii_start()
        }
        format => {
            let body = head.body.of(entry.text);
            decode::decoded(format, &body[..body.len().min(2048)], scratch)
        }
    };
    &text[..find(text, 0, b'\n')]
}

/// The line of a crash that says what went wrong.
fn crash_headline(text: &[u8]) -> &[u8] {
    let mut lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    let first = lines.next().unwrap_or_default();
    let found = if first.starts_with(b"Traceback") {
        lines.rfind(|line| !is_indented(line) && is_part_of_trace(line) && !chains_tracebacks(line))
    } else if first.starts_with(b"thread '") && first.ends_with(b":") {
        lines.next()
    } else if is_node_location(first) {
        lines.find(|line| is_script_error(line))
    } else {
        None
    };
    found.unwrap_or(first)
}
