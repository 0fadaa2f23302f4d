//! Turns runs of lines into entries: unwraps them, joins fragments, and sorts them into lanes.

use std::ops::Range;

use memchr::memchr;

use super::line_ends::LineEnds;
use super::stream::{Lane, Origin, Sink, Text};
use crate::bytes::skip;
use crate::format::decode::{ESCAPE, strip_codes, unescape};
use crate::format::wrapper::{Wrapped, Wrapper};
use crate::format::{Depth, Line, Parser, rewrite};

/// Past this many prefixes at once, the open entries are closed.
const MOST_LANES: usize = 512;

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

/// The lane of one stream or prefix, and the line that is arriving on it in fragments.
#[derive(Default)]
struct WrappedLane {
    name: Vec<u8>,
    lane: Lane,
    fragments: Vec<u8>,
    first_fragment: Option<Origin>,
}

pub struct Reader {
    pub parser: Parser,
    longest_entry: usize,
    plain: Lane,
    wrapped: Vec<WrappedLane>,
    line_count: u64,
    uncoloured: Vec<u8>,
}

impl Reader {
    pub fn new(parser: Parser, longest_entry: usize) -> Self {
        Self {
            parser,
            longest_entry,
            plain: Lane::default(),
            wrapped: Vec::new(),
            line_count: 0,
            uncoloured: Vec::new(),
        }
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
        let has_codes = memchr(ESCAPE, run).is_some();
        let (mut line_ends, mut at) = (LineEnds::new(run), 0);
        while let Some(ends) = line_ends.next_batch() {
            for end in ends.iter().map(|end| *end as usize) {
                self.read_raw_line(at..end, run, offset, has_codes, sink);
                self.line_count += u64::from(end < run.len());
                at = end + 1;
            }
        }
        let held: usize = self.wrapped.iter().map(|lane| lane.lane.bytes_held() + lane.fragments.len()).sum();
        if ends_at_cut || held > 2 * self.longest_entry {
            self.plain.close(run, sink);
            self.close_wrapped(sink);
        } else {
            self.plain.detach(run);
        }
    }

    #[inline(always)]
    fn read_raw_line(&mut self, range: Range<usize>, run: &[u8], offset: u64, has_codes: bool, sink: &mut impl Sink) {
        let whole = trim(&run[range]);
        let start = whole.as_ptr().addr() - run.as_ptr().addr();
        let line = &whole[..whole.len().min(self.longest_entry)];
        let origin = Origin { offset: offset + start as u64, line: self.line_count, ..Origin::default() };
        if has_codes && memchr(ESCAPE, line).is_some() {
            let mut uncoloured = std::mem::take(&mut self.uncoloured);
            line.clone_into(&mut uncoloured);
            strip_codes(&mut uncoloured);
            self.read_line(Text { line: &uncoloured, in_run: None }, origin, run, sink);
            self.uncoloured = uncoloured;
        } else {
            self.read_line(Text { line, in_run: Some(start..start + line.len()) }, origin, run, sink);
        }
        if line.len() < whole.len() {
            self.plain.mark_cut();
        }
    }

    #[inline]
    fn read_line(&mut self, text: Text, origin: Origin, run: &[u8], sink: &mut impl Sink) {
        let longest = self.longest_entry;
        match self.parser.classify(text.line, Depth::Everything) {
            Line::Head(head) => {
                // This is what makes the line a cut.
                if !self.wrapped.is_empty() {
                    self.close_wrapped(sink);
                }
                self.plain.start(head, text, origin, run, sink);
            }
            Line::Wrapped(wrapped) => self.unwrap(&wrapped, text.line, origin, run, sink),
            line => {
                Feed { lane: &mut self.plain, parser: &mut self.parser, run, longest }.take(line, text, origin, sink)
            }
        }
    }

    #[inline(never)]
    fn unwrap(&mut self, wrapped: &Wrapped, line: &[u8], origin: Origin, run: &[u8], sink: &mut impl Sink) {
        let origin = Origin { wrappers: wrapped.wrapper.bit(), time: wrapped.time, ..origin };
        let (content, longest) = (wrapped.content.of(line), self.longest_entry);
        if wrapped.wrapper == Wrapper::Timestamps {
            return Feed { lane: &mut self.plain, parser: &mut self.parser, run, longest }
                .take_inner(content, origin, sink);
        }
        let name = wrapped.lane.of(line);
        let index = self.wrapped.iter().position(|lane| lane.name == name).unwrap_or_else(|| {
            if self.wrapped.len() == MOST_LANES {
                self.close_wrapped(sink);
            }
            let mut lane = WrappedLane { name: name.into(), ..WrappedLane::default() };
            lane.lane.service = wrapped.service.of(line).into();
            self.wrapped.push(lane);
            self.wrapped.len() - 1
        });
        let lane = &mut self.wrapped[index];
        lane.first_fragment.get_or_insert(origin);
        let is_whole = if wrapped.wrapper == Wrapper::Docker {
            unescape(content, &mut lane.fragments);
            lane.fragments.ends_with(b"\n")
        } else {
            lane.fragments.extend_from_slice(content);
            !wrapped.is_partial
        };
        lane.fragments.truncate(longest + 1);
        if is_whole {
            lane.read_fragments(&mut self.parser, longest, sink);
        }
    }

    fn close_wrapped(&mut self, sink: &mut impl Sink) {
        for mut lane in self.wrapped.drain(..) {
            lane.read_fragments(&mut self.parser, self.longest_entry, sink);
            lane.lane.close(&[], sink);
        }
    }
}

impl WrappedLane {
    fn read_fragments(&mut self, parser: &mut Parser, longest: usize, sink: &mut impl Sink) {
        let Some(origin) = self.first_fragment.take() else { return };
        let was_cut = self.fragments.len() > longest;
        strip_codes(&mut self.fragments);
        let lines = self.fragments.strip_suffix(b"\n").unwrap_or(&self.fragments).split(|byte| *byte == b'\n');
        for (line, part) in lines.zip(0..) {
            Feed { lane: &mut self.lane, parser, run: &[], longest }.take_inner(
                trim(line),
                Origin { part, ..origin },
                sink,
            );
        }
        if was_cut {
            self.lane.mark_cut();
        }
        self.fragments.clear();
        self.fragments.shrink_to(64 * 1024);
    }
}

/// Hands lines to one lane.
struct Feed<'a> {
    lane: &'a mut Lane,
    parser: &'a mut Parser,
    run: &'a [u8],
    longest: usize,
}

impl Feed<'_> {
    /// Takes what a wrapper held. The only wrapper inside another is that of `--timestamps`.
    fn take_inner(&mut self, mut line: &[u8], mut origin: Origin, sink: &mut impl Sink) {
        let mut kind = self.parser.classify(line, Depth::Everything);
        if let Line::Wrapped(Wrapped { wrapper: wrapper @ Wrapper::Timestamps, time, content, .. }) = kind {
            (line, origin.time, origin.wrappers) = (content.of(line), time, origin.wrappers | wrapper.bit());
            kind = self.parser.classify(line, Depth::Everything);
        }
        self.take(kind, Text { line, in_run: None }, origin, sink);
    }

    #[inline]
    fn take(&mut self, kind: Line, text: Text, mut origin: Origin, sink: &mut impl Sink) {
        match kind {
            Line::Sequel(_) if self.lane.is_open_ended() => self.lane.append(text, self.run, self.longest),
            Line::Head(head) | Line::Sequel(head) => self.lane.start(head, text, origin, self.run, sink),
            Line::Packed => rewrite::unpack(text.line, |line| {
                let head = self.parser.lone_head(line);
                self.lane.start(head, Text { line, in_run: None }, origin, self.run, sink);
                origin.part += 1;
            }),
            Line::Other | Line::Wrapped(_) => match self.lane.starts_entry(&text, origin, self.parser) {
                Some(start) => self.lane.start_headless(start, text, origin, self.run, sink),
                None => self.lane.append(text, self.run, self.longest),
            },
        }
    }
}
