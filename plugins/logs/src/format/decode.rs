//! Undoes escapes, colour codes and line endings.

use memchr::{memchr, memchr2, memchr3};
use wide::u8x16;

use super::{Content, Format, Syntax};
use crate::bytes::{copy_until, find, find_either, padded, skip, write_without};

pub const ESCAPE: u8 = 0x1b;

/// Appends `text` with its JSON escapes undone. One that is not valid stays as it is.
pub fn unescape(text: &[u8], out: &mut Vec<u8>) {
    // Nothing grows by being unescaped, and whole chunks are written where only their starts count.
    let start = out.len();
    out.resize(start + text.len() + 16, 0);
    let room = &mut out[start..];
    let (mut read, mut written) = (0, 0);
    while read < text.len() {
        let here = padded(text, read);
        let backslashes = here.simd_eq(u8x16::splat(b'\\')).to_bitmask();
        if backslashes == 0 {
            room[written..][..16].copy_from_slice(here.as_array());
            written += 16.min(text.len() - read);
            read += 16;
            continue;
        }
        let next = padded(text, read + 1);
        // JSON inside JSON has many escaped quotes, so these take no branch.
        let others = backslashes & !next.simd_eq(u8x16::splat(b'"')).to_bitmask();
        let length = ((others | 1 << 16).trailing_zeros() as usize).min(text.len() - read);
        let left_out = backslashes & ((1 << length) - 1);
        write_without(here, left_out as u16, &mut room[written..]);
        written += length - left_out.count_ones() as usize;
        read += length;
        if others != 0 {
            let (character, length) = first_escape(&text[read..]);
            written += character.encode_utf8(&mut room[written..]).len();
            read += length;
        }
    }
    out.truncate(start + written);
}

/// The character that `text` starts by escaping, or else its backslash, and how many bytes that takes.
#[inline(always)]
fn first_escape(text: &[u8]) -> (char, usize) {
    match text.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(byte @ (b'\\' | b'/')) => (char::from(*byte), 2),
        _ => unicode_escape(text).unwrap_or(('\\', 1)),
    }
}

/// Whether `text` is one whole line, in which [`unwrap`] would change nothing.
#[inline]
pub fn is_verbatim(content: Content, text: &[u8]) -> bool {
    content == Content::Plain || content == Content::Syslog && find(text, 0, b'#') == text.len()
}

/// Whether [`strip_codes`] may change `text`.
#[inline]
pub fn has_codes(text: &[u8]) -> bool {
    find_either(text, 0, ESCAPE, b'\r') < text.len()
}

/// Appends the line that an envelope holds, and says whether that line is now whole.
pub fn unwrap(content: Content, text: &[u8], out: &mut Vec<u8>) -> bool {
    match content {
        Content::Plain | Content::Partial => out.extend_from_slice(text),
        Content::JsonString | Content::JsonFragment => unescape(text, out),
        Content::ByteList => match serde_json::from_slice::<Vec<u8>>(text) {
            Ok(bytes) => out.extend(bytes),
            Err(_) => out.extend_from_slice(text),
        },
        Content::Syslog => unescape_octal(text, out),
    }
    match content {
        Content::Partial => false,
        Content::JsonFragment => out.ends_with(b"\n"),
        _ => true,
    }
}

/// Only the control characters that programs write are undone, since `#012` may also be an order's number.
fn unescape_octal(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr(b'#', text) {
        out.extend_from_slice(&text[..at]);
        let (byte, length) = match text[at..] {
            [_, b'0', b'1', b'1', ..] => (b'\t', 4),
            [_, b'0', b'1', b'2', ..] => (b'\n', 4),
            [_, b'0', b'1', b'5', ..] => (b'\r', 4),
            [_, b'0', b'3', b'3', b'[', ..] => (ESCAPE, 4),
            _ => (b'#', 1),
        };
        out.push(byte);
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
}

/// The code unit of the `\uXXXX` that `text` starts with.
#[inline]
pub fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
}

fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    let first = code_unit(text)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, 6));
    }
    let units = [first, code_unit(&text[6..]).unwrap_or(0)];
    let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, 6 * character.len_utf16()))
}

/// Removes terminal escape sequences, and each carriage return that ends a line.
#[inline]
pub fn strip_codes(text: &mut Vec<u8>) {
    if has_codes(text) {
        let coded = std::mem::replace(text, Vec::with_capacity(text.len() + 16));
        append_without_codes(&coded, text);
    }
}

/// Appends what [`strip_codes`] would leave of `text`.
pub fn append_without_codes(text: &[u8], out: &mut Vec<u8>) {
    let mut at = 0;
    loop {
        at = copy_until(text, at, ESCAPE, b'\r', out);
        at = match text[at..] {
            [] => return,
            [ESCAPE, b'[', b'0'..=b'9', b'm', ..] => at + 4,
            [ESCAPE, b'[', b'0'..=b'9', b'0'..=b'9', b'm', ..] => at + 5,
            [ESCAPE, ..] => sequence_end(text, at),
            [_] | [_, b'\n' | b'\r', ..] => at + 1,
            _ => {
                out.push(b'\r');
                at + 1
            }
        };
    }
}

/// Where the escape sequence at `start` ends.
pub fn sequence_end(text: &[u8], start: usize) -> usize {
    match text.get(start + 1) {
        Some(b'[') => {
            let end = skip(text, start + 2, |byte| (0x20..0x40).contains(&byte));
            end + usize::from(text.get(end).is_some_and(|byte| (0x40..0x7f).contains(byte)))
        }
        // A title or a link. One that is never closed hides nothing.
        Some(b']') => match memchr3(7, ESCAPE, b'\n', &text[start + 2..]).map(|at| start + 2 + at) {
            Some(end) if text[end] == 7 => end + 1,
            Some(end) if text[end..].starts_with(b"\x1b\\") => end + 2,
            _ => start + 1,
        },
        Some(b'(') if text.get(start + 2) == Some(&b'B') => start + 3,
        _ => start + 1,
    }
}

/// An entry's text as `keyword` and `regex` see it. `buffer` is used only if something changes.
pub fn decoded<'a>(format: Format, text: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    // A line of text may end in JSON or logfmt of its own, but a backslash elsewhere is no escape.
    let has_escapes = |text: &[u8]| format.traits().syntax != Syntax::Text || crate::bytes::contains(text, b"{\"");
    if memchr2(b'\\', b'\r', text).is_none() {
        return text;
    }
    buffer.clear();
    if has_escapes(text) {
        unescape(text, buffer);
    } else {
        buffer.extend_from_slice(text);
    }
    strip_codes(buffer);
    buffer
}
