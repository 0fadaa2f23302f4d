use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use cubby_sdk::{Error, Result};
use jiff::ZonedDateTime;

const DAYLIGHT_SAVING: &str = "The clocks change in this period. A job at a fixed time runs once in a repeated hour, \
    and just after a skipped hour. A job with * or / in its time fields follows the wall clock. \
    Other schedulers may behave differently.";
const EITHER_DAY: &str = "Both day fields are set, so it runs when either one matches.";
const STARRED_DAY: &str =
    "Vixie cron and cronie differ here: if a day field starts with *, they require both day fields to match.";
const QUARTZ: &str = "Weekdays count from Sunday = 0 here, but from Sunday = 1 in Quartz and AWS. \
    Names such as MON mean the same in all of them.";

pub fn report(expression: &str, start: &ZonedDateTime, count: usize) -> Result<String> {
    let parser = CronParser::builder().sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard).build();
    let cron = parser.parse(expression).map_err(|error| {
        Error::invalid_input(format!(
            "`input` is not a cron schedule, such as \"30 9 * * MON-FRI\" (minute, hour, day, month, weekday). {error}"
        ))
    })?;
    let runs: Vec<ZonedDateTime> = cron.iter_after(start.clone()).take(count).collect();

    let mut lines = vec![cron.describe(), start.strftime("Next runs in %:Q:").to_string()];
    lines.extend(runs.iter().map(|run| run.strftime("%Y-%m-%dT%H:%M:%S%:z %a").to_string()));
    if runs.len() < count {
        lines.push(if runs.is_empty() { "None: no later date matches." } else { "No later date matches." }.into());
    }
    let clocks_change = runs.iter().any(|run| run.offset() != start.offset());
    let notes = day_notes(&cron).into_iter().chain(clocks_change.then_some(DAYLIGHT_SAVING));
    lines.extend(notes.map(|note| format!("Note: {note}")));
    Ok(lines.join("\n"))
}

/// Where the day fields do not mean what they seem to, or not in every scheduler.
fn day_notes(cron: &Cron) -> Vec<&'static str> {
    let fields: Vec<&str> = cron.as_str().split_whitespace().collect();
    let ([_, _, day, _, weekday] | [_, _, _, day, _, weekday, ..]) = fields[..] else { return Vec::new() };
    let pattern = &cron.pattern;
    let either = !(pattern.is_dom_wildcard() || pattern.is_dow_wildcard() || pattern.matches_dom_and_dow());
    let notes = [
        (either, EITHER_DAY),
        (either && (day.starts_with('*') || weekday.starts_with('*')), STARRED_DAY),
        (day == "?" && !pattern.is_dow_wildcard(), QUARTZ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
