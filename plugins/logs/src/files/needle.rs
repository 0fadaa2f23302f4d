//! Finds a string in raw bytes, whatever its ASCII case, sixteen bytes at a time.
//!
//! The regex crate has no vector search for this in WebAssembly.

use memchr::arch::all::packedpair::Pair;
use wide::u8x16;

use crate::bytes::lanes;
use crate::format::decode::{ESCAPE, code_unit};

pub struct Needle {
    /// In lower case, and not empty.
    text: Vec<u8>,
    /// The offsets of its two rarest bytes and of another.
    probes: [usize; 3],
}

impl Needle {
    pub fn new(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().into_bytes();
        let last = text.len().checked_sub(1)?.min(255);
        let [a, b] = Pair::new(&text).map_or([0, 0], |pair| [pair.index1(), pair.index2()].map(usize::from));
        let c = [last, 0, last / 2].into_iter().find(|index| ![a, b].contains(index)).unwrap_or(0);
        Some(Self { text, probes: [a, b, c] })
    }

    /// The longest part of `text` that no logger spells another way, short of a `\u` escape.
    /// With `is_shown`, it also leaves out what a shown message puts between an entry's parts.
    pub fn within(text: &str, is_shown: bool) -> Option<Self> {
        let is_unsafe = |character: char| {
            let has_case = !character.is_ascii() && !character.to_uppercase().eq(character.to_lowercase());
            let is_glue = is_shown && matches!(character, '=' | '.' | ' ');
            has_case
                || is_glue
                || character.is_control()
                || matches!(character, '"' | '\\' | '/' | char::REPLACEMENT_CHARACTER)
        };
        text.split(is_unsafe).max_by_key(|part| part.len()).and_then(Self::new)
    }

    pub fn length(&self) -> usize {
        self.text.len()
    }

    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        self.search::<false>(bytes)
    }

    /// False only if the needle is in neither `bytes` nor what they decode to.
    pub fn might_be_in(&self, bytes: &[u8]) -> bool {
        self.search::<true>(bytes).is_some()
    }

    fn search<const OR_CODES: bool>(&self, bytes: &[u8]) -> Option<usize> {
        const STEP: usize = 64;
        let case_bit = u8x16::splat(0x20);
        let wanted = self.probes.map(|probe| u8x16::splat(self.text[probe] | 0x20));
        let steps = |offset: usize| bytes.get(offset..).unwrap_or_default().as_chunks::<STEP>().0.iter();
        let probed = steps(self.probes[0]).zip(steps(self.probes[1])).zip(steps(self.probes[2]));
        let mut at = 0;
        for (((a, b), c), (here, next)) in probed.zip(steps(0).zip(steps(1))) {
            let candidates = |quarter: usize| {
                let load = |step: &[u8; STEP]| lanes(&step.as_chunks().0[quarter]);
                let probe = |step, index: usize| (load(step) | case_bit).simd_eq(wanted[index]);
                let is = |step, byte| load(step).simd_eq(u8x16::splat(byte));
                let found = probe(a, 0) & probe(b, 1) & probe(c, 2);
                if OR_CODES { found | is(here, ESCAPE) | (is(here, b'\\') & is(next, b'u')) } else { found }
            };
            let quarters = [candidates(0), candidates(1), candidates(2), candidates(3)];
            if (quarters[0] | quarters[1] | quarters[2] | quarters[3]).any() {
                let mask = quarters.iter().rev().fold(0, |mask, quarter| mask << 16 | u64::from(quarter.to_bitmask()));
                if let Some(found) = self.confirm::<OR_CODES>(bytes, at, mask) {
                    return Some(found);
                }
            }
            at += STEP;
        }
        let is_candidate =
            |at: &usize| bytes[*at] | 0x20 == self.text[0] | 0x20 || OR_CODES && matches!(bytes[*at], ESCAPE | b'\\');
        (at..bytes.len()).filter(is_candidate).find(|at| self.is_at::<OR_CODES>(&bytes[*at..]))
    }

    #[inline(never)]
    fn confirm<const OR_CODES: bool>(&self, bytes: &[u8], base: usize, mut mask: u64) -> Option<usize> {
        while mask != 0 {
            let at = base + mask.trailing_zeros() as usize;
            if self.is_at::<OR_CODES>(&bytes[at..]) {
                return Some(at);
            }
            mask &= mask - 1;
        }
        None
    }

    #[inline]
    fn is_at<const OR_CODES: bool>(&self, rest: &[u8]) -> bool {
        let could_hide_it = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => byte == ESCAPE || self.text.contains(&byte.to_ascii_lowercase()),
            _ => !self.text.is_ascii(),
        };
        rest.get(..self.text.len()).is_some_and(|start| start.eq_ignore_ascii_case(&self.text))
            || OR_CODES && (rest[0] == ESCAPE || code_unit(rest).is_some_and(could_hide_it))
    }
}
