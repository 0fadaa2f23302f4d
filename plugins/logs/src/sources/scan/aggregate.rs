//! Metrics and fields, from a pass over the logs.

use cubby_sdk::{Error, Result, parallel};

use super::{Deadline, Scanner};
use crate::query::aggregation::{Aggregate, Aggregation};
use crate::query::census::{Detail, FieldList};
use crate::query::results::Results;
use crate::query::stats::{Leaders, Plan, Scope, Table};
use crate::query::{Filter, Goal, Search, Window};
use crate::sources::Coverage;

/// What the groups of all the pieces that run at once may take, and the bounds of one piece's share.
const PIECES_MEMORY: usize = 48 << 20;
const PIECE_MEMORY: (usize, usize) = (6 << 20, 24 << 20);

fn aggregate(
    scanner: &mut impl Scanner,
    filter: &Filter,
    baseline: Option<Window>,
    aggregation: Aggregation,
) -> Result<(Results, Coverage)> {
    let search = Search {
        filter: filter.clone(),
        goal: Goal::Aggregate,
        aggregation: Some(aggregation),
        baseline,
        ..Search::default()
    };
    scanner.run_search(&search)
}

/// The table, and if there were too many groups, the leaders to count again.
fn count_groups(
    scanner: &mut impl Scanner,
    filter: &Filter,
    scope: Scope,
) -> Result<(Table, Option<Leaders>, Coverage)> {
    let (results, coverage) = aggregate(scanner, filter, scope.plan.before, Aggregation::Stats(scope.into()))?;
    let Some(Aggregate::Stats(plan, mut groups)) = results.aggregate else {
        return Err(Error::failed("The search gave no groups."));
    };
    let leaders = groups.leaders(&plan);
    let by_service = results.by_service.into_iter().collect();
    Ok((Table { dropped: results.dropped, by_service, ..groups.finish(&plan) }, leaders, coverage))
}

pub fn table(scanner: &mut impl Scanner, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
    let memory = (PIECES_MEMORY / parallel::width().max(1)).clamp(PIECE_MEMORY.0, PIECE_MEMORY.1);
    let scope = |only| Scope { plan: plan.clone(), memory, only };
    let usual_deadline = *scanner.deadline();
    if !plan.group_by.is_empty() || plan.interval.is_some() {
        *scanner.deadline() = Deadline::for_groups();
    }
    let (first, leaders, coverage) = count_groups(scanner, filter, scope(None))?;
    *scanner.deadline() = usual_deadline;
    let Some(Leaders { keys, group_count }) = leaders else { return Ok((first, coverage)) };

    // A second pass would lack what the first did, and would not be used.
    let second = (!coverage.is_partial).then(|| count_groups(scanner, filter, scope(Some(keys)))).transpose()?;
    let (mut table, coverage, rows) = match second {
        Some((second, _, coverage)) if !coverage.is_partial => {
            (second, coverage, "The rows shown were counted again in full")
        }
        _ => (first, coverage, "The rows shown may each lack some of their entries"),
    };
    table.group_count = group_count;
    table.note_overflow(rows);
    Ok((table, coverage))
}

pub fn field_list(scanner: &mut impl Scanner, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
    match aggregate(scanner, filter, None, Aggregation::Fields(detail))? {
        (Results { aggregate: Some(Aggregate::Fields(census)), dropped, .. }, coverage) => {
            Ok((FieldList { dropped, ..census.finish() }, coverage))
        }
        _ => Err(Error::failed("The search gave no fields.")),
    }
}
