//! One pass over the streams that a search needs.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use cubby_sdk::{Result, call};

use super::feed::{Fed, Feed, Input, MARGIN_AFTER, MARGIN_BEFORE};
use super::marks::Cuts;
use super::recent::{Recent, RecentFilter};
use super::recording::Recording;
use super::selection::Selection;
use super::{Gap, Lines, Streams, report};
use crate::entries::{RawEntry, Sink};
use crate::query::aggregation::Aggregator;
use crate::query::results::Results;
use crate::query::{Matcher, Search, Window};
use crate::sources::scan::{Block, BlockInProgress, Collector, Dating, Log};
use crate::time::{Nanos, SECOND};

/// How many requests are under way at once. A cluster may be far off.
const AHEAD: usize = 8;
/// A stream that had no stamps of its own in a past window shows by its next lines whether it stamps them wrongly.
const PROBED_LINES: u64 = 20;
const MOST_PROBED: usize = 50;
const PROBE_TIME: Duration = Duration::from_secs(2);
const STREAMS_BETWEEN_REPORTS: usize = 25;

pub struct Pass {
    pub results: Results,
    pub selection: Selection,
    /// In the order of the selection.
    pub reads: Vec<Read>,
}

pub struct Read {
    pub stream: usize,
    /// What was asked of the provider.
    pub window: Window,
    /// With `since`, the time up to which an earlier call read it.
    pub read_until: Option<Nanos>,
    pub block: Block,
    pub fed: Fed,
    pub recent: Recent,
}

/// A stream that is about to be read.
pub struct Opened {
    stream: usize,
    window: Window,
    lines: Option<Box<dyn Lines>>,
    needs_recording: bool,
    gap: Option<Gap>,
}

struct Discard;

impl Sink for Discard {
    fn entry(&mut self, _: &RawEntry) {}
}

impl Streams {
    /// Reads again if the first reading showed that a stream must be read another way.
    pub(super) fn settled_pass(&mut self, search: &Search, cuts: &Cuts) -> Result<Pass> {
        let start = search.baseline.map_or(search.filter.window.start, |baseline| baseline.start);
        self.settle(search, Window { start, ..search.filter.window }, cuts)
    }

    /// Reads all time, for the blocks alone.
    pub(super) fn census_pass(&mut self, search: &Search) -> Result<Pass> {
        self.settle(search, Window::default(), &Cuts::default())
    }

    fn settle(&mut self, search: &Search, window: Window, cuts: &Cuts) -> Result<Pass> {
        let mut first = self.pass(search, window, cuts)?;
        self.find_first_lines(&first)?;
        if !self.learn(&first)? || self.deadline.has_passed() {
            return Ok(first);
        }
        let second = self.pass(search, window, cuts)?;
        // A window that was read whole is worth more than the oldest part of a long log.
        let mut is_worse = false;
        for (earlier, later) in first.reads.iter_mut().zip(&second.reads) {
            if earlier.fed.gaps.is_empty() && !later.fed.gaps.is_empty() && self.states[later.stream].is_skewed {
                earlier.fed.gaps.push(Gap::new(report::SKEWED.into()));
                is_worse = true;
            }
        }
        Ok(if is_worse { first } else { second })
    }

    /// Asks where a log begins, if its lines in the window begin late enough for rotation to be the cause.
    fn find_first_lines(&mut self, pass: &Pass) -> Result<()> {
        let mut probes = 0;
        for Read { stream, window, fed, .. } in &pass.reads {
            let Some((started, first)) = self.listing.streams[*stream].started.zip(fed.first_line) else { continue };
            let expected = window.start.map_or(started, |start| start.max(started));
            if first <= expected.saturating_add(MARGIN_BEFORE) || self.states[*stream].first_line.is_some() {
                continue;
            }
            if window.start <= Some(started) && fed.gaps.is_empty() {
                self.states[*stream].first_line = Some(Some(first));
            } else if probes < MOST_PROBED {
                probes += 1;
                self.states[*stream].first_line = Some(self.probe(*stream, SECOND, 1)?.first_line);
            }
        }
        Ok(())
    }

    /// Says whether anything that was learned would change the pass.
    fn learn(&mut self, pass: &Pass) -> Result<bool> {
        let mut has_changed = false;
        for Read { stream, window, block, fed, .. } in &pass.reads {
            let state = self.states[*stream];
            let conventions = block.evidence.conventions(state.conventions, false, self.opened);
            if state.conventions.level_scale.is_none() && conventions.level_scale.is_some() {
                self.states[*stream].conventions = conventions;
                has_changed = true;
            }
            if state.is_skewed || self.provider.is_indexed() {
                continue;
            }
            let is_unproven = !fed.has_stamps && fed.gaps.is_empty();
            let needs_probe = is_unproven && !state.was_probed && pass.reads.len() <= MOST_PROBED;
            let is_skewed = match window.end.filter(|_| needs_probe) {
                Some(end) => {
                    self.states[*stream].was_probed = true;
                    self.probe(*stream, end, PROBED_LINES)?.is_skewed
                }
                None => fed.is_skewed,
            };
            self.states[*stream].is_skewed = is_skewed;
            has_changed |= is_skewed && window.is_set();
        }
        Ok(has_changed)
    }

    fn probe(&self, stream: usize, start: Nanos, lines: u64) -> Result<Fed> {
        let mut opened = self.open_stream(stream, Window { start: Some(start), end: None });
        self.feed(&mut opened, self.deadline.time_left().min(PROBE_TIME), lines, None, &mut Discard)
    }

    fn pass(&mut self, search: &Search, window: Window, cuts: &Cuts) -> Result<Pass> {
        let selection = self.select(&search.filter);
        let mut matcher = Matcher::new(&search.filter)?;
        let mut aggregator = Aggregator::for_search(search)?;
        let mut results = Results::new(search)?;
        let mut reads = Vec::new();
        let mut waiting = selection.streams.iter().copied();
        let mut ahead = VecDeque::new();
        loop {
            for stream in waiting.by_ref().take(AHEAD - ahead.len()) {
                let is_read_whole = self.states[stream].is_skewed && window.is_set();
                let own = if is_read_whole { Window { start: Some(0), end: None } } else { window };
                let start = own.start.max(cuts.since_time(self.listing.streams[stream].id));
                ahead.push_back(self.open_stream(stream, self.with_margins(Window { start, ..own })));
            }
            let Some(mut opened) = ahead.pop_front() else { break };
            let stream = opened.stream;
            // One that never ends must leave time for the others.
            let is_last = waiting.len() == 0 && ahead.iter().all(|other| other.lines.is_none());
            let time = self.deadline.time_left() / if is_last { 1 } else { 2 };
            let mut recording = opened.needs_recording.then(|| self.recordings.begin(stream, opened.window));
            let listed = &self.listing.streams[stream];
            let wanted = cuts.wanted(listed.id, self.horizon());
            let mut collector = Collector {
                search,
                matcher: &mut matcher,
                aggregator: aggregator.as_mut(),
                results: &mut results,
                layouts: Rc::clone(&self.setup.layouts),
                file: Log { wanted: wanted.as_deref(), ..self.log(stream) },
                file_index: stream as u32,
                block: BlockInProgress::default(),
            };
            let zone = self.lately()..self.horizon();
            let mut sink = RecentFilter::new(&mut collector, cuts.recent(listed.id), zone, &listed.notices);
            let fed = self.feed(&mut opened, time, u64::MAX, recording.as_mut(), &mut sink)?;
            let recent = sink.finish();
            let read_until = cuts.read_until(listed.id);
            let block = collector.finish_block();
            if let Some(recording) = recording {
                self.recordings.keep(stream, recording, fed.gaps.clone());
            }
            reads.push(Read { stream, window: opened.window, read_until, block, fed, recent });
            if opened.needs_recording && reads.len().is_multiple_of(STREAMS_BETWEEN_REPORTS) {
                call::progress(reads.len() as f64, Some(selection.streams.len() as f64), Some("Reading logs"));
            }
        }
        results.seen_fields = matcher.seen_fields().map(Into::into).collect();
        Ok(Pass { results, selection, reads })
    }

    /// In whole seconds, which is all that some servers take. An end that has not come is none.
    pub(super) fn with_margins(&self, window: Window) -> Window {
        let floor = |time: Nanos| time.max(SECOND) / SECOND * SECOND;
        let end = window.end.map(|end| floor(end.saturating_add(MARGIN_AFTER + SECOND)));
        Window {
            start: window.start.map(|start| floor(start.saturating_sub(MARGIN_BEFORE).min(self.opened))),
            end: end.filter(|end| *end < self.opened),
        }
    }

    pub(super) fn open_stream(&self, stream: usize, window: Window) -> Opened {
        let mut opened = Opened { stream, window, lines: None, needs_recording: false, gap: None };
        let listed = &self.listing.streams[stream];
        let is_over = listed.ended.zip(window.start).is_some_and(|(ended, start)| ended < start);
        let is_empty = window.start.zip(window.end).is_some_and(|(start, end)| end <= start);
        let Some(address) = listed.address.as_ref().filter(|_| !is_over && !is_empty) else { return opened };
        if self.deadline.has_passed() {
            opened.gap = Some(Gap::new(format!("not read. {}", report::OUT_OF_TIME)));
        } else if let Some(replay) = self.recordings.replay(stream, window) {
            opened.lines = Some(replay);
        } else {
            opened.lines = Some(self.provider.open(address, window));
            opened.needs_recording = !self.provider.is_indexed();
        }
        opened
    }

    pub(super) fn feed(
        &self,
        opened: &mut Opened,
        time: Duration,
        most_lines: u64,
        recording: Option<&mut Recording>,
        sink: &mut impl Sink,
    ) -> Result<Fed> {
        let dating = Dating { path: &self.paths[opened.stream], modified: self.opened, named_date: None };
        let reader = self.setup.reader(dating, self.states[opened.stream].conventions)?;
        let notices = &self.listing.streams[opened.stream].notices;
        let before = |bound: Nanos| notices.partition_point(|notice| notice.time < bound);
        let first = opened.window.start.map_or(0, before);
        let notices = notices.get(first..opened.window.end.map_or(notices.len(), before)).unwrap_or_default();
        let mut lines = opened.lines.take();
        if let Some(lines) = &mut lines {
            lines.allow(time);
        }
        let lines = lines.as_mut().map(|lines| &mut **lines as &mut dyn Lines);
        let input = Input { lines, notices, recording, deadline: self.deadline, most_lines };
        let mut fed = Feed::new(reader, self.provider.format(), sink, self.horizon()).run(input);
        fed.gaps.extend(opened.gap.take());
        Ok(fed)
    }
}
