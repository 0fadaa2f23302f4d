//! Finds the type of an entry's exception, in its decoded text, whatever the format or language.

use super::frames::{is_frame, starts_traceback};
use crate::bytes::{self, find, find_either, skip};
use crate::mask;

/// A longer name is no type.
const LONGEST: usize = 120;
/// A field holds a type if its name is one of the first and then one of the second, as `err.type` is.
const OWNERS: [&[u8]; 6] = [b"err", b"error", b"exc", b"exception", b"thrown", b"throwable"];
const TYPE_KEYS: [&[u8]; 4] = [b"type", b"class", b"kind", b"name"];
const PHP_SEPARATOR: u8 = b'\\';
const GO_FAULT: &[u8] = b"runtime error: ";

#[derive(Default)]
pub struct Types<'a> {
    pub raised: Option<&'a [u8]>,
    /// The root cause's.
    pub cause: Option<&'a [u8]>,
}

/// A type that is already in `shown` is left out.
pub fn types<'a>(text: &'a [u8], shown: &[u8]) -> Types<'a> {
    let is_unshown = |name: &&[u8]| !holds(shown, name);
    let Types { raised, cause } = in_trace(text);
    let statements = || lines(text).filter(|line| !is_frame(line) && after_cause_mark(line).is_none());
    let declared = |line| in_field(line).or_else(|| in_ruby(line)).or_else(|| go_panic(line));
    let mentioned = |line| named(line).find(|name| is_unshown(name) && !mask::hides(line, name));
    let raised = raised.or_else(|| statements().find_map(declared)).or_else(|| statements().find_map(mentioned));
    Types { raised: raised.filter(is_unshown), cause: cause.filter(is_unshown).filter(|cause| Some(*cause) != raised) }
}

/// Whether a field such as `error.type` names a type.
#[inline]
pub fn is_in_field(line: &[u8]) -> bool {
    in_field(line).is_some()
}

/// Whether a word of `text` is plainly an exception's type.
pub fn is_named_in(text: &[u8]) -> bool {
    named(text).next().is_some()
}

#[inline]
pub fn has_type_ending(word: &[u8]) -> bool {
    matches!(word, [.., b'E', b'r', b'r', b'o', b'r'] | [.., b'E', b'x', b'c', b'e', b'p', b't', b'i', b'o', b'n'])
}

/// The names that stand where a trace has only types, whatever their endings: at the end of the
/// last Python traceback, or else above the first frame, and in the last cause.
fn in_trace(text: &[u8]) -> Types<'_> {
    let mut types = Types::default();
    let mut is_in_traceback = false;
    let mut has_frames = false;
    let mut above: &[u8] = &[];
    let mut start = 0;
    while start < text.len() {
        let end = find(text, start, b'\n');
        let line = &text[start..end];
        start = end + 1;
        // Most of a long trace is such frames.
        if has_frames && line.starts_with(b"\tat ") {
            continue;
        }
        let line = line.trim_ascii();
        if line.starts_with(b"at ") {
            if !has_frames && types.raised.is_none() {
                types.raised = leading_name(above).filter(|name| is_qualified(name));
            }
            has_frames = true;
        } else if starts_traceback(line) {
            is_in_traceback = true;
        } else if is_in_traceback {
            if let Some(name) = leading_name(line) {
                types.raised = Some(name);
                is_in_traceback = false;
            }
        } else if let Some(name) = after_cause_mark(line).and_then(leading_name) {
            types.cause = Some(name);
        }
        above = line;
    }
    types
}

fn after_cause_mark(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(b"Caused by: ")
        .or_else(|| line.strip_prefix(b"---> "))
        .or_else(|| line.strip_prefix(b"[cause]: "))
}

/// Each without the spaces round it.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = find(text, start, b'\n');
        let line = text.get(start..end)?;
        start = end + 1;
        Some(line.trim_ascii())
    })
}

/// For texts so short that setting up a faster search would cost more.
fn holds(text: &[u8], name: &[u8]) -> bool {
    let Some(first) = name.first() else { return true };
    let mut at = find(text, 0, *first);
    while at < text.len() && !text[at..].starts_with(name) {
        at = find(text, at + 1, *first);
    }
    at < text.len()
}

#[inline]
fn is_name_byte(byte: u8) -> bool {
    bytes::is_name_byte(byte, PHP_SEPARATOR)
}

#[inline]
fn name_end(text: &[u8], from: usize) -> usize {
    bytes::skip_name(text, from, PHP_SEPARATOR)
}

/// The name that `text` starts with, with its packages, if its last part has a capital.
fn name_at(text: &[u8]) -> Option<&[u8]> {
    let mut end = name_end(text, 0);
    while text[end..].starts_with(b"::") {
        end = name_end(text, end + 2);
    }
    let name = &text[..end];
    let starts_with_letter = name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
    (starts_with_letter && end <= LONGEST && is_class(last_part(name))).then_some(name)
}

#[inline]
fn last_part(name: &[u8]) -> &[u8] {
    let mut start = 0;
    loop {
        let dot = find(name, start, b'.');
        let separator = find_either(&name[..dot], start, b':', PHP_SEPARATOR);
        if separator == name.len() {
            return &name[start..];
        }
        start = separator + 1;
    }
}

fn is_class(part: &[u8]) -> bool {
    part.first().is_some_and(u8::is_ascii_uppercase) && part.iter().any(u8::is_ascii_lowercase)
}

fn is_qualified(name: &[u8]) -> bool {
    name.iter().any(|byte| matches!(byte, b'.' | b':' | b'\\'))
}

fn is_ruby_class(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase) && name.contains(&b':')
}

/// The name in `Name: message`, `Name (message)` or `Name`. A quote may close the field that holds it.
fn leading_name(line: &[u8]) -> Option<&[u8]> {
    name_at(line).filter(|name| matches!(line[name.len()..], [] | [b':' | b'"', ..] | [b' ', b'(' | b'[', ..]))
}

/// Rails puts the class before the message, and Ruby after it: `timed out (Net::ReadTimeout)`.
fn in_ruby(line: &[u8]) -> Option<&[u8]> {
    let at_end = || {
        let inside = line.strip_suffix(b")")?.rsplit(|byte| *byte == b'(').next()?;
        name_at(inside).filter(|name| name.len() == inside.len())
    };
    leading_name(line).filter(|name| is_ruby_class(name)).or_else(|| at_end().filter(|name| is_ruby_class(name)))
}

/// A Go panic has no type, but the runtime's own have fixed words: `runtime error: index out of range`.
fn go_panic(line: &[u8]) -> Option<&[u8]> {
    let text = line.strip_prefix(b"panic: ").unwrap_or(line);
    if text.starts_with(GO_FAULT) {
        let end = skip(text, GO_FAULT.len(), |byte| byte.is_ascii_lowercase() || byte == b' ');
        return Some(text[..end.min(LONGEST)].trim_ascii_end());
    }
    (text.len() < line.len()).then_some(b"panic")
}

/// The value of a field such as `"err":{"type":"X"`, `"errorType":"X"` or `exception.class=X`.
#[inline]
fn in_field(line: &[u8]) -> Option<&[u8]> {
    let mut at = find_either(line, 0, b':', b'=');
    while at < line.len() {
        let key = line[..at].strip_suffix(b"\"").unwrap_or(&line[..at]);
        // Each of the keys ends in one of these, and few others do.
        if matches!(key.last_chunk(), Some(b"ype" | b"ass" | b"ind" | b"ame"))
            && let Some(owner) = strip_any(key, &TYPE_KEYS)
        {
            let owner = &owner[..owner
                .iter()
                .rposition(|byte| !matches!(byte, b'"' | b'{' | b':' | b' ' | b'.' | b'_'))
                .map_or(0, |last| last + 1)];
            let value = &line[skip(line, at + 1, |byte| b" \"*".contains(&byte))..];
            if let Some(name) = strip_any(owner, &OWNERS).and_then(|_| name_at(value)) {
                return Some(name);
            }
        }
        at = find_either(line, at + 1, b':', b'=');
    }
    None
}

/// The text before the first of these endings that it has, in any case.
fn strip_any<'a>(text: &'a [u8], endings: &[&[u8]]) -> Option<&'a [u8]> {
    endings.iter().find_map(|ending| {
        let (start, end) = text.split_at(text.len().checked_sub(ending.len())?);
        end.eq_ignore_ascii_case(ending).then_some(start)
    })
}

/// The words that end in `Error` or `Exception` and are types, and not keys, paths or prose.
fn named(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let at = find(line, from, b'E');
            line.get(at)?;
            let start = word_start(line, from, at);
            from = name_end(line, at);
            let word = &line[start..from];
            let word = word.strip_suffix(b".").unwrap_or(word);
            let Some(name) = name_at(word).filter(|name| has_type_ending(name)) else { continue };
            let (before, after) = (&line[..start], &line[start + name.len()..]);
            let is_key = after.starts_with(b"=") || after.starts_with(b"\":");
            let is_prose = matches!(name, b"Error" | b"Exception") && !starts_stack(before, after);
            if !is_key && !is_prose && !before.ends_with(b"/") {
                return Some(name);
            }
        }
    })
}

/// Where the name that reaches `at` starts, no earlier than `floor`.
fn word_start(line: &[u8], floor: usize, at: usize) -> usize {
    let mut start = at;
    loop {
        match line[floor..start] {
            [.., last] if is_name_byte(last) => start -= 1,
            [.., last, b':', b':'] if is_name_byte(last) => start -= 2,
            _ => return start,
        }
    }
}

/// Whether a bare `Error` stands as it does at the top of a stack: first in a line or a value.
fn starts_stack(before: &[u8], after: &[u8]) -> bool {
    after.starts_with(b": ") && matches!(before, [] | [.., b'"'])
}
