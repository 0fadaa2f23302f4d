//! The histogram, which the cluster counts, and the patterns, which are mined from a sample.

use cubby_sdk::Result;
use serde_json::{Value, json};

use super::dsl::{all, doc_count, items};
use super::mapping::MILLISECOND;
use super::selection::Selection;
use super::{OpenSearch, total_of};
use crate::level::Level;
use crate::query::{Histogram, Patterns, Place, Sample, Window};
use crate::sources::Found;
use crate::time::Nanos;

const SAMPLE: u64 = 500;
/// Where loggers put an exception, whose type is part of the pattern.
const EXCEPTION_FIELDS: [&str; 8] = ["err*", "Err*", "exc*", "Exc*", "stack*", "thrown*", "traceback", "@x"];

impl OpenSearch {
    /// `span` is that of the matches.
    pub(super) fn summarise(
        &self,
        window: Window,
        baseline: Option<Window>,
        selection: &mut Selection,
        span: Option<(Nanos, Nanos)>,
        found: &mut Found,
    ) -> Result<()> {
        let timeless = &selection.timeless();
        let (levels, notes) = (&selection.reading.levels, &mut selection.notes);
        found.is_uncompared = true;
        let mut body = self.sample(timeless, window);
        // Its ends decide how wide a histogram's buckets are, so only those few are asked for.
        let mut histogram = Histogram::default();
        if let Some((first, last)) = span {
            histogram.add(first, 0, 0);
            histogram.add(last, 0, 0);
            let seconds = histogram.buckets(window).0;
            // Entries that came since the count are left out.
            let counted =
                self.mapping.within(Window { start: Some(first), end: Some(last.saturating_add(MILLISECOND)) });
            body["aggs"] = json!({"counted": {"filter": counted, "aggs": {"times": {
                "date_histogram": {"field": self.mapping.time, "fixed_interval": format!("{seconds}s"), "min_doc_count": 1},
                "aggs": {"errors": {"filter": levels.among(&[Level::Error, Level::Fatal])}},
            }}}});
        }
        let reply = self.fetch_sample(body)?;
        for bucket in items(&reply["aggregations"]["counted"]["times"]["buckets"]) {
            let start = bucket["key"].as_i64().unwrap_or(0).saturating_mul(MILLISECOND);
            let time = span.map_or(start, |(first, _)| start.max(first));
            histogram.add(time, doc_count(bucket), doc_count(&bucket["errors"]));
        }
        found.histogram = histogram;

        let mut patterns = Patterns::default();
        let sampled = self.mine(&reply, false, &mut patterns);
        let is_sample = total_of(&reply) > sampled;
        // A pattern that a sample lacks is not thereby new, so only whole windows are compared.
        if let Some(baseline) = baseline.filter(|_| !is_sample) {
            let before = self.fetch_sample(self.sample(timeless, baseline))?;
            found.is_uncompared = total_of(&before) > SAMPLE;
            if found.is_uncompared {
                notes.push(format!(
                    "Patterns are not marked as new or up: the window before has over {SAMPLE} matches."
                ));
            } else {
                self.mine(&before, true, &mut patterns);
            }
        }
        let locate = |(index, id)| Place::Document { index, id };
        found.patterns = patterns.finish().0.into_iter().map(|pattern| pattern.relocate(locate)).collect();
        if is_sample {
            found.patterns_approximate = true;
            for pattern in &mut found.patterns {
                pattern.count = pattern.count.saturating_mul(found.total) / sampled.max(1);
            }
            notes.push(format!(
                "Patterns come from a random sample of {sampled} matches. Their counts and times are estimates, rare \
                 ones are missing, and none is marked as new or up."
            ));
        }
        Ok(())
    }

    /// If the mapped message is an alias, the source has it under another name.
    fn fetch_sample(&self, mut body: Value) -> Result<Value> {
        let reply = self.client.search(body.clone())?;
        let hits = items(&reply["hits"]["hits"]);
        if body["_source"] == true || hits.is_empty() || hits.iter().any(|hit| self.document(hit).has_message()) {
            return Ok(reply);
        }
        body["_source"] = true.into();
        self.client.search(body)
    }

    fn sample(&self, timeless: &Value, window: Window) -> Value {
        let mapping = &self.mapping;
        let roles = mapping.messages.iter().chain(&mapping.level.paths).chain(&mapping.service.paths);
        let fields: Vec<&str> = roles.map(String::as_str).chain(EXCEPTION_FIELDS).collect();
        // An entry with no message is known by its other fields.
        let fields = if mapping.messages.iter().any(|path| mapping.has(path)) { json!(fields) } else { json!(true) };
        // With no field, the score comes from Lucene's own numbers, which a merge changes.
        let random = if self.client.settings.index_only { json!({}) } else { json!({"seed": 1, "field": "_seq_no"}) };
        let query = json!({"function_score": {
            "query": all([timeless.clone(), mapping.within(window)]),
            "random_score": random,
            "boost_mode": "replace",
        }});
        self.with_indexed_values(json!({"size": SAMPLE, "track_total_hits": true, "_source": fields, "query": query}))
    }

    /// Returns how many hits the reply has.
    fn mine(&self, reply: &Value, is_baseline: bool, patterns: &mut Patterns<(String, String)>) -> u64 {
        let hits = items(&reply["hits"]["hits"]);
        for document in hits.iter().map(|hit| self.document(hit)) {
            patterns.add(Sample {
                text: &document.headline(),
                kept_tail: 0,
                service: document.service.as_bytes(),
                level: document.level,
                time: document.time,
                at: (document.index.clone(), document.id.clone()),
                is_baseline,
            });
        }
        hits.len() as u64
    }
}
