//! One search: its query, its page and its counts.

use cubby_sdk::Result;
use serde_json::{Value, json};

use super::dsl::{all, any, doc_count, exists, not};
use super::levels::Levels;
use super::text::Term;
use super::{OpenSearch, span_of, total_of};
use crate::level::Level;
use crate::query::{Dropped, Filter, Goal, Search, Window};
use crate::sources::Found;

/// Up to this many entries are all read for a `keyword` or `regex`. Past it, the index picks some.
const MOST_READ: u64 = 100_000;

impl OpenSearch {
    pub(super) fn find(&self, search: &Search) -> Result<Found> {
        let (mapping, filter, mut notes) = (&self.mapping, &search.filter, Vec::new());
        for (role, is_needed) in
            [(&mapping.level, !filter.levels.is_empty()), (&mapping.service, filter.service.is_some())]
        {
            match &role.flaw {
                Some(flaw) if is_needed && !role.paths.is_empty() => self.client.fall_short(flaw.clone()),
                _ => {}
            }
        }
        let after = search.after.as_deref().map(|key| self.parse_key(key)).transpose()?;
        let terms = Term::all_of(filter, &mut notes)?;
        let with_baseline =
            Window { start: search.baseline.map_or(filter.window.start, |before| before.start), ..filter.window };
        let levels = Levels::fetch(&self.client, mapping, mapping.within_or_timeless(with_baseline))?;
        let of_level = if filter.levels.is_empty() { all([]) } else { levels.among(&filter.levels) };

        // The query also takes in the entries that lack only a time or a level, to count them.
        let no_level = not(levels.among(&Level::ALL));
        let lenient = all([mapping.within_or_timeless(filter.window), any([of_level.clone(), no_level])]);
        let content = self.content(filter, &terms, &lenient, &mut notes)?;
        let strict = all([mapping.within(filter.window), of_level.clone()]);
        let mut body = json!({"query": all([content.clone(), lenient]), "post_filter": strict});
        if search.goal != Goal::Page {
            let mut counts = self.by_service(&json!({}));
            counts.extend(self.span_aggregations());
            counts.insert("levels".into(), levels.aggregation());
            body["aggs"] = json!({
                "matches": {"filter": strict, "aggs": counts},
                "no_time": {"filter": if filter.window.is_set() { not(exists(&mapping.time)) } else { any([]) }},
                "no_level": {"filter": not(of_level.clone())},
            });
        }
        let page = self.page(body, search.order, after.as_ref(), search.limit, &terms)?;

        let (counts, total) = (&page.reply["aggregations"], total_of(&page.reply));
        let matches = &counts["matches"];
        let sum = |(name, buckets): (String, Vec<Value>)| (name, buckets.iter().map(doc_count).sum());
        let mut found = Found {
            total,
            entries: page.entries,
            has_more: page.has_more,
            dropped: Dropped { no_time: doc_count(&counts["no_time"]), no_level: doc_count(&counts["no_level"]) },
            by_level: Levels::counts(matches),
            by_service: self.service_buckets(matches, &mut notes).into_iter().map(sum).collect(),
            ..Found::default()
        };
        if search.goal == Goal::Everything && total > 0 {
            let timeless = all([content, of_level]);
            if let Err(error) = self.summarise(search, &timeless, &levels, span_of(matches), &mut found, &mut notes) {
                self.client.fall_short(format!("The histogram or the patterns are missing. {error}"));
            }
        }
        found.coverage = self.coverage(notes);
        Ok(found)
    }

    /// The clause for all but the time and the level. `scope` is what else the entries must match.
    fn content(&self, filter: &Filter, terms: &[Term], scope: &Value, notes: &mut Vec<String>) -> Result<Value> {
        let (mut indexed, mut exact) = (vec![self.of_service(filter)], Vec::new());
        for (path, value) in &filter.fields {
            let (quick, whole) = self.field(path, value, notes)?;
            indexed.push(quick);
            exact.push(whole);
        }
        let narrowings: Vec<_> = terms.iter().filter_map(|term| term.narrowing(&self.mapping)).collect();
        if !narrowings.is_empty() {
            let query = all([all(indexed.clone()), scope.clone()]);
            let reply = self.client.search(json!({"size": 0, "track_total_hits": MOST_READ + 1, "query": query}))?;
            for (clause, blind_spots) in narrowings.into_iter().filter(|_| total_of(&reply) > MOST_READ) {
                indexed.push(clause);
                notes.push(format!(
                    "Over {MOST_READ} entries pass the other filters, so {blind_spots}. Narrow the window or the \
                     service to have every entry read."
                ));
            }
        }
        Ok(all(indexed.into_iter().chain(exact).chain(terms.iter().map(Term::clause))))
    }
}
