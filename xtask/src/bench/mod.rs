//! `cargo xtask bench`: Cubby beside its peers, in turns, in one run. It needs Linux.

mod calls;
mod generator;
mod large;
mod layouts;
mod log_server;
mod npm;
mod openapi;
mod queries;
mod report;
mod server;
mod stand_in;
mod stats;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::root;

#[derive(Clone)]
struct Bench {
    cubby: PathBuf,
    /// Holds the generated logs between runs.
    folder: PathBuf,
    rounds: usize,
    /// The size of every generated log, in place of each part's own.
    mib: Option<u64>,
}

/// The arguments are `[calls | logs | stats | npm | openapi | layouts | large] [--cubby FILE]
/// [--against FILE] [--rounds N] [--mib N] [--chart FILE]`.
pub fn run(arguments: &[String]) -> Result<()> {
    let folder = crate::target_folder().join("bench");
    let mut bench = Bench { cubby: PathBuf::new(), folder, rounds: 5, mib: None };
    let (mut only, mut chart, mut against) = (None, None, None);
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().with_context(|| format!("{argument} needs a value"));
        match argument.as_str() {
            "calls" | "logs" | "stats" | "npm" | "openapi" | "layouts" | "large" => only = Some(argument.as_str()),
            "--cubby" => bench.cubby = std::path::absolute(value()?)?,
            "--against" => against = Some(std::path::absolute(value()?)?),
            "--rounds" => bench.rounds = value()?.parse::<usize>()?.max(1),
            "--mib" => bench.mib = Some(value()?.parse::<u64>()?.max(1)),
            "--chart" => chart = Some(value()?),
            _ => bail!("unknown argument {argument}"),
        }
    }
    let is_wanted = |part: &str| only.is_none_or(|only| only == part);
    let can_compare = is_wanted("logs") || is_wanted("layouts");
    ensure!(against.is_none() || can_compare, "--against compares only the parts `logs` and `layouts`");
    if bench.cubby.as_os_str().is_empty() {
        output(crate::cargo().args(["build", "--profile", "dist"]))?;
        bench.cubby = crate::target_folder().join("dist/cubby");
    }
    fs::create_dir_all(&bench.folder)?;

    if let Some(cubby) = against {
        let other = Bench { cubby, ..bench.clone() };
        if is_wanted("logs") {
            println!("{}", report::table(&queries::compare(&bench, &other)?));
        }
        if is_wanted("layouts") {
            println!("{}", layouts::compare(&bench, &other)?);
        }
        return Ok(());
    }
    let mut rows = Vec::new();
    if is_wanted("calls") {
        rows.extend(calls::measure(&bench)?);
    }
    if is_wanted("logs") {
        rows.extend(queries::measure(&bench)?);
    }
    if is_wanted("stats") {
        rows.extend(stats::measure(&bench)?);
    }
    if is_wanted("npm") {
        rows.extend(npm::measure(&bench)?);
    }
    if is_wanted("openapi") {
        rows.extend(openapi::measure(&bench)?);
    }
    if !rows.is_empty() {
        println!("{}", report::table(&rows));
        if let Some(file) = chart {
            fs::write(root().join(file), report::chart(&rows))?;
        }
    }
    if is_wanted("layouts") {
        println!("{}", layouts::measure(&bench)?);
    }
    if is_wanted("large") {
        println!("{}", large::measure(&bench)?);
    }
    Ok(())
}

impl Bench {
    /// The size of the logs that Cubby and another program both read.
    fn log_mib(&self) -> u64 {
        self.mib.unwrap_or(1024)
    }

    /// A new, empty folder of this name.
    fn fresh(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn serve(&self, home: &std::path::Path) -> Command {
        let mut command = Command::new(&self.cubby);
        command.arg("serve").env("CUBBY_HOME", home);
        command
    }
}

/// Runs two contenders in turns, after one turn each to warm the caches. It gives the medians of
/// each of their figures.
fn alternate<const N: usize>(
    rounds: usize,
    mut first: impl FnMut() -> Result<[f64; N]>,
    mut second: impl FnMut() -> Result<[f64; N]>,
) -> Result<[[f64; 2]; N]> {
    let turns = (0..=rounds).map(|_| Ok([first()?, second()?])).collect::<Result<Vec<_>>>()?;
    let median_of = |figure: usize, who: usize| median(turns[1..].iter().map(|turn| turn[who][figure]).collect());
    Ok(std::array::from_fn(|figure| [median_of(figure, 0), median_of(figure, 1)]))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let begun = Instant::now();
    Ok((work()?, begun.elapsed().as_secs_f64()))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.output().with_context(|| format!("cannot run {program}; docs/performance.md says how to get it"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
