//! A Docker log that may be too large for one call with the default timeout.

use std::fmt::Write;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::Bench;
use super::generator::{self, Layout, Log};
use super::log_server::{Cubby, Question};
use super::report::Unit;
use super::server::Server;

const DEFAULT_MIB: u64 = 4096;
const MOST_CALLS: usize = 20;
/// It makes even a fast machine need several calls.
const SHORT_TIMEOUT: &str = "[plugins.logs]\ntimeout = \"3s\"\n";

pub fn measure(bench: &Bench) -> Result<String> {
    let mib = bench.mib.unwrap_or(DEFAULT_MIB);
    let log = generator::log(&bench.folder, Layout::DockerText, mib)?;
    let usual = Cubby::new(bench, "large-home", "")?;
    let hurried = Cubby::new(bench, "large-hurried-home", "")?;
    hurried.configure(SHORT_TIMEOUT)?;
    let works = [
        ("Rare keyword", &usual, Question::Rare),
        ("All errors", &usual, Question::Errors),
        ("All errors, with a timeout of 3 s", &hurried, Question::Errors),
    ];
    let mut table =
        format!("| Docker log of {mib} MiB | Total | Calls | Time | Peak memory |\n|---|--:|--:|--:|--:|\n");
    for (work, cubby, question) in works {
        cubby.prepare(&log)?;
        let begun = Instant::now();
        let mut server = cubby.start(&log, None)?;
        let calls = ask_until_complete(&mut server, &log, question).with_context(|| format!("{work} in {mib} MiB"))?;
        let time = Unit::Seconds.show(begun.elapsed().as_secs_f64());
        let memory = Unit::Mebibytes.show(server.memory_mib("VmHWM")?);
        writeln!(table, "| {work} | {} | {calls} | {time} | {memory} |", question.true_total(&log))?;
    }
    Ok(table)
}

/// Returns the number of calls. Matches are spread through the log, so a call that gets further counts more.
fn ask_until_complete(server: &mut Server, log: &Log, question: Question) -> Result<usize> {
    let expected = question.true_total(log);
    let mut counted = 0;
    for call in 1..=MOST_CALLS {
        let answer = question.ask(server, log)?;
        if answer.is_complete {
            ensure!(answer.total == expected, "Cubby counted {}, not {expected}", answer.total);
            return Ok(call);
        }
        ensure!(answer.total > counted, "call {call} got no further: it counted {} after {counted}", answer.total);
        ensure!(answer.total <= expected, "call {call} counted {}, of only {expected}", answer.total);
        counted = answer.total;
    }
    bail!("{MOST_CALLS} calls counted only {counted} of {expected}")
}
