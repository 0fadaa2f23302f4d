//! Finds the few lines whose text a search of the raw bytes could miss, and decodes them.
//!
//! A needle allows for JSON escapes and colour codes. That leaves lines in fragments, the journal's arrays of bytes,
//! syslog's octal codes and OpenTelemetry's batches. Each has a mark that shows through any envelope round it.

use memchr::{memchr, memrchr};
use wide::u8x16;

use super::Sizes;
use super::peel::{Peeler, Visitor, Wrapping};
use super::reader::trim;
use crate::bytes::{first_of_eight, lanes, skip};
use crate::format::{Envelope, Line, Parser, Writer};

/// Three bytes of each mark. No two start with the same low four bits.
const PROBES: [[u8; 3]; 5] = [*b"tre", *b" P ", *b"MES", *b"#03", *b"Log"];
const GROUP: usize = 8 * 16;

pub struct Sifter {
    peeler: Peeler,
    decoded: Decoded,
    reach: u64,
    /// How much text has passed while a fragment was awaited.
    awaited_for: u64,
    pub has_distant_fragments: bool,
}

#[derive(Default)]
struct Decoded {
    text: Vec<u8>,
    /// Whether the line being peeled has a mark.
    is_marked: bool,
}

impl Sifter {
    pub fn new(sizes: Sizes) -> Self {
        let peeler = Peeler::new(sizes.for_piece().longest_entry);
        Self { peeler, decoded: Decoded::default(), reach: sizes.reach, awaited_for: 0, has_distant_fragments: false }
    }

    pub fn awaits_fragment(&self) -> bool {
        self.peeler.awaits_fragment()
    }

    /// Takes the next whole lines. Any text of their entries is in them, or else in what this gives.
    /// It gives `None` if they must be read.
    pub fn hidden_text(&mut self, run: &[u8], parser: &mut Parser) -> Option<&[u8]> {
        self.decoded.text.clear();
        let mut at = 0;
        while at < run.len() {
            let mark = next_mark(run, at, self.awaits_fragment());
            if !self.awaits_fragment() {
                let Some(mark) = mark else { break };
                at += memrchr(b'\n', &run[at..mark]).map_or(0, |feed| feed + 1);
                self.awaited_for = 0;
            }
            let end = memchr(b'\n', &run[at..]).map_or(run.len(), |length| at + length);
            self.awaited_for += (end + 1 - at) as u64;
            self.has_distant_fragments |= self.awaits_fragment() && self.awaited_for > self.reach;
            self.decoded.is_marked = mark.is_some();
            self.peeler.peel(trim(&run[at..end]), parser, &mut self.decoded)?;
            at = end + 1;
        }
        (!self.has_distant_fragments).then_some(&self.decoded.text)
    }
}

impl Visitor for Decoded {
    fn envelope(&mut self, _: &Envelope, line: &[u8], _: Writer) {
        self.keep(line);
    }

    fn line(&mut self, kind: &Line, line: &[u8], _: &Wrapping) -> Option<()> {
        // An envelope or a batch may be printed on many lines.
        let is_member = line.trim_ascii_start().starts_with(b"\"");
        if matches!(kind, Line::Packed) || is_member && self.is_marked {
            return None;
        }
        self.keep(line);
        Some(())
    }
}

impl Decoded {
    fn keep(&mut self, line: &[u8]) {
        self.text.extend_from_slice(line);
        self.text.push(b'\n');
    }
}

/// The first mark from `from` on, or with `is_for_one_line`, in the line there.
fn next_mark(text: &[u8], from: usize, is_for_one_line: bool) -> Option<usize> {
    let end = if is_for_one_line { memchr(b'\n', &text[from..]).map(|length| from + length) } else { None };
    let text = &text[..end.unwrap_or(text.len())];
    let mut at = from;
    while let Some(group) = text[at..].first_chunk() {
        match first_probe(group) {
            Some(probe) if is_mark(text, at + probe) => return Some(at + probe),
            Some(probe) => at += probe + 1,
            None => at += GROUP,
        }
    }
    (at..text.len()).find(|at| is_mark(text, *at))
}

#[inline(always)]
fn first_probe(group: &[u8; GROUP + 2]) -> Option<usize> {
    const fn table(place: usize) -> u8x16 {
        // A byte with these low bits never equals the filler.
        let mut bytes = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let mut index = 0;
        while index < PROBES.len() {
            bytes[PROBES[index][0] as usize % 16] = PROBES[index][place];
            index += 1;
        }
        u8x16::from_array(bytes)
    }
    const TABLES: [u8x16; 3] = [table(0), table(1), table(2)];
    first_of_eight(
        #[inline(always)]
        |step| {
            let load = |place: usize| Some(lanes(group[16 * step + place..].first_chunk()?));
            let slots = load(0)? & u8x16::splat(0xf);
            let distance = |place: usize| Some(load(place)? ^ TABLES[place].shuffle(slots));
            let found = (distance(0)? | distance(1)? | distance(2)?).simd_eq(u8x16::splat(0)).to_bitmask();
            (found != 0).then(|| 16 * step + found.trailing_zeros() as usize)
        },
    )
}

#[inline]
fn is_mark(text: &[u8], at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    match rest {
        // Docker's key `stream`, unless the text before it ends in a line feed.
        [b't', b'r', b'e', b'a', b'm', b'"' | b'\\', ..] => match before {
            [.., b'\\', b'\\', b'n', b'"', b',', b'"', b's'] => true,
            [.., b'\\', b'n', b'"', b',', b'"', b's'] => false,
            _ => before.ends_with(b"\"s"),
        },
        [b' ', b'P', b' ', ..] => matches!(before, [.., b's', b't', b'd', _, _, _]),
        [b'M', b'E', b'S', b'S', b'A', b'G', b'E', after @ ..] => {
            let value = skip(after, 0, |byte| matches!(byte, b'"' | b'\\' | b' ' | b'\t' | b':'));
            after.get(value) == Some(&b'[') && after[..value].contains(&b':')
        }
        [b'#', b'0', b'3', b'3', b'[', ..] => true,
        [b'L', b'o', b'g', b's', ..] => before.ends_with(b"resource"),
        _ => false,
    }
}
