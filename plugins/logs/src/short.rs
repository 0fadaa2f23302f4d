//! Copies, compares and hashes short byte strings without a loop or a call, both of which are costly in the sandbox.
//!
//! Four overlapping parts of `N` bytes cover any length from `N` to `4 * N`, with no branch on the length.

#[inline(always)]
fn starts<const N: usize>(length: usize) -> [usize; 4] {
    let step = length / (2 * N) * N;
    [0, step, length - N - step, length - N]
}

/// With the length, they identify the bytes.
#[inline(always)]
pub fn parts<const N: usize>(bytes: &[u8]) -> Option<[[u8; N]; 4]> {
    if !(N..=4 * N).contains(&bytes.len()) {
        return None;
    }
    let [first, second, third, fourth] = starts::<N>(bytes.len());
    let part = |start: usize| bytes.get(start..start + N)?.try_into().ok();
    Some([part(first)?, part(second)?, part(third)?, part(fourth)?])
}

#[inline(always)]
fn put_parts<const N: usize>(parts: [[u8; N]; 4], length: usize, block: &mut [u8; 16]) {
    let [first, second, third, fourth] = starts::<N>(length);
    let mut put = |at: usize, part: &[u8; N]| block[at..at + N].copy_from_slice(part);
    put(first, &parts[0]);
    put(second, &parts[1]);
    put(third, &parts[2]);
    put(fourth, &parts[3]);
}

/// A value that may be missing, and that is replaced for every entry.
#[derive(Default)]
pub struct Cell {
    is_set: bool,
    /// How much of `block` is the value. If none of it is, the value is in `heap`.
    length: usize,
    block: [u8; 16],
    heap: Vec<u8>,
}

impl Cell {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.is_set = false;
        self.length = 0;
    }

    #[inline(always)]
    pub fn set(&mut self, bytes: &[u8]) {
        if let Some(parts) = parts::<4>(bytes) {
            put_parts(parts, bytes.len(), &mut self.block);
        } else if let Some(parts) = parts::<1>(bytes) {
            put_parts(parts, bytes.len(), &mut self.block);
        } else {
            return self.set_long(bytes);
        }
        self.is_set = true;
        self.length = bytes.len();
    }

    #[inline(never)]
    fn set_long(&mut self, bytes: &[u8]) {
        self.rewrite().extend_from_slice(bytes);
    }

    /// Empties the value, for the caller to write it.
    pub fn rewrite(&mut self) -> &mut Vec<u8> {
        self.is_set = true;
        self.length = 0;
        self.heap.clear();
        &mut self.heap
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&[u8]> {
        self.is_set.then(|| if self.length > 0 { &self.block[..self.length.min(16)] } else { &self.heap })
    }

    /// The block that a short value starts, and the value's length.
    #[inline(always)]
    pub fn block(&self) -> Option<(&[u8; 16], usize)> {
        (self.length > 0).then_some((&self.block, self.length))
    }
}

/// A string of 1 to 16 bytes. The default equals none of them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Short {
    length: usize,
    low: u64,
    high: u64,
}

impl Short {
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let [first, second, third, fourth] = match parts::<4>(bytes) {
            Some(parts) => parts,
            None => {
                parts::<1>(bytes).map(|[[first], [second], [third], [fourth]]| [[first, second, third, fourth]; 4])?
            }
        };
        let join = |low, high| u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32;
        Some(Self { length: bytes.len(), low: join(first, second), high: join(third, fourth) })
    }

    /// Whether every byte is from `0` to `?`, which takes in the digits but no letter, sign or point.
    #[inline(always)]
    pub fn is_like_digits(self) -> bool {
        const EACH_BYTE: u64 = u64::MAX / 0xff;
        ((self.low ^ (EACH_BYTE * 0x30)) | (self.high ^ (EACH_BYTE * 0x30))) & (EACH_BYTE * 0xf0) == 0
    }

    /// One that differs from those of the same bytes and another kind.
    #[inline(always)]
    pub fn of_kind(self, kind: u8) -> Self {
        Self { length: self.length | usize::from(kind) << 8, ..self }
    }

    /// Adds it to a hash whose high bits pick a cache's slot. A weak hash will do, since a collision is only a miss.
    #[inline(always)]
    pub fn mix(&self, hash: u64) -> u64 {
        (hash.rotate_left(29) ^ self.low).wrapping_add(self.high.rotate_left(13)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_counts_at_every_length() {
        for length in 0..40 {
            let bytes: Vec<u8> = (1..=length).collect();
            let mut cell = Cell::default();
            cell.set(&bytes);
            assert_eq!(cell.get(), Some(&bytes[..]));
            assert_eq!(Short::of(&bytes).is_some(), (1..=16).contains(&length));
            for at in 0..bytes.len() {
                let mut changed = bytes.clone();
                changed[at] = 0;
                assert_eq!(Short::of(&bytes) != Short::of(&changed), length <= 16);
                assert_eq!(parts::<8>(&bytes) != parts::<8>(&changed), (8..=32).contains(&length));
            }
        }
    }
}
