//! The same queries on each layout that real programs write, and with a custom layout in the settings.

use std::fmt::Write;

use anyhow::Result;

use super::generator::{self, Layout, Log};
use super::log_server::{Cubby, LONG_TIMEOUT, Question};
use super::report::Unit;
use super::{Bench, median};

const DEFAULT_MIB: u64 = 256;
const QUERIES: [&str; 4] = ["Rare keyword", "All errors", "Five minutes, after errors", "Five minutes, after keyword"];
/// A format that none of the generated logs is in.
const CUSTOM_LAYOUT: &str = r#"[plugins.logs.settings]
layouts = [{ name = "ours", regex = '^(?<level>\w+)~(?<time>[^~]+)~(?<message>.*)' }]
"#;

/// The seconds for each of [`QUERIES`].
type Times = [f64; QUERIES.len()];

struct Line {
    layout: Layout,
    times: Times,
    baseline: Times,
}

/// Two tables: each layout beside JSON lines, and a custom layout beside none.
pub fn measure(bench: &Bench) -> Result<String> {
    let cubby = Cubby::new(bench, "layouts-home", LONG_TIMEOUT)?;
    let logs = Layout::SHOP.iter().map(|layout| log(bench, *layout)).collect::<Result<Vec<_>>>()?;
    let times = medians(bench, &logs.iter().map(|log| (&cubby, log)).collect::<Vec<_>>())?;
    let lines =
        Layout::SHOP.into_iter().zip(&times).map(|(layout, own)| Line { layout, times: *own, baseline: times[0] });
    let layouts = table("JSON lines", 3.0, &lines.collect::<Vec<_>>());

    let customised = Cubby::new(bench, "custom-layout-home", &format!("{LONG_TIMEOUT}{CUSTOM_LAYOUT}"))?;
    let lines = side_by_side(bench, [&customised, &cubby], &[Layout::Json, Layout::Text])?;
    let custom = table("the same file with no setting", 1.1, &lines);
    Ok(format!("{layouts}\nWith one custom layout in the settings:\n\n{custom}"))
}

/// Each layout on two builds of Cubby. The first may be a tenth slower.
pub fn compare(bench: &Bench, other: &Bench) -> Result<String> {
    let ours = Cubby::new(bench, "layouts-home", LONG_TIMEOUT)?;
    let theirs = Cubby::new(other, "other-layouts-home", LONG_TIMEOUT)?;
    Ok(table("the other build", 1.1, &side_by_side(bench, [&ours, &theirs], &Layout::SHOP)?))
}

fn log(bench: &Bench, layout: Layout) -> Result<Log> {
    generator::log(&bench.folder, layout, bench.mib.unwrap_or(DEFAULT_MIB))
}

fn side_by_side(bench: &Bench, [measured, baseline]: [&Cubby; 2], layouts: &[Layout]) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for &layout in layouts {
        let log = log(bench, layout)?;
        let times = medians(bench, &[(measured, &log), (baseline, &log)])?;
        lines.push(Line { layout, times: times[0], baseline: times[1] });
    }
    Ok(lines)
}

/// Each round goes through every case, so that a slow spell of the machine falls on all of them.
fn medians(bench: &Bench, cases: &[(&Cubby, &Log)]) -> Result<Vec<Times>> {
    let mut samples: Vec<Vec<Times>> = vec![Vec::new(); cases.len()];
    for _ in 0..bench.rounds {
        for ((cubby, log), samples) in cases.iter().zip(&mut samples) {
            let [rare, after_rare] = cubby.in_turn(log, [Question::Rare, Question::Window])?;
            let [errors, after_errors] = cubby.in_turn(log, [Question::Errors, Question::Window])?;
            samples.push([rare, errors, after_errors, after_rare]);
        }
    }
    let median_of = |samples: &[Times], query: usize| median(samples.iter().map(|times| times[query]).collect());
    Ok(samples.iter().map(|samples| std::array::from_fn(|query| median_of(samples, query))).collect())
}

/// A cell has a time and its multiple of the baseline's, which is bold if it is over `target`.
fn table(baseline: &str, target: f64, lines: &[Line]) -> String {
    let mut table = format!("| Layout | {} |\n|---|{}\n", QUERIES.join(" | "), "--:|".repeat(QUERIES.len()));
    for line in lines {
        _ = write!(table, "| {} |", line.layout.name());
        for (seconds, baseline) in line.times.into_iter().zip(line.baseline) {
            let multiple = seconds / baseline;
            let bold = if multiple > target { "**" } else { "" };
            _ = write!(table, " {}, {bold}{multiple:.2}×{bold} |", Unit::Seconds.show(seconds));
        }
        table.push('\n');
    }
    _ = writeln!(table, "\nEach multiple is of the time for {baseline}. One in bold misses the target of {target}×.");
    table
}
