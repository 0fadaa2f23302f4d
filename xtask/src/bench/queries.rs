//! `query_logs` on large logs, beside ripgrep, lnav and angle-grinder. Every answer is checked.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::generator::{Layout, Log};
use super::log_server::Question::{self, Errors, Rare, Window};
use super::log_server::{Cubby, LONG_TIMEOUT, warm};
use super::report::{Row, Unit};
use super::{Bench, alternate, generator, output};
use crate::root;

const LNAV_MEMORY_CAP: u64 = 8 << 30;
const RIPGREP: &str = "`rg -i -c`";
const WHOLE_READ: &str = "Cubby finding all errors";
const FIRST_QUERY: &str = "Cubby, asked that first";

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let [json, text, freight] = logs(bench)?;
    let cubby = Cubby::new(bench, "logs-home", LONG_TIMEOUT)?;
    let first = |log: &Log, question| cubby.in_turn(log, [question]);

    let mut rows = Vec::new();
    for (name, log) in [("JSON lines", &json), ("text", &text), ("long JSON lines", &freight)] {
        let [rare] = alternate(bench.rounds, || first(log, Rare), || ripgrep(log))?;
        rows.push(Row::new(format!("Rare keyword, {name}"), RIPGREP, Unit::Seconds, rare, 1.0 / 1.5));
    }
    let [errors] = alternate(bench.rounds.div_ceil(2), || first(&text, Errors), || lnav(bench, &text))?;
    rows.push(Row::new("All errors with summary, text", "lnav", Unit::Seconds, errors, 5.0));
    let [errors] = alternate(bench.rounds, || first(&json, Errors), || angle_grinder(&json))?;
    rows.push(Row::new("All errors with summary, JSON lines", "angle-grinder", Unit::Seconds, errors, 1.0));

    let [window] = alternate(bench.rounds, || window_after(&cubby, &json, Errors), || first(&json, Errors))?;
    rows.push(Row::new("Five minutes of JSON lines, after all errors", WHOLE_READ, Unit::Seconds, window, 20.0));
    let [window] = alternate(bench.rounds, || cubby.window_after_restart(&json), || first(&json, Errors))?;
    rows.push(Row::new("Five minutes of JSON lines, after a restart", WHOLE_READ, Unit::Seconds, window, 20.0));
    rows.push(window_after_keyword(bench, &cubby, "JSON lines", &json)?);
    rows.push(window_after_keyword(bench, &cubby, "long JSON lines", &freight)?);
    rows.extend(scaling(bench, &cubby, &json)?);
    Ok(rows)
}

/// A keyword search takes the times of lines that start with them, and so spares a later window that work. In other
/// logs it leaves them to the window.
fn window_after_keyword(bench: &Bench, cubby: &Cubby, name: &str, log: &Log) -> Result<Row> {
    let [window] = alternate(bench.rounds, || window_after(cubby, log, Rare), || cubby.in_turn(log, [Window]))?;
    Ok(Row::untargeted(format!("Five minutes of {name}, after a rare keyword"), FIRST_QUERY, Unit::Seconds, window))
}

fn scaling(bench: &Bench, cubby: &Cubby, json: &Log) -> Result<[Row; 3]> {
    let tenfold = generator::log(&bench.folder, Layout::Json, 10 * bench.log_mib())?;
    let errors = |log, cores| cubby.first(log, Errors, cores);
    let [cores, _] = alternate(bench.rounds, || errors(json, Some("0,1")), || errors(json, Some("0")))?;
    let [time, memory] = alternate(bench.rounds.div_ceil(2), || errors(&tenfold, None), || errors(json, None))?;
    let smaller = "Cubby on a tenth of it";
    Ok([
        Row::new("All errors, two cores", "Cubby on one core", Unit::Seconds, cores, 1.7),
        Row::new("All errors, ten times the log", smaller, Unit::Seconds, time, 1.0 / 11.0),
        Row::new("Peak memory, ten times the log", smaller, Unit::Mebibytes, memory, 1.0 / 1.2),
    ])
}

/// The same queries on two builds of Cubby. The first may be a tenth slower.
pub fn compare(bench: &Bench, other: &Bench) -> Result<Vec<Row>> {
    type Work<'a> = &'a dyn Fn(&Cubby) -> Result<[f64; 1]>;
    let [json, text, freight] = logs(bench)?;
    let ours = Cubby::new(bench, "logs-home", LONG_TIMEOUT)?;
    let theirs = Cubby::new(other, "other-logs-home", LONG_TIMEOUT)?;
    let both = |cubby: &Cubby, log| cubby.in_turn(log, [Rare, Window]).map(|[rare, window]| [rare + window]);
    let works: [(&str, Work); 10] = [
        ("Rare keyword, JSON lines", &|cubby| cubby.in_turn(&json, [Rare])),
        ("Rare keyword, text", &|cubby| cubby.in_turn(&text, [Rare])),
        ("Rare keyword, long JSON lines", &|cubby| cubby.in_turn(&freight, [Rare])),
        ("All errors with summary, text", &|cubby| cubby.in_turn(&text, [Errors])),
        ("All errors with summary, JSON lines", &|cubby| cubby.in_turn(&json, [Errors])),
        ("Five minutes of JSON lines, as a first query", &|cubby| cubby.in_turn(&json, [Window])),
        ("Five minutes of JSON lines, after all errors", &|cubby| window_after(cubby, &json, Errors)),
        ("Five minutes of JSON lines, after a restart", &|cubby| cubby.window_after_restart(&json)),
        ("Rare keyword and then five minutes, JSON lines", &|cubby| both(cubby, &json)),
        ("Rare keyword and then five minutes, text", &|cubby| both(cubby, &text)),
    ];
    let mut rows = Vec::new();
    for (work, time) in works {
        let [figures] = alternate(bench.rounds, || time(&ours), || time(&theirs))?;
        rows.push(Row::new(work, "The other build", Unit::Seconds, figures, 1.0 / 1.1));
    }
    Ok(rows)
}

fn logs(bench: &Bench) -> Result<[Log; 3]> {
    let log = |layout| generator::log(&bench.folder, layout, bench.log_mib());
    Ok([log(Layout::Json)?, log(Layout::Text)?, log(Layout::Freight)?])
}

fn window_after(cubby: &Cubby, log: &Log, earlier: Question) -> Result<[f64; 1]> {
    cubby.in_turn(log, [earlier, Window]).map(|[_, window]| [window])
}

fn timed(command: &mut Command, log: &Log, expected: u64, count: impl Fn(&str) -> Option<u64>) -> Result<[f64; 1]> {
    warm(log)?;
    let begun = Instant::now();
    let (printed, seconds) = (output(command)?, begun.elapsed().as_secs_f64());
    ensure!(count(&printed) == Some(expected), "{command:?} did not count {expected}: {printed}");
    Ok([seconds])
}

fn ripgrep(log: &Log) -> Result<[f64; 1]> {
    timed(Command::new("rg").args(["-i", "-c", log.rare_keyword]).arg(&log.path), log, log.rare, |printed| {
        printed.trim().parse().ok()
    })
}

/// It only counts. Cubby also mines patterns and builds a histogram.
fn lnav(bench: &Bench, log: &Log) -> Result<[f64; 1]> {
    let mut command = Command::new("prlimit");
    command.arg(format!("--data={LNAV_MEMORY_CAP}")).args(["lnav", "-n", "-I"]).arg(root().join("tests/bench/lnav"));
    command.args(["-c", ";SELECT count(*) FROM bench_log WHERE log_level = 'error'"]).arg(&log.path);
    command.env("HOME", bench.fresh("lnav-home")?).env_remove("XDG_CONFIG_HOME");
    timed(&mut command, log, log.errors, |printed| printed.split_whitespace().last()?.parse().ok())
}

fn angle_grinder(log: &Log) -> Result<[f64; 1]> {
    let mut command = Command::new("agrind");
    command.args([r#""error" | json | where level == "error" | count by service"#, "-o", "json", "-f"]).arg(&log.path);
    timed(&mut command, log, log.errors, |printed| {
        let rows: Vec<Value> = serde_json::from_str(printed).ok()?;
        rows.iter().map(|row| row["_count"].as_u64()).sum()
    })
}
