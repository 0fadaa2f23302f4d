//! Walks the members of a JSON object without allocating. It stops, and never fails, at a fault,
//! so a line that was cut short still yields its first members.

use wide::u8x16;

use super::Span;
use crate::bytes::{find_either, lanes, skip};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The value's span lies inside its quotes, and may hold escapes.
    Quoted,
    Object,
    Array,
    Bare,
}

/// A key and its value, in JSON or logfmt.
#[derive(Clone, Copy)]
pub struct Member {
    pub key: Span,
    pub value: Span,
    pub kind: Kind,
}

pub struct Members<'a> {
    text: &'a [u8],
    at: usize,
}

/// The members of the object whose `{` is at `start`.
#[inline]
pub fn members(text: &[u8], start: usize) -> Members<'_> {
    Members { text, at: start + 1 }
}

/// The first key of the object that `text` starts with, or nothing.
#[inline]
pub fn first_key(text: &[u8]) -> &[u8] {
    let quote = skip(text, 1, |byte| byte == b' ');
    text.get(quote + 1..find_either(text, quote + 1, b'"', b'\\')).unwrap_or_default()
}

impl Members<'_> {
    /// Where the walk stands.
    pub fn position(&self) -> usize {
        self.at.min(self.text.len())
    }

    /// Steps over `expected`, and any spaces before it.
    #[inline(always)]
    fn eat(&mut self, expected: u8) -> Option<()> {
        if *self.text.get(self.at)? != expected {
            self.at = skip(self.text, self.at, |byte| byte == b' ' || byte == b'\t');
            self.text.get(self.at).filter(|byte| **byte == expected)?;
        }
        self.at += 1;
        Some(())
    }
}

impl Iterator for Members<'_> {
    type Item = Member;

    #[inline(always)]
    fn next(&mut self) -> Option<Member> {
        let text = self.text;
        self.eat(b'"')?;
        let key = Span::new(self.at, string_end(text, self.at));
        self.at = key.range().end + 1;
        self.eat(b':')?;
        let mut start = self.at;
        if *text.get(start)? == b' ' {
            start = skip(text, start, |byte| byte == b' ');
        }
        let (kind, start, end) = match text.get(start)? {
            b'"' => (Kind::Quoted, start + 1, string_end(text, start + 1)),
            b'{' => (Kind::Object, start, nested_end(text, start)),
            b'[' => (Kind::Array, start, nested_end(text, start)),
            _ => (Kind::Bare, start, skip(text, start, |byte| !matches!(byte, b',' | b'}' | b' '))),
        };
        self.at = end + usize::from(kind == Kind::Quoted);
        self.eat(b',');
        Some(Member { key, value: Span::new(start, end), kind })
    }
}

/// The index of the quote that closes the string whose content starts at `start`.
#[inline(always)]
pub fn string_end(text: &[u8], start: usize) -> usize {
    let mut at = find_either(text, start, b'"', b'\\');
    while text.get(at) == Some(&b'\\') {
        at = find_either(text, at + 2, b'"', b'\\');
    }
    at
}

/// As [`string_end`], but quicker where many quotes are escaped. `start` follows the opening quote.
#[inline(always)]
pub fn long_string_end(text: &[u8], start: usize) -> usize {
    let mut at = start;
    while let Some(window) = text.get(at - 1..).and_then(<[u8]>::first_chunk::<17>)
        && let Some((before, here)) = window.first_chunk().zip(window.last_chunk())
    {
        let is = |bytes: &[u8; 16], byte: u8| lanes(bytes).simd_eq(u8x16::splat(byte));
        let is_escaped = is(before, b'\\');
        // Until two backslashes meet, each starts an escape.
        let stops = (is(here, b'"') & !is_escaped | is(here, b'\\') & is_escaped).to_bitmask();
        if stops != 0 {
            at += stops.trailing_zeros() as usize;
            break;
        }
        at += 16;
    }
    string_end(text, at - usize::from(text.get(at - 1) == Some(&b'\\')))
}

/// The index just past the object or array that opens at `start`.
pub fn nested_end(text: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0_u32);
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => at = string_end(text, at + 1),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return at + 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_end_a_string_at_the_same_quote() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let parts = [r#"\""#, r#"\""#, r"\n", "a", "abcdefg", "abcdefg", r"\\", r"\", "\""];
            let most = rng.usize(6..=parts.len());
            let text: String =
                ["\""].into_iter().chain((0..rng.usize(..30)).map(|_| parts[rng.usize(..most)])).collect();
            assert_eq!(long_string_end(text.as_bytes(), 1), string_end(text.as_bytes(), 1), "{text}");
        }
    }
}
