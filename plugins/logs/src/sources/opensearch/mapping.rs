//! Which fields hold an entry's time, level, service and message, and how each can be searched.

use std::collections::BTreeMap;

use cubby_sdk::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::constants::{self, Corrections};
use super::dsl::{all, any, exists, items, not, text_of};
use crate::query::Window;
use crate::time::{self, Nanos};

// The names in ECS, OpenTelemetry's exporters and Fluent Bit. The first that an entry has is used.
const TIMES: &[&str] = &["@timestamp", "time", "timestamp", "ts"];
#[rustfmt::skip]
const LEVELS: &[&str] = &[
    "log.level", "level", "severityText", "severity_text", "SeverityText", "severity.text", "severity", "levelname",
    "log_level", "log_processed.level", "severityNumber", "severity_number", "SeverityNumber", "severity.number",
];
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "service.name", "service", "serviceName", "service_name", "resource.attributes.service.name",
    "resource.attributes.service@name", "resource.service.name", "Resource.service.name", "app",
    "kubernetes.container_name", "kubernetes.container.name", "container_name", "container.name",
];
const MESSAGES: &[&str] = &["message", "msg", "body", "body.text", "Body", "log"];

pub const WHOLE_STRINGS: &[&str] = &["keyword", "constant_keyword", "wildcard"];
pub const TEXTS: &[&str] = &["text", "match_only_text"];
pub const INTEGERS: &[&str] = &["long", "integer", "short", "byte"];
/// A keyword field may leave out longer values. This is the default mapping's `ignore_above`.
pub const LONGEST_INDEXED: usize = 256;
/// A search may ask for 100 fields' indexed values by default.
const MOST_CONSTANTS: usize = 100;
const MOST_TIMELESS_INDICES: usize = 1000;
pub const MILLISECOND: Nanos = 1_000_000;

#[derive(Deserialize)]
struct Capability {
    #[serde(default)]
    searchable: bool,
    #[serde(default)]
    aggregatable: bool,
    /// Given only where indices disagree on the type.
    indices: Option<Vec<String>>,
}

fn only_in(indices: Option<&[String]>, clause: Value) -> Value {
    match indices {
        Some(indices) => all([json!({"terms": {"_index": indices}}), clause]),
        None => clause,
    }
}

/// Where the whole values of one field of the source can be filtered and counted.
pub struct Column {
    pub path: String,
    /// The path itself, or its subfield of whole values.
    pub field: String,
    indices: Option<Vec<String>>,
    corrections: Corrections,
}

impl Column {
    /// The text of a value that an aggregation or a hit gave.
    pub fn read(&self, value: &Value) -> String {
        let text = text_of(value);
        self.corrections.get(&text).cloned().unwrap_or(text)
    }

    /// The clause, kept from the indices in which the field has another type.
    pub fn scoped(&self, clause: Value) -> Value {
        only_in(self.indices.as_deref(), clause)
    }

    /// Whether it has one type in every index.
    pub fn is_uniform(&self) -> bool {
        self.indices.is_none()
    }

    pub fn has_value(&self) -> Value {
        self.scoped(all([exists(&self.field), not(json!({"match": {&self.field: {"query": "", "lenient": true}}}))]))
    }

    /// As `roleOf` in entry.painless takes it.
    pub fn as_params(&self) -> Value {
        match &self.indices {
            Some(indices) => json!({"field": self.field, "indices": indices}),
            None => json!({"field": self.field}),
        }
    }

    /// An aggregation of the commonest values, to be run below [`Self::has_value`].
    pub fn terms(&self, size: usize) -> Value {
        match self.indices {
            // One that named the field would fail on the shards where it is text.
            Some(_) => {
                json!({"size": size, "script": {"source": "doc[params.field]", "params": {"field": self.field}}})
            }
            None => json!({"size": size, "field": self.field}),
        }
    }
}

/// The fields that may hold a level, or a service.
#[derive(Default)]
pub struct Role {
    pub paths: Vec<String>,
    pub columns: Vec<Column>,
    /// Why some entries cannot be filtered or counted by it.
    pub flaw: Option<String>,
}

#[derive(Default)]
pub struct Mapping {
    fields: BTreeMap<String, BTreeMap<String, Capability>>,
    pub time: String,
    pub level: Role,
    pub service: Role,
    pub messages: Vec<String>,
    /// The fields whose value may be in the mapping alone.
    pub constants: BTreeMap<String, Corrections>,
    /// Matches the entries that have no time, and lets the cluster skip the indices that have none such.
    timeless: Value,
}

impl Mapping {
    pub fn fetch(client: &Client) -> Result<Self> {
        let fields = serde_json::from_value(client.field_capabilities()?["fields"].take());
        let fields = fields.map_err(|error| client.error(format!("its list of fields cannot be read: {error}")))?;
        let mut mapping = Self { fields, time: TIMES[0].into(), ..Self::default() };
        mapping.fields.retain(|name, types| !types.contains_key(name) || !name.starts_with('_'));
        // A flat object's own subfields.
        mapping.fields.retain(|name, _| !name.ends_with("._value") && !name.ends_with("._valueAndPath"));
        // An index that has had no entry yet has no fields to judge.
        if mapping.fields.keys().all(|name| name.starts_with('_')) {
            return Ok(mapping);
        }
        mapping.constants = constants::fetch(client, &mapping.constant_fields())?;
        let settings = &client.settings;
        let pick = |setting: &str, chosen: &Option<String>, usual: &[&str]| match chosen {
            None => Ok(usual.iter().filter(|path| mapping.is_leaf(path)).map(|path| (*path).to_owned()).collect()),
            Some(path) if mapping.is_leaf(path) => Ok(vec![mapping.parent_of(path).unwrap_or(path).to_owned()]),
            Some(path) => Err(client.error(format!(
                "{:?} has no field {path:?}. Correct `{setting}` in the source's settings. Nearest: {}.",
                settings.index,
                mapping.nearest(path)
            ))),
        };
        let is_date = |path: &&String| mapping.is_only(path, &["date", "date_nanos"]);
        let time = pick("time_field", &settings.time_field, TIMES)?.iter().find(is_date).cloned().ok_or_else(|| {
            let dates: Vec<&str> = mapping.fields.keys().filter(is_date).map(String::as_str).take(10).collect();
            client.error(format!(
                "{:?} has no field {:?} that is mapped as a date in every index. Set `time_field` in the source's \
                 settings to one of its date fields: {dates:?}.",
                settings.index,
                settings.time_field.as_deref().unwrap_or(TIMES[0])
            ))
        })?;
        let level = mapping.role("level", pick("level_field", &settings.level_field, LEVELS)?, INTEGERS);
        let service = mapping.role("service", pick("service_field", &settings.service_field, SERVICES)?, &[]);
        // A message need not be indexed to be shown.
        let mut messages: Vec<String> = pick("message_field", &settings.message_field, &[])?;
        messages.extend(MESSAGES.iter().map(|path| (*path).to_owned()));
        Ok(Self { time, level, service, messages, ..mapping })
    }

    pub fn find_timeless(&mut self, client: &Client) -> Result<()> {
        let lacks_time = not(exists(&self.time));
        let aggs = json!({"indices": {"terms": {"field": "_index", "size": MOST_TIMELESS_INDICES}}});
        let reply = client.search_noting_closed(json!({"size": 0, "query": lacks_time, "aggs": aggs}))?;
        let buckets = items(&reply["aggregations"]["indices"]["buckets"]);
        let indices: Vec<String> = buckets.iter().filter_map(|bucket| bucket["key"].as_str()).map(Into::into).collect();
        self.timeless = match indices.len() {
            0 => any([]),
            MOST_TIMELESS_INDICES.. => lacks_time,
            _ => only_in(Some(&indices), lacks_time),
        };
        Ok(())
    }

    fn role(&self, what: &str, paths: Vec<String>, other_types: &[&str]) -> Role {
        let mut role = Role::default();
        for path in &paths {
            let twin = self.twin(path);
            for field in [Some(path.as_str()), twin].into_iter().flatten() {
                for (kind, capability) in self.fields.get(field).into_iter().flatten() {
                    let is_whole = WHOLE_STRINGS.contains(&kind.as_str()) || other_types.contains(&kind.as_str());
                    if is_whole && capability.aggregatable {
                        let indices = capability.indices.clone();
                        let corrections = self.constants.get(field).cloned().unwrap_or_default();
                        role.columns.push(Column { path: path.clone(), field: field.into(), indices, corrections });
                    } else if kind != "object" && (twin.is_none() || twin == Some(field)) {
                        role.flaw = Some(format!(
                            "The field {path:?} is mapped as {kind} with no countable keyword subfield, so filters and \
                             counts miss the {what} in it. Map it as keyword, or set `{what}_field` in the source's \
                             settings."
                        ));
                    }
                }
            }
        }
        if paths.is_empty() {
            role.flaw = Some(format!("No field holds a {what}. Set `{what}_field` in the source's settings."));
        }
        Role { paths, ..role }
    }

    fn is_leaf(&self, path: &str) -> bool {
        self.fields.get(path).is_some_and(|types| types.keys().any(|kind| kind != "object" && kind != "nested"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.fields.contains_key(path)
    }

    /// Whether plain queries reach the field, and it has one of these types in every index.
    pub fn is_only(&self, path: &str, kinds: &[&str]) -> bool {
        let is_nested = |(at, _)| self.fields.get(&path[..at]).is_some_and(|types| types.contains_key("nested"));
        let fits = |(kind, capability): (&String, &Capability)| capability.searchable && kinds.contains(&kind.as_str());
        self.fields.get(path).is_some_and(|types| types.iter().all(fits)) && !path.match_indices('.').any(is_nested)
    }

    /// The subfield that holds a text field's whole values, as `.keyword` does by default.
    pub fn twin(&self, path: &str) -> Option<&str> {
        let names = ["keyword", "raw"].map(|name| format!("{path}.{name}"));
        let found = names.iter().find(|name| self.is_only(name, WHOLE_STRINGS) && self.is_leaf(path))?;
        Some(self.fields.get_key_value(found)?.0)
    }

    /// The field from which a script can quickly get the values of this one, in every index that has it.
    pub fn value_column<'a>(&'a self, path: &'a str) -> Option<&'a str> {
        let field = self.twin(path).unwrap_or(path);
        let is_readable = [&["keyword", "constant_keyword"], INTEGERS, &["float"], &["double"], &["boolean"]]
            .iter()
            .any(|kinds| self.is_only(field, kinds));
        (is_readable && self.fields.get(field)?.values().all(|capability| capability.aggregatable)).then_some(field)
    }

    fn constant_fields(&self) -> Vec<&str> {
        let is_constant = |(name, types): &(&String, &BTreeMap<_, _>)| {
            types.contains_key("constant_keyword") && self.value_column(name).is_some()
        };
        self.fields.iter().filter(is_constant).map(|(name, _)| name.as_str()).take(MOST_CONSTANTS).collect()
    }

    pub fn is_in_flat_object(&self, path: &str) -> bool {
        path.match_indices('.').any(|(at, _)| self.is_only(&path[..at], &["flat_object", "flattened"]))
    }

    pub fn is_string(&self, field: &str) -> bool {
        self.is_only(field, WHOLE_STRINGS)
    }

    /// The field of the source that a subfield indexes.
    pub fn parent_of<'a>(&self, field: &'a str) -> Option<&'a str> {
        field.rsplit_once('.').map(|(parent, _)| parent).filter(|parent| self.twin(parent) == Some(field))
    }

    /// The fields of the source that are indexed as one of these types.
    pub fn fields_of<'a>(&'a self, kinds: &'a [&str]) -> impl Iterator<Item = &'a str> {
        self.fields
            .keys()
            .map(String::as_str)
            .filter(|name| self.is_only(name, kinds) && self.parent_of(name).is_none())
    }

    pub fn unmapped_note(&self, path: &str) -> String {
        format!("No index maps a field {path:?}. Nearest: {}.", self.nearest(path))
    }

    /// The fields of the source that some index maps.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str).filter(|name| self.is_leaf(name) && self.parent_of(name).is_none())
    }

    fn nearest(&self, wanted: &str) -> String {
        let wanted: String = wanted.chars().take(200).collect();
        let mut scored: Vec<_> = self.names().map(|name| (strsim::jaro_winkler(&wanted, name), name)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        crate::mask::one_line(&scored.iter().take(3).map(|(_, name)| *name).collect::<Vec<_>>().join(", "))
    }

    pub fn has_nanoseconds(&self) -> bool {
        self.fields.get(&self.time).is_some_and(|types| types.contains_key("date_nanos"))
    }

    pub fn within(&self, window: Window) -> Value {
        let range = |(kind, capability): (&String, &Capability)| {
            let bound = |time: Nanos| match kind.as_str() {
                "date_nanos" => time::show(time.max(0)),
                // The cluster would round it down, and let in the millisecond before.
                _ => time::show(time.saturating_add((MILLISECOND - time.rem_euclid(MILLISECOND)) % MILLISECOND)),
            };
            let mut range = json!({"format": "strict_date_optional_time_nanos"});
            for (key, time) in [("gte", window.start), ("lt", window.end)] {
                if let Some(time) = time {
                    range[key] = bound(time).into();
                }
            }
            only_in(capability.indices.as_deref(), json!({"range": {&self.time: range}}))
        };
        if window.is_set() { any(self.fields.get(&self.time).into_iter().flatten().map(range)) } else { all([]) }
    }

    pub fn within_or_timeless(&self, window: Window) -> Value {
        if window.is_set() { any([self.within(window), self.timeless.clone()]) } else { all([]) }
    }
}
