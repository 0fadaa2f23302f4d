//! Walks the `key=value` pairs of a line, passing over any other words.

use super::Span;
use super::json::{Kind, Member, string_end};
use crate::bytes::{find, find_either};

#[inline]
pub fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'@')
}

#[inline]
pub fn starts_with_pair(line: &[u8]) -> bool {
    let end = find_either(line, 0, b'=', b' ');
    end > 0 && line.get(end) == Some(&b'=') && line[..end].iter().all(|byte| is_key_byte(*byte))
}

pub fn pairs(line: &[u8]) -> impl Iterator<Item = Member> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let equals = find(line, at, b'=');
            line.get(equals)?;
            let key_length = line[at..equals].iter().rev().take_while(|byte| is_key_byte(**byte)).count();
            let (kind, start, end) = match line.get(equals + 1) {
                Some(b'"') => (Kind::Quoted, equals + 2, string_end(line, equals + 2)),
                _ => (Kind::Bare, equals + 1, find_either(line, equals + 1, b' ', b'\t')),
            };
            at = line.len().min(end + 1);
            if key_length > 0 {
                return Some(Member {
                    key: Span::new(equals - key_length, equals),
                    value: Span::new(start, end),
                    kind,
                });
            }
        }
    })
}
