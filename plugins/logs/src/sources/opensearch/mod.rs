//! An OpenSearch cluster as a source. It uses only the API that Elasticsearch shares.
//!
//! The cluster filters and counts. What comes back is a page, a sample and the counts, so its size
//! does not depend on how many entries there are.

mod automaton;
mod census;
mod client;
mod constants;
mod derived;
mod document;
mod dsl;
mod fields;
mod levels;
mod mapping;
mod narrowing;
mod page;
mod program;
mod scripts;
mod search;
mod searchable;
mod selection;
mod services;
mod since;
mod stats;
mod summary;
mod text;

use std::cell::OnceCell;

use client::Client;
use cubby_sdk::{Error, Result};
use dsl::{all, exists, items, term};
use levels::Levels;
use mapping::{MILLISECOND, Mapping, Role};
use selection::MOST_READ;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use since::Mark;

use crate::query::census::{Detail, FieldList};
use crate::query::stats::{Plan, Table};
use crate::query::{Entry, Filter, Order, Place, Search};
use crate::settings::SourceSettings;
use crate::sources::{Coverage, Found, Neighbours, Service, Source};
use crate::time::{self, Nanos, widen};

pub struct OpenSearch {
    client: Client,
    mapping: Mapping,
    /// The times of the oldest and the newest entry.
    span: Option<(Nanos, Nanos)>,
    entry_count: u64,
    /// When the span and the count were taken.
    opened: Nanos,
    mark: OnceCell<Mark>,
}

fn total_of(reply: &Value) -> u64 {
    reply["hits"]["total"]["value"].as_u64().unwrap_or(0)
}

fn span_aggregations(mapping: &Mapping) -> Map<String, Value> {
    let ends = [("first", "min"), ("last", "max")];
    ends.into_iter().map(|(name, kind)| (name.into(), json!({kind: {"field": mapping.time}}))).collect()
}

/// Reads [`span_aggregations`], which are in milliseconds.
fn span_of(bucket: &Value) -> Option<(Nanos, Nanos)> {
    let time = |name: &str| Some((bucket[name]["value"].as_f64()?.floor() as Nanos).saturating_mul(MILLISECOND));
    time("first").zip(time("last"))
}

impl OpenSearch {
    pub fn open(name: &str, settings: SourceSettings) -> Result<Self> {
        let client = Client::new(name, settings);
        let mut mapping = Mapping::fetch(&client)?;
        mapping.find_timeless(&client)?;
        let aggs = span_aggregations(&mapping);
        let reply = client.search(json!({"size": 0, "track_total_hits": true, "aggs": aggs}))?;
        let (span, entry_count) = (span_of(&reply["aggregations"]), total_of(&reply));
        Ok(Self { client, mapping, span, entry_count, opened: time::now(), mark: OnceCell::new() })
    }

    fn count(&self, query: Value) -> Result<u64> {
        Ok(total_of(&self.client.search(json!({"size": 0, "track_total_hits": true, "query": query}))?))
    }

    fn finds(&self, query: Value) -> Result<bool> {
        Ok(total_of(&self.client.search(json!({"size": 0, "terminate_after": 1, "query": query}))?) > 0)
    }

    /// An answer that rests on the level or the service is incomplete if some entries' cannot be read.
    fn rely_on(&self, role: &Role) {
        if let Some(flaw) = role.flaw.as_ref().filter(|_| !role.paths.is_empty()) {
            self.client.fall_short(flaw.clone());
        }
    }

    /// What the scripts of a [`Selection::aggregate`](selection::Selection::aggregate) gave.
    fn reduced<T: DeserializeOwned>(&self, reply: &Value) -> Result<T> {
        T::deserialize(&reply["aggregations"]["matches"]["result"]["value"]).map_err(|_| {
            let why = self.client.shortfalls().join(" ");
            self.client.error(format!("it gave no counts that could be read. {why}").trim_end())
        })
    }

    fn coverage(&self, notes: Vec<String>) -> Coverage {
        let mut all = [self.client.shortfalls(), self.client.limits()].concat();
        let is_partial = !all.is_empty();
        let flaws = [&self.mapping.level, &self.mapping.service].into_iter().filter_map(|role| role.flaw.clone());
        for note in flaws.chain(notes) {
            if !all.contains(&note) {
                all.push(note);
            }
        }
        // A cluster reads a stamp with no zone as UTC when it takes the entry in.
        let timezone = "UTC".into();
        let index = &self.client.settings.index;
        let advice_if_empty =
            Some(format!("There are no entries in {index:?}. The user can check `index` in the source's settings."));
        Coverage { advice_if_empty, span: self.span, timezone, is_partial, notes: all, ..Coverage::default() }
    }
}

impl Source for OpenSearch {
    fn search(&mut self, search: &Search) -> Result<Found> {
        self.find(search)
    }

    fn stats(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        self.client.need_scripts("log_stats")?;
        self.table(filter, plan)
    }

    fn fields(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        self.client.need_scripts("list_log_fields")?;
        self.field_list(filter, detail)
    }

    fn mapped_fields(&self, doubted: &[&String]) -> Result<Option<Vec<String>>> {
        if self.entry_count <= MOST_READ && !self.client.settings.index_only {
            return Ok(None);
        }
        let mut names = Vec::new();
        for name in self.mapping.names() {
            // A template may map thousands of fields that no entry has.
            if doubted.iter().all(|other| *other != name) || self.finds(exists(name))? {
                names.push(name.into());
            }
        }
        // The keys inside a flat object are not mapped.
        for name in doubted.iter().filter(|name| self.mapping.is_in_flat_object(name)) {
            if self.finds(exists(name))? {
                names.push((*name).clone());
            }
        }
        Ok(Some(names))
    }

    fn services(&mut self) -> Result<(Vec<Service>, Coverage)> {
        let mut each = span_aggregations(&self.mapping);
        each.insert("levels".into(), Levels::fetch(&self.client, &self.mapping, all([]))?.aggregation());
        let reply = self.client.search(json!({"size": 0, "aggs": self.by_service(&each.into())}))?;
        let describe = |(name, buckets): (String, Vec<Value>)| {
            let mut service = Service { name, formats: vec!["opensearch".into()], ..Service::default() };
            for bucket in &buckets {
                span_of(bucket).inspect(|span| widen(&mut service.span, *span));
                service.by_level.iter_mut().zip(Levels::counts(bucket)).for_each(|(count, more)| *count += more);
            }
            service
        };
        let mut notes = Vec::new();
        let services = self.service_buckets(&reply["aggregations"], &mut notes).into_iter().map(describe).collect();
        Ok((services, self.coverage(notes)))
    }

    /// Its neighbours are those of its service, as a file's mostly are.
    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours> {
        let Place::Document { index, id } = place else {
            return Err(Error::invalid_input("This source's entries have an `index` and an `id`, not a `file`."));
        };
        let query = all([term("_index", index), json!({"ids": {"values": [id]}})]);
        let reply = self.client.search(self.sorted(json!({"size": 1, "query": query}), Order::Oldest))?;
        let Some(hit) = items(&reply["hits"]["hits"]).first() else {
            return Err(Error::not_found(format!(
                "Source {:?} has no entry with the id {id:?} in {index:?}. Pass both as query_logs returned them. {}",
                self.client.name,
                self.client.shortfalls().join(" ")
            )));
        };
        let (key, document) = (self.key_of(hit), self.document(hit));
        if before == 0 && after == 0 {
            let message = document.whole_message();
            let entry = Entry { message, ..document.into_entry(self.write_key(&key), &[]) };
            return Ok(Neighbours { entries: vec![entry], anchor: 0, coverage: self.coverage(Vec::new()) });
        }
        let service = Some(document.service.clone()).filter(|_| self.mapping.service.flaw.is_none());
        let body = json!({"query": self.of_service(&Filter { service, ..Filter::default() })});
        let mut entries = self.page(body.clone(), Order::Newest, Some(&key), before, &[])?.entries;
        entries.reverse();
        let anchor = entries.len();
        entries.push(document.into_entry(self.write_key(&key), &[]));
        entries.extend(self.page(body, Order::Oldest, Some(&key), after, &[])?.entries);
        Ok(Neighbours { entries, anchor, coverage: self.coverage(Vec::new()) })
    }
}
