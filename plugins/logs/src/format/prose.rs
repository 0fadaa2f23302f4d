//! The `key=value` pairs in a line of prose, where punctuation may part them as well as spaces.

use super::Span;
use super::json::{Kind, Member, string_end};
use super::logfmt::is_key_byte;
use crate::bytes::{find, skip};

/// The units of time that are no other word.
const SPACED_UNITS: [&[u8]; 7] = [b"ns", b"us", b"ms", b"s", b"sec", b"secs", b"seconds"];

pub struct Pair {
    pub member: Member,
    /// Whether it is a parameter of a URL.
    pub is_in_url: bool,
}

pub fn pairs(text: &[u8]) -> impl Iterator<Item = Pair> {
    let mut at = 0;
    let mut query = QueryString::default();
    std::iter::from_fn(move || {
        loop {
            let equals = find(text, at, b'=');
            text.get(equals)?;
            // The dashes of `--port=80` are not part of the name.
            let key = skip(&text[..equals], equals - key_length(&text[at..equals]), |byte| matches!(byte, b'-' | b'.'));
            at = equals + 1;
            if key >= equals || text[key].is_ascii_digit() || matches!(text.get(at), Some(b'=' | b'>')) {
                continue;
            }
            let is_in_url = matches!(text[..key], [.., b'?' | b'&']) && query.holds(text, key);
            let (kind, value) = value_at(text, at, is_in_url);
            at = text.len().min(if kind == Kind::Quoted { value.end() + 1 } else { value.end() });
            return Some(Pair { member: Member { key: Span::new(key, equals), value, kind }, is_in_url });
        }
    })
}

/// Of the key that `text` ends with. Alphabets such as Latin and Cyrillic count, but not scripts that use no spaces.
fn key_length(text: &[u8]) -> usize {
    let mut rest = text;
    loop {
        rest = match rest {
            [before @ .., last] if is_key_byte(*last) => before,
            [before @ .., 0xc3..=0xdf, 0x80..=0xbf] => before,
            _ => return text.len() - rest.len(),
        };
    }
}

/// Tells whether places, asked about in order, follow a `?` in the same word.
#[derive(Default)]
struct QueryString {
    scanned: usize,
    is_open: bool,
}

impl QueryString {
    fn holds(&mut self, text: &[u8], at: usize) -> bool {
        if let Some(last) = text[self.scanned..at].iter().rfind(|byte| matches!(byte, 0..=b' ' | b'"' | b'?')) {
            self.is_open = *last == b'?';
        }
        self.scanned = at;
        self.is_open
    }
}

fn value_at(text: &[u8], start: usize, is_in_url: bool) -> (Kind, Span) {
    if is_in_url {
        let end = skip(text, start, |byte| byte > b' ' && !matches!(byte, b'&' | b'"' | b'\'' | b'#'));
        return (Kind::Bare, Span::new(start, end));
    }
    match text.get(start) {
        Some(b'"') => (Kind::Quoted, Span::new(start + 1, string_end(text, start + 1))),
        Some(b'\'') => {
            let end = skip(text, start + 1, |byte| byte != b'\'' && byte != b'\n');
            (Kind::Quoted, Span::new(start + 1, end))
        }
        _ => (Kind::Bare, Span::new(start, with_unit(text, start, bare_end(text, start)))),
    }
}

/// The end of a value such as `1.5 s`, given that of its first word.
fn with_unit(text: &[u8], start: usize, end: usize) -> usize {
    let is_number = end > start && text[start..end].iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
    if !is_number || text.get(end) != Some(&b' ') {
        return end;
    }
    let unit_end = skip(text, end + 1, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'=' | b'/'));
    if SPACED_UNITS.contains(&&text[end + 1..unit_end]) { unit_end } else { end }
}

/// A value ends at a space, at a bracket that it did not open, or at a separator before the next pair.
fn bare_end(text: &[u8], start: usize) -> usize {
    let starts_pair = |from: usize| {
        let end = skip(text, from, is_key_byte);
        end > from && text.get(end) == Some(&b'=')
    };
    let mut depth = 0_u32;
    let mut is_url = false;
    let mut end = start;
    while let Some(&byte) = text.get(end).filter(|byte| **byte > b' ') {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' | b'"' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b'?' => is_url = true,
            b',' | b';' | b'|' | b'&' if depth == 0 && !is_url && starts_pair(end + 1) => break,
            _ => {}
        }
        end += 1;
    }
    while end > start && matches!(text[end - 1], b',' | b';' | b':' | b'.') {
        end -= 1;
    }
    end
}
