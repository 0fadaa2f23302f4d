//! Lists where lines end, a batch ahead of their reader.
//!
//! A search from each line's start would wait for the search before it, and take a branch that
//! depends on the line's length.

use wide::u8x16;

use crate::bytes::{bits, first_of_eight, lanes};

/// A batch is ready at this many, while its text is still in the fastest cache.
const BATCH: usize = 64;
const GROUP: usize = 512;

pub struct LineEnds<'a> {
    text: &'a [u8],
    listed: usize,
    ends: [u32; BATCH + GROUP + 1],
}

impl<'a> LineEnds<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, listed: 0, ends: [0; _] }
    }

    /// The indexes of the next line feeds. A last line that has none ends at the text's length.
    #[inline(never)]
    pub fn next_batch(&mut self) -> Option<&[u32]> {
        let mut count = 0;
        while count < BATCH && self.listed < self.text.len() {
            let (rest, base) = (&self.text[self.listed..], self.listed as u32);
            let group = &rest[..rest.len().min(GROUP)];
            let room = &mut self.ends[count..];
            let sparse = group.first_chunk().zip(room.first_chunk_mut());
            count += sparse
                .and_then(|(group, room)| list_sparse(group, base, room))
                .unwrap_or_else(|| list(group, base, room));
            self.listed += group.len();
            if self.listed == self.text.len() && !group.ends_with(b"\n") {
                self.ends[count] = self.listed as u32;
                count += 1;
            }
        }
        (count > 0).then(|| &self.ends[..count])
    }
}

fn list(group: &[u8], base: u32, room: &mut [u32]) -> usize {
    memchr::memchr_iter(b'\n', group).zip(room).map(|(at, end)| *end = base + at as u32).count()
}

/// Gives up on a group with more than two line feeds in some 64 bytes.
#[inline(never)]
fn list_sparse(group: &[u8; GROUP], base: u32, room: &mut [u32; 18]) -> Option<usize> {
    let mut count = 0;
    let crowded = first_of_eight(
        #[inline(always)]
        |step| {
            let (mask, base) = (line_feeds(&group.as_chunks().0[step]), base + 64 * step as u32);
            // Both are written whether or not they are there, and the next step overwrites false ones.
            room[count % 16] = base + mask.trailing_zeros();
            room[count % 16 + 1] = base + (mask & mask.wrapping_sub(1)).trailing_zeros();
            count += mask.count_ones() as usize;
            (mask.count_ones() > 2).then_some(())
        },
    );
    crowded.is_none().then_some(count)
}

#[inline(always)]
fn line_feeds(bytes: &[u8; 64]) -> u64 {
    let quarters = bytes.as_chunks().0;
    let quarters = [lanes(&quarters[0]), lanes(&quarters[1]), lanes(&quarters[2]), lanes(&quarters[3])];
    bits(quarters, |bytes| bytes.simd_eq(u8x16::splat(b'\n')))
}
