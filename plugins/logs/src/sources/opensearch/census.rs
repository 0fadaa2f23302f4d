//! Which fields the matches have, and their commonest values. The shards count them, in a sample if there are many.

use cubby_sdk::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::OpenSearch;
use super::derived::Derived;
use super::dsl::{all, doc_count};
use super::program::read_number;
use super::scripts::CENSUS;
use super::selection::{MOST_READ, Needs, Selection};
use crate::query::Filter;
use crate::query::census::{Detail, FieldList, FieldSummary, Kinds, MOST_FIELDS, MOST_VALUES_GIVEN, too_many_fields};
use crate::query::row::BUILT_IN;
use crate::sources::Coverage;

/// About how many entries are read when there are more than [`MOST_READ`].
const SAMPLE: u64 = 20_000;

#[derive(Deserialize)]
struct Tally {
    name: String,
    count: u64,
    numbers: u64,
    booleans: u64,
    arrays: u64,
    #[serde(default)]
    least: Value,
    #[serde(default)]
    most: Value,
    commonest: Vec<(String, u64)>,
    is_approximate: bool,
}

/// What `census_reduce.painless` gives.
#[derive(Deserialize)]
struct Reduced {
    fields: Vec<Tally>,
    sampled: u64,
    has_more_fields: bool,
}

impl OpenSearch {
    pub(super) fn field_list(&self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        let groups = Derived::new(filter)?.groups;
        // No entry need be fetched to know the names of the groups.
        let (mut named, unread) = if detail == Detail::Values { (groups, Vec::new()) } else { (Vec::new(), groups) };
        named.extend(["service", "level", "file"].map(String::from));
        let filter = &Filter { extract: filter.extract.clone().filter(|_| unread.is_empty()), ..filter.clone() };
        let selection = self.select(filter, &Needs { fields: &named, ..Needs::default() })?;
        let mut step = 1;
        if selection.reading.uses_index {
            let total = self.count(all([selection.query(filter.window), selection.strict(filter.window)]))?;
            step = if total > MOST_READ { total / SAMPLE } else { 1 };
        }

        let mut program = selection.reading.program();
        let slots: Map<_, _> = named.iter().map(|name| (name.clone(), program.slot(name).into())).collect();
        let own = json!({
            "named": slots, "built_in": BUILT_IN, "step": step, "has_values": detail == Detail::Values,
            "levels": self.mapping.level.paths, "services": self.mapping.service.paths,
            "most_fields": MOST_FIELDS, "most_values": MOST_VALUES_GIVEN,
        });
        let reply = selection.aggregate(CENSUS.with(program.params("census", own)))?;
        let Reduced { fields, sampled, has_more_fields } = self.reduced(&reply)?;

        let total = doc_count(&reply["aggregations"]["matches"]);
        let mut list = FieldList { total, dropped: Selection::dropped(&reply), ..FieldList::default() };
        list.fields = fields.into_iter().map(|tally| tally.finish(sampled, total)).collect();
        list.fields.extend(unread.into_iter().map(|name| FieldSummary { name, ..FieldSummary::default() }));
        if has_more_fields {
            list.approximate.push(too_many_fields());
        }
        if step > 1 {
            list.approximate.push(format!(
                "The fields come from a sample of {sampled} matches. Their counts and ranges are estimates, and rare \
                 ones are missing. Narrow the filter to {MOST_READ} matches to have them all read."
            ));
        }
        Ok((list, selection.coverage(total)?))
    }
}

impl Tally {
    fn finish(self, sampled: u64, total: u64) -> FieldSummary {
        let scaled = |count: u64| (count as f64 * total as f64 / sampled.max(1) as f64).round() as u64;
        let kinds = Kinds { count: self.count, numbers: self.numbers, booleans: self.booleans, arrays: self.arrays };
        // A value that was met once may be the only one of its kind.
        let value = |(text, count): (String, u64)| (text, if count == 1 { 1 } else { scaled(count) });
        FieldSummary {
            name: self.name,
            kind: kinds.name(),
            count: scaled(self.count),
            range: read_number(&self.least).zip(read_number(&self.most)).filter(|_| kinds.has_numbers()),
            values: self.commonest.into_iter().map(value).collect(),
            is_approximate: self.is_approximate || sampled < total,
        }
    }
}
