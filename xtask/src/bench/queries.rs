//! `query_logs` on large logs, beside ripgrep, lnav and angle-grinder. Every answer is checked.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::generator::{self, Layout, Log, RARE_KEYWORD, WINDOW};
use super::report::{Row, Unit};
use super::server::Server;
use super::{Bench, alternate, output};
use crate::root;

const LNAV_MEMORY_CAP: u64 = 8 << 30;

pub struct Cubby<'a> {
    bench: &'a Bench,
    home: PathBuf,
}

#[derive(Clone, Copy)]
enum Question {
    Rare,
    Errors,
    Window,
}

/// Where a second query is asked.
#[derive(Clone, Copy, PartialEq)]
enum Asked {
    SameServer,
    NewServer,
}

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let log = |layout, mib| generator::log(&bench.folder, layout, mib);
    let (json, text, large) =
        (log(Layout::Json, bench.log_mib)?, log(Layout::Text, bench.log_mib)?, log(Layout::Json, 10 * bench.log_mib)?);
    let cubby = Cubby::new(bench, "logs-home")?;
    let first = |log: &Log, question| cubby.first(log, question, None).map(|[seconds, _]| [seconds]);
    let (rounds, slow_rounds) = (bench.rounds, bench.rounds.div_ceil(2));

    let [rare_json] = alternate(rounds, || first(&json, Question::Rare), || ripgrep(&json))?;
    let [rare_text] = alternate(rounds, || first(&text, Question::Rare), || ripgrep(&text))?;
    let [errors_text] = alternate(slow_rounds, || first(&text, Question::Errors), || lnav(bench, &text))?;
    let [errors_json] = alternate(rounds, || first(&json, Question::Errors), || angle_grinder(&json))?;
    let window_after = |log: &Log, question, server| {
        let [figures] = alternate(rounds, || cubby.second(log, question, server), || first(log, Question::Window))?;
        anyhow::Ok(figures)
    };
    let windows = [
        ("Five minutes of JSON lines, after all errors", window_after(&json, Question::Errors, Asked::SameServer)?),
        ("Five minutes of JSON lines, after a rare keyword", window_after(&json, Question::Rare, Asked::SameServer)?),
        ("Five minutes of text, after a rare keyword", window_after(&text, Question::Rare, Asked::SameServer)?),
        ("Five minutes of JSON lines, after a restart", window_after(&json, Question::Rare, Asked::NewServer)?),
    ];
    let on_cores = |cores| cubby.first(&json, Question::Errors, Some(cores));
    let [cores, _] = alternate(rounds, || on_cores("0,1"), || on_cores("0"))?;
    let [scale, memory] = alternate(
        slow_rounds,
        || cubby.first(&large, Question::Errors, None),
        || cubby.first(&json, Question::Errors, None),
    )?;

    let (ripgrep, smaller) = ("`rg -i -c`", "Cubby on a tenth of it");
    let mut rows = vec![
        Row::new("Rare keyword, JSON lines", ripgrep, Unit::Seconds, rare_json, 1.0 / 1.5),
        Row::new("Rare keyword, text", ripgrep, Unit::Seconds, rare_text, 1.0 / 1.5),
        Row::new("All errors with summary, text", "lnav", Unit::Seconds, errors_text, 5.0),
        Row::new("All errors with summary, JSON lines", "angle-grinder", Unit::Seconds, errors_json, 1.0),
    ];
    rows.extend(windows.map(|(work, figures)| Row::new(work, "Cubby's first query", Unit::Seconds, figures, 20.0)));
    rows.extend([
        Row::new("All errors, two cores", "Cubby on one core", Unit::Seconds, cores, 1.7),
        Row::new("All errors, ten times the log", smaller, Unit::Seconds, scale, 1.0 / 11.0),
        Row::new("Peak memory, ten times the log", smaller, Unit::Mebibytes, memory, 1.0 / 1.2),
    ]);
    Ok(rows)
}

/// The same queries on two builds of Cubby. The first may be a tenth slower.
pub fn compare(bench: &Bench, other: &Bench) -> Result<Vec<Row>> {
    use Question::{Errors, Rare};
    let log = |layout| generator::log(&bench.folder, layout, bench.log_mib);
    let (json, text) = (log(Layout::Json)?, log(Layout::Text)?);
    let (ours, theirs) = (Cubby::new(bench, "logs-home")?, Cubby::new(other, "other-logs-home")?);
    let works = [
        ("Rare keyword, JSON lines", &json, Rare, None),
        ("Rare keyword, text", &text, Rare, None),
        ("All errors with summary, text", &text, Errors, None),
        ("All errors with summary, JSON lines", &json, Errors, None),
        ("Five minutes of JSON lines, after all errors", &json, Errors, Some(Asked::SameServer)),
        ("Five minutes of JSON lines, after a rare keyword", &json, Rare, Some(Asked::SameServer)),
        ("Five minutes of text, after a rare keyword", &text, Rare, Some(Asked::SameServer)),
        ("Five minutes of JSON lines, after a restart", &json, Rare, Some(Asked::NewServer)),
    ];
    let mut rows = Vec::new();
    for (work, log, question, then_asked) in works {
        let time = |cubby: &Cubby| match then_asked {
            Some(asked) => cubby.second(log, question, asked),
            None => cubby.first(log, question, None).map(|[seconds, _]| [seconds]),
        };
        let [figures] = alternate(bench.rounds, || time(&ours), || time(&theirs))?;
        rows.push(Row::new(work, "The other build", Unit::Seconds, figures, 1.0 / 1.1));
    }
    Ok(rows)
}

impl<'a> Cubby<'a> {
    pub fn new(bench: &'a Bench, home: &str) -> Result<Self> {
        let home = bench.fresh(home)?;
        fs::write(home.join("config.toml"), "[plugins.logs]\ntimeout = \"10m\"\n")?;
        Ok(Self { bench, home })
    }

    /// A new process with no stored summaries: the seconds from its spawn, and its peak memory.
    fn first(&self, log: &Log, question: Question, cores: Option<&str>) -> Result<[f64; 2]> {
        self.prepare(log)?;
        let begun = Instant::now();
        let mut server = self.start(log, cores)?;
        ask(&mut server, log, question)?;
        Ok([begun.elapsed().as_secs_f64(), server.memory_mib("VmHWM")?])
    }

    /// The seconds for the window, once `earlier` has been answered.
    fn second(&self, log: &Log, earlier: Question, asked: Asked) -> Result<[f64; 1]> {
        self.prepare(log)?;
        let mut server = self.start(log, None)?;
        ask(&mut server, log, earlier)?;
        let kept = Some(server).filter(|_| asked == Asked::SameServer);
        let begun = Instant::now();
        let mut server = kept.map_or_else(|| self.start(log, None), Ok)?;
        ask(&mut server, log, Question::Window)?;
        Ok([begun.elapsed().as_secs_f64()])
    }

    pub fn prepare(&self, log: &Log) -> Result<()> {
        let data = self.home.join("data");
        if data.exists() {
            fs::remove_dir_all(data)?;
        }
        warm(log)
    }

    pub fn start(&self, log: &Log, cores: Option<&str>) -> Result<Server> {
        let mut command = self.bench.serve(&self.home);
        if let Some(cores) = cores {
            command = Command::new("taskset");
            command.args(["-c", cores]).arg(&self.bench.cubby).arg("serve").env("CUBBY_HOME", &self.home);
        }
        Server::start(command.arg("--logs").arg(&log.path))
    }
}

fn ask(server: &mut Server, log: &Log, question: Question) -> Result<()> {
    let (arguments, expected) = match question {
        Question::Rare => (json!({ "keyword": RARE_KEYWORD }), log.rare),
        Question::Errors => (json!({ "log_levels": ["error"] }), log.errors),
        Question::Window => (json!({ "start": WINDOW[0], "end": WINDOW[1] }), log.in_window),
    };
    let result = server.request("tools/call", json!({ "name": "query_logs", "arguments": arguments }))?;
    let answer = &result["structuredContent"];
    ensure!(
        answer["total"] == expected && answer["summary"].is_object(),
        "Cubby counted {}, not {expected}",
        answer["total"]
    );
    Ok(())
}

/// Some machines take a file out of the page cache within seconds of its last use.
pub fn warm(log: &Log) -> Result<()> {
    output(Command::new("cat").arg(&log.path).stdout(Stdio::null())).map(drop)
}

fn timed(command: &mut Command, log: &Log, expected: u64, count: impl Fn(&str) -> Option<u64>) -> Result<[f64; 1]> {
    warm(log)?;
    let begun = Instant::now();
    let (printed, seconds) = (output(command)?, begun.elapsed().as_secs_f64());
    ensure!(count(&printed) == Some(expected), "{command:?} did not count {expected}: {printed}");
    Ok([seconds])
}

fn ripgrep(log: &Log) -> Result<[f64; 1]> {
    timed(Command::new("rg").args(["-i", "-c", RARE_KEYWORD]).arg(&log.path), log, log.rare, |printed| {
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
