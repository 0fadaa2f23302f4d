//! `cubby audit`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::terminal;
use crate::audit::{self, Event, Record};
use crate::config::Home;
use crate::text::one_line;

const EXAMPLES: &str = "\
Examples:
  cubby audit
  cubby audit tracker --event host --event denial --since 1d
  cubby audit --all --json";
const DIGEST_DIGITS: usize = 12;

/// Show the audit log: plugin loads, calls, denied access, hosts contacted, and changes to a plugin's tools or the
/// access it requests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show only this plugin's records
    plugin: Option<String>,

    /// Show only this kind of event (repeatable)
    #[arg(long, value_parser = ["load", "call", "denial", "host", "change", "dropped"])]
    event: Vec<String>,

    /// Show only records newer than this, such as 15m or 2d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    since: Option<Duration>,

    /// Show only the last N records
    #[arg(long, value_name = "N", default_value_t = 50)]
    last: usize,

    /// Show every matching record, not only the last N
    #[arg(long, conflicts_with = "last")]
    all: bool,

    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = Home::locate()?.audit();
    let start = args.since.and_then(|since| Timestamp::now().checked_sub(since).ok());
    let wanted = |record: &Record| {
        args.plugin.as_deref().is_none_or(|plugin| plugin == &*record.plugin)
            && (args.event.is_empty() || args.event.iter().any(|kind| kind == record.event.kind()))
            && start.is_none_or(|start| record.time >= start)
    };
    let found = audit::read(&folder, wanted).with_context(|| format!("cannot read {}", folder.display()))?;
    let earlier = if args.all { 0 } else { found.records.len().saturating_sub(args.last) };
    let shown = &found.records[earlier..];

    let zone = TimeZone::system();
    let column = shown.iter().map(|record| record.plugin.chars().count()).max().unwrap_or_default();
    for record in shown {
        terminal::print(&if args.json { serde_json::to_string(record)? } else { line(record, &zone, column) })?;
    }
    if found.records.is_empty() {
        terminal::warn("The audit log has no matching records.");
    }
    if earlier > 0 {
        terminal::warn(&format!("Earlier records not shown: {earlier}. Use --all or --last."));
    }
    if found.unreadable > 0 {
        terminal::warn(&format!("Lines skipped because they are damaged or from a newer Cubby: {}.", found.unreadable));
    }
    Ok(ExitCode::SUCCESS)
}

fn line(record: &Record, zone: &TimeZone, column: usize) -> String {
    let took = |micros: &u64| format!("{:.1?}", Duration::from_micros(*micros));
    let mut more = String::new();
    let what = match &record.event {
        Event::Load { outcome, micros } => format!("{}, {}", outcome.as_str(), took(micros)),
        Event::Call { action, name, outcome, micros } => {
            let name = name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            format!("{action}{name}: {}, {}", outcome.as_str(), took(micros))
        }
        Event::Denial { access } => format!("may not {access}"),
        Event::Host { host, requests: 1, outcome, micros } => format!("{host}: {outcome}, {}", took(micros)),
        Event::Host { host, requests, outcome, micros } => {
            format!("{host}: {requests} requests, the last {outcome}, {}", took(micros))
        }
        Event::Change { previous_sha256, changes } => {
            more.extend(changes.iter().map(|change| format!("\n    {}", one_line(change))));
            let same = if changes.is_empty() { ", with the same tools and requests" } else { "" };
            format!("replaces {previous_sha256:.DIGEST_DIGITS$}{same}")
        }
        Event::Dropped { records } => format!("{records} records were dropped because they arrived too fast to write"),
    };
    let time = record.time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S");
    let (plugin, digest, kind) = (one_line(&record.plugin), &record.sha256, record.event.kind());
    format!("{time}  {plugin:column$}  {digest:DIGEST_DIGITS$.DIGEST_DIGITS$}  {kind:6}  {}{more}", one_line(&what))
}
