//! Takes each entry: counts it for its block, and adds it to the search's results if it matches.

use std::rc::Rc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Block, Log, Tally};
use crate::entries::{Examples, RawEntry, Sink};
use crate::format::{Layouts, decode};
use crate::level::Level;
use crate::mask;
use crate::query::aggregation::Aggregator;
use crate::query::page::EntryPosition;
use crate::query::results::{MOST_SERVICES, OTHER_SERVICES, Results};
use crate::query::row::Subject;
use crate::query::{Dropped, Goal, Matcher, Sample, Search, headline, kept_tail};
use crate::time::widen;

const LONGEST_SERVICE: usize = 200;
/// In characters.
const LONGEST_EXAMPLE: usize = 200;

/// The service of an entry as it is written, or nothing if the file's name gives it.
#[inline]
pub fn written_service<'a>(entry: &RawEntry<'a>) -> &'a [u8] {
    let name = if entry.head.service.is_empty() { &entry.names.service } else { entry.head.service.of(entry.text) };
    &name[..name.len().min(LONGEST_SERVICE)]
}

pub fn service_name(written: &[u8], file: Log) -> String {
    let mut name = Vec::new();
    decode::unescape(written.strip_suffix(b".service").unwrap_or(written), &mut name);
    if name.is_empty() { file.service.into() } else { String::from_utf8_lossy(&name).into() }
}

/// Entries are tallied together if all their names are the same.
#[inline]
fn service_key(entry: &RawEntry) -> u64 {
    match entry.head.service.is_empty() {
        true => entry.names.hash,
        false => xxh3_64_with_seed(written_service(entry), entry.names.hash),
    }
}

fn show_example(line: &[u8]) -> String {
    mask::clean(line).chars().take(LONGEST_EXAMPLE).collect()
}

struct Service {
    tally: Tally,
    is_wanted: bool,
    matches: u64,
}

pub struct Collector<'a> {
    pub search: &'a Search,
    pub matcher: &'a mut Matcher,
    pub aggregator: Option<&'a mut Aggregator>,
    pub results: &'a mut Results,
    pub layouts: Rc<Layouts>,
    pub file: Log<'a>,
    pub file_index: u32,
    pub block: BlockInProgress,
}

#[derive(Default)]
pub struct BlockInProgress {
    pub block: Block,
    pub was_skimmed: bool,
    services: Vec<Service>,
    by_key: HashMap<u64, usize>,
    /// The index of the file's own service.
    unnamed: Option<usize>,
    examples: Examples,
    scratch: Vec<u8>,
}

impl Collector<'_> {
    /// Hands over the block, and starts the next where it ended.
    pub fn finish_block(&mut self) -> Block {
        let BlockInProgress { mut block, was_skimmed, services, examples, .. } = std::mem::take(&mut self.block);
        (self.block.block.start, self.block.block.end) = (block.end, block.end);
        for service in services.iter().filter(|service| service.matches > 0) {
            self.results.add_service(&service.tally.service, service.matches);
        }
        let recognition = block.evidence.recognition;
        block.unstamped_example = recognition.lacks_time().then(|| show_example(&examples.unstamped.line));
        block.unlevelled_example = recognition.lacks_level().then(|| show_example(&examples.unlevelled.line));
        block.services = (!was_skimmed).then(|| services.into_iter().map(|service| service.tally).collect());
        block
    }

    #[inline]
    fn service_index(&mut self, entry: &RawEntry) -> usize {
        let key = service_key(entry);
        let known = if key == 0 { self.block.unnamed } else { self.block.by_key.get(&key).copied() };
        known.unwrap_or_else(|| self.add_service(entry))
    }

    #[cold]
    fn add_service(&mut self, entry: &RawEntry) -> usize {
        let (written, filter) = (written_service(entry), &self.search.filter);
        let service = service_name(written, self.file);
        let names = entry.names.all.split(|byte| *byte == b'\n').filter(|name| !name.is_empty());
        let aliases = names.map(|name| service_name(name, self.file)).filter(|name| *name != service).collect();
        let mut tally = Tally { service, aliases, is_unnamed: written.is_empty(), ..Tally::default() };
        let is_wanted = tally.is_selected(filter, self.file);
        let BlockInProgress { services, by_key, unnamed, .. } = &mut self.block;
        let is_crowded = services.len() >= MOST_SERVICES;
        if is_crowded {
            let is_named_by_filter = filter.service.is_some() && filter.accepts_service(&tally.service);
            let service = if is_named_by_filter { tally.service } else { OTHER_SERVICES.into() };
            tally = Tally { service, ..Tally::default() };
            let is_same = |other: &Service| other.tally.service == tally.service && other.is_wanted == is_wanted;
            if let Some(index) = services.iter().rposition(is_same) {
                return index;
            }
        }
        let index = services.len();
        services.push(Service { tally, is_wanted, matches: 0 });
        match service_key(entry) {
            _ if is_crowded => {}
            0 => *unnamed = Some(index),
            key => drop(by_key.insert(key, index)),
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
        let service = &mut self.block.services[service];
        let subject = || Subject {
            entry,
            service: &service.tally.service,
            file: self.file.path,
            labels: self.file.labels,
            layouts: &self.layouts,
        };
        if !self.matcher.is_empty() && !self.matcher.matches(subject()) {
            return;
        }
        let results = &mut *self.results;
        let (no_time, no_level) = (time.is_none() && filter.window.is_set(), !filter.accepts_level(head.level));
        if no_time || no_level {
            results.add_counts(0, Dropped { no_time: no_time.into(), no_level: (no_level && !is_baseline).into() });
            return;
        }
        if let Some((aggregator, aggregate)) = self.aggregator.as_mut().zip(results.aggregate.as_mut()) {
            aggregator.add(subject(), is_baseline, aggregate);
            results.total += u64::from(!is_baseline);
            service.matches += u64::from(!is_baseline);
            return;
        }
        let (file_id, twin, origin) = (self.file.id, self.file.twin, entry.origin);
        let (file, block) = (self.file_index, self.block.block.start);
        let position =
            EntryPosition { file_id, offset: origin.offset, part: origin.part, twin, file, block, line: origin.line };
        let name = service.tally.service.as_bytes();
        if self.search.goal == Goal::Everything {
            let text = headline(entry, &mut self.block.scratch);
            results.patterns.add(Sample {
                text,
                kept_tail: kept_tail(head, text),
                service: name,
                level: head.level,
                time,
                at: position,
                is_baseline,
            });
        }
        if is_baseline {
            return;
        }
        results.total += 1;
        if self.search.goal != Goal::Count {
            results.page.offer(entry, name, position, self.matcher);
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
        let index = self.service_index(entry);
        let Service { tally, is_wanted, .. } = &mut self.block.services[index];
        tally.formats.add(head.format);
        tally.formats.merge(entry.origin.envelopes);
        match head.time {
            Some(time) => {
                tally.timed[Level::slot(head.level)] += 1;
                widen(&mut tally.span, (time.nanos, time.nanos));
            }
            None => tally.untimed[Level::slot(head.level)] += 1,
        }
        self.block.block.evidence.add(entry);
        self.block.block.evidence.recognition.add(entry, &mut self.block.examples);
        self.block.block.cut_entries += u64::from(entry.was_cut);
        let may_have_level = head.level.is_none() || self.search.filter.accepts_level(head.level);
        if *is_wanted && may_have_level && self.file.wants(entry.origin.offset..entry.origin.offset + 1) {
            self.judge(entry, index);
        }
    }
}
