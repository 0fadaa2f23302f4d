//! Which entries a query is about.

use serde::{Deserialize, Serialize};

use super::condition::Condition;
use crate::level::Level;
use crate::time::Nanos;

/// `start` is inclusive and `end` exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub start: Option<Nanos>,
    pub end: Option<Nanos>,
}

impl Window {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.start.is_some() || self.end.is_some()
    }

    #[inline]
    pub fn contains(&self, time: Nanos) -> bool {
        self.overlaps(time, time)
    }

    #[inline]
    pub fn overlaps(&self, first: Nanos, last: Nanos) -> bool {
        self.start.is_none_or(|start| start <= last) && self.end.is_none_or(|end| first < end)
    }
}

/// An entry matches if it passes every part that is set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    pub service: Option<String>,
    pub window: Window,
    /// Already expanded: `error` has brought in `fatal`. Empty stands for any level, or none.
    pub levels: Vec<Level>,
    pub keyword: Option<String>,
    pub regex: Option<String>,
    /// Dotted paths, and values as text.
    pub fields: Vec<(String, String)>,
    /// The argument `where`.
    pub condition: Option<Condition>,
    /// It filters nothing by itself. Its groups are fields for the other parts, and for an aggregation.
    pub extract: Option<String>,
    /// A token that the source gave as [`next_since`](crate::sources::Coverage::next_since). Only the source reads it.
    pub since: Option<String>,
    /// Whether `since` is polled for a person, who is shown an entry again when it gains lines.
    pub is_following: bool,
}

impl Filter {
    pub fn reads_text(&self) -> bool {
        self.keyword.is_some() || self.regex.is_some() || !self.fields.is_empty() || self.condition.is_some()
    }

    /// The fields that `fields` and `where` name.
    pub fn field_names(&self) -> Vec<String> {
        let in_condition = self.condition.iter().flat_map(Condition::fields);
        self.fields.iter().map(|(name, _)| name.clone()).chain(in_condition).collect()
    }

    /// Case does not matter, nor does the `.service` of a systemd unit.
    pub fn accepts_service(&self, name: &str) -> bool {
        let plain = |name: &str| name.strip_suffix(".service").unwrap_or(name).to_lowercase();
        self.service.as_deref().is_none_or(|wanted| plain(wanted) == plain(name))
    }

    #[inline]
    pub fn accepts_level(&self, level: Option<Level>) -> bool {
        self.levels.is_empty() || level.is_some_and(|level| self.levels.contains(&level))
    }
}
