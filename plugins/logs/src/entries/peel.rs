//! Opens a line's envelopes as the reader does, for those who want the lines inside but no entries.

use foldhash::HashMap;

use super::reader::{MOST_ENVELOPES, lines_in, trim};
use super::timeline::better_time;
use crate::bytes::find;
use crate::format::decode::{self, ESCAPE, append_without_codes, strip_codes};
use crate::format::{Depth, Envelope, Line, Parser, Time, Writer};

/// What its envelopes say of a line.
#[derive(Clone, Copy, Default)]
pub struct Wrapping {
    pub writer: Writer,
    pub nesting: u8,
    pub time: Option<Time>,
    /// Whether an envelope has only a time of day, which the lines above must date.
    pub lacks_date: bool,
    pub is_message: bool,
    /// Whether it follows a line feed inside a message.
    pub continues_message: bool,
}

pub trait Visitor {
    /// Takes an envelope that names its `writer`, before the lines inside it.
    fn envelope(&mut self, envelope: &Envelope, line: &[u8], writer: Writer);

    /// The envelope held only part of a line.
    fn fragment(&mut self, _writer: Writer) {}

    /// Takes a line that holds no other. It may stop the peeling by giving `None`.
    fn line(&mut self, kind: &Line, line: &[u8], wrapping: &Wrapping) -> Option<()>;
}

pub struct Peeler {
    /// It gives up on more text than this, in one line or in all that wait for a fragment.
    longest: usize,
    /// Each line that is arriving in fragments, with the wrapping of the first.
    unfinished: HashMap<Writer, (Vec<u8>, Wrapping)>,
    unfinished_bytes: usize,
    spare_buffers: Vec<Vec<u8>>,
}

impl Peeler {
    pub fn new(longest: usize) -> Self {
        Self { longest, unfinished: HashMap::default(), unfinished_bytes: 0, spare_buffers: Vec::new() }
    }

    #[inline]
    pub fn awaits_fragment(&self) -> bool {
        !self.unfinished.is_empty()
    }

    pub fn awaits_fragment_of(&self, writer: Writer) -> bool {
        self.unfinished.contains_key(&writer)
    }

    pub fn forget_fragments(&mut self) {
        self.unfinished.clear();
        self.unfinished_bytes = 0;
    }

    /// `line` is trimmed.
    #[inline]
    pub fn peel(&mut self, line: &[u8], parser: &mut Parser, visitor: &mut impl Visitor) -> Option<()> {
        if line.len() >= self.longest {
            return None;
        }
        if find(line, 0, ESCAPE) == line.len() {
            return self.open(line, &Wrapping::default(), parser, visitor);
        }
        let mut uncoloured = self.spare_buffers.pop().unwrap_or_default();
        append_without_codes(line, &mut uncoloured);
        self.open(&uncoloured, &Wrapping::default(), parser, visitor)?;
        self.recycle(uncoloured);
        Some(())
    }

    fn open(&mut self, line: &[u8], outer: &Wrapping, parser: &mut Parser, visitor: &mut impl Visitor) -> Option<()> {
        let envelope = match &parser.classify(line, Depth::Time) {
            Line::Wrapped(envelope) if outer.nesting < MOST_ENVELOPES => *envelope,
            kind => return visitor.line(kind, line, outer),
        };
        let (time, inside) = (envelope.head.time, envelope.head.body.of(line));
        let writer = envelope.writer(outer.writer, line);
        let wrapping = Wrapping {
            writer: writer.unwrap_or(outer.writer),
            nesting: outer.nesting + 1,
            time: better_time(time, outer.time),
            lacks_date: outer.lacks_date || time.is_some_and(|time| !time.has_date()),
            is_message: outer.is_message || envelope.is_message,
            continues_message: false,
        };
        let Some(writer) = writer else { return self.open(inside, &wrapping, parser, visitor) };
        visitor.envelope(&envelope, line, writer);

        let earlier = if self.awaits_fragment() { self.unfinished.remove(&writer) } else { None };
        if earlier.is_none() && decode::is_verbatim(envelope.content, inside) && !decode::has_codes(inside) {
            return self.open(trim(inside), &wrapping, parser, visitor);
        }
        let (mut text, mut wrapping) =
            earlier.unwrap_or_else(|| (self.spare_buffers.pop().unwrap_or_default(), wrapping));
        self.unfinished_bytes -= text.len();
        let is_whole = decode::unwrap(envelope.content, inside, &mut text);
        if self.unfinished_bytes + text.len() + self.unfinished.len() >= self.longest {
            return None;
        }
        if !is_whole {
            self.unfinished_bytes += text.len();
            self.unfinished.insert(writer, (text, wrapping));
            visitor.fragment(writer);
            return Some(());
        }
        strip_codes(&mut text);
        for line in lines_in(&text) {
            self.open(trim(line), &wrapping, parser, visitor)?;
            wrapping.continues_message |= wrapping.is_message && !line.is_empty();
        }
        self.recycle(text);
        Some(())
    }

    #[inline]
    fn recycle(&mut self, mut buffer: Vec<u8>) {
        buffer.clear();
        self.spare_buffers.push(buffer);
    }
}
