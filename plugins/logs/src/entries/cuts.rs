//! Finds a place from which reading gives the same entries as reading from the file's start.
//!
//! Such a place is a *cut*. A dated line with no envelope is a *hard* cut, whatever came before. Among lines in
//! envelopes, any writer's entry may be open. There a line is a *soft* cut if no line within `Sizes::reach` after
//! it may depend on a line before it. The finder starts out knowing nothing, and takes each doubt for a dependence.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use memchr::memchr_iter;

use super::json_block::JsonBlock;
use super::peel::{Peeler, Visitor, Wrapping};
use super::reader::trim;
use super::runs::LONGEST_CUT_LINE;
use super::timeline::better_time;
use super::{Sizes, continuation};
use crate::format::{Envelope, Line, Parser, Time, Writer, crash};
use crate::level::Level;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub offset: u64,
    /// A soft cut does not hold if a line in fragments began before it, and ends beyond its reach.
    pub is_soft: bool,
}

pub struct CutFinder {
    peeler: Peeler,
    writers: Writers,
    longest_entry: usize,
    /// Only a line that starts before this offset may be the cut.
    end: u64,
    takes_soft_cuts: bool,
    /// The position and the offset of each line that may still prove to be a cut.
    candidates: VecDeque<(u64, u64)>,
}

/// What the lines so far tell of each writer. Positions count bytes as the reader does.
struct Writers {
    reach: u64,
    line: LineSpan,
    known: HashMap<Writer, State>,
    /// Any other writer may have written up to here.
    unknown_until: u64,
    /// The writers of fragments, whose next line is known to be a whole one or its start.
    aligned: HashSet<Writer>,
    /// The writer whose envelope is being opened, if it holds what may be the middle of a line.
    unaligned: Option<Writer>,
    verdict: Verdict,
}

/// The positions at which a line starts and ends.
#[derive(Clone, Copy, Default)]
struct LineSpan {
    start: u64,
    end: u64,
}

/// What the current line has shown.
#[derive(Default)]
struct Verdict {
    /// Whether its first line inside starts an entry and dates it. `None` until there is one.
    starts_dated_entry: Option<bool>,
    is_wrapped: bool,
    /// The position of the earliest line that it may depend on.
    depends_on: Option<u64>,
}

/// What may be true of a writer's open entry.
#[derive(Clone, Copy, Default)]
struct State {
    last_line: LineSpan,
    /// It may take ordinary lines of text up to this position.
    open_ended_until: Option<u64>,
    /// It may be a crash that takes the next line, whatever that is.
    expects_more: bool,
    has_own_stamp: bool,
    /// It may be a stamped line or a crash's first line, with nothing below yet.
    is_one_line: bool,
    /// A JSON object on many lines may be open.
    is_in_block: bool,
}

impl CutFinder {
    pub fn new(end: u64, takes_soft_cuts: bool, sizes: Sizes) -> Self {
        let writers = Writers {
            reach: sizes.reach,
            line: LineSpan { start: 1, end: 1 },
            known: HashMap::default(),
            unknown_until: 1,
            aligned: HashSet::default(),
            unaligned: None,
            verdict: Verdict::default(),
        };
        let longest_entry = sizes.longest_entry;
        let peeler = Peeler::new(longest_entry.min(LONGEST_CUT_LINE));
        Self { peeler, writers, longest_entry, end, takes_soft_cuts, candidates: VecDeque::new() }
    }

    /// Whether the lines from `offset` on can no longer give a cut.
    pub fn has_failed(&self, offset: u64) -> bool {
        offset >= self.end && self.candidates.is_empty()
    }

    /// Takes the next lines, which start at `offset`. One with no line feed may yet grow, so it proves nothing.
    pub fn take(&mut self, lines: &[u8], offset: u64, parser: &mut Parser) -> Option<Cut> {
        let mut start = 0;
        for end in memchr_iter(b'\n', lines) {
            if let Some(cut) = self.take_line(&lines[start..end], offset + start as u64, parser) {
                return Some(cut);
            }
            start = end + 1;
        }
        None
    }

    fn take_line(&mut self, raw: &[u8], offset: u64, parser: &mut Parser) -> Option<Cut> {
        let (line, writers) = (trim(raw), &mut self.writers);
        let start = writers.line.end;
        writers.line = LineSpan { start, end: start + line.len().min(self.longest_entry) as u64 + 1 };
        let was_in_fragments = self.peeler.awaits_fragment();
        let is_understood = self.peeler.peel(line, parser, writers).is_some();
        let Verdict { starts_dated_entry, is_wrapped, depends_on } = std::mem::take(&mut writers.verdict);
        if !is_understood || writers.unaligned.is_some() {
            self.start_again(is_understood);
            return None;
        }
        // The NULs may be a hole, which a reader from elsewhere steps over.
        let may_be_cut = starts_dated_entry == Some(true) && raw.first() != Some(&0) && offset < self.end;
        if starts_dated_entry == Some(true) && !is_wrapped {
            // It closes every entry, so nothing below depends on anything above.
            let soft = self.candidates.front().map(|(_, offset)| Cut { offset: *offset, is_soft: true });
            self.start_again(false);
            return soft.or(may_be_cut.then_some(Cut { offset, is_soft: false }));
        }
        if may_be_cut && self.takes_soft_cuts && !was_in_fragments {
            self.candidates.push_back((writers.line.start, offset));
        }
        while self.candidates.back().zip(depends_on).is_some_and(|((position, _), earlier)| *position > earlier) {
            self.candidates.pop_back();
        }
        let (position, offset) = *self.candidates.front()?;
        (writers.line.end > position + writers.reach).then_some(Cut { offset, is_soft: true })
    }

    /// Forgets what is known, after a line that could have held anything for any writer.
    fn start_again(&mut self, keeps_fragments: bool) {
        let writers = &mut self.writers;
        let unaligned = writers.unaligned.take();
        if keeps_fragments {
            writers.aligned.extend(unaligned.filter(|writer| !self.peeler.awaits_fragment_of(*writer)));
        } else {
            writers.aligned.clear();
            self.peeler.forget_fragments();
        }
        writers.known.clear();
        writers.unknown_until = writers.line.end;
        self.candidates.clear();
    }
}

impl Writers {
    /// Gives a writer the current line. It has no state if its entry has surely ended.
    fn wake(&mut self, writer: Writer) -> Option<State> {
        let unknown = || State::unknown(LineSpan { start: 0, end: self.unknown_until }, self.reach);
        let state = self.known.get(&writer).copied().unwrap_or_else(unknown);
        (state.last_line.end + self.reach >= self.line.start).then_some(state)
    }

    fn depend_on(&mut self, state: &State) {
        let earlier = state.last_line.start;
        self.verdict.depends_on = Some(self.verdict.depends_on.map_or(earlier, |other| other.min(earlier)));
    }
}

impl Visitor for Writers {
    fn envelope(&mut self, envelope: &Envelope, _line: &[u8], writer: Writer) {
        if envelope.may_be_fragment() && !self.aligned.contains(&writer) {
            self.unaligned.get_or_insert(writer);
        }
    }

    /// A fragment keeps its writer's entry open, however far off the line's end is.
    fn fragment(&mut self, writer: Writer) {
        self.verdict.starts_dated_entry.get_or_insert(false);
        self.verdict.is_wrapped = true;
        if let Some(state) = self.wake(writer) {
            self.depend_on(&state);
            self.known.insert(writer, State { last_line: LineSpan { end: self.line.end, ..state.last_line }, ..state });
        }
    }

    fn line(&mut self, kind: &Line, line: &[u8], wrapping: &Wrapping) -> Option<()> {
        let here = self.line;
        let earlier = self.wake(wrapping.writer);
        let mut state = earlier.unwrap_or(State::closed(here));
        let starts_entry = state.take(kind, line, wrapping, here, self.reach);
        if let Some(earlier) = earlier.filter(|_| !starts_entry) {
            self.depend_on(&earlier);
        }
        self.known.insert(wrapping.writer, state);

        let own_time = match kind {
            Line::Head(head) | Line::WeakHead(head) => head.time,
            _ => None,
        };
        let is_dated = !wrapping.lacks_date && better_time(own_time, wrapping.time).is_some_and(Time::has_date);
        self.verdict.starts_dated_entry.get_or_insert(starts_entry && is_dated);
        self.verdict.is_wrapped |= wrapping.nesting > 0;
        Some(())
    }
}

impl State {
    fn closed(last_line: LineSpan) -> Self {
        Self { last_line, ..Self::default() }
    }

    fn unknown(last_line: LineSpan, reach: u64) -> Self {
        let open_ended_until = Some(last_line.end + reach);
        Self {
            last_line,
            open_ended_until,
            expects_more: true,
            has_own_stamp: true,
            is_one_line: true,
            is_in_block: true,
        }
    }

    /// Moves on by a line, and returns whether that surely starts the entry that it would start with none open.
    fn take(&mut self, kind: &Line, line: &[u8], wrapping: &Wrapping, here: LineSpan, reach: u64) -> bool {
        if wrapping.nesting > 0 {
            self.open_ended_until.take_if(|until| *until < here.start);
        }
        let is_hard_cut = wrapping.nesting == 0 && matches!(kind, Line::Head(head) if head.is_dated());
        let may_be_in_block = self.is_in_block && JsonBlock::may_take(line) && !is_hard_cut;
        let (head, may_continue) = match kind {
            _ if may_be_in_block || wrapping.continues_message => (None, true),
            Line::Head(head) if head.time.is_some() => (Some(head), false),
            Line::Head(head) => (Some(head), self.is_one_line && head.format.may_be_second_line(line)),
            Line::WeakHead(head) if head.time.is_none() => {
                let takes_weak_head = self.is_one_line || self.has_own_stamp && self.open_ended_until.is_some();
                (Some(head), takes_weak_head && head.level >= Some(Level::Warn))
            }
            Line::Other if !JsonBlock::is_opened_by(line) => return self.take_headless(line, here, reach),
            _ => (None, true),
        };
        let Some(head) = head else {
            *self = Self::unknown(here, reach);
            return false;
        };
        let earlier = if may_continue { *self } else { Self::default() };
        let is_open_ended = continuation::is_open_ended(head, wrapping.is_message);
        *self = Self {
            open_ended_until: earlier.open_ended_until.max(is_open_ended.then_some(here.start + reach)),
            expects_more: earlier.expects_more,
            has_own_stamp: earlier.has_own_stamp || head.time.is_some(),
            is_one_line: head.time.is_some(),
            ..Self::closed(here)
        };
        !may_continue
    }

    fn take_headless(&mut self, line: &[u8], here: LineSpan, reach: u64) -> bool {
        self.last_line = here;
        self.is_in_block = false;
        self.is_one_line = continuation::may_start_crash(line);
        if self.is_one_line {
            // A crash is open-ended if the entry above it was.
            self.open_ended_until = self.open_ended_until.map(|_| here.start + reach);
            self.expects_more = true;
            return false;
        }
        if !continuation::is_ordinary(line) {
            self.expects_more |= crash::is_indented(line);
            return false;
        }
        let stands_alone = self.open_ended_until.is_none() && !self.expects_more;
        self.expects_more = false;
        self.has_own_stamp &= !stands_alone;
        stands_alone
    }
}
