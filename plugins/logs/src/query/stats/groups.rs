//! The groups of one part of the logs, or of all, within a budget of memory.
//!
//! Past the budget, the groups that rank lowest are merged into one. A group that comes back has then
//! lost some of its entries, so the source counts the leaders again, alone.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::accumulator::Accumulator;
use super::distinct::Distinct;
use super::key::{self, Key};
use super::repeats::Repeats;
use super::{Column, FieldGaps, Group, Metric, Plan, Scope, Table};
use crate::query::Number;

/// What the groups of all parts together may take.
const MERGED_MEMORY: usize = 40 << 20;
/// A table's slot with its share of the free ones, and what the allocator adds.
const GROUP_OVERHEAD: usize = 112;
/// How many groups past the limit are counted again, in case they belong within it.
const SPARE_LEADERS: usize = 100;
/// Empty buckets are filled in only up to this many.
const MOST_BUCKETS: i64 = 100_000;

#[derive(Clone, Serialize, Deserialize)]
struct Tally {
    entries: u64,
    entries_before: u64,
    /// One for each metric, and with a window before, one more for each.
    accumulators: Box<[Accumulator]>,
}

#[derive(Serialize, Deserialize)]
pub struct Groups {
    table: HashMap<Key, Tally>,
    /// The groups that are not kept apart, and how many they are.
    rest: Tally,
    rest_keys: Distinct,
    pub(super) gaps: Vec<FieldGaps>,
    pub(super) repeats: Repeats,
    has_overflowed: bool,
    /// Of `table`, roughly, in bytes.
    size: usize,
    /// The size that making room could not get below.
    least_size: usize,
}

/// The groups to count again, once some had to be dropped.
pub struct Leaders {
    pub keys: HashSet<Vec<u8>>,
    /// An estimate of how many groups there are in all.
    pub group_count: u64,
}

impl Tally {
    fn new(plan: &Plan) -> Self {
        let accumulators = metrics(plan).map(Accumulator::new).collect();
        Self { entries: 0, entries_before: 0, accumulators }
    }

    fn merge(&mut self, other: &Self, plan: &Plan) {
        self.entries += other.entries;
        self.entries_before += other.entries_before;
        for ((ours, theirs), metric) in self.accumulators.iter_mut().zip(&other.accumulators).zip(metrics(plan)) {
            ours.merge(theirs, metric);
        }
    }

    #[inline]
    fn size(&self) -> usize {
        self.accumulators.iter().map(Accumulator::size).sum()
    }

    fn finish(&self, key: &[u8], plan: &Plan) -> Group {
        let values =
            self.accumulators.iter().zip(metrics(plan)).map(|(accumulator, metric)| accumulator.finish(metric));
        let mut metrics: Vec<_> = values.collect();
        let before = metrics.split_off(plan.metrics.len());
        let keys = key::values(key).map(|value| value.map(|text| String::from_utf8_lossy(text).into())).collect();
        Group { time: key::bucket(key), keys, entries: self.entries, metrics, before }
    }

    /// Lower is better. It follows the plan's order closely enough to pick what to keep, and takes no memory.
    fn rank(&self, key: &[u8], plan: &Plan) -> f64 {
        let metric = |index: usize, skipped: usize| self.accumulators[skipped + index].finish(&plan.metrics[index]);
        let value = match plan.sorting.column {
            Column::Time => key::bucket(key).map(|time| time as f64),
            Column::Field(index) => key::values(key).nth(index).flatten().map(rank_of_text),
            Column::Metric(index) => metric(index, 0).map(Number::as_float),
            Column::Before(index) => metric(index, plan.metrics.len()).map(Number::as_float),
        };
        value.map_or(f64::INFINITY, |value| if plan.sorting.is_descending { -value } else { value })
    }
}

/// Text ranks after numbers, by its first bytes.
fn rank_of_text(text: &[u8]) -> f64 {
    let digits = text.iter().chain(&[0; 6]).take(6);
    let by_bytes = || 1e200 * digits.fold(1.0, |rank, byte| rank * 256.0 + f64::from(*byte));
    Number::parse(text).map_or_else(by_bytes, Number::as_float)
}

/// The metric of each accumulator.
fn metrics(plan: &Plan) -> impl Iterator<Item = &Metric> {
    plan.metrics.iter().chain(plan.before.iter().flat_map(|_| &plan.metrics))
}

#[inline(never)]
fn insert<'a>(table: &'a mut HashMap<Key, Tally>, key: &Key, plan: &Plan, size: &mut usize) -> &'a mut Tally {
    let tally = Tally::new(plan);
    *size += GROUP_OVERHEAD + key.len() + tally.size();
    table.entry(key.clone()).or_insert(tally)
}

impl Groups {
    pub fn new(plan: &Plan) -> Self {
        Self {
            table: HashMap::default(),
            rest: Tally::new(plan),
            rest_keys: Distinct::default(),
            gaps: plan.fields().into_iter().map(|field| FieldGaps { field, ..FieldGaps::default() }).collect(),
            repeats: Repeats::default(),
            has_overflowed: false,
            size: 0,
            least_size: 0,
        }
    }

    /// Counts an entry in the group of `key`, or with none in the rest, and has `update` add its values.
    /// `can_grow` says whether that may make a group take more memory.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        key: Option<&Key>,
        is_before: bool,
        can_grow: bool,
        scope: &Scope,
        update: impl FnOnce(&mut [Accumulator]),
    ) {
        let plan = &scope.plan;
        let tally = match key {
            None => &mut self.rest,
            Some(key) => match self.table.get_mut(key) {
                Some(tally) => tally,
                None => insert(&mut self.table, key, plan, &mut self.size),
            },
        };
        let old_size = (can_grow && key.is_some()).then(|| tally.size());
        *if is_before { &mut tally.entries_before } else { &mut tally.entries } += 1;
        update(&mut tally.accumulators[if is_before { plan.metrics.len() } else { 0 }..]);
        if let Some(old_size) = old_size {
            self.size = (self.size + tally.size()).saturating_sub(old_size);
        }
        self.keep_within(scope.memory, plan);
    }

    /// Moves the repeats into their groups.
    fn settle(&mut self, plan: &Plan) {
        for (key, count) in self.repeats.take().into_iter().filter(|(_, count)| *count > 0) {
            for gaps in &mut self.gaps {
                let mut values = plan.group_by.iter().zip(key::values(&key));
                if values.any(|(field, value)| *field == gaps.field && value.is_none()) {
                    gaps.missing += count;
                }
            }
            let tally = match self.table.get_mut(&key) {
                Some(tally) => tally,
                None => insert(&mut self.table, &key, plan, &mut self.size),
            };
            tally.entries += count;
            for (accumulator, metric) in tally.accumulators.iter_mut().zip(&plan.metrics) {
                accumulator.merge(&Accumulator::Count(count), metric);
            }
        }
    }

    pub fn merge(&mut self, mut other: Self, plan: &Plan) {
        other.settle(plan);
        self.rest.merge(&other.rest, plan);
        self.rest_keys.merge(&other.rest_keys);
        self.has_overflowed |= other.has_overflowed;
        for (ours, theirs) in self.gaps.iter_mut().zip(other.gaps) {
            ours.missing += theirs.missing;
            ours.not_numbers += theirs.not_numbers;
        }
        for (key, tally) in other.table {
            match self.table.entry(key) {
                Entry::Occupied(mut known) => {
                    let old_size = known.get().size();
                    known.get_mut().merge(&tally, plan);
                    self.size = (self.size + known.get().size()).saturating_sub(old_size);
                }
                Entry::Vacant(new) => {
                    self.size += GROUP_OVERHEAD + new.key().len() + tally.size();
                    new.insert(tally);
                }
            }
            self.keep_within(MERGED_MEMORY, plan);
        }
    }

    #[inline]
    fn keep_within(&mut self, memory: usize, plan: &Plan) {
        if self.size > memory.max(self.least_size / 2 * 3) {
            self.make_room(memory, plan);
        }
    }

    #[cold]
    fn make_room(&mut self, memory: usize, plan: &Plan) {
        self.settle(plan);
        let kept = (self.table.len() / 4).max(plan.limit + SPARE_LEADERS);
        if kept < self.table.len() {
            let mut ranked: Vec<_> =
                self.table.drain().map(|(key, tally)| (tally.rank(&key, plan), key, tally)).collect();
            ranked.select_nth_unstable_by(kept, |left, right| {
                left.0.total_cmp(&right.0).then_with(|| left.1.cmp(&right.1))
            });
            for (_, key, tally) in ranked.drain(kept..) {
                self.rest.merge(&tally, plan);
                self.rest_keys.add(&key);
            }
            self.table.extend(ranked.into_iter().map(|(_, key, tally)| (key, tally)));
            self.has_overflowed = true;
        }
        if self.measure() > memory / 4 * 3 {
            for accumulator in self.table.values_mut().flat_map(|tally| &mut tally.accumulators) {
                if let Accumulator::Distinct(distinct) = accumulator {
                    distinct.thin();
                }
            }
        }
        self.size = self.measure();
        self.least_size = self.size;
    }

    fn measure(&self) -> usize {
        self.table.iter().map(|(key, tally)| GROUP_OVERHEAD + key.len() + tally.size()).sum()
    }

    pub fn leaders(&mut self, plan: &Plan) -> Option<Leaders> {
        self.settle(plan);
        if !self.has_overflowed {
            return None;
        }
        let mut all_keys = self.rest_keys.clone();
        for key in self.table.keys() {
            all_keys.add(key);
        }
        let keys = self.first(plan.limit + SPARE_LEADERS, plan).into_iter().map(|(key, _)| key.to_vec()).collect();
        Some(Leaders { keys, group_count: all_keys.count() })
    }

    /// The first `count` groups in the plan's order.
    fn first(&self, count: usize, plan: &Plan) -> Vec<(&Key, Group)> {
        let mut first = Vec::new();
        let trim = |first: &mut Vec<(&Key, Group)>| {
            first.sort_by(|left, right| plan.compare(&left.1, &right.1));
            first.truncate(count);
        };
        for (key, tally) in &self.table {
            first.push((key, tally.finish(key, plan)));
            if first.len() > 2 * count {
                trim(&mut first);
            }
        }
        trim(&mut first);
        first
    }

    /// With no fields, there is a row even for nothing, and for each quiet bucket between the others.
    fn add_empty_groups(&mut self, plan: &Plan) {
        let times = || self.table.keys().filter_map(|key| key::bucket(key));
        let buckets: Vec<_> = match (plan.interval, times().min().zip(times().max())) {
            (None, _) => vec![None],
            (Some(interval), Some((first, last))) => {
                let steps = (last.saturating_sub(first) / interval.length).min(MOST_BUCKETS);
                (0..steps).map(|step| Some(first + step * interval.length)).collect()
            }
            (Some(_), None) => Vec::new(),
        };
        for bucket in buckets {
            let mut key = Key::default();
            key::start(bucket, &mut key);
            self.table.entry(key).or_insert_with(|| Tally::new(plan));
        }
    }

    pub fn finish(mut self, plan: &Plan) -> Table {
        self.settle(plan);
        let has_rest = self.rest.entries + self.rest.entries_before > 0;
        if plan.group_by.is_empty() && !has_rest {
            self.add_empty_groups(plan);
        }
        let (shown, rows): (HashSet<&Key>, Vec<Group>) = self.first(plan.limit, plan).into_iter().unzip();
        let mut rest = self.rest.clone();
        let mut table = Table { rows, group_count: self.table.len() as u64, ..Table::default() };
        let mut is_exact = vec![true; plan.metrics.len()];
        for (key, tally) in &self.table {
            if !shown.contains(key) {
                rest.merge(tally, plan);
                continue;
            }
            table.total += tally.entries;
            table.total_before += tally.entries_before;
            note_inexact(tally, &mut is_exact);
        }
        table.total += rest.entries;
        table.total_before += rest.entries_before;
        if has_rest || table.rows.len() < self.table.len() {
            note_inexact(&rest, &mut is_exact);
            table.left_out = Some(rest.finish(&[], plan).into());
        }
        if has_rest || self.table.len() > 1 {
            let mut overall = rest;
            for key in shown {
                overall.merge(&self.table[key], plan);
            }
            note_inexact(&overall, &mut is_exact);
            table.overall = Some(overall.finish(&[], plan).into());
        }
        for (metric, _) in plan.metrics.iter().zip(is_exact).filter(|(_, is_exact)| !is_exact) {
            table.note_inexact(metric);
        }
        Table { gaps: self.gaps, ..table }
    }
}

fn note_inexact(tally: &Tally, is_exact: &mut [bool]) {
    for (index, accumulator) in tally.accumulators.iter().enumerate() {
        is_exact[index % is_exact.len()] &= accumulator.is_exact();
    }
}
