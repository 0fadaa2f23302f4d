//! Byte searches that inline into the per-line loops, where a call would cost more than the search.

use wide::u8x16;

#[inline(always)]
pub fn lanes(bytes: &[u8; 16]) -> u8x16 {
    u8x16::from_array(*bytes)
}

/// The index of the first `a` or `b` at or after `from`, or else the length.
#[inline(always)]
pub fn find_either(bytes: &[u8], from: usize, a: u8, b: u8) -> usize {
    let mut at = from;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let chunk = lanes(chunk);
        let found = (chunk.simd_eq(u8x16::splat(a)) | chunk.simd_eq(u8x16::splat(b))).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
    while at < bytes.len() && bytes[at] != a && bytes[at] != b {
        at += 1;
    }
    at.min(bytes.len())
}

/// The index of the first `byte` at or after `from`, or else the length.
#[inline(always)]
pub fn find(bytes: &[u8], from: usize, byte: u8) -> usize {
    find_either(bytes, from, byte, byte)
}

/// The index of the first digit at or after `from`, or else the length.
#[inline(always)]
pub fn find_digit(bytes: &[u8], from: usize) -> usize {
    let mut at = from;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let excess = (lanes(chunk) - u8x16::splat(b'0')).saturating_sub(u8x16::splat(9));
        let found = excess.simd_eq(u8x16::splat(0)).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
    skip(bytes, at, |byte| !byte.is_ascii_digit())
}

/// The end of the name that starts at `from`: letters, digits, `.`, `_`, `$` and `also`.
#[inline(always)]
pub fn skip_name(bytes: &[u8], from: usize, also: u8) -> usize {
    let mut at = from;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let chunk = lanes(chunk);
        let is = |byte: u8| chunk.simd_eq(u8x16::splat(byte));
        let is_within = |bytes: u8x16, low: u8, high: u8| {
            (bytes - u8x16::splat(low)).saturating_sub(u8x16::splat(high - low)).simd_eq(u8x16::splat(0))
        };
        let is_letter = is_within(chunk | u8x16::splat(b'a' - b'A'), b'a', b'z');
        let in_name = is_letter | is_within(chunk, b'0', b'9') | is(b'.') | is(b'_') | is(b'$') | is(also);
        let length = in_name.to_bitmask().trailing_ones() as usize;
        at += length;
        if length < 16 {
            return at;
        }
    }
    skip(bytes, at, |byte| is_name_byte(byte, also))
}

#[inline(always)]
pub fn is_name_byte(byte: u8, also: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$') || byte == also
}

/// The first of eight steps to give something. The sandbox checks the clock at each turn of a
/// loop, and keeps no vector in a register across that, so the hottest loops are written out.
#[inline(always)]
pub fn first_of_eight<T>(mut step: impl FnMut(usize) -> Option<T>) -> Option<T> {
    macro_rules! steps {
        ($($index:literal)*) => { $(if let found @ Some(_) = step($index) { return found; })* };
    }
    steps!(0 1 2 3 4 5 6 7);
    None
}

/// The index of the first byte at or after `from` that `skipped` refuses, or else the length.
#[inline(always)]
pub fn skip(bytes: &[u8], from: usize, skipped: impl Fn(u8) -> bool) -> usize {
    let mut at = from;
    while at < bytes.len() && skipped(bytes[at]) {
        at += 1;
    }
    at
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(bytes, part).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_the_same_byte_however_long_it_is() {
        for length in 0..40 {
            for byte in 0..=u8::MAX {
                let text = [&b"aZ09._$\\".repeat(5)[..length], &[byte], &[b' '; 20]].concat();
                let expected = length + usize::from(is_name_byte(byte, b'\\'));
                assert_eq!(skip_name(&text, 0, b'\\'), expected, "{length} {byte}");
                assert_eq!(skip_name(&text[..=length], 0, b'\\'), expected, "{length} {byte}");
            }
        }
    }
}
