//! Reads a line by the user's layouts, by a shape that it has learned, or by the table of formats.

use std::ops::Range;
use std::rc::Rc;

use super::decode::ESCAPE;
use super::formats::{self, json_line, logfmt_line, text};
use super::known_heads::KnownHeads;
use super::shape::{Shape, Shapes};
use super::{Clock, Depth, Format, Head, Layouts, Line, Span, Time};
use crate::bytes::find;
use crate::time::Nanos;

pub struct Parser {
    pub clock: Clock,
    pub layouts: Rc<Layouts>,
    pub shapes: Shapes,
    known_heads: KnownHeads,
    learns_shapes: bool,
}

impl Parser {
    pub fn new(clock: Clock, layouts: Rc<Layouts>, takes_shortcuts: bool) -> Self {
        Self {
            clock,
            layouts,
            shapes: Shapes::default(),
            known_heads: KnownHeads::default(),
            learns_shapes: takes_shortcuts,
        }
    }

    /// `line` has no line ending or colour codes.
    #[inline]
    pub fn classify(&mut self, line: &[u8], depth: Depth) -> Line {
        let Some((shape, nanos)) = self.recognise(line, 0..line.len()) else {
            return self.classify_unknown(line, depth);
        };
        let head = Head { time: Some(Time { nanos, assumptions: shape.assumptions }), ..shape.head };
        self.shapes.reward(1);
        Line::Head(match head.format {
            _ if depth == Depth::Time => head,
            Format::Json => match self.known_heads.read(line, head, &mut self.clock, depth) {
                Some(head) => head,
                None => json_line::finish(line, head, &mut self.clock),
            },
            Format::Logfmt => logfmt_line::finish(line, head, &mut self.clock),
            _ => text::finish(line, head),
        })
    }

    #[inline]
    fn read_unshaped(&mut self, line: &[u8], depth: Depth) -> Line {
        if self.learns_shapes
            && line.starts_with(b"{")
            && let Some(head) =
                self.known_heads.read(line, Head::new(Format::Json, Span::default()), &mut self.clock, depth)
        {
            return Line::Head(head);
        }
        formats::read(line, &mut self.clock, depth, 0)
    }

    #[inline(never)]
    fn classify_unknown(&mut self, line: &[u8], depth: Depth) -> Line {
        if let Some(head) = self.layouts.read(line, &mut self.clock) {
            return Line::Head(head);
        }
        let read = self.read_unshaped(line, depth);
        if let Line::Head(head) = &read
            && self.learns_shapes
        {
            self.shapes.offer(line, head, &self.layouts);
        }
        read
    }

    /// The shape and the time of a line in `text`, unless it may be in one of the user's layouts, which come first.
    #[inline(always)]
    pub fn recognise(&self, text: &[u8], line: Range<usize>) -> Option<(&Shape, Nanos)> {
        let (shape, nanos) = self.shapes.recognise(text, line.start)?;
        (!shape.may_be_layout || !self.may_be_layout(&text[line])).then_some((shape, nanos))
    }

    #[inline(never)]
    fn may_be_layout(&self, line: &[u8]) -> bool {
        // A layout sees a line without its colour codes or its carriage return.
        find(line, 0, ESCAPE) < line.len() || line.ends_with(b"\r") || self.layouts.has_match(line)
    }

    /// The head of a [`Line::Other`] that continues nothing.
    pub fn lone_head(&mut self, line: &[u8]) -> Head {
        json_line::read_bare(line, &mut self.clock).unwrap_or(Head::new(Format::Plain, Span::rest(line, 0)))
    }
}
