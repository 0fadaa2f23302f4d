//! Notices a length of time that is compared with bare numbers, which may be in any unit.

use cubby_sdk::Result;

use crate::query::condition::{Condition, LikePattern};
use crate::query::stats::{Metric, Plan};
use crate::query::{Filter, Number};
use crate::sources::Source;

/// Each unit of time ends in one of these.
const UNIT_ENDINGS: [&str; 5] = ["%s", "%sec", "%min", "%m", "%h"];

/// Reads the window again, but only if one of `conditions` has a length of time.
pub fn warnings<'a>(
    source: &mut dyn Source,
    filter: &Filter,
    conditions: impl IntoIterator<Item = &'a Condition>,
) -> Result<Vec<String>> {
    let mut fields: Vec<&str> = conditions.into_iter().flat_map(Condition::timed_fields).collect();
    fields.sort_unstable();
    fields.dedup();
    if fields.is_empty() {
        return Ok(Vec::new());
    }
    let counts = fields.iter().flat_map(|field| [Condition::is_present(field), has_unit(field)]).map(Metric::CountIf);
    let wider = Filter { condition: None, ..filter.clone() };
    let counted = source.wider_stats(&wider, &Plan::new(Vec::new(), counts.collect(), 1))?;
    let Some(row) = counted.as_ref().and_then(|(table, _)| table.rows.first()) else { return Ok(Vec::new()) };

    let none = Some(Number::from(0));
    let bare = fields.iter().zip(row.metrics.chunks(2)).filter(|(_, counts)| counts[0] != none && counts[1] == none);
    let warning = |field| {
        format!(
            "{field:?} is logged with no unit, and was taken for milliseconds. If it is seconds, as in nginx, compare it \
             with a bare number, such as 0.5."
        )
    };
    Ok(bare.map(|(field, _)| warning(field)).collect())
}

fn has_unit(field: &str) -> Condition {
    Condition::Any(
        UNIT_ENDINGS.map(|ending| Condition::Like(field.into(), LikePattern::new(ending, None, false))).into(),
    )
}
