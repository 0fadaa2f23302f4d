//! The patterns of all the entries on one side of an instant.

use cubby_sdk::Result;

use crate::level::Level;
use crate::query::{Filter, Goal, Pattern, Place, Search, Window};
use crate::sources::{Coverage, Found, Source};

/// How many services get a search of their own.
const MOST_SEARCHED_APART: usize = 6;

pub struct Survey {
    pub window: Window,
    pub total: u64,
    /// The busiest first.
    pub by_service: Vec<(String, u64)>,
    pub patterns: Vec<Pattern<Place>>,
    /// The services whose patterns were sampled or partly forgotten, so that rare ones may be missing.
    pub approximate: Vec<String>,
    pub coverage: Coverage,
}

impl Survey {
    /// A busy service can crowd rare patterns out, so the errors and the quiet services are then searched apart.
    pub fn new(source: &mut dyn Source, filter: &Filter, baseline: Window) -> Result<Self> {
        let mut search = |filter: Filter| -> Result<Found> {
            let search = Search { filter, goal: Goal::Everything, baseline: Some(baseline), ..Search::default() };
            let mut found = source.search(&search)?;
            for pattern in &mut found.patterns {
                pattern.may_be_older |= found.is_uncompared;
            }
            Ok(found)
        };
        let Found { total, mut by_service, by_level, patterns, patterns_approximate, coverage, .. } =
            search(filter.clone())?;
        by_service.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let mut survey = Self { window: filter.window, total, by_service, patterns, approximate: Vec::new(), coverage };
        if !patterns_approximate {
            return Ok(survey);
        }
        survey.approximate = survey.by_service.iter().map(|(name, _)| name.clone()).collect();

        let levels = vec![Level::Error, Level::Fatal];
        if levels.iter().any(|level| by_level[Level::slot(Some(*level))] > 0) {
            let errors = search(Filter { levels, ..filter.clone() })?;
            survey.replace(errors, |pattern| pattern.level >= Some(Level::Error));
        }
        let quiet = survey.by_service.iter().rev().filter(|(_, count)| *count <= total / 2);
        let quiet: Vec<String> = quiet.take(MOST_SEARCHED_APART).map(|(name, _)| name.clone()).collect();
        for name in quiet {
            let found = search(Filter { service: Some(name.clone()), ..filter.clone() })?;
            // No name selects the entries that have no service.
            if found.total > 0 && !found.patterns_approximate {
                survey.approximate.retain(|other| *other != name);
                survey.replace(found, |pattern| pattern.service == name);
            }
        }
        Ok(survey)
    }

    fn replace(&mut self, found: Found, is_replaced: impl Fn(&Pattern<Place>) -> bool) {
        self.patterns.retain(|pattern| !is_replaced(pattern));
        self.patterns.extend(found.patterns.into_iter().filter(is_replaced));
        if found.coverage.is_partial {
            self.coverage = found.coverage;
        }
    }
}
