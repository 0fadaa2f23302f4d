//! Picks the columns that hold the time and the level, by their names and their values.

use serde::{Deserialize, Serialize};

use super::sample::{Row, Sample};
use crate::entries::records::clues::{self, Role, Stamp};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeColumns {
    /// Where the date is, if it has a column of its own.
    pub date: Option<usize>,
    pub time: usize,
}

/// `names` is empty where there is no header.
pub fn time(names: &Row, sample: &Sample) -> Option<TimeColumns> {
    let stamps: Vec<_> = (0..sample.width().max(names.len())).map(|column| sample.stamp(column)).collect();
    let is_usual = |column: usize| has_role(names, column, Role::Time);
    let suggests_time = |column: usize| names.get(column).is_some_and(|name| clues::suggests_time(name));
    let first = |kinds: &[Stamp], is_named: &dyn Fn(usize) -> bool| {
        (0..stamps.len()).find(|column| stamps[*column].is_some_and(|kind| kinds.contains(&kind)) && is_named(*column))
    };
    let whole = |time: usize| TimeColumns { date: None, time };
    let best = |kind: Stamp| first(&[kind], &is_usual).or_else(|| first(&[kind], &|_| true));
    let joined = || Some(TimeColumns { date: Some(best(Stamp::Date)?), time: best(Stamp::TimeOfDay)? });

    first(&[Stamp::Full, Stamp::Epoch], &is_usual)
        .map(whole)
        .or_else(joined)
        .or_else(|| first(&[Stamp::Full, Stamp::Epoch], &suggests_time).map(whole))
        .or_else(|| best(Stamp::Full).map(whole))
        .or_else(|| first(&[Stamp::Epoch], &|column| column == 0 && names.is_empty()).map(whole))
        .or_else(|| first(&[Stamp::TimeOfDay, Stamp::Date], &is_usual).map(whole))
}

/// A column of level words. Windows has one beside a `Level` that is a number.
pub fn level(names: &Row, sample: &Sample) -> Option<usize> {
    let is_named = |column: &usize| has_role(names, *column, Role::Level);
    let holds_levels = |column: &usize| sample.is_mostly(*column, clues::is_level);
    let is_numeric = |column: usize| sample.is_mostly(column, |value| value.iter().all(u8::is_ascii_digit));
    let is_named_otherwise = |column: usize| {
        let name = names.get(column).map(|name| clues::folded(name)).unwrap_or_default();
        name.ends_with(b"stream") || name.ends_with(b"state")
    };
    let columns = 0..sample.width();
    match columns.clone().filter(is_named).find(|column| !is_numeric(*column)) {
        Some(named) => Some(named).filter(holds_levels),
        None => columns.filter(|column| !is_named_otherwise(*column)).find(holds_levels),
    }
}

pub fn has_role(names: &Row, column: usize, role: Role) -> bool {
    names.get(column).is_some_and(|name| clues::role(name) == Some(role))
}
