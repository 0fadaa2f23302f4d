//! `log_stats` by two fields, beside DuckDB. Every answer must equal DuckDB's first.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::generator::{self, Layout, Log};
use super::log_server::{Cubby, LONG_TIMEOUT, warm};
use super::report::{Row, Unit};
use super::server::memory_mib;
use super::{Bench, alternate};

const MOST_MEMORY_MIB: f64 = 150.0;

/// The entries of each service and worker.
type Counts = BTreeMap<(String, u64), u64>;
/// The seconds from the spawn to the answer, and the peak memory.
type Figures = [f64; 2];

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let log = generator::log(&bench.folder, Layout::Json, bench.log_mib())?;
    let cubby = Cubby::new(bench, "stats-home", LONG_TIMEOUT)?;
    let (expected, _) = duckdb(&log)?;
    ensure!(!expected.is_empty(), "DuckDB found no groups");
    let checked = |who: &str, (counts, figures): (Counts, Figures)| {
        ensure!(counts == expected, "{who} counted {counts:?}, not {expected:?}");
        Ok(figures)
    };
    let [seconds, memory] =
        alternate(bench.rounds, || checked("Cubby", log_stats(&cubby, &log)?), || checked("DuckDB", duckdb(&log)?))?;
    Ok(vec![
        Row::new("Count by two fields, JSON lines", "DuckDB", Unit::Seconds, seconds, 1.0),
        Row::under("Peak memory, count by two fields", "DuckDB", Unit::Mebibytes, memory, MOST_MEMORY_MIB),
    ])
}

fn log_stats(cubby: &Cubby, log: &Log) -> Result<(Counts, Figures)> {
    cubby.prepare(log)?;
    let begun = Instant::now();
    let mut server = cubby.start(log, None)?;
    let arguments = json!({ "group_by": ["service", "worker"], "limit": 500 });
    let mut result = server.request("tools/call", json!({ "name": "log_stats", "arguments": arguments }))?;
    let figures = [begun.elapsed().as_secs_f64(), server.memory_mib("VmHWM")?];
    let rows: Vec<(String, u64, u64)> = serde_json::from_value(result["structuredContent"]["rows"].take())?;
    Ok((rows.into_iter().map(|(service, worker, count)| ((service, worker), count)).collect(), figures))
}

fn duckdb(log: &Log) -> Result<(Counts, Figures)> {
    let path = log.path.to_string_lossy().replace('\'', "''");
    warm(log)?;
    let begun = Instant::now();
    let mut child = Command::new("duckdb")
        .args(["-no-init", "-bail", "-json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run duckdb; docs/performance.md says how to get it")?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    writeln!(stdin, "SELECT service, worker, count(*) AS count FROM read_ndjson('{path}') GROUP BY ALL;")?;
    let rows = serde_json::Deserializer::from_reader(BufReader::new(stdout)).into_iter::<Vec<Value>>().next();
    let rows = rows.context("DuckDB gave no answer")??;
    // It waits for more input, so its memory can still be read.
    let figures = [begun.elapsed().as_secs_f64(), memory_mib(child.id(), "VmHWM")?];
    drop(stdin);
    child.wait()?;
    let group =
        |row: &Value| Some(((row["service"].as_str()?.into(), row["worker"].as_u64()?), row["count"].as_u64()?));
    Ok((rows.iter().map(group).collect::<Option<_>>().context("DuckDB gave a row with a missing value")?, figures))
}
