//! The table of formats. A line is offered to each in turn, and the first that takes it wins.

use serde::{Deserialize, Serialize};

use super::time::{Stamp, stamp};
use super::{Clock, Depth, Head, Layouts, Line, Span, crash};

/// Declares [`Format`], and the function that tries each. A row's module has `TRAITS` and `read`.
macro_rules! table {
    ($($format:ident => $module:ident,)*) => {
        $(pub mod $module;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Format {
            /// A line in no known format.
            Plain,
            Crash,
            $($format,)*
            /// One of the user's layouts.
            Layout(u8),
        }

        enum Row { Plain, Crash, $($format,)* Layout }

        const TRAITS: &[Traits] = &[PLAIN, CRASH, $($module::TRAITS,)* LAYOUT];

        impl Format {
            #[inline]
            fn row(self) -> usize {
                (match self {
                    Self::Plain => Row::Plain,
                    Self::Crash => Row::Crash,
                    $(Self::$format => Row::$format,)*
                    Self::Layout(_) => Row::Layout,
                }) as usize
            }
        }

        #[inline]
        fn offer_to_each(lead: Lead, candidate: &mut Candidate) -> Line {
            $(if $module::TRAITS.lead.admits(lead) && let Some(line) = $module::read(candidate) {
                return line;
            })*
            Line::Other
        }
    };
}

table! {
    Docker => docker,
    Journal => journal,
    Otlp => otlp,
    Json => json_line,
    Cri => cri,
    Heroku => heroku,
    CloudWatch => cloudwatch,
    Kubectl => kubectl,
    Compose => compose,
    Pm2 => pm2,
    Foreman => foreman,
    Ci => ci,
    Syslog => syslog,
    Timestamped => timestamped,
    Postgres => postgres,
    Klog => klog,
    Audit => audit,
    Logfmt => logfmt_line,
    Lambda => lambda,
    SlowQuery => slow_query,
    Redis => redis,
    Text => text,
    Access => access,
}

/// How many times a line is looked into for another, by a format that needs to know what it holds.
const MOST_NESTING: u8 = 4;

/// What is true of every line of a format.
pub struct Traits {
    name: &'static str,
    lead: Lead,
    pub syntax: Syntax,
    /// Whether any line that follows, up to the next entry, is part of the message.
    pub is_open_ended: bool,
    /// Whether such lines could as well be entries in a layout that is not known.
    pub may_hide_entries: bool,
    /// Whether it is a fault of the reader if such an entry has no stamp.
    pub expects_stamp: bool,
    /// Whether a head with no stamp completes the one above it, which has only a stamp and this body.
    pub is_second_line: fn(first_body: &[u8], line: &[u8]) -> bool,
}

/// How a format's lines start.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Brace,
    Stamp,
    Word,
    StampOrWord,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Text,
    Json,
    Logfmt,
}

const PLAIN: Traits = Traits::new("plain", Lead::Word);
const CRASH: Traits = Traits { expects_stamp: false, ..Traits::new("crash", Lead::Word) };
const LAYOUT: Traits = Traits { is_open_ended: true, ..Traits::new("", Lead::Word) };

impl Traits {
    const fn new(name: &'static str, lead: Lead) -> Self {
        Self {
            name,
            lead,
            syntax: Syntax::Text,
            is_open_ended: false,
            may_hide_entries: true,
            expects_stamp: true,
            is_second_line: |_, _| false,
        }
    }
}

impl Lead {
    #[inline(always)]
    fn admits(self, lead: Self) -> bool {
        self == lead || self == Self::StampOrWord && lead != Self::Brace
    }
}

impl Format {
    #[inline]
    pub fn traits(self) -> &'static Traits {
        &TRAITS[self.row()]
    }

    /// Whether a head with no stamp could complete some line above it. A first line with no body asks the least.
    pub fn may_be_second_line(self, line: &[u8]) -> bool {
        (self.traits().is_second_line)(&[], line)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FormatSet(u64);

const _: () = assert!(TRAITS.len() + super::layout::MOST_LAYOUTS <= u64::BITS as usize);

impl FormatSet {
    #[inline]
    pub fn add(&mut self, format: Format) {
        let layout = if let Format::Layout(index) = format { usize::from(index) } else { 0 };
        self.0 |= 1 << (format.row() + layout);
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn names(self, layouts: &Layouts) -> Vec<String> {
        let built_in = TRAITS[..Row::Layout as usize].iter().map(|traits| traits.name);
        let members = built_in.chain(layouts.names()).enumerate().filter(|(bit, _)| self.0 >> bit & 1 == 1);
        let mut names: Vec<String> = members.map(|(_, name)| name.into()).collect();
        names.dedup();
        names
    }
}

/// A line on its way down the table. It is not empty.
pub struct Candidate<'a> {
    line: &'a [u8],
    /// The stamp that it starts with.
    stamp: Option<Stamp>,
    clock: &'a mut Clock,
    depth: Depth,
    nesting: u8,
}

impl Candidate<'_> {
    /// A head with the line's leading stamp, and no more.
    #[inline]
    fn stamped_head(&mut self, format: Format) -> Head {
        let mut head = Head::new(format, Span::default());
        if let Some(stamp) = &self.stamp {
            (head.time, head.time_at) = (self.clock.resolve(stamp), Span::new(0, stamp.length));
        }
        head
    }
}

/// `nesting` counts the lines that this one was found inside.
#[inline]
pub fn read(line: &[u8], clock: &mut Clock, depth: Depth, nesting: u8) -> Line {
    let (lead, stamp) = match line {
        [] | [b'\t', ..] | [b' ', b' ', b' ', ..] => return Line::Other,
        _ if nesting > MOST_NESTING => return Line::Other,
        [b'{', ..] => (Lead::Brace, None),
        [b'0'..=b'9' | b'a'..=b'f' | b':', ..] if let Some(head) = access::read_common(line, clock) => {
            return Line::Head(head);
        }
        // Compose's names are nearly always in lower case, and the other rows would only turn its lines down.
        [b'a'..=b'z', ..] if let Some(envelope) = compose::read_prefix(line) => return Line::Wrapped(envelope),
        [b'a'..=b'z' | b'A'..=b'Z', ..] if crash::is_part_of_trace(line) => return Line::Other,
        _ => match stamp::parse(line) {
            None => (Lead::Word, None),
            stamp => (Lead::Stamp, stamp),
        },
    };
    offer_to_each(lead, &mut Candidate { line, stamp, clock, depth, nesting })
}
