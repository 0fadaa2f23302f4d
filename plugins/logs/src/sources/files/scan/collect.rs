//! Takes each entry: counts it for its block, and adds it to the search's results if it matches.

use std::rc::Rc;

use foldhash::HashMap;

use crate::entries::{RawEntry, Sink};
use crate::format::{Format, Layouts, decode};
use crate::level::Level;
use crate::query::page::Spot;
use crate::query::results::{MOST_SERVICES, OTHER_SERVICES, Results};
use crate::query::{Dropped, Goal, Matcher, Sample, Search, headline};
use crate::sources::files::index::{Block, Tally};
use crate::sources::files::io::LogFile;
use crate::time::widen;

const LONGEST_SERVICE: usize = 200;

/// The service of an entry as it is written, or nothing if the file's name gives it.
#[inline]
pub fn written_service<'a>(entry: &RawEntry<'a>) -> &'a [u8] {
    let name = if entry.head.service.is_empty() { entry.lane_service } else { entry.head.service.of(entry.text) };
    &name[..name.len().min(LONGEST_SERVICE)]
}

pub fn service_name(written: &[u8], file: &LogFile) -> String {
    let mut name = Vec::new();
    decode::unescape(written.strip_suffix(b".service").unwrap_or(written), &mut name);
    if name.is_empty() { file.service.clone() } else { String::from_utf8_lossy(&name).into() }
}

struct Service {
    tally: Tally,
    is_wanted: bool,
    matches: u64,
}

pub struct Collector<'a> {
    pub search: &'a Search,
    pub matcher: &'a mut Matcher,
    pub results: &'a mut Results,
    pub layouts: Rc<Layouts>,
    pub file: &'a LogFile,
    pub file_index: u32,
    pub block: BlockInProgress,
}

#[derive(Default)]
pub struct BlockInProgress {
    pub block: Block,
    pub was_skimmed: bool,
    services: Vec<Service>,
    by_written_name: HashMap<Vec<u8>, usize>,
    /// The index of the file's own service.
    unnamed: Option<usize>,
    scratch: Vec<u8>,
}

impl Collector<'_> {
    /// Hands over the block, and starts the next where it ended.
    pub fn finish_block(&mut self) -> Block {
        let BlockInProgress { mut block, was_skimmed, services, .. } = std::mem::take(&mut self.block);
        (self.block.block.start, self.block.block.end) = (block.end, block.end);
        for service in services.iter().filter(|service| service.matches > 0) {
            self.results.add_service(&service.tally.service, service.matches);
        }
        block.services = (!was_skimmed).then(|| services.into_iter().map(|service| service.tally).collect());
        block
    }

    #[inline]
    fn service_index(&mut self, written: &[u8]) -> usize {
        let known =
            if written.is_empty() { self.block.unnamed } else { self.block.by_written_name.get(written).copied() };
        known.unwrap_or_else(|| self.add_service(written))
    }

    #[cold]
    fn add_service(&mut self, written: &[u8]) -> usize {
        let name = service_name(written, self.file);
        let is_wanted = self.search.filter.accepts_service(&name);
        let services = &mut self.block.services;
        let is_crowded = services.len() >= MOST_SERVICES;
        let name = if is_crowded && !(is_wanted && self.search.filter.service.is_some()) {
            OTHER_SERVICES.into()
        } else {
            name
        };
        let index = services.iter().rposition(|service| service.tally.service == name).unwrap_or_else(|| {
            services.push(Service { tally: Tally { service: name, ..Tally::default() }, is_wanted, matches: 0 });
            services.len() - 1
        });
        if written.is_empty() {
            self.block.unnamed = Some(index);
        } else if !is_crowded {
            self.block.by_written_name.insert(written.into(), index);
        }
        index
    }

    fn judge(&mut self, entry: &RawEntry, service: usize) {
        let (filter, head) = (&self.search.filter, entry.head);
        let time = head.time.map(|time| time.nanos);
        let is_baseline = time.is_some_and(|time| !filter.window.contains(time));
        if is_baseline && !self.search.baseline.zip(time).is_some_and(|(baseline, time)| baseline.contains(time)) {
            return;
        }
        if !self.matcher.matches(head, entry.text, &self.layouts) {
            return;
        }
        let results = &mut *self.results;
        let (no_time, no_level) = (time.is_none() && filter.window.is_set(), !filter.accepts_level(head.level));
        if no_time || no_level {
            results.add_counts(0, Dropped { no_time: no_time.into(), no_level: (no_level && !is_baseline).into() });
            return;
        }
        let (file_id, twin, origin) = (self.file.id, self.file.twin, entry.origin);
        let (file, block) = (self.file_index, self.block.block.start);
        let spot = Spot { file_id, offset: origin.offset, part: origin.part, twin, file, block, line: origin.line };
        let service = &mut self.block.services[service];
        let name = service.tally.service.as_bytes();
        if self.search.goal == Goal::Everything {
            let text = headline(entry, &mut self.block.scratch);
            let kept_tail = if head.format == Format::Access { 4 } else { 0 };
            results.patterns.add(Sample {
                text,
                kept_tail,
                service: name,
                level: head.level,
                time,
                at: spot,
                is_baseline,
            });
        }
        if is_baseline {
            return;
        }
        results.total += 1;
        if self.search.goal != Goal::Count {
            results.page.offer(entry, name, spot, self.matcher);
            results.by_level[Level::slot(head.level)] += 1;
            time.inspect(|time| results.histogram.add(*time, 1, (head.level >= Some(Level::Error)).into()));
            service.matches += 1;
        }
    }
}

impl Sink for Collector<'_> {
    #[inline]
    fn entry(&mut self, entry: &RawEntry) {
        let head = entry.head;
        let index = self.service_index(written_service(entry));
        let Service { tally, is_wanted, .. } = &mut self.block.services[index];
        tally.formats |= head.format.bit() | entry.origin.wrappers;
        match head.time {
            Some(time) => {
                tally.timed[Level::slot(head.level)] += 1;
                widen(&mut tally.span, (time.nanos, time.nanos));
            }
            None => tally.untimed[Level::slot(head.level)] += 1,
        }
        self.block.block.times.add(head.time);
        self.block.block.cut_entries += u64::from(entry.was_cut);
        if *is_wanted && (head.level.is_none() || self.search.filter.accepts_level(head.level)) {
            self.judge(entry, index);
        }
    }
}
