//! Finds a string in raw bytes, whatever its ASCII case, sixteen bytes at a time.
//!
//! The regex crate has no vector search for this in WebAssembly.

use memchr::arch::all::packedpair::Pair;
use wide::u8x16;

use crate::bytes::{first_of_eight, lanes, skip};
use crate::format::decode::{ESCAPE, code_unit, sequence_end};

/// The bit in which a letter's two cases differ.
const CASE: u8 = 0x20;
const STEP: usize = 32;
const GROUP: usize = 64 * STEP;

/// Text from its start, from its second byte, and from each probe's offset.
type Views<'a, const N: usize> = [&'a [u8; N]; 4];

pub struct Needle {
    /// In lower case, and not empty.
    text: Vec<u8>,
    /// The offsets of two rare bytes, which are compared along with its first.
    probes: [usize; 2],
}

impl Needle {
    pub fn new(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().into_bytes();
        let last = text.len().checked_sub(1)?.min(255);
        let rarest = Pair::new(&text[1..]).map_or(last, |pair| usize::from(pair.index1()) + 1);
        Some(Self { text, probes: [rarest, if rarest == last { last.div_ceil(2) } else { last }] })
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
                // A JSON object that is printed on many lines is joined at these.
                || matches!(character, '{' | '}' | '[' | ']' | ',')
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
        self.search::<true>(bytes).is_some_and(|at| !starts_code(&bytes[at..]) || self.might_be_among_codes(bytes))
    }

    /// A colour code may stand between any two of the needle's bytes.
    #[inline(never)]
    fn might_be_among_codes(&self, bytes: &[u8]) -> bool {
        let [first, second] = [0, 1].map(|at| u8x16::splat(self.text.get(at).unwrap_or(&0) | CASE));
        let is_here = |at: usize| {
            let rest = &bytes[at..];
            match code_unit(rest) {
                Some(0x1b) => escaped_code_length(rest).is_none(),
                Some(unit) => self.could_be_hidden_by(unit),
                None => self.is_among_codes_at(rest),
            }
        };
        let mut at = 0;
        while let Some(window) = bytes[at..].first_chunk::<17>().filter(|_| self.text.len() > 1)
            && let Some((here, next)) = window.first_chunk().zip(window.last_chunk())
        {
            let (here, next, case) = (lanes(here), lanes(next), u8x16::splat(CASE));
            let is = |bytes: u8x16, byte: u8| bytes.simd_eq(u8x16::splat(byte));
            let goes_on = (next | case).simd_eq(second) | is(next, ESCAPE) | is(next, b'\\');
            let mut suspects = ((here | case).simd_eq(first) & goes_on | is(here, b'\\') & is(next, b'u')).to_bitmask();
            while suspects != 0 {
                if is_here(at + suspects.trailing_zeros() as usize) {
                    return true;
                }
                suspects &= suspects - 1;
            }
            at += 16;
        }
        (at..bytes.len()).any(is_here)
    }

    fn is_among_codes_at(&self, mut rest: &[u8]) -> bool {
        let mut wanted = &self.text[..];
        while let [next, others @ ..] = wanted {
            let length = match rest {
                [byte, ..] if byte.to_ascii_lowercase() == *next => {
                    wanted = others;
                    1
                }
                _ if wanted.len() == self.text.len() => return false,
                [ESCAPE, ..] => sequence_end(rest, 0),
                _ => match escaped_code_length(rest) {
                    Some(length) => length,
                    None => return false,
                },
            };
            rest = &rest[length..];
        }
        true
    }

    fn could_be_hidden_by(&self, unit: u16) -> bool {
        match u8::try_from(unit) {
            // An escaped backslash may start another escape, inside an envelope.
            Ok(byte) if byte.is_ascii() => {
                matches!(byte, ESCAPE | b'\\') || self.text.contains(&byte.to_ascii_lowercase())
            }
            _ => !self.text.is_ascii(),
        }
    }

    fn search<const OR_CODES: bool>(&self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            let rest = &bytes[at..];
            let (length, suspect) = if let Some(views) = self.views(rest) {
                (GROUP, self.first_in_group::<OR_CODES>(views))
            } else if let Some(views) = self.views::<STEP>(rest) {
                (STEP, Self::first_in_step::<OR_CODES>(views, self.wanted()))
            } else {
                break;
            };
            match suspect {
                Some(suspect) if self.is_at::<OR_CODES>(&rest[suspect..]) => return Some(at + suspect),
                Some(suspect) => at += suspect + 1,
                None => at += length,
            }
        }
        let is_suspect =
            |at: &usize| bytes[*at] | CASE == self.text[0] | CASE || OR_CODES && matches!(bytes[*at], ESCAPE | b'\\');
        (at..bytes.len()).filter(is_suspect).find(|at| self.is_at::<OR_CODES>(&bytes[*at..]))
    }

    #[inline(always)]
    fn views<'a, const N: usize>(&self, bytes: &'a [u8]) -> Option<Views<'a, N>> {
        let from = |offset: usize| bytes.get(offset..)?.first_chunk();
        Some([from(0)?, from(1)?, from(self.probes[0])?, from(self.probes[1])?])
    }

    #[inline(always)]
    fn wanted(&self) -> [u8x16; 3] {
        let at = |offset: usize| u8x16::splat(self.text[offset]);
        [at(0), at(self.probes[0]), at(self.probes[1])]
    }

    #[inline(never)]
    fn first_in_group<const OR_CODES: bool>(&self, [here, next, a, b]: Views<GROUP>) -> Option<usize> {
        let wanted = self.wanted();
        first_of_eight(
            #[inline(always)]
            |eighth| {
                first_of_eight(
                    #[inline(always)]
                    |step| {
                        let index = 8 * eighth + step;
                        let views = [part(here, index), part(next, index), part(a, index), part(b, index)];
                        Some(index * STEP + Self::first_in_step::<OR_CODES>(views, wanted)?)
                    },
                )
            },
        )
    }

    /// The first place where the probed bytes agree, or a code starts.
    #[inline(always)]
    fn first_in_step<const OR_CODES: bool>(views: Views<STEP>, wanted: [u8x16; 3]) -> Option<usize> {
        // A lane is zero where there is a suspect.
        let distance = |half: usize| {
            let load = |view: usize| lanes(&views[view].as_chunks().0[half]);
            let probed = ((load(0) ^ wanted[0]) | (load(2) ^ wanted[1]) | (load(3) ^ wanted[2])) & u8x16::splat(!CASE);
            let from = |view: usize, byte: u8| load(view) ^ u8x16::splat(byte);
            if OR_CODES { probed.min(from(0, ESCAPE)).min(from(0, b'\\') | from(1, b'u')) } else { probed }
        };
        let (low, high) = (distance(0), distance(1));
        let zeros = |distance: u8x16| distance.simd_eq(u8x16::splat(0));
        zeros(low.min(high))
            .any()
            .then(|| (zeros(low).to_bitmask() | zeros(high).to_bitmask() << 16).trailing_zeros() as usize)
    }

    #[inline]
    fn is_at<const OR_CODES: bool>(&self, rest: &[u8]) -> bool {
        rest.get(..self.text.len()).is_some_and(|start| start.eq_ignore_ascii_case(&self.text))
            || OR_CODES && (rest[0] == ESCAPE || code_unit(rest).is_some_and(|unit| self.could_be_hidden_by(unit)))
    }
}

#[inline(always)]
fn part(group: &[u8; GROUP], index: usize) -> &[u8; STEP] {
    &group.as_chunks().0[index]
}

fn starts_code(text: &[u8]) -> bool {
    text[0] == ESCAPE || code_unit(text) == Some(ESCAPE.into())
}

/// The length of a colour code that is escaped for JSON, once or more, as in `\u001b[31m`.
fn escaped_code_length(text: &[u8]) -> Option<usize> {
    let start = skip(text, 0, |byte| byte == b'\\').checked_sub(1)?;
    code_unit(&text[start..]).filter(|unit| *unit == u16::from(ESCAPE))?;
    let end = skip(text, start + 7, |byte| byte.is_ascii_digit() || byte == b';');
    (text.get(start + 6) == Some(&b'[') && text.get(end)?.is_ascii_alphabetic()).then_some(end + 1)
}
