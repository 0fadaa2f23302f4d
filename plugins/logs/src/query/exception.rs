//! Finds the type of an entry's exception, in its decoded text, whatever the format or language.

use super::frames::{is_frame, starts_traceback};
use crate::bytes::{contains, find, find_either, skip};
use crate::mask;

/// A longer name is no type.
const LONGEST: usize = 120;
/// A field holds a type if its name is one of the first and then one of the second, as `err.type` is.
const OWNERS: [&[u8]; 6] = [b"err", b"error", b"exc", b"exception", b"thrown", b"throwable"];
const TYPE_KEYS: [&[u8]; 4] = [b"type", b"class", b"kind", b"name"];
const GO_FAULT: &[u8] = b"runtime error: ";

/// The exception's type, and that of its root cause, as in `ServletException, caused by
/// SQLException`. What is already in `shown` is left out, so the result may be empty.
pub fn types(text: &[u8], shown: &[u8]) -> Vec<u8> {
    let is_news = |name: &&[u8]| !contains(shown, name);
    let mut found = Found::default();
    let mut lines = lines(text).peekable();
    while let Some(line) = lines.next() {
        let is_above_frame = || lines.peek().is_some_and(|next| next.trim_ascii_start().starts_with(b"at "));
        found.read(line, is_above_frame, &is_news);
    }
    let raised = found.python.or(found.declared).or(found.named).filter(is_news);
    let cause = found.cause.filter(is_news).filter(|cause| Some(*cause) != raised);
    match (raised, cause) {
        (Some(raised), Some(cause)) => [raised, b", caused by ", cause].concat(),
        (None, Some(cause)) => [b"caused by ", cause].concat(),
        (raised, None) => raised.unwrap_or_default().into(),
    }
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

/// The candidates, the surest first.
#[derive(Default)]
struct Found<'a> {
    /// What the last Python traceback ends in.
    python: Option<&'a [u8]>,
    /// The first name that stands where only a type does, whatever its ending.
    declared: Option<&'a [u8]>,
    /// The first word that ends as a type does.
    named: Option<&'a [u8]>,
    /// The last cause.
    cause: Option<&'a [u8]>,
    /// The indent of a Python traceback that has not yet reached its exception.
    traceback_indent: Option<usize>,
}

impl<'a> Found<'a> {
    fn read(&mut self, line: &'a [u8], is_above_frame: impl FnOnce() -> bool, is_news: &impl Fn(&&[u8]) -> bool) {
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        if starts_traceback(text) {
            self.traceback_indent = Some(indent);
        } else if let Some(outer) = self.traceback_indent {
            if indent <= outer
                && let Some(name) = leading_name(text)
            {
                self.python = Some(name);
                self.traceback_indent = None;
            }
        } else if let Some(rest) =
            [&b"Caused by: "[..], b"---> ", b"[cause]: "].iter().find_map(|mark| text.strip_prefix(*mark))
        {
            self.cause = leading_name(rest).or(self.cause);
            return;
        }
        if self.declared.is_some() || is_frame(text) {
            return;
        }
        let stated = leading_name(text).filter(|name| is_ruby_class(name) || is_qualified(name) && is_above_frame());
        self.declared = in_field(text).or(stated).or_else(|| ruby_ending(text)).or_else(|| go_panic(text));
        if self.named.is_none() {
            self.named = named(text).find(is_news).filter(|name| !mask::hides(text, name));
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = find(text, start, b'\n');
        let line = text.get(start..end)?;
        start = end + 1;
        Some(line.trim_ascii_end())
    })
}

#[inline]
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$' | b'\\')
}

/// The name that `text` starts with, with its packages, if its last part has a capital.
fn name_at(text: &[u8]) -> Option<&[u8]> {
    let mut end = skip(text, 0, is_name_byte);
    while text[end..].starts_with(b"::") {
        end = skip(text, end + 2, is_name_byte);
    }
    let name = &text[..end];
    let starts_with_letter = name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
    (starts_with_letter && end <= LONGEST && is_class(last_part(name))).then_some(name)
}

fn last_part(name: &[u8]) -> &[u8] {
    name.rsplit(|byte| b".:\\".contains(byte)).next().unwrap_or(name)
}

fn is_class(part: &[u8]) -> bool {
    part.first().is_some_and(u8::is_ascii_uppercase) && part.iter().any(u8::is_ascii_lowercase)
}

fn is_qualified(name: &[u8]) -> bool {
    last_part(name).len() < name.len()
}

fn is_ruby_class(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase) && name.contains(&b':')
}

/// The name in `Name: message`, `Name (message)` or `Name`. A quote may close the field that holds it.
fn leading_name(line: &[u8]) -> Option<&[u8]> {
    name_at(line).filter(|name| matches!(line[name.len()..], [] | [b':' | b'"', ..] | [b' ', b'(' | b'[', ..]))
}

/// Ruby ends an exception's message with its class: `timed out (Net::ReadTimeout)`.
fn ruby_ending(line: &[u8]) -> Option<&[u8]> {
    let inside = line.strip_suffix(b")")?.rsplit(|byte| *byte == b'(').next()?;
    name_at(inside).filter(|name| name.len() == inside.len() && is_ruby_class(name))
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
        // Each of the keys ends in one of these letters, and few others do.
        if matches!(key.last(), Some(b'e' | b's' | b'd'))
            && let Some(owner) = strip_any(key, &TYPE_KEYS)
        {
            let owner = &owner[..owner.iter().rposition(|byte| !b"\"{: ._".contains(byte)).map_or(0, |last| last + 1)];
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
            from = skip(line, at, is_name_byte);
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
