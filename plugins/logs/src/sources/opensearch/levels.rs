//! Levels as a cluster's entries spell them. The spellings in use are asked for, and then read as
//! they are in files.

use cubby_sdk::Result;
use serde_json::{Map, Value, json};

use super::client::Client;
use super::dsl::{all, any, doc_count, items, not};
use super::mapping::{Column, Mapping};
use crate::level::{Level, LevelCounts};

const MOST_SPELLINGS: usize = 500;

pub fn read(path: &str, value: &str) -> Option<Level> {
    match path.to_ascii_lowercase().replace(['_', '.'], "").ends_with("severitynumber") {
        true => Level::from_otel_number(value.parse().ok()?),
        false => Level::from_field(value.as_bytes()),
    }
}

pub struct Levels<'a>(Vec<(&'a Column, Vec<(String, Level)>)>);

impl<'a> Levels<'a> {
    /// The spellings among the entries that match `scope`.
    pub fn fetch(client: &Client, mapping: &'a Mapping, scope: Value) -> Result<Self> {
        let columns = &mapping.level.columns;
        if columns.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let ask = |(index, column): (usize, &Column)| {
            let values = json!({"values": {"terms": column.terms(MOST_SPELLINGS)}});
            (index.to_string(), json!({"filter": column.has_value(), "aggs": values}))
        };
        let aggs: Map<_, _> = columns.iter().enumerate().map(ask).collect();
        let reply = client.search(json!({"size": 0, "query": scope, "aggs": aggs}))?;
        let spellings = |(index, column): (usize, &'a Column)| {
            let values = &reply["aggregations"][index.to_string()]["values"];
            if values["sum_other_doc_count"].as_u64() > Some(0) {
                client.fall_short(format!(
                    "The field {:?} has over {MOST_SPELLINGS} values, and the rarer ones count as no level. Set \
                     `level_field` in the source's settings.",
                    column.path
                ));
            }
            let texts = items(&values["buckets"]).iter().map(|bucket| column.read(&bucket["key"]));
            (column, texts.filter_map(|text| read(&column.path, &text).map(|level| (text, level))).collect())
        };
        Ok(Self(columns.iter().enumerate().map(spellings).collect()))
    }

    /// Matches the entries whose first field with a level has one of these.
    pub fn among(&self, wanted: &[Level]) -> Value {
        let (mut clauses, mut earlier) = (Vec::new(), Vec::new());
        for (column, spellings) in &self.0 {
            let spelled = |levels: &[Level]| {
                let texts: Vec<_> =
                    spellings.iter().filter(|(_, level)| levels.contains(level)).map(|(text, _)| text).collect();
                (!texts.is_empty()).then(|| column.scoped(json!({"terms": {&column.field: texts}})))
            };
            clauses.extend(spelled(wanted).map(|clause| all([clause, not(any(earlier.clone()))])));
            earlier.extend(spelled(&Level::ALL));
        }
        any(clauses)
    }

    /// Each column, with the level of each spelling in it.
    pub fn as_params(&self) -> Vec<Value> {
        let describe = |(column, spellings): &(&Column, Vec<(String, Level)>)| {
            let mut params = column.as_params();
            params["levels"] = spellings.iter().map(|(text, level)| (text.as_str(), level.name())).collect();
            params
        };
        self.0.iter().map(describe).collect()
    }

    pub fn aggregation(&self) -> Value {
        json!({"filters": {"filters": Level::ALL.map(|level| self.among(&[level]))}})
    }

    /// Reads the aggregation `levels` of a bucket.
    pub fn counts(bucket: &Value) -> LevelCounts {
        let mut counts = LevelCounts::default();
        counts.iter_mut().zip(items(&bucket["levels"]["buckets"])).for_each(|(count, level)| *count = doc_count(level));
        counts[Level::NO_LEVEL_SLOT] = doc_count(bucket).saturating_sub(counts.iter().sum());
        counts
    }
}
