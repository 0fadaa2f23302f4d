//! Native tests, against the SDK's stand-in host.

mod answers;
mod archives;
mod cluster;
mod conventions;
mod discovery;
mod envelopes;
mod excerpts;
mod formats;
mod generate;
mod joining;
mod packing;
mod patterns;
mod properties;
mod records;
mod samples;
mod shortcuts;
mod tools;
mod unknown_layouts;

use std::fs;

use cubby_sdk::Result;
use cubby_sdk::testing::Host;
use serde_json::Value;
use tempfile::TempDir;

use crate::tools::query::query_logs;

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
