//! Metrics and fields, from a pass over the files.

use cubby_sdk::{Error, Result, parallel};

use super::Files;
use crate::query::aggregation::{Aggregate, Aggregation};
use crate::query::census::{Detail, FieldList};
use crate::query::stats::{Groups, Plan, Scope, Table};
use crate::query::{Dropped, Filter, Goal, Search, Window};
use crate::sources::Coverage;

/// What the groups of all the pieces that run at once may take, and the bounds of one piece's share.
const PIECES_MEMORY: usize = 48 << 20;
const PIECE_MEMORY: (usize, usize) = (6 << 20, 24 << 20);

impl Files {
    fn aggregate(
        &mut self,
        filter: &Filter,
        baseline: Option<Window>,
        aggregation: Aggregation,
    ) -> Result<(Option<Aggregate>, Dropped, Coverage)> {
        let search = Search {
            filter: filter.clone(),
            goal: Goal::Aggregate,
            aggregation: Some(aggregation),
            baseline,
            ..Search::default()
        };
        let (results, coverage) = self.run_search(&search)?;
        Ok((results.aggregate, results.dropped, coverage))
    }

    fn groups(&mut self, filter: &Filter, scope: Scope) -> Result<(Box<Groups>, Dropped, Coverage)> {
        match self.aggregate(filter, scope.plan.before, Aggregation::Stats(scope.into()))? {
            (Some(Aggregate::Stats(_, groups)), dropped, coverage) => Ok((groups, dropped, coverage)),
            _ => Err(Error::failed("The search gave no groups.")),
        }
    }

    pub(super) fn table(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        let memory = (PIECES_MEMORY / parallel::width().max(1)).clamp(PIECE_MEMORY.0, PIECE_MEMORY.1);
        let scope = |only| Scope { plan: plan.clone(), memory, only };
        let (groups, dropped, coverage) = self.groups(filter, scope(None))?;
        let leaders = groups.leaders(plan);
        let first = Table { dropped, ..groups.finish(plan) };
        let Some((leaders, group_count)) = leaders else { return Ok((first, coverage)) };

        let (groups, dropped, second_coverage) = self.groups(filter, scope(Some(leaders)))?;
        let is_recounted = !second_coverage.is_partial;
        let (mut table, coverage, rows) = if is_recounted {
            (Table { dropped, ..groups.finish(plan) }, second_coverage, "The rows shown were counted again in full")
        } else {
            (first, coverage, "The rows shown may each lack some of their entries")
        };
        table.group_count = group_count;
        table.approximate.push(format!(
            "There were too many groups to keep, so their number is an estimate. {rows}, and a group that is not shown \
             could rank above one that is. Narrow the filter for an exact order."
        ));
        Ok((table, coverage))
    }

    pub(super) fn field_list(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        match self.aggregate(filter, None, Aggregation::Fields(detail))? {
            (Some(Aggregate::Fields(census)), dropped, coverage) => {
                Ok((FieldList { dropped, ..census.finish() }, coverage))
            }
            _ => Err(Error::failed("The search gave no fields.")),
        }
    }
}
