//! Reads a line by the user's layouts, by a shape that it has learned, or by the table of formats.

use std::rc::Rc;

use super::formats::{self, json_line, text};
use super::known_heads::KnownHeads;
use super::{Clock, Depth, Format, Head, Layouts, Line, Shapes, Span, Time};

pub struct Parser {
    pub clock: Clock,
    pub layouts: Rc<Layouts>,
    pub shapes: Shapes,
    known_heads: KnownHeads,
    learns_shapes: bool,
}

impl Parser {
    pub fn new(clock: Clock, layouts: Rc<Layouts>, takes_shortcuts: bool) -> Self {
        // A user's layout may depend on any part of a line, so no shape is learned beside one.
        let learns_shapes = takes_shortcuts && layouts.is_empty();
        Self { clock, layouts, shapes: Shapes::default(), known_heads: KnownHeads::default(), learns_shapes }
    }

    /// `line` has no line ending or colour codes.
    #[inline]
    pub fn classify(&mut self, line: &[u8], depth: Depth) -> Line {
        if !self.learns_shapes {
            return match self.layouts.read(line, &mut self.clock) {
                Some(head) => Line::Head(head),
                None => formats::read(line, &mut self.clock, depth, 0),
            };
        }
        let Some((shape, nanos)) = self.shapes.recognise(line, 0) else {
            let read = self.read_unshaped(line, depth);
            if let Line::Head(head) = &read {
                self.shapes.offer(line, head);
            }
            return read;
        };
        let head = Head { time: Some(Time { nanos, assumptions: shape.assumptions }), ..shape.head };
        self.shapes.reward(1);
        Line::Head(match head.format {
            _ if depth == Depth::Time => head,
            Format::Json => match self.known_heads.read(line, head, &mut self.clock, depth) {
                Some(head) => head,
                None => json_line::finish(line, head, &mut self.clock),
            },
            _ => text::finish(line, head),
        })
    }

    #[inline(never)]
    fn read_unshaped(&mut self, line: &[u8], depth: Depth) -> Line {
        if line.starts_with(b"{")
            && let Some(head) =
                self.known_heads.read(line, Head::new(Format::Json, Span::default()), &mut self.clock, depth)
        {
            return Line::Head(head);
        }
        formats::read(line, &mut self.clock, depth, 0)
    }

    /// The head of a [`Line::Other`] that continues nothing.
    pub fn lone_head(&mut self, line: &[u8]) -> Head {
        json_line::read_bare(line, &mut self.clock).unwrap_or(Head::new(Format::Plain, Span::rest(line, 0)))
    }
}
