//! The scripts that a cluster runs. Their text is fixed: all that a caller wrote reaches them as parameters.

use serde_json::{Value, json};

/// Painless has no imports, so a script is the files of its functions and then that of its statements.
macro_rules! script {
    ($($file:literal),+) => { concat!($(include_str!(concat!("painless/", $file, ".painless"))),+) };
}

pub const HOLDS: &str = script!("automaton", "holds");
pub const WHERE: &str = script!("automaton", "value", "prose", "route", "entry", "condition", "where");
pub const STATS: Aggregation = Aggregation {
    map: script!("automaton", "value", "prose", "route", "entry", "condition", "metrics", "groups", "stats_map"),
    reduce: script!("value", "metrics", "groups", "stats_reduce"),
};
pub const CENSUS: Aggregation = Aggregation {
    map: script!("value", "prose", "route", "entry", "metrics", "census", "census_map"),
    reduce: script!("value", "metrics", "census", "census_reduce"),
};

/// Each shard runs `map` on its entries, and one node runs `reduce` on what they have added up.
pub struct Aggregation {
    map: &'static str,
    reduce: &'static str,
}

impl Aggregation {
    pub fn with(&self, params: Value) -> Value {
        json!({"scripted_metric": {
            "params": params, "map_script": self.map, "combine_script": "state", "reduce_script": self.reduce,
        }})
    }
}

/// Matches the entries `among` that the script scores 1. A plain script query could not read their source.
pub fn clause(source: &'static str, among: Value, params: Value) -> Value {
    json!({"script_score": {"query": among, "min_score": 1, "script": {"source": source, "params": params}}})
}
