//! Turns runs of lines into entries: opens their envelopes, and hands each line to its stream.

use std::ops::Range;
use std::rc::Rc;

use memchr::memchr;

use super::entry::{Origin, Sink};
use super::json_block::{Fit, JsonBlock};
use super::layers::{Layers, TOP};
use super::line_ends::LineEnds;
use super::records::Record;
use super::stream::{Output, Shared, Text};
use super::timeline::{Timeline, better_time};
use crate::bytes::skip;
use crate::format::decode::{self, ESCAPE, strip_codes};
use crate::format::{Depth, Envelope, Line, Outer, Parser, unpack};
use crate::level_scale::LevelScale;

/// A line inside more envelopes than this is read as it stands.
const MOST_ENVELOPES: u8 = 16;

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

pub struct Reader {
    shared: Shared,
    layers: Layers,
    line_count: u64,
    uncoloured: Vec<u8>,
}

impl Reader {
    pub fn new(parser: Parser, timeline: Timeline, level_scale: Option<LevelScale>, longest_entry: usize) -> Self {
        let shared = Shared { parser, timeline, level_scale, longest_entry };
        Self { shared, layers: Layers::new(), line_count: 0, uncoloured: Vec::new() }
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
        let has_codes = memchr(ESCAPE, run).is_some();
        let (mut line_ends, mut at) = (LineEnds::new(run), 0);
        while let Some(ends) = line_ends.next_batch() {
            for end in ends.iter().map(|end| *end as usize) {
                self.read_raw_line(at..end, offset, has_codes, out);
                self.line_count += u64::from(end < run.len());
                at = end + 1;
            }
        }
        if ends_at_cut {
            self.close_inner(out);
            self.layers.all[TOP].stream.close(out);
        } else {
            self.bound_memory(out);
            self.layers.all[TOP].stream.detach(run);
        }
    }

    /// Reads a record of a file that is not divided into lines.
    pub fn read_record(&mut self, record: &Record, sink: &mut impl Sink) {
        let out = &mut Output { run: &[], sink };
        let origin = Origin { offset: record.offset, line: record.line, part: record.part, ..Origin::default() };
        self.read_uncoloured(record.text, &origin, out);
        if record.was_cut {
            self.layers.all[TOP].stream.mark_cut();
        }
        self.bound_memory(out);
    }

    /// Reads a line whose envelope is not written in it, as when an engine sends the stamp and the stream beside it.
    pub fn read_wrapped(&mut self, envelope: &Envelope, line: &[u8], origin: &Origin, sink: &mut impl Sink) {
        let out = &mut Output { run: &[], sink };
        self.unwrap(TOP, envelope, line, origin, out);
        if let Some(mark) = self.layers.eviction_mark() {
            self.close_layers(mark, out);
        }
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

    fn bound_memory(&mut self, out: &mut Output<impl Sink>) {
        if self.layers.bytes_held() > 2 * self.shared.longest_entry {
            self.close_layers(u64::MAX, out);
        }
    }

    #[inline(always)]
    fn read_raw_line(&mut self, range: Range<usize>, offset: u64, has_codes: bool, out: &mut Output<impl Sink>) {
        let whole = trim(&out.run[range]);
        let start = whole.as_ptr().addr() - out.run.as_ptr().addr();
        let line = &whole[..whole.len().min(self.shared.longest_entry)];
        let origin = Origin { offset: offset + start as u64, line: self.line_count, ..Origin::default() };
        if has_codes && memchr(ESCAPE, line).is_some() {
            self.read_uncoloured(line, &origin, out);
        } else {
            self.read_top_line(Text { line, in_run: Some(start..start + line.len()) }, &origin, out);
        }
        if line.len() < whole.len() {
            self.layers.all[TOP].stream.mark_cut();
        }
    }

    #[inline(never)]
    fn read_uncoloured(&mut self, line: &[u8], origin: &Origin, out: &mut Output<impl Sink>) {
        let mut uncoloured = std::mem::take(&mut self.uncoloured);
        line.clone_into(&mut uncoloured);
        strip_codes(&mut uncoloured);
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
                self.layers.all[TOP].stream.start_inline(*head, text, origin, &mut self.shared, out);
            }
            _ => {
                self.dispatch(TOP, &kind, text, origin, out);
                if let Some(mark) = self.layers.eviction_mark() {
                    self.close_layers(mark, out);
                }
            }
        }
    }

    fn read_line(&mut self, layer: usize, line: &[u8], origin: &Origin, out: &mut Output<impl Sink>) {
        let kind = self.shared.parser.classify(line, Depth::Everything);
        self.dispatch(layer, &kind, Text::apart(line), origin, out);
    }

    #[inline(never)]
    fn dispatch(&mut self, layer: usize, kind: &Line, text: Text, origin: &Origin, out: &mut Output<impl Sink>) {
        match kind {
            Line::Wrapped(envelope) if origin.nesting < MOST_ENVELOPES => {
                return self.unwrap(layer, envelope, text.line, origin, out);
            }
            _ if self.layers.all[layer].block.is_some() && self.add_to_block(layer, text.line, out) => return,
            _ => {}
        }
        let layer = &mut self.layers.all[layer];
        match kind {
            Line::Packed => {
                let mut origin = *origin;
                unpack(text.line, |line| {
                    let head = self.shared.parser.lone_head(line);
                    layer.stream.start(head, Text::apart(line), &origin, &mut self.shared, out);
                    origin.part = origin.part.saturating_add(1);
                });
            }
            Line::Other if JsonBlock::is_opened_by(text.line) => layer.block = Some(JsonBlock::new(text.line, *origin)),
            _ => layer.stream.take(kind, text, origin, &mut self.shared, out),
        }
    }

    fn unwrap(
        &mut self,
        parent: usize,
        envelope: &Envelope,
        line: &[u8],
        origin: &Origin,
        out: &mut Output<impl Sink>,
    ) {
        let head = envelope.head;
        let mut origin = Origin {
            nesting: origin.nesting + 1,
            time: better_time(head.time, origin.time).map(|time| self.shared.timeline.place(time)),
            level: head.level.or(origin.level),
            is_message: origin.is_message || envelope.is_message,
            continues_message: false,
            ..*origin
        };
        origin.envelopes.add(head.format);
        let Some(stream) = envelope.stream else { return self.read_line(parent, head.body.of(line), &origin, out) };

        let index = self.layers.inside(parent, envelope, stream, line);
        let own_outer = || envelope.is_message.then(|| Rc::new(Outer { head, line: line.into() }));
        let outer = self.layers.all[parent].stream.outer.clone().or_else(own_outer);
        let layer = &mut self.layers.all[index];
        layer.stream.outer = outer;
        layer.first_fragment.get_or_insert(origin);
        let is_whole = decode::unwrap(envelope.content, head.body.of(line), &mut layer.fragments);
        layer.fragments.truncate(self.shared.longest_entry + 1);
        if is_whole {
            self.read_fragments(index, out);
        }
    }

    fn read_fragments(&mut self, index: usize, out: &mut Output<impl Sink>) {
        let Some(mut origin) = self.layers.all[index].first_fragment.take() else { return };
        let mut text = std::mem::take(&mut self.layers.all[index].fragments);
        let was_cut = text.len() > self.shared.longest_entry;
        strip_codes(&mut text);
        for line in text.strip_suffix(b"\n").unwrap_or(&text).split(|byte| *byte == b'\n') {
            self.read_line(index, trim(line), &origin, out);
            origin.part = origin.part.saturating_add(1);
            origin.continues_message = origin.is_message && (origin.continues_message || !line.is_empty());
        }
        let layer = &mut self.layers.all[index];
        if was_cut {
            layer.stream.mark_cut();
        }
        text.clear();
        text.shrink_to(4096);
        layer.fragments = text;
    }

    /// Returns whether the line was part of the layer's open block.
    fn add_to_block(&mut self, index: usize, line: &[u8], out: &mut Output<impl Sink>) -> bool {
        let Some(block) = &mut self.layers.all[index].block else { return false };
        let fit = block.offer(line, self.shared.longest_entry);
        if fit != Fit::Inside {
            self.close_block(index, out);
        }
        fit != Fit::Outside
    }

    fn close_block(&mut self, index: usize, out: &mut Output<impl Sink>) {
        let Some(block) = self.layers.all[index].block.take() else { return };
        let line = block.on_one_line();
        let kind = self.shared.parser.classify(&line, Depth::Everything);
        let stream = &mut self.layers.all[index].stream;
        // Under a line of text, an object is more often the data that the line speaks of.
        let is_record = match &kind {
            Line::Head(head) if stream.is_open_ended() => head.time.is_some() && !head.level_at.is_empty(),
            Line::Other => false,
            _ => true,
        };
        if is_record {
            return self.dispatch(index, &kind, Text::apart(&line), &block.origin, out);
        }
        for (number, line) in block.lines().enumerate() {
            if number == 0 {
                stream.take(&Line::Other, Text::apart(line), &block.origin, &mut self.shared, out);
            } else {
                stream.append(Text::apart(line), out.run, self.shared.longest_entry);
            }
        }
    }

    /// Closes everything but the entry that is open at the top.
    #[inline(never)]
    fn close_inner(&mut self, out: &mut Output<impl Sink>) {
        self.close_block(TOP, out);
        self.close_layers(u64::MAX, out);
    }

    /// Closes the layers that were last used before `mark`.
    fn close_layers(&mut self, mark: u64, out: &mut Output<impl Sink>) {
        // What is left in one layer may be a line for another, which may be new.
        let mut index = 0;
        while index < self.layers.all.len() {
            if self.layers.is_evicted(index, mark) {
                self.read_fragments(index, out);
                self.close_block(index, out);
            }
            index += 1;
        }
        for index in 0..self.layers.all.len() {
            if self.layers.is_evicted(index, mark) {
                self.layers.all[index].stream.close(out);
            }
        }
        self.layers.evict(mark);
    }
}
