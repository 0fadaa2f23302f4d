//! What one line is, judged by that line alone. [`Parser::classify`] lists the formats.

mod clock;
pub mod crash;
pub mod decode;
pub mod fields;
mod header;
mod json;
mod layout;
mod logfmt;
mod record;
pub mod rewrite;
mod shape;
mod stamp;
mod syslog;
mod text;
pub mod wrapper;

use std::ops::Range;
use std::rc::Rc;

pub use clock::{Clock, Doubts, Time};
pub use layout::Layouts;
use serde::{Deserialize, Serialize};
pub use shape::Shapes;
pub use stamp::{might_be_in as might_hold_stamp, parse as parse_stamp};
use wrapper::Wrapped;

use crate::level::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Plain,
    Text,
    Json,
    Logfmt,
    Access,
    Syslog,
    Crash,
    /// One of the user's layouts.
    Layout(u8),
}

impl Format {
    const NAMES: [&str; 7] = ["plain", "text", "json", "logfmt", "access", "syslog", "crash"];

    /// This format's place in a set of formats.
    pub fn bit(self) -> u32 {
        1 << match self {
            Self::Plain => 0,
            Self::Text => 1,
            Self::Json => 2,
            Self::Logfmt => 3,
            Self::Access => 4,
            Self::Syslog => 5,
            Self::Crash => 6,
            Self::Layout(index) => 11 + u32::from(index),
        }
    }

    /// The names of the formats and wrappers in a set.
    pub fn names(set: u32, layouts: &Layouts) -> impl Iterator<Item = &str> {
        let names = Self::NAMES.into_iter().chain(wrapper::Wrapper::NAMES).chain(layouts.names());
        names.enumerate().filter(move |(bit, _)| set >> bit & 1 == 1).map(|(_, name)| name)
    }

    /// Whether any line that follows, up to the next entry, is part of the message.
    pub fn is_open_ended(self) -> bool {
        matches!(self, Self::Text | Self::Layout(_))
    }
}

/// A part of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn of(self, line: &[u8]) -> &[u8] {
        line.get(self.range()).unwrap_or_default()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }
}

/// What an entry's first line says about it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Head {
    pub format: Format,
    pub time: Option<Time>,
    pub level: Option<Level>,
    pub service: Span,
    /// The message proper, from which patterns are mined.
    pub body: Span,
    /// Where the time and the level stand, so that the message need not repeat them.
    pub time_at: Span,
    pub level_at: Span,
}

impl Head {
    #[inline]
    pub fn new(format: Format, body: Span) -> Self {
        let nowhere = Span::default();
        Self { format, time: None, level: None, service: nowhere, body, time_at: nowhere, level_at: nowhere }
    }
}

pub enum Line {
    /// It starts an entry, whatever came before.
    Head(Head),
    /// It has a stamp, yet belongs to the entry above, as PostgreSQL's DETAIL does.
    Sequel(Head),
    /// It holds another program's output.
    Wrapped(Wrapped),
    /// It holds entries that [`rewrite`] turns into plain JSON lines.
    Packed,
    Other,
}

/// How much of a line is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The kind of line, and a head's time and [`Format::is_open_ended`].
    Time,
    Everything,
}

pub struct Parser {
    pub clock: Clock,
    pub layouts: Rc<Layouts>,
    pub shapes: Shapes,
}

impl Parser {
    pub fn new(clock: Clock, layouts: Rc<Layouts>) -> Self {
        Self { clock, layouts, shapes: Shapes::default() }
    }

    /// `line` has no line ending or colour codes.
    #[inline]
    pub fn classify(&mut self, line: &[u8], depth: Depth) -> Line {
        // A user's layout may depend on any part of a line, so no shape is learned beside one.
        if !self.layouts.is_empty() {
            return self.layouts.read(line, &mut self.clock).map_or_else(|| self.read(line, depth), Line::Head);
        }
        let Some((shape, nanos)) = self.shapes.recognise(line, 0) else {
            let read = self.read(line, depth);
            if let Line::Head(head) = &read {
                self.shapes.offer(line, head);
            }
            return read;
        };
        let head = Head { time: Some(Time { nanos, doubts: shape.doubts }), ..shape.head };
        self.shapes.reward(1);
        Line::Head(match head.format {
            _ if depth == Depth::Time => head,
            Format::Json => record::finish_json(line, head, &mut self.clock),
            _ => text::finish(line, head).0,
        })
    }

    #[inline]
    fn read(&mut self, line: &[u8], depth: Depth) -> Line {
        match line {
            [] | [b'\t', ..] | [b' ', b' ', b' ', ..] => Line::Other,
            [b'{', ..] => record::read_json(line, &mut self.clock, depth),
            [b'0'..=b'9', ..] => text::read(line, &mut self.clock, depth),
            _ => self.classify_worded(line, depth),
        }
    }

    /// The head of a [`Line::Other`] that continues nothing.
    pub fn lone_head(&mut self, line: &[u8]) -> Head {
        record::read_bare_json(line, &mut self.clock).unwrap_or(Head::new(Format::Plain, Span::new(0, line.len())))
    }

    fn classify_worded(&mut self, line: &[u8], depth: Depth) -> Line {
        let clock = &mut self.clock;
        let head = syslog::read_with_priority(line, clock)
            .or_else(|| text::read_klog(line, clock))
            .or_else(|| record::read_logfmt(line, clock, depth));
        match head {
            Some(head) => Line::Head(head),
            None => match wrapper::read_prefix(line) {
                Some(wrapped) => Line::Wrapped(wrapped),
                None if might_hold_stamp(line) => text::read(line, clock, depth),
                None => text::read_unstamped(line),
            },
        }
    }
}
