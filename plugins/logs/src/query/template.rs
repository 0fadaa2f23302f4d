//! A message with the parts that vary taken out.

use wide::u8x16;

use super::exception::has_type_ending;
use crate::bytes::{lanes, skip};

pub const WILDCARD: &str = "<*>";

const IS_WORD: [bool; 256] = {
    let (mut is_word, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        is_word[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'@' | b'_' | b'-' | b'.' | b'%' | b'+');
        byte += 1;
    }
    is_word
};

/// Appends `text` with a wildcard for each word that holds a digit or an `@`, and single spaces.
/// An exception's type, such as `S3Exception`, stays.
#[inline]
pub fn write(text: &[u8], out: &mut Vec<u8>) {
    let is_word = |byte: &u8| IS_WORD[usize::from(*byte)];
    let mut copied = 0;
    while let Some(at) = find_change(text, copied) {
        if is_word(&text[at]) {
            let start =
                text[copied..at].iter().rposition(|byte| !is_word(byte)).map_or(copied, |last| copied + last + 1);
            let end = skip(text, at, |byte| is_word(&byte));
            if has_type_ending(&text[at..end]) {
                out.extend_from_slice(&text[copied..end]);
            } else {
                out.extend_from_slice(&text[copied..start]);
                out.extend_from_slice(WILDCARD.as_bytes());
            }
            copied = end;
        } else {
            out.extend_from_slice(&text[copied..at]);
            out.push(b' ');
            copied = skip(text, at, |byte| byte <= b' ');
        }
    }
    out.extend_from_slice(&text[copied..]);
}

/// The first digit, `@` or control code, or space that more space follows.
#[inline(always)]
fn find_change(text: &[u8], mut at: usize) -> Option<usize> {
    let view = |at: usize| text.get(at..)?.first_chunk().map(lanes);
    while let Some((here, next)) = view(at).zip(view(at + 1)) {
        let is_at_most = |bytes: u8x16, most: u8| bytes.min(u8x16::splat(most)).simd_eq(bytes);
        let varies = is_at_most(here - u8x16::splat(b'0'), 9) | here.simd_eq(u8x16::splat(b'@'));
        let found = (varies | is_at_most(here, b' ' - 1) | is_at_most(here.max(next), b' ')).to_bitmask();
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += 16;
    }
    (at..text.len()).find(|at| matches!(text[*at..], [b'0'..=b'9' | b'@' | ..b' ', ..] | [b' ', ..=b' ', ..]))
}
