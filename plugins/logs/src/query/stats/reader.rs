//! Adds matches to their groups.

use cubby_sdk::Result;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::key::{self, Key};
use super::repeats::Tag;
use super::{Groups, Metric, Plan};
use crate::query::Number;
use crate::query::row::{Row, Slot, Subject};

/// Each repeat earns a credit and any other entry costs one, so looking for repeats stops where they are rare.
const MOST_CREDIT: u32 = 8192;

/// A plan, and what a part of the work may spend on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub plan: Plan,
    /// For the groups, in bytes.
    pub memory: usize,
    /// If set, all other groups are counted as one.
    pub only: Option<HashSet<Vec<u8>>>,
}

pub struct Reader {
    scope: Scope,
    row: Row,
    /// The plan's fields, and whether a metric needs each as a number.
    fields: Vec<(Slot, bool)>,
    group_by: Vec<Slot>,
    /// Each with the index of its measured field.
    metrics: Vec<(Metric<Slot>, Option<usize>)>,
    numbers: Vec<Option<Number>>,
    can_grow: bool,
    key: Key,
    tag: Tag,
    /// There is none unless the plan only counts.
    repeat_credit: u32,
}

impl Reader {
    pub fn new(scope: &Scope, extract: Option<&str>) -> Result<Self> {
        let plan = &scope.plan;
        let mut row = Row::new(extract)?;
        let names = plan.fields();
        let is_measured = |name| plan.metrics.iter().any(|metric| metric.measured() == Some(name));
        let fields = names.iter().map(|name| (row.slot(name), is_measured(name))).collect();
        let group_by = plan.group_by.iter().map(|name| row.slot(name)).collect();
        let mut metrics = Vec::new();
        for metric in &plan.metrics {
            let measured = names.iter().position(|name| metric.measured() == Some(name));
            metrics.push((metric.map_fields(&mut |name| row.slot(name)), measured));
        }
        let numbers = vec![None; names.len()];
        let can_grow = plan.metrics.iter().any(|metric| matches!(metric, Metric::Distinct(_) | Metric::Percentile(..)));
        let only_counts = scope.only.is_none() && plan.metrics.iter().all(|metric| matches!(metric, Metric::Count));
        let repeat_credit = if only_counts { MOST_CREDIT } else { 0 };
        Ok(Self {
            scope: scope.clone(),
            row,
            fields,
            group_by,
            metrics,
            numbers,
            can_grow,
            key: Key::default(),
            tag: Tag::default(),
            repeat_credit,
        })
    }

    #[inline(never)]
    pub fn add(&mut self, subject: Subject, is_before: bool, groups: &mut Groups) {
        if self.repeat_credit == 0 || is_before {
            return self.add_in_full(&subject, is_before, groups);
        }
        let is_signed = self.row.sign(&subject, &mut self.tag.1).is_some();
        if let Some(interval) = self.scope.plan.interval {
            self.tag.0 = subject.entry.head.time.map_or(key::NO_TIME, |time| interval.bucket(time.nanos));
        }
        if is_signed && groups.repeats.count(&self.tag) {
            self.repeat_credit = MOST_CREDIT.min(self.repeat_credit + 1);
            return;
        }
        self.repeat_credit -= 1;
        self.add_in_full(&subject, is_before, groups);
        if is_signed {
            groups.repeats.remember(&self.tag, &self.key);
        }
    }

    #[inline(never)]
    fn add_in_full(&mut self, subject: &Subject, is_before: bool, groups: &mut Groups) {
        let (row, plan) = (&mut self.row, &self.scope.plan);
        row.read(subject);
        for (((slot, is_measured), number), gaps) in self.fields.iter().zip(&mut self.numbers).zip(&mut groups.gaps) {
            match row.text(*slot) {
                Some(text) if *is_measured => {
                    *number = Number::parse(text);
                    gaps.not_numbers += u64::from(number.is_none() && !is_before);
                }
                Some(_) => {}
                None => {
                    *number = None;
                    gaps.missing += u64::from(!is_before);
                }
            }
        }

        let shift = if is_before { plan.shift() } else { 0 };
        let bucket = plan.interval.zip(subject.entry.head.time);
        key::start(bucket.map(|(interval, time)| interval.bucket(time.nanos.saturating_add(shift))), &mut self.key);
        for slot in &self.group_by {
            key::push(row.cell(*slot), &mut self.key);
        }
        let is_apart = self.scope.only.as_ref().is_none_or(|only| only.contains(&*self.key));
        groups.add(is_apart.then_some(&self.key), is_before, self.can_grow, &self.scope, |accumulators| {
            for (accumulator, (metric, measured)) in accumulators.iter_mut().zip(&self.metrics) {
                let number = match measured {
                    Some(field) => self.numbers[*field],
                    None if metric.is_time() => subject.entry.head.time.map(|time| Number::Integer(time.nanos.into())),
                    None => None,
                };
                accumulator.add(metric, row, number);
            }
        });
    }
}
