//! Native tests, against the SDK's stand-in host.

mod answers;
mod archives;
mod check;
mod cluster;
mod command;
mod conditions;
mod context;
mod conventions;
mod cuts;
mod discovery;
mod envelopes;
mod excerpts;
mod field_lists;
mod formats;
mod generate;
mod joining;
mod packing;
mod patterns;
mod progress;
mod properties;
mod records;
mod samples;
mod shortcuts;
mod since;
mod skeletons;
mod stats;
mod tools;
mod unknown_layouts;

use std::fs;

use cubby_sdk::Result;
use cubby_sdk::testing::Host;
use serde_json::Value;
use tempfile::TempDir;

use crate::tools::fields::list_log_fields;
use crate::tools::query::query_logs;
use crate::tools::stats::log_stats;

/// Writes the files into a new folder, and grants it.
fn grant(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    Host::new().read(folder.path()).install();
    folder
}

fn try_query(arguments: Value) -> Result<Value> {
    Ok(serde_json::to_value(query_logs(serde_json::from_value(arguments)?)?.value)?)
}

fn query(arguments: Value) -> Value {
    try_query(arguments).unwrap()
}

fn try_stats(arguments: Value) -> Result<Value> {
    Ok(serde_json::to_value(log_stats(serde_json::from_value(arguments)?)?.value)?)
}

fn stats(arguments: Value) -> Value {
    try_stats(arguments).unwrap()
}

fn list_fields(arguments: Value) -> Value {
    serde_json::to_value(list_log_fields(serde_json::from_value(arguments).unwrap()).unwrap().value).unwrap()
}

/// One JSON line for each record, a second apart from 10:00 on 12 March 2025.
fn json_lines(records: impl IntoIterator<Item = Value>) -> String {
    let line = |(second, mut record): (usize, Value)| {
        record["time"] = crate::time::show((1_741_773_600 + second as i64) * crate::time::SECOND).into();
        format!("{record}\n")
    };
    records.into_iter().enumerate().map(line).collect()
}
