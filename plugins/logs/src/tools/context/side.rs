//! The entries on one side of an instant: the nearest, and in busy logs the rare and the new.

use cubby_sdk::Result;

use super::folded::Folded;
use super::lookup::Lookup;
use super::survey::Survey;
use super::unusual;
use crate::query::{Entry, Filter, Goal, Order, Place, Search, Window};
use crate::sources::{Coverage, Source};
use crate::time::{MINUTE, Nanos};

/// How far from the instant unusual entries are looked for.
const REACH_BEFORE: Nanos = 10 * MINUTE;
const REACH_AFTER: Nanos = 2 * MINUTE;
/// Whoever asks for fewer entries gets the nearest.
const LEAST_FOLDED: usize = 3;
/// One entry in this many is among the nearest, however routine.
const NEAREST_SHARE: usize = 5;
const MOST_UNUSUAL: usize = 20;
/// More entries than this are folded even if no two are alike.
const MOST_UNFOLDED: u64 = 250;

pub struct Side {
    /// The nearest first, each with its rank. If room is short, the highest ranks go.
    pub entries: Vec<(usize, Entry)>,
    pub folded: Option<Folded>,
    pub coverage: Coverage,
}

impl Side {
    /// [`Order::Newest`] gives `count` entries before the instant. [`Order::Oldest`] gives the
    /// first at or after it, which has rank 0, and `count` more.
    pub fn new(source: &mut dyn Source, filter: &Filter, instant: Nanos, order: Order, count: usize) -> Result<Self> {
        let back = |length: Nanos| Some(instant.saturating_sub(length));
        let before = Window { start: back(REACH_BEFORE), end: Some(instant) };
        let (window, baseline, all, anchors) = match order {
            Order::Newest => {
                let baseline = Window { start: back(2 * REACH_BEFORE), end: before.start };
                (before, baseline, Window { start: None, ..before }, 0)
            }
            Order::Oldest => {
                let after = Window { start: Some(instant), end: Some(instant.saturating_add(REACH_AFTER)) };
                (after, before, Window { end: None, ..after }, 1)
            }
        };
        let within = |window| Filter { window, ..filter.clone() };
        let limit = count + anchors;
        let nearest =
            source.search(&Search { filter: within(all), goal: Goal::Page, order, limit, ..Search::default() })?;
        let farthest = nearest.entries.last().and_then(|entry| entry.time);
        let is_crowded = nearest.has_more && farthest.is_some_and(|time| window.contains(time));
        let entries = (1 - anchors..).zip(nearest.entries).collect();
        let mut side = Self { entries, folded: None, coverage: nearest.coverage };
        if !is_crowded || count < LEAST_FOLDED {
            return Ok(side);
        }

        let survey = Survey::new(source, &within(window), baseline)?;
        let has_routine = survey.total > MOST_UNFOLDED || !survey.patterns.iter().all(unusual::is_rare);
        if has_routine && survey.total > limit as u64 {
            side.fold(source, &survey, instant, anchors + count.div_ceil(NEAREST_SHARE))?;
        }
        if survey.coverage.is_partial {
            side.coverage = survey.coverage;
        }
        Ok(side)
    }

    /// Gives the places of all but the `certain` nearest entries to unusual ones, as far as there are any.
    fn fold(&mut self, source: &mut dyn Source, survey: &Survey, instant: Nanos, certain: usize) -> Result<()> {
        let (ranks, nearest): (Vec<usize>, Vec<Entry>) = std::mem::take(&mut self.entries).into_iter().unzip();
        let mut chosen: Vec<Entry> = nearest.iter().take(certain).cloned().collect();
        let has = |chosen: &[Entry], entry: &Entry| chosen.iter().any(|other| other.place == entry.place);
        let (mut lookup, mut not_shown) = (Lookup::new(source), 0);
        for (number, unusual) in unusual::rank(&survey.patterns, instant).iter().enumerate() {
            let has_room = chosen.len() < nearest.len() && number < MOST_UNUSUAL;
            let found = if has_room { lookup.find(unusual, &nearest)? } else { None };
            match found {
                Some(entry) if has(&chosen, &entry) => {}
                Some(entry) => chosen.push(entry),
                None => not_shown += usize::from(!chosen.iter().any(|entry| unusual.is(entry))),
            }
        }
        for entry in &nearest {
            if chosen.len() < nearest.len() && !has(&chosen, entry) {
                chosen.push(entry.clone());
            }
        }
        self.entries = ranks.into_iter().zip(chosen).collect();
        self.entries.sort_by_cached_key(|(_, entry)| {
            let among_nearest = nearest.iter().position(|other| other.place == entry.place).unwrap_or(usize::MAX);
            let time = entry.time.unwrap_or(instant);
            // Of two entries with the same time, the later line is nearer to an instant after them.
            let line = if time < instant { -line_of(entry) } else { line_of(entry) };
            (among_nearest, time.abs_diff(instant), line)
        });
        self.folded = Some(Folded::new(survey, not_shown));
        Ok(())
    }
}

fn line_of(entry: &Entry) -> i128 {
    match entry.place {
        Place::Line { line, .. } => line.unwrap_or(0).into(),
        Place::Document { .. } => 0,
    }
}
