//! The lines of one writer, gathered into entries.

use std::ops::Range;
use std::rc::Rc;

use super::continuation::{Effect, Expectation, judge_first};
use super::entry::{Names, Origin, RawEntry, Sink};
use super::timeline::Timeline;
use crate::format::{Format, Head, Line, Outer, Parser, Span, Time};
use crate::level::Level;
use crate::level_scale::LevelScale;

/// A line, and its range in the current run if it stands there unchanged.
pub struct Text<'a> {
    pub line: &'a [u8],
    pub in_run: Option<Range<usize>>,
}

impl<'a> Text<'a> {
    pub fn apart(line: &'a [u8]) -> Self {
        Self { line, in_run: None }
    }

    /// `part` is a slice of this line.
    #[inline]
    pub fn part(&self, part: &'a [u8]) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(self.line.as_ptr().addr());
        let in_run = self.in_run.as_ref().filter(|_| !part.is_empty());
        Self { line: part, in_run: in_run.map(|whole| whole.start + start..whole.start + start + part.len()) }
    }
}

/// What all the streams of one input share.
pub struct Shared {
    pub parser: Parser,
    pub timeline: Timeline,
    pub level_scale: Option<LevelScale>,
    pub longest_entry: usize,
    /// Where the line being read starts and ends, counted in the bytes that the reader was given.
    pub position: Range<u64>,
}

impl Shared {
    /// The position after the current line, and the last time that was seen.
    pub fn now(&self) -> (u64, Option<Time>) {
        (self.position.end, self.timeline.last)
    }
}

/// The run of lines that is being read, and where its entries go.
pub struct Output<'a, S> {
    pub run: &'a [u8],
    pub sink: &'a mut S,
}

struct Open {
    head: Head,
    origin: Origin,
    position: u64,
    /// Where the text is in the current run. Once it is not all there, it is in `Stream::text`.
    in_run: Option<Range<usize>>,
    expectation: Expectation,
    was_cut: bool,
}

#[derive(Default)]
pub struct Stream {
    pub names: Names,
    /// The envelope of the message that is being read, and that of the open entry's first line.
    pub outer: Option<Rc<Outer>>,
    open_outer: Option<Rc<Outer>>,
    /// An earlier envelope, whose memory the next one can take.
    spare_outer: Option<Rc<Outer>>,
    open: Option<Open>,
    text: Vec<u8>,
}

impl Stream {
    pub fn set_outer(&mut self, head: Head, line: &[u8]) {
        std::mem::swap(&mut self.outer, &mut self.spare_outer);
        match self.outer.as_mut().and_then(Rc::get_mut) {
            Some(outer) => {
                outer.head = head;
                line.clone_into(&mut outer.line);
            }
            None => self.outer = Some(Rc::new(Outer { head, line: line.into() })),
        }
    }

    /// Takes a line of any kind but one that holds others.
    #[inline]
    pub fn take(&mut self, kind: &Line, text: Text, origin: &Origin, shared: &mut Shared, out: &mut Output<impl Sink>) {
        let Some(open) = &mut self.open else { return self.take_first(kind, text, origin, shared, out) };
        let continues = match kind {
            _ if origin.continues_message => true,
            Line::Head(head) => return self.take_head(head, text, origin, shared, out),
            Line::WeakHead(head) => match head.time {
                Some(time) => open.expectation.takes_weak_stamp(&open.head, head, shared.timeline.place(time)),
                None => open.expectation.takes_weak_head(&open.head, head, origin),
            },
            Line::Continuation(head) => head.format == open.head.format,
            _ => match open.expectation.judge(&mut open.head, text.line, origin) {
                Effect::Continues => true,
                effect => return self.start_headless(effect, text, origin, shared, out),
            },
        };
        if continues {
            self.append(text, out.run, shared.longest_entry);
        } else {
            self.take_first(kind, text, origin, shared, out);
        }
    }

    /// Takes a line that continues nothing.
    fn take_first(
        &mut self,
        kind: &Line,
        text: Text,
        origin: &Origin,
        shared: &mut Shared,
        out: &mut Output<impl Sink>,
    ) {
        match kind {
            Line::Head(head) | Line::WeakHead(head) | Line::Continuation(head) => {
                self.start(*head, text, origin, shared, out)
            }
            _ if text.line.trim_ascii().is_empty() => {}
            _ => self.start_headless(judge_first(text.line), text, origin, shared, out),
        }
    }

    fn take_head(
        &mut self,
        head: &Head,
        text: Text,
        origin: &Origin,
        shared: &mut Shared,
        out: &mut Output<impl Sink>,
    ) {
        if head.time.is_some() || !self.is_completed_by(head, text.line, out.run) {
            return self.start(*head, text, origin, shared, out);
        }
        let length = text.line.len();
        self.append(text, out.run, shared.longest_entry);
        let start = self.open_text(out.run).len().saturating_sub(length);
        if let Some(open) = &mut self.open {
            open.head.level = head.level.or(open.head.level);
            open.head.body = Span::new(start + head.body.start(), start + head.body.end());
        }
    }

    /// Whether the open entry is the first line of a two-line record, and this is the second.
    fn is_completed_by(&self, head: &Head, line: &[u8], run: &[u8]) -> bool {
        self.open.as_ref().is_some_and(|Open { head: first, expectation, .. }| {
            let is_bare_stamp = expectation.has_own_stamp && !expectation.has_more_lines && first.level_at.is_empty();
            let is_second_line = head.format.traits().is_second_line;
            is_bare_stamp && first.format == head.format && is_second_line(first.body.of(self.open_text(run)), line)
        })
    }

    fn start_headless(
        &mut self,
        effect: Effect,
        text: Text,
        origin: &Origin,
        shared: &mut Shared,
        out: &mut Output<impl Sink>,
    ) {
        let whole = Span::rest(text.line, 0);
        let head = match effect {
            Effect::StartsCrash => Head { level: Some(Level::Fatal), ..Head::new(Format::Crash, whole) },
            Effect::StartsError => Head { level: Some(Level::Error), ..Head::new(Format::Plain, whole) },
            _ => shared.parser.lone_head(text.line),
        };
        let was_open_ended = self.is_open_ended();
        self.start(head, text, origin, shared, out);
        if let Some(open) = &mut self.open {
            open.expectation.begin(effect, was_open_ended);
        }
    }

    #[inline(never)]
    pub fn start(&mut self, head: Head, text: Text, origin: &Origin, shared: &mut Shared, out: &mut Output<impl Sink>) {
        self.start_inline(head, text, origin, shared, out);
    }

    /// For the loop over a file's lines, where most of `origin` is known when it is compiled.
    #[inline(always)]
    pub fn start_inline(
        &mut self,
        mut head: Head,
        text: Text,
        origin: &Origin,
        shared: &mut Shared,
        out: &mut Output<impl Sink>,
    ) {
        self.close(out);
        let expectation = Expectation::after_head(&head, origin);
        head.time = shared.timeline.time_of_entry(head.time, origin.time);
        if let Some((number, scale)) = head.level_number.zip(shared.level_scale) {
            head.level = scale.level(number);
        }
        head.level = head.level.or(origin.level);
        if text.in_run.is_none() {
            self.text.extend_from_slice(text.line);
        }
        if self.outer.is_some() {
            self.open_outer.clone_from(&self.outer);
        }
        let position = shared.position.start;
        self.open = Some(Open { head, origin: *origin, position, in_run: text.in_run, expectation, was_cut: false });
    }

    /// If the open entry started before `position`, it takes no more ordinary lines of text.
    #[inline]
    pub fn expire(&mut self, position: u64) {
        if let Some(open) = self.open.as_mut().filter(|open| open.position < position) {
            open.expectation.is_open_ended = false;
        }
    }

    pub fn is_open_ended(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.expectation.is_open_ended)
    }

    #[inline]
    pub fn append(&mut self, text: Text, run: &[u8], longest: usize) {
        let Some(open) = &mut self.open else { return };
        open.expectation.has_more_lines = true;
        if let (Some(entry), Some(line)) = (&mut open.in_run, &text.in_run)
            && matches!(run[entry.end..line.start], [b'\n'] | [b'\r', b'\n'])
            && line.end - entry.start <= longest
        {
            entry.end = line.end;
            return;
        }
        self.detach(run);
        let room = longest.saturating_sub(self.text.len());
        if room > 0 {
            self.text.push(b'\n');
            self.text.extend_from_slice(&text.line[..text.line.len().min(room - 1)]);
        }
        if text.line.len() >= room {
            self.mark_cut();
        }
    }

    pub fn mark_cut(&mut self) {
        if let Some(open) = &mut self.open {
            open.was_cut = true;
        }
    }

    /// Copies the open entry out of the run, which is about to go.
    pub fn detach(&mut self, run: &[u8]) {
        if let Some(range) = self.open.as_mut().and_then(|open| open.in_run.take()) {
            self.text.extend_from_slice(&run[range]);
        }
    }

    pub fn bytes_held(&self) -> usize {
        let outers = [&self.outer, &self.open_outer, &self.spare_outer].into_iter().flatten();
        self.text.len() + outers.map(|outer| outer.line.capacity()).sum::<usize>()
    }

    #[inline]
    fn open_text<'a>(&'a self, run: &'a [u8]) -> &'a [u8] {
        self.open.as_ref().and_then(|open| open.in_run.clone()).map_or(&self.text[..], |range| &run[range])
    }

    #[inline]
    pub fn close(&mut self, out: &mut Output<impl Sink>) {
        let Some(open) = &self.open else { return };
        let mut text = self.open_text(out.run);
        while let [rest @ .., b'\n' | b'\r'] = text {
            text = rest;
        }
        out.sink.entry(&RawEntry {
            head: &open.head,
            text,
            names: &self.names,
            outer: self.open_outer.as_deref(),
            origin: &open.origin,
            has_loose_lines: open.expectation.has_loose_lines,
            was_cut: open.was_cut,
        });
        if open.in_run.is_none() {
            self.text.clear();
            self.text.shrink_to(64 * 1024);
        }
        self.open_outer = None;
        self.open = None;
    }
}
