//! Times that are written as a count since 1970.

use super::{Time, TimeAssumptions};
use crate::bytes::skip;
use crate::time::{Nanos, SECOND};

/// Reads seconds, milliseconds, microseconds or nanoseconds since 1970, and gives their length.
/// The count of digits tells the unit, for any time from 2001 to 2096.
#[inline]
pub fn parse(text: &[u8]) -> Option<(Time, usize)> {
    if !matches!(text, [b'1'..=b'3', _, _, _, b'0'..=b'9', ..]) {
        return text.strip_prefix(b"@4000000").and_then(tai64n);
    }
    let whole = skip(text, 0, |byte| byte.is_ascii_digit());
    let mut end = whole;
    if text.get(whole) == Some(&b'.') {
        end = skip(text, whole + 1, |byte| byte.is_ascii_digit());
    }
    // Older zap writes `1.7417736e+09`.
    let exponent = [&b"e+09"[..], b"e9", b"E9"].into_iter().find(|exponent| text[end..].starts_with(exponent));
    if !matches!((whole, exponent), (10 | 13 | 16 | 19, None) | (1, Some(_))) {
        return None;
    }
    let digits = text[..whole].iter().chain(text.get(whole + 1..end).unwrap_or_default()).take(19);
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value * 10 + Nanos::from(digit - b'0'), count + 1));
    let time = Time { nanos: value * Nanos::pow(10, 19 - count), assumptions: TimeAssumptions::default() };
    Some((time, end + exponent.map_or(0, <[u8]>::len)))
}

/// The rest of a label that runit, s6 and daemontools write. Their seconds run ten ahead of UTC's.
fn tai64n(text: &[u8]) -> Option<(Time, usize)> {
    let number = |digits: &[u8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let (seconds, nanos) = (number(text.get(..9)?)?, number(text.get(9..17)?)?);
    let nanos = (Nanos::from(seconds) - 10) * SECOND + Nanos::from(nanos);
    Some((Time { nanos, assumptions: TimeAssumptions::default() }, 25))
}

/// Whether a bare number is likelier to be a time than an id: it is from 2010 to 2040.
pub fn is_plausible(time: Time) -> bool {
    (1_262_304_000 * SECOND..2_208_988_800 * SECOND).contains(&time.nanos)
}
