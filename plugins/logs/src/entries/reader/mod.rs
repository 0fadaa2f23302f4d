//! Turns runs of lines into entries: opens their envelopes, and hands each line to its stream.

mod envelopes;
mod json_blocks;

use std::ops::Range;

use memchr::memchr2;

use super::entry::{Origin, Sink};
use super::json_block::JsonBlock;
use super::layers::{Eviction, Layers, TOP};
use super::line_ends::LineEnds;
use super::records::Record;
use super::sizes::Sizes;
use super::stream::{Output, Shared, Text};
use super::timeline::Timeline;
use crate::bytes::{find, skip};
use crate::format::decode::{ESCAPE, append_without_codes};
use crate::format::{Depth, Envelope, Line, Parser, unpack};
use crate::level_scale::LevelScale;

/// A line inside more envelopes than this is read as it stands.
pub const MOST_ENVELOPES: u8 = 16;
/// How much text is read between two looks at the memory that the layers hold.
const MEMORY_CHECK_STEP: u64 = 32 << 10;

/// A line without its carriage return, and without any byte order mark or NULs before it.
#[inline]
pub fn trim(line: &[u8]) -> &[u8] {
    let line = match line {
        [0, ..] => &line[skip(line, 0, |byte| byte == 0)..],
        [0xef, 0xbb, 0xbf, rest @ ..] => rest,
        _ => line,
    };
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// The lines of what an envelope held. There is at least one.
#[inline]
pub fn lines_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let mut start = 0;
    std::iter::from_fn(move || {
        let line = text.get(start..find(text, start, b'\n'))?;
        start += line.len() + 1;
        Some(line)
    })
}

pub struct Reader {
    shared: Shared,
    layers: Layers,
    reach: u64,
    /// Whether the run being read has no colour codes and no carriage returns.
    is_run_plain: bool,
    line_count: u64,
    next_memory_check: u64,
    uncoloured: Vec<u8>,
}

impl Reader {
    pub fn new(parser: Parser, timeline: Timeline, level_scale: Option<LevelScale>, sizes: Sizes) -> Self {
        let shared = Shared { parser, timeline, level_scale, longest_entry: sizes.longest_entry, position: 0..0 };
        let layers = Layers::new();
        Self {
            shared,
            layers,
            reach: sizes.reach,
            is_run_plain: false,
            line_count: 0,
            next_memory_check: 0,
            uncoloured: Vec::new(),
        }
    }

    pub fn parser(&mut self) -> &mut Parser {
        &mut self.shared.parser
    }

    /// Counts lines that were passed over.
    pub fn add_lines(&mut self, count: u64) {
        self.line_count += count;
    }

    /// The number of line feeds so far. Counting starts again from 0.
    pub fn take_line_count(&mut self) -> u64 {
        std::mem::take(&mut self.line_count)
    }

    /// Reads whole lines that start at `offset`. Unless they end at a cut, entries stay open.
    pub fn read(&mut self, run: &[u8], offset: u64, ends_at_cut: bool, sink: &mut impl Sink) {
        let out = &mut Output { run, sink };
        let has_codes = memchr2(ESCAPE, b'\r', run).is_some();
        self.is_run_plain = !has_codes;
        let (mut line_ends, mut at) = (LineEnds::new(run), 0);
        while let Some(ends) = line_ends.next_batch() {
            for end in ends.iter().map(|end| *end as usize) {
                self.read_raw_line(at..end, offset, has_codes, out);
                self.line_count += u64::from(end < run.len());
                at = end + 1;
            }
        }
        if ends_at_cut {
            // What is still open is closed as if by the line at the cut.
            self.advance(&[]);
            self.close_inner(out);
            self.layers.all[TOP].stream.close(out);
        } else {
            self.bound_memory(out);
            for layer in &mut self.layers.all {
                layer.stream.detach(run);
            }
        }
    }

    /// Reads a record of a file that is not divided into lines.
    pub fn read_record(&mut self, record: &Record, sink: &mut impl Sink) {
        let out = &mut Output { run: &[], sink };
        let origin = Origin { offset: record.offset, line: record.line, part: record.part, ..Origin::default() };
        self.advance(record.text);
        self.read_uncoloured(record.text, &origin, out);
        if record.was_cut {
            self.layers.all[TOP].stream.mark_cut();
        }
        self.bound_memory(out);
    }

    /// Reads a line whose envelope is not written in it, as when an engine sends the stamp and the stream beside it.
    pub fn read_wrapped(&mut self, envelope: &Envelope, line: &[u8], origin: &Origin, sink: &mut impl Sink) {
        let out = &mut Output { run: &[], sink };
        self.advance(line);
        self.unwrap(TOP, envelope, Text::apart(line), origin, out);
        self.evict_if_crowded(out);
        self.bound_memory(out);
    }

    /// Closes the entries that are still open.
    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.read(&[], 0, true, sink);
    }

    /// Where the first line in fragments, or JSON object on many lines, starts whose end has not come yet.
    pub fn unfinished_from(&self) -> Option<u64> {
        let layers = self.layers.all.iter();
        let origins = layers.flat_map(|layer| [layer.first_fragment, layer.block.as_ref().map(|block| block.origin)]);
        origins.flatten().map(|origin| origin.offset).min()
    }

    /// Whether the rest of a line in fragments is still to come.
    pub fn awaits_fragment(&self) -> bool {
        self.layers.all.iter().any(|layer| layer.first_fragment.is_some())
    }

    fn bound_memory(&mut self, out: &mut Output<impl Sink>) {
        if self.shared.position.end < self.next_memory_check {
            return;
        }
        self.next_memory_check = self.shared.position.end + MEMORY_CHECK_STEP;
        if self.layers.bytes_held() > 2 * self.shared.longest_entry {
            self.close_layers(Eviction::All, out);
        }
    }

    #[inline]
    fn evict_if_crowded(&mut self, out: &mut Output<impl Sink>) {
        if self.layers.is_crowded() {
            self.close_layers(Eviction::SilentSince(self.horizon()), out);
        }
    }

    #[inline(always)]
    fn advance(&mut self, line: &[u8]) {
        let start = self.shared.position.end;
        self.shared.position = start..start + line.len() as u64 + 1;
    }

    /// The position before which text is out of the current line's reach.
    #[inline]
    fn horizon(&self) -> u64 {
        self.shared.position.start.saturating_sub(self.reach)
    }

    /// Gives a layer the current line, or a fragment. Its entry has ended if it was silent for too long.
    #[inline]
    fn wake(&mut self, index: usize, out: &mut Output<impl Sink>) {
        let last = std::mem::replace(&mut self.layers.all[index].last_own_line, self.shared.position.end);
        if last < self.horizon() {
            self.close_block(index, out);
            self.layers.all[index].stream.close(out);
        }
    }

    #[inline(always)]
    fn read_raw_line(&mut self, range: Range<usize>, offset: u64, has_codes: bool, out: &mut Output<impl Sink>) {
        let whole = trim(&out.run[range]);
        let start = whole.as_ptr().addr() - out.run.as_ptr().addr();
        let line = &whole[..whole.len().min(self.shared.longest_entry)];
        let was_cut = line.len() < whole.len();
        let origin = Origin { offset: offset + start as u64, line: self.line_count, was_cut, ..Origin::default() };
        self.advance(line);
        if has_codes && find(line, 0, ESCAPE) < line.len() {
            self.read_uncoloured(line, &origin, out);
        } else {
            self.read_top_line(Text { line, in_run: Some(start..start + line.len()) }, &origin, out);
        }
        if was_cut {
            self.layers.all[TOP].stream.mark_cut();
        }
    }

    #[inline(never)]
    fn read_uncoloured(&mut self, line: &[u8], origin: &Origin, out: &mut Output<impl Sink>) {
        let mut uncoloured = std::mem::take(&mut self.uncoloured);
        uncoloured.clear();
        append_without_codes(line, &mut uncoloured);
        self.read_top_line(Text::apart(&uncoloured), origin, out);
        self.uncoloured = uncoloured;
    }

    #[inline(always)]
    fn read_top_line(&mut self, text: Text, origin: &Origin, out: &mut Output<impl Sink>) {
        let kind = self.shared.parser.classify(text.line, Depth::Everything);
        let is_simple = self.layers.all.len() == 1 && self.layers.all[TOP].block.is_none();
        match &kind {
            Line::Head(head) if head.is_dated() => {
                // This is what makes the line a cut.
                if !is_simple {
                    self.close_inner(out);
                }
                let top = &mut self.layers.all[TOP];
                top.last_own_line = self.shared.position.end;
                top.stream.start_inline(*head, text, origin, &mut self.shared, out);
            }
            _ => {
                self.dispatch(TOP, &kind, text, origin, out);
                self.evict_if_crowded(out);
            }
        }
    }

    fn read_line(&mut self, layer: usize, text: Text, origin: &Origin, out: &mut Output<impl Sink>) {
        let kind = self.shared.parser.classify(text.line, Depth::Everything);
        self.dispatch(layer, &kind, text, origin, out);
    }

    #[inline(never)]
    fn dispatch(&mut self, layer: usize, kind: &Line, text: Text, origin: &Origin, out: &mut Output<impl Sink>) {
        if let Line::Wrapped(envelope) = kind
            && origin.nesting < MOST_ENVELOPES
        {
            return self.unwrap(layer, envelope, text, origin, out);
        }
        self.wake(layer, out);
        if self.layers.all[layer].block.is_some() && self.add_to_block(layer, text.line, out) {
            return;
        }
        let horizon = self.horizon();
        let layer = &mut self.layers.all[layer];
        if origin.nesting > 0 {
            layer.stream.expire(horizon);
        }
        match kind {
            Line::Packed => {
                let mut origin = *origin;
                unpack(text.line, |line| {
                    let head = self.shared.parser.lone_head(line);
                    layer.stream.start(head, Text::apart(line), &origin, &mut self.shared, out);
                    origin.part = origin.part.saturating_add(1);
                });
            }
            Line::Other if JsonBlock::is_opened_by(text.line) => {
                layer.block = Some(JsonBlock::new(text.line, *origin, layer.stream.outer.clone(), self.shared.now()));
            }
            _ => layer.stream.take(kind, text, origin, &mut self.shared, out),
        }
        if origin.was_cut {
            layer.stream.mark_cut();
        }
    }

    /// Closes everything but the entry that is open at the top.
    #[inline(never)]
    fn close_inner(&mut self, out: &mut Output<impl Sink>) {
        self.close_block(TOP, out);
        self.close_layers(Eviction::All, out);
    }

    #[inline(never)]
    fn close_layers(&mut self, eviction: Eviction, out: &mut Output<impl Sink>) {
        // What is left in one layer may be a line for another, which may be new.
        let mut index = 0;
        while index < self.layers.all.len() {
            if self.layers.is_evicted(index, eviction) {
                self.read_fragments(index, out);
                self.close_block(index, out);
            }
            index += 1;
        }
        for index in 0..self.layers.all.len() {
            if self.layers.is_evicted(index, eviction) {
                self.layers.all[index].stream.close(out);
            }
        }
        self.layers.evict(eviction);
    }
}
