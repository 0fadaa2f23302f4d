//! One search: its page and its counts.

use cubby_sdk::Result;
use serde_json::json;

use super::derived::Derived;
use super::levels::Levels;
use super::selection::{Needs, Selection};
use super::{OpenSearch, span_aggregations, span_of, total_of};
use crate::query::{Goal, Order, Search};
use crate::sources::Found;

impl OpenSearch {
    pub(super) fn find(&self, search: &Search) -> Result<Found> {
        let filter = &search.filter;
        let after = search.after.as_deref().map(|key| self.parse_key(key)).transpose()?;
        // Few entries can be fetched for derived fields, so none are spent on a comparison.
        let derived = Derived::new(filter)?;
        let is_fetched = filter.field_names().iter().any(|name| derived.provides(name));
        let before = search.baseline.filter(|_| !is_fetched);
        let mut selection = self.select(filter, &Needs { before, ..Needs::default() })?;

        let mut body = json!({"query": selection.query(filter.window), "post_filter": selection.strict(filter.window)});
        if search.goal != Goal::Page {
            let mut counts = self.by_service(&json!({}));
            counts.extend(span_aggregations(&self.mapping));
            counts.insert("levels".into(), selection.reading.levels.aggregation());
            body["aggs"] = selection.aggregations(filter.window, counts);
        }
        let page = self.page(body, search.order, after.as_ref(), search.limit, &selection.terms)?;

        let (matches, total) = (&page.reply["aggregations"]["matches"], total_of(&page.reply));
        let mut found = Found {
            total,
            entries: page.entries,
            has_more: page.has_more,
            dropped: Selection::dropped(&page.reply),
            by_level: Levels::counts(matches),
            by_service: self.service_counts(matches, &mut selection.notes),
            ..Found::default()
        };
        if search.goal == Goal::Everything
            && total > 0
            && let Err(error) = self.summarise(filter.window, before, &mut selection, span_of(matches), &mut found)
        {
            self.client.fall_short(format!("The histogram or the patterns are missing. {error}"));
        }
        found.coverage = selection.coverage(total)?;
        // What arrived since the first page sorts before it, and is on no later one.
        if after.is_some() && search.order == Order::Newest {
            found.coverage.next_since = None;
        }
        Ok(found)
    }
}
