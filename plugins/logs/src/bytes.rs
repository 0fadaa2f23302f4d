//! Byte searches that inline into the per-line loops, where a call would cost more than the search.

use wide::bytemuck::cast;
use wide::{u8x16, u64x2};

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
    // The last sixteen again, since a loop over the few that are left costs more.
    if let Some(last) = bytes.last_chunk().filter(|_| at < bytes.len()) {
        let found = (lanes(last).simd_eq(u8x16::splat(a)) | lanes(last).simd_eq(u8x16::splat(b))).to_bitmask();
        return at + ((found | 1 << 16) >> (at + 16 - bytes.len())).trailing_zeros() as usize;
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

/// Appends the bytes from `from` up to the first `a` or `b`, and returns that one's index, or else the length.
#[inline(always)]
pub fn copy_until(bytes: &[u8], from: usize, a: u8, b: u8, out: &mut Vec<u8>) -> usize {
    let mut at = from;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let found = (lanes(chunk).simd_eq(u8x16::splat(a)) | lanes(chunk).simd_eq(u8x16::splat(b))).to_bitmask();
        // A copy of a fixed length is one store, where any other is a call out of the sandbox.
        out.extend_from_slice(chunk);
        if found != 0 {
            let length = found.trailing_zeros() as usize;
            out.truncate(out.len() - 16 + length);
            return at + length;
        }
        at += 16;
    }
    let end = find_either(bytes, at, a, b);
    if at < end {
        out.extend_from_slice(padded(bytes, at).as_array());
        out.truncate(out.len() - 16 + end - at);
    }
    end
}

/// Sixteen bytes from `at` on, with zeros for any past the end.
#[inline(always)]
pub fn padded(bytes: &[u8], at: usize) -> u8x16 {
    const PLACES: u8x16 = u8x16::from_array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    let rest = bytes.get(at..).unwrap_or_default();
    match (rest.first_chunk(), bytes.last_chunk()) {
        (Some(chunk), _) => lanes(chunk),
        (_, Some(last)) => lanes(last).shuffle_zeroing(PLACES + u8x16::splat(16 - rest.len() as u8)),
        _ => u8x16::from_array(std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0))),
    }
}

/// Writes the lanes that are not in the set `left_out`, one after another, and then any bytes up to sixteen.
#[inline(always)]
pub fn write_without(bytes: u8x16, left_out: u16, out: &mut [u8]) {
    /// For each set of eight lanes to leave out, the places of the others.
    static KEPT: [u64; 256] = {
        let (mut table, mut step) = ([0; 256], 0);
        while step < 256 * 8 {
            let (set, place) = (step / 8, 7 - step % 8);
            if set >> place & 1 == 0 {
                table[set] = table[set] << 8 | place as u64;
            }
            step += 1;
        }
        table
    };
    let [low, high] = left_out.to_le_bytes();
    let places = u64x2::from_array([KEPT[usize::from(low)], KEPT[usize::from(high)] + 0x0808_0808_0808_0808]);
    let [first, second] = cast::<_, u64x2>(bytes.shuffle(cast(places))).to_array();
    out[..8].copy_from_slice(&first.to_ne_bytes());
    out[low.count_zeros() as usize..][..8].copy_from_slice(&second.to_ne_bytes());
}

/// A bit for each of 64 lanes that `select` picks.
#[inline(always)]
pub fn bits([a, b, c, d]: [u8x16; 4], select: impl Fn(u8x16) -> u8x16) -> u64 {
    let (low, high) =
        (select(a).to_bitmask() | select(b).to_bitmask() << 16, select(c).to_bitmask() | select(d).to_bitmask() << 16);
    u64::from(low) | u64::from(high) << 32
}

/// The lanes whose bytes are from `low` to `high`.
#[inline(always)]
pub fn within(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    (bytes - u8x16::splat(low)).saturating_sub(u8x16::splat(high - low)).simd_eq(u8x16::splat(0))
}

/// The index of the first digit at or after `from`, or else the length.
#[inline(always)]
pub fn find_digit(bytes: &[u8], from: usize) -> usize {
    let mut at = from;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let found = within(lanes(chunk), b'0', b'9').to_bitmask();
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
        let is_letter = within(chunk | u8x16::splat(b'a' - b'A'), b'a', b'z');
        let in_name = is_letter | within(chunk, b'0', b'9') | is(b'.') | is(b'_') | is(b'$') | is(also);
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
