//! What a format says about a line.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Format, PathSet, Span, Time};
use crate::level::Level;
use crate::level_scale::LevelNumbers;

const LONGEST_NAME: usize = 200;

pub enum Line {
    /// It starts an entry, unless it is the second line of a two-line record.
    Head(Head),
    /// It may be part of a message: it has only a level that is an ordinary word, or only a time of
    /// day or a number as its stamp.
    WeakHead(Head),
    /// It has a stamp, yet continues an entry of its format, as PostgreSQL's DETAIL does.
    Continuation(Head),
    /// It holds another line.
    Wrapped(Envelope),
    /// It holds many entries, which [`super::unpack`] turns into JSON lines.
    Packed,
    Other,
}

/// How much of a line is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Only the kind of line, and a head's time.
    Time,
    Everything,
}

/// What an entry's first line says about it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Head {
    pub format: Format,
    pub time: Option<Time>,
    pub level: Option<Level>,
    /// The level as written, if it is a number whose meaning the whole file must decide.
    pub level_number: Option<u8>,
    pub service: Span,
    /// The message proper, from which patterns are mined.
    pub body: Span,
    /// Where the time and the level stand, so that the message need not repeat them.
    pub time_at: Span,
    pub level_at: Span,
    /// If it is not empty, the line is JSON, the body is a top-level string, and these are the fields up to it.
    #[serde(skip)]
    pub paths_to_body: PathSet,
}

impl Head {
    #[inline]
    pub fn new(format: Format, body: Span) -> Self {
        let nowhere = Span::default();
        Self {
            format,
            time: None,
            level: None,
            level_number: None,
            service: nowhere,
            body,
            time_at: nowhere,
            level_at: nowhere,
            paths_to_body: PathSet::default(),
        }
    }

    /// Whether its stamp has a date. Nothing above such a line can change how it is read.
    #[inline]
    pub fn is_dated(&self) -> bool {
        self.time.is_some_and(Time::has_date)
    }

    /// Takes a level that is written as a number on an unknown scale.
    pub fn set_level_number(&mut self, number: u32) {
        self.level = Level::from_number(number);
        self.level_number = u8::try_from(number).ok().filter(|number| *number <= LevelNumbers::HIGHEST);
    }
}

/// What one program puts round another's line.
#[derive(Clone, Copy)]
pub struct Envelope {
    /// Its body is the line inside.
    pub head: Head,
    pub content: Content,
    /// Tells apart the writers whose lines are mixed. With none, the envelope only adds a time.
    pub stream: Option<Span>,
    /// Names besides the service that select what is inside.
    pub aliases: [Span; 2],
    /// Whether it holds a whole message, as syslog does, and not one line of a program's output.
    pub is_message: bool,
}

/// How the line inside an envelope is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Plain,
    /// It goes on in the stream's next envelope.
    Partial,
    JsonString,
    /// A JSON string that goes on in the stream's next envelope unless it ends in a line feed.
    JsonFragment,
    /// A JSON array of numbers.
    ByteList,
    /// Control characters are octal codes, such as `#012`.
    Syslog,
}

impl Envelope {
    pub fn new(format: Format, time: Option<Time>, stream: Option<Span>, inside: Span) -> Self {
        let head = Head { time, ..Head::new(format, inside) };
        Self { head, content: Content::Plain, stream, aliases: Default::default(), is_message: false }
    }

    /// Whether its format writes a long line in fragments. The last of them looks like a whole line.
    #[inline]
    pub fn may_be_fragment(&self) -> bool {
        matches!(self.head.format, Format::Docker | Format::Cri)
    }

    /// Its service and its aliases.
    pub fn names<'a>(&self, line: &'a [u8]) -> [&'a [u8]; 3] {
        [self.head.service, self.aliases[0], self.aliases[1]].map(|name| shortened(name.of(line)))
    }

    /// Who wrote the line inside, if the envelope tells. `parent` wrote the envelope.
    #[inline]
    pub fn writer(&self, parent: Writer, line: &[u8]) -> Option<Writer> {
        let mut hash = xxh3_64_with_seed(shortened(self.stream?.of(line)), parent.0);
        for (place, name) in (1..).zip([self.head.service, self.aliases[0], self.aliases[1]]) {
            if !name.is_empty() {
                hash = xxh3_64_with_seed(shortened(name.of(line)), hash ^ place);
            }
        }
        Some(Writer(hash))
    }
}

/// A hash of the names in all the envelopes round a line. The default stands for a line with none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Writer(u64);

#[inline]
fn shortened(name: &[u8]) -> &[u8] {
    &name[..name.len().min(LONGEST_NAME)]
}

/// The envelope of a message. Its host and other fields belong to the entry inside.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outer {
    pub head: Head,
    pub line: Vec<u8>,
}
