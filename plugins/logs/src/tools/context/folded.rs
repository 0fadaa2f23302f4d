//! The counts that stand for the routine entries on one side of an instant.

use std::cmp::Reverse;

use serde::Serialize;

use super::survey::Survey;
use super::unusual::is_rare;
use crate::level::Level;
use crate::tools::draw::{self, Canvas, number};
use crate::tools::output::AnyObject;
use crate::{mask, time};

const MOST_SERVICES: usize = 5;
const MOST_PATTERNS: usize = 4;
/// How many of those are picked for being errors.
const MOST_ERRORS: usize = 2;
/// In characters.
const LONGEST_PATTERN: usize = 80;

/// Its counts take in the entries that are shown.
#[derive(Clone, Serialize)]
pub struct Folded {
    pub start: Option<String>,
    pub end: Option<String>,
    total: u64,
    by_service: AnyObject,
    patterns: Vec<Count>,
    /// The busiest services whose patterns are approximate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approximate: Vec<String>,
    /// How many rare or new entries there was no room for.
    pub unusual_not_shown: usize,
}

#[derive(Clone, Serialize)]
struct Count {
    pattern: String,
    count: u64,
    level: Option<Level>,
    service: String,
}

impl Folded {
    pub fn new(survey: &Survey, unusual_not_shown: usize) -> Self {
        let mut routine: Vec<_> = survey.patterns.iter().filter(|pattern| !is_rare(pattern)).collect();
        routine.sort_by_key(|pattern| Reverse(pattern.count));
        let mut kept: Vec<_> = routine.extract_if(.., |pattern| pattern.level >= Some(Level::Error)).collect();
        kept.truncate(MOST_ERRORS.max(MOST_PATTERNS.saturating_sub(routine.len())));
        kept.extend(routine.into_iter().take(MOST_PATTERNS - kept.len()));
        kept.sort_by_key(|pattern| Reverse(pattern.count));
        let patterns = kept.into_iter().map(|pattern| Count {
            pattern: shorten(&pattern.template),
            count: pattern.count,
            level: pattern.level,
            service: mask::clean_line(&pattern.service),
        });
        let services = survey.by_service.iter().take(MOST_SERVICES);
        Self {
            start: survey.window.start.map(time::show),
            end: survey.window.end.map(time::show),
            total: survey.total,
            by_service: services.map(|(name, count)| (mask::clean_line(name), (*count).into())).collect(),
            patterns: patterns.collect(),
            approximate: survey.approximate.iter().take(MOST_SERVICES).map(|name| mask::clean_line(name)).collect(),
            unusual_not_shown,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let [start, end] = [&self.start, &self.end].map(|time| canvas.time(time.as_ref(), 0));
        let total = number(self.total);
        canvas.heading(format!("All {total} entries from {start} to {end}, by service and top pattern:"));
        canvas.rows(&[[draw::counts(&self.by_service)]]);
        if !self.approximate.is_empty() {
            canvas.rows(&[[format!("approximate: {}", self.approximate.join(", "))]]);
        }
        let row = |count: &Count| {
            [
                format!("{}×", number(count.count)),
                draw::level(count.level),
                count.service.clone(),
                count.pattern.clone(),
            ]
        };
        canvas.rows(&self.patterns.iter().map(row).collect::<Vec<_>>());
    }
}

fn shorten(template: &str) -> String {
    match template.char_indices().nth(LONGEST_PATTERN) {
        Some((end, _)) => format!("{}…", &template[..end]),
        None => template.into(),
    }
}
