//! The text that stands for an entry among the patterns.
//!
//! It is one line. If the entry has an exception that the line does not name, the exception's type
//! comes before it, between two line feeds.

use wide::u8x16;

use super::exception::{self, Types};
use super::frames;
use crate::bytes::{find, find_either, lanes};
use crate::entries::RawEntry;
use crate::format::crash::{chains_tracebacks, is_indented, is_node_location, is_part_of_trace, is_script_error};
use crate::format::{Format, decode, fields};
use crate::level::Level;
use crate::mask;

/// How much of a line is read. It is far more than is shown, so that a secret is seen to its end.
const LONGEST: usize = 2048;
/// A type within this many bytes of the line's start is sure to be in the pattern.
const SURELY_SHOWN: usize = 120;
/// A first line of no more words than this says too little without the second.
const FEW_WORDS: usize = 2;

#[inline]
pub fn headline<'a>(entry: &RawEntry<'a>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let body = entry.head.body.of(entry.text);
    let is_usable = !body.is_empty() && entry.text.len() <= LONGEST && entry.head.format != Format::Crash;
    let has_line_below = entry.text.get(entry.head.body.range().end) == Some(&b'\n');
    // Most entries are one line with nothing to undo and no exception.
    if is_usable && !has_line_below && is_plain(entry.text) {
        let is_serious = entry.head.level.is_none_or(|level| level >= Level::Warn);
        if !is_serious || !exception::is_in_field(entry.text) {
            return body.trim_ascii_end();
        }
    }
    write_for_entry(entry, scratch);
    scratch
}

/// Whether the text has no line feed, no escape, and nothing that could be `Error` or `Exception`.
#[inline]
fn is_plain(text: &[u8]) -> bool {
    let notable = |here: &[u8; 16], next: &[u8; 16]| {
        let is = |bytes, byte| lanes(bytes).simd_eq(u8x16::splat(byte));
        is(here, b'E') & (is(next, b'r') | is(next, b'x')) | is(next, b'\\') | is(next, b'\n')
    };
    let ([first, nexts @ ..], [heres @ .., _]) = (text, text) else { return false };
    let Some((here, next)) = heres.last_chunk().zip(nexts.last_chunk()) else { return false };
    // The last sixteen bytes overlap the others, which is quicker than a byte at a time.
    let mut found = notable(here, next);
    for (here, next) in heres.as_chunks().0.iter().zip(nexts.as_chunks().0) {
        found |= notable(here, next);
    }
    found.to_bitmask() == 0 && !matches!(first, b'\\' | b'\n')
}

#[inline(never)]
fn write_for_entry(entry: &RawEntry, out: &mut Vec<u8>) {
    let (head, text) = (entry.head, entry.text);
    let mut whole_buffer = Vec::new();
    let whole = decode::decoded(head.format, text, &mut whole_buffer);
    let mut buffer = Vec::new();
    if head.format == Format::Crash {
        write_headline(crash_headline(text), &[], whole, out);
    } else if head.body.is_empty() {
        fields::write_message(head, text, &mut buffer);
        write_headline(buffer.trim_ascii_start(), &[], whole, out);
    } else {
        let message = decode::decoded(head.format, head.body.of(text), &mut buffer);
        let below = &text[find(text, head.body.range().end, b'\n')..];
        write_headline(message, below, whole, out);
    }
}

/// `below` is the lines that follow `message`, and `whole` the entry with its fields.
pub fn write_headline(message: &[u8], below: &[u8], whole: &[u8], out: &mut Vec<u8>) {
    let (first, rest) = message.split_at(find(message, 0, b'\n'));
    out.clear();
    push_line(first.trim_ascii_end(), out);
    if has_few_words(out)
        && let Some(second) = next_line(rest).or_else(|| next_line(below))
        && !frames::is_trace_line(second)
    {
        if !out.is_empty() {
            out.push(b' ');
        }
        push_line(second, out);
    }
    let Types { raised, cause } = exception::types(whole, &out[..out.len().min(SURELY_SHOWN)]);
    if raised.is_some() || cause.is_some() {
        let joint: &[u8] = match (raised, cause) {
            (_, None) => b"",
            (None, _) => b"caused by ",
            _ => b", caused by ",
        };
        *out = [b"\n", raised.unwrap_or_default(), joint, cause.unwrap_or_default(), b"\n", out].concat();
    }
}

/// A headline's exception, which may be empty, and its line.
#[inline]
pub fn split(headline: &[u8]) -> (&[u8], &[u8]) {
    let [b'\n', rest @ ..] = headline else { return (&[], headline) };
    let (exception, line) = rest.split_at(find(rest, 0, b'\n'));
    (exception, line.get(1..).unwrap_or_default())
}

fn has_few_words(line: &[u8]) -> bool {
    let mut rest = line.trim_ascii_start();
    for _ in 0..FEW_WORDS {
        rest = rest[find_either(rest, 0, b' ', b'\t')..].trim_ascii_start();
    }
    rest.is_empty()
}

fn push_line(line: &[u8], out: &mut Vec<u8>) {
    let room = LONGEST.saturating_sub(out.len());
    out.extend_from_slice(if line.len() > room { mask::drop_unfinished(&line[..room]) } else { line });
}

fn next_line(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii_start();
    (!text.is_empty()).then(|| text[..find(text, 0, b'\n')].trim_ascii_end())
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
