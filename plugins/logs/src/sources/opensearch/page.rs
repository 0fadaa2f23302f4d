//! Pages with no gap or repeat, and with no state kept in the cluster.
//!
//! The cluster sorts by time, index and sequence number, which merges and replicas do not change.
//! Shards number their entries apart, so one entry of each shard can still tie. Those are ordered
//! here by id, since sorting by `_id` there would load every id into its heap.
//! With `index_only`, the cluster sorts by time alone, and all the entries of one time tie.

use cubby_sdk::{Error, Result};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::OpenSearch;
use super::dsl::{items, text_of};
use super::text::Term;
use crate::query::{Entry, Order};

/// How many more hits than the page are asked for at first, to see the whole of a tie.
const SLACK: usize = 16;
/// The default `index.max_result_window`.
const MOST_HITS: usize = 10_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// In the unit of the sort, and 0 for no time.
    time: i64,
    index: String,
    sequence: i64,
    id_hash: u64,
}

impl Key {
    fn ties_with(&self, other: &Self) -> bool {
        (self.time, &self.index, self.sequence) == (other.time, &other.index, other.sequence)
    }
}

pub struct Page {
    pub entries: Vec<Entry>,
    pub has_more: bool,
    pub reply: Value,
}

impl OpenSearch {
    pub(super) fn key_of(&self, hit: &Value) -> Key {
        let number = |at: usize| hit["sort"][at].as_i64().unwrap_or(0);
        let (index, id) = (text_of(&hit["_index"]), text_of(&hit["_id"]));
        if self.client.settings.index_only {
            let id_hash = xxh3_64(format!("{index}/{id}").as_bytes());
            return Key { time: number(0), index: String::new(), sequence: 0, id_hash };
        }
        Key { time: number(0), index, sequence: number(2), id_hash: xxh3_64(id.as_bytes()) }
    }

    /// Tells the keys of this source, in this unit of time, from any other's.
    fn key_prefix(&self) -> String {
        format!("{:x}-", xxh3_64(self.client.name.as_bytes()) as u16 ^ u16::from(self.mapping.has_nanoseconds()))
    }

    pub(super) fn write_key(&self, Key { time, index, sequence, id_hash }: &Key) -> String {
        format!("{}{time:x}-{sequence:x}-{id_hash:x}-{index}", self.key_prefix())
    }

    pub(super) fn parse_key(&self, text: &str) -> Result<Key> {
        let parse = || {
            let mut parts = text.strip_prefix(&self.key_prefix())?.splitn(4, '-');
            let mut number = || u64::from_str_radix(parts.next()?, 16).ok();
            let (time, sequence, id_hash) = (number()? as i64, number()? as i64, number()?);
            Some(Key { time, sequence, id_hash, index: parts.next()?.into() })
        };
        parse()
            .ok_or_else(|| Error::invalid_input("cursor: it is from another source. Pass the same `source` with it."))
    }

    /// Has each hit carry its time, level and service as they are indexed. The source may spell the time in any way,
    /// and lacks an alias or a constant.
    pub(super) fn with_indexed_values(&self, mut body: Value) -> Value {
        let mapping = &self.mapping;
        let time = json!({"field": mapping.time, "format": "strict_date_optional_time_nanos"});
        let columns = mapping.level.columns.iter().chain(&mapping.service.columns).filter(|column| column.is_uniform());
        body["docvalue_fields"] = columns.map(|column| json!(column.field)).chain([time]).collect();
        body
    }

    pub(super) fn sorted(&self, mut body: Value, order: Order) -> Value {
        let order = if order == Order::Newest { "desc" } else { "asc" };
        let mut by_time = json!({"order": order, "missing": 0, "unmapped_type": "date"});
        if self.mapping.has_nanoseconds() {
            by_time["numeric_type"] = "date_nanos".into();
        }
        body["sort"] = if self.client.settings.index_only {
            json!([{&self.mapping.time: by_time}])
        } else {
            // An index that has no mapping yet lacks even these.
            let by = |kind: &str| json!({"order": order, "unmapped_type": kind});
            json!([{&self.mapping.time: by_time}, {"_index": by("keyword")}, {"_seq_no": by("long")}])
        };
        // Without this, shards and segments are skipped by their times, along with entries that have none.
        body["track_total_hits"] = true.into();
        self.with_indexed_values(body)
    }

    /// Runs the search in `body` for the `limit` entries that follow `after`.
    pub(super) fn page(
        &self,
        body: Value,
        order: Order,
        after: Option<&Key>,
        limit: usize,
        terms: &[Term],
    ) -> Result<Page> {
        let mut body = self.sorted(body, order);
        let compare = |a: &Key, b: &Key| if order == Order::Newest { b.cmp(a) } else { a.cmp(b) };
        if let Some(after) = after {
            // One step back, to see the entries that tie with it.
            let step = if order == Order::Newest { 1 } else { -1 };
            if !self.client.settings.index_only {
                body["search_after"] = json!([after.time, after.index, after.sequence.saturating_add(step)]);
            } else if after.time != 0 || step > 0 {
                body["search_after"] = json!([after.time.saturating_add(step)]);
            }
        }
        let mut size = limit + SLACK;
        loop {
            body["size"] = size.into();
            let reply = self.client.search(body.clone())?;
            let mut hits: Vec<_> = items(&reply["hits"]["hits"]).iter().map(|hit| (self.key_of(hit), hit)).collect();
            let cut_tie = hits.get(size - 1).map(|(key, _)| key.clone());
            hits.retain(|(key, _)| {
                after.is_none_or(|after| compare(after, key).is_lt())
                    && !cut_tie.as_ref().is_some_and(|cut| cut.ties_with(key))
            });
            if cut_tie.is_none() || hits.len() >= limit {
                hits.sort_by(|a, b| compare(&a.0, &b.0));
                let has_more = cut_tie.is_some() || hits.len() > limit;
                let entry = |(key, hit): &(Key, &Value)| self.document(hit).into_entry(self.write_key(key), terms);
                return Ok(Page { entries: hits.iter().take(limit).map(entry).collect(), has_more, reply });
            } else if size == MOST_HITS {
                return Err(self
                    .client
                    .error(format!("over {MOST_HITS} entries share one time, too many to page. Narrow the filters.")));
            }
            size = MOST_HITS.min(size * 4);
        }
    }
}
