//! What a search adds up besides its total: metrics by group, or a census of the fields.

use cubby_sdk::Result;
use serde::{Deserialize, Serialize};

use super::Search;
use super::census::{self, Census, Detail};
use super::row::Subject;
use super::stats::{self, Groups, Scope};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Aggregation {
    Stats(Box<Scope>),
    Fields(Detail),
}

/// What has been added up in a part of the logs.
#[derive(Serialize, Deserialize)]
pub enum Aggregate {
    Stats(Box<stats::Plan>, Box<Groups>),
    Fields(Census),
}

/// Reads each match into an [`Aggregate`].
pub enum Aggregator {
    Stats(Box<stats::Reader>),
    Fields(Box<census::Reader>),
}

impl Aggregate {
    pub fn new(aggregation: &Aggregation) -> Self {
        match aggregation {
            Aggregation::Stats(scope) => Self::Stats(scope.plan.clone().into(), Groups::new(&scope.plan).into()),
            Aggregation::Fields(_) => Self::Fields(Census::default()),
        }
    }

    pub fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Stats(plan, ours), Self::Stats(_, theirs)) => ours.merge(*theirs, plan),
            (Self::Fields(ours), Self::Fields(theirs)) => ours.merge(theirs),
            _ => {}
        }
    }
}

impl Aggregator {
    /// There is none if the search has no aggregation.
    pub fn for_search(search: &Search) -> Result<Option<Self>> {
        let extract = search.filter.extract.as_deref();
        Ok(match &search.aggregation {
            Some(Aggregation::Stats(scope)) => Some(Self::Stats(stats::Reader::new(scope, extract)?.into())),
            Some(Aggregation::Fields(detail)) => Some(Self::Fields(census::Reader::new(*detail, extract)?.into())),
            None => None,
        })
    }

    #[inline]
    pub fn add(&mut self, subject: Subject, is_before: bool, aggregate: &mut Aggregate) {
        match (self, aggregate) {
            (Self::Stats(reader), Aggregate::Stats(_, groups)) => reader.add(subject, is_before, groups),
            (Self::Fields(reader), Aggregate::Fields(census)) => reader.add(subject, census),
            _ => {}
        }
    }
}
