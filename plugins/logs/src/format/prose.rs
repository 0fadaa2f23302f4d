//! The `key=value` pairs in a line of prose, where punctuation may part them as well as spaces.

use super::Span;
use super::json::{Kind, Member, string_end};
use super::logfmt::is_key_byte;
use crate::bytes::{find, skip};

pub struct Pair {
    pub member: Member,
    /// Whether it is a parameter of a URL.
    pub is_in_url: bool,
}

pub fn pairs(text: &[u8]) -> impl Iterator<Item = Pair> {
    let mut at = 0;
    let mut was_in_url = false;
    std::iter::from_fn(move || {
        loop {
            let equals = find(text, at, b'=');
            text.get(equals)?;
            let key_length = text[at..equals].iter().rev().take_while(|byte| is_key_byte(**byte)).count();
            // The dashes of `--port=80` are not part of the name.
            let key = skip(&text[..equals], equals - key_length, |byte| matches!(byte, b'-' | b'.'));
            at = equals + 1;
            if key >= equals || text[key].is_ascii_digit() || matches!(text.get(at), Some(b'=' | b'>')) {
                continue;
            }
            let before = key.checked_sub(1).map(|before| text[before]);
            let is_in_url = before == Some(b'?') || was_in_url && before == Some(b'&');
            let (kind, value) = value_at(text, at, is_in_url);
            was_in_url = is_in_url;
            at = text.len().min(if kind == Kind::Quoted { value.end() + 1 } else { value.end() });
            return Some(Pair { member: Member { key: Span::new(key, equals), value, kind }, is_in_url });
        }
    })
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
        _ => (Kind::Bare, Span::new(start, bare_end(text, start))),
    }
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
