//! A query's answer as text.

use cubby_sdk::{Style, Styled};

use super::baseline::Change;
use super::command;
use super::draw::{self, Canvas, number};
use super::empty::Empty;
use super::query::Answer;
use super::query_page::Wanted;
use super::summary::{Pattern, Summary};
use crate::level::Level;
use crate::query::{Order, Search};
use crate::sources::Coverage;
use crate::time::{self, SECOND};

pub fn write(answer: &Answer, search: &Search, coverage: &Coverage, wanted: Wanted) -> Styled {
    let Answer { entries, summary, empty, .. } = answer;
    let nearest: Vec<_> = empty.iter().flat_map(|empty| [&empty.before, &empty.after]).flatten().collect();
    let times = entries.iter().chain(nearest).flat_map(|entry| &entry.timestamp);
    let mut canvas = Canvas::new(
        times
            .chain(summary.buckets.iter().map(|bucket| &bucket.start))
            .chain(summary.patterns.iter().flat_map(|pattern| &pattern.last_seen)),
    );
    write_query(&mut canvas, answer, search);
    canvas.sources(&answer.sources);
    canvas.caveats(&answer.caveats, &coverage.skipped);
    match empty {
        Some(empty) => write_empty(&mut canvas, empty),
        None if answer.total == 0 => {}
        None => canvas.legend(),
    }
    // A later page does not repeat the summary.
    if answer.total > 0 && wanted == Wanted::FirstPage {
        write_levels(&mut canvas, summary);
        canvas.line(format!("Services: {}", draw::counts(&summary.by_service)));
        if answer.total > 1 || entries.is_empty() {
            write_histogram(&mut canvas, summary);
            write_patterns(&mut canvas, summary);
        }
    }
    if matches!(wanted, Wanted::MorePatterns { .. }) {
        write_patterns(&mut canvas, summary);
    }
    if !entries.is_empty() {
        let order = if search.order == Order::Newest { "newest" } else { "oldest" };
        canvas.heading(format!("Entries ({} of {}, {order} first):", entries.len(), number(answer.total)));
        canvas.entries(entries);
    }
    canvas.advice(&answer.caveats);
    canvas.finish()
}

fn write_query(canvas: &mut Canvas, answer: &Answer, search: &Search) {
    let (query, filter) = (&answer.query, &search.filter);
    let quoted = |name: &str, text: &str| format!("{name} {:?}", text.chars().take(100).collect::<String>());
    let mut parts: Vec<String> = Vec::new();
    parts.extend(filter.service.iter().map(|name| quoted("service", name)));
    if !filter.levels.is_empty() {
        parts.push(format!("level {}", filter.levels.iter().map(|level| level.name()).collect::<Vec<_>>().join("/")));
    }
    parts.extend(filter.keyword.iter().map(|keyword| quoted("keyword", keyword)));
    parts.extend(filter.regex.iter().map(|regex| quoted("regex", regex)));
    parts.extend(filter.fields.iter().take(5).map(|(path, value)| quoted("field", &format!("{path}={value}"))));
    parts.push(match (&query.start, &query.end) {
        (Some(start), Some(end)) => format!("from {start} until {end}"),
        (Some(start), None) => format!("since {start}"),
        (None, Some(end)) => format!("until {end}"),
        (None, None) => "all time".into(),
    });
    let noun = if answer.total == 1 { "match" } else { "matches" };
    let (bound, why) = if answer.complete { ("", "") } else { ("Incomplete: at least ", " Not everything was read.") };
    canvas.styled_line(&[
        (bound, Some(Style::Warning)),
        (&format!("{} {noun}", number(answer.total)), Some(Style::Strong)),
        (&format!(": {}.{why}", parts.join(", ")), None),
    ]);

    let age = query.newest_entry_age_seconds.map(|age| {
        let length = time::show_length(age.saturating_mul(SECOND));
        format!(" The logs' newest entry is {length} {}.", if age < 0 { "in the future" } else { "old" })
    });
    let clock =
        format!("Now {}.{} Stamps with no zone are read as {}.", query.now, age.unwrap_or_default(), query.timezone);
    canvas.styled_line(&[(&clock, Some(Style::Dim))]);
}

fn write_empty(canvas: &mut Canvas, empty: &Empty) {
    canvas.heading(format!("Why ({}): {}", empty.reason, command::reword(&empty.advice)));
    if !empty.suggestions.is_empty() {
        canvas.line(format!("Nearest names: {}", empty.suggestions.join(", ")));
    }
    if empty.before.is_some() || empty.after.is_some() {
        canvas.legend();
    }
    for (side, entry) in [("before", &empty.before), ("after", &empty.after)] {
        if let Some(entry) = entry {
            canvas.line(format!("Nearest entry {side}:"));
            canvas.entries(std::slice::from_ref(entry));
        }
    }
    canvas.line(command::reword(&format!("Syntax: {}", empty.syntax)));
}

fn write_levels(canvas: &mut Canvas, summary: &Summary) {
    let count_of = |(name, count): (&String, &serde_json::Value)| {
        let style = draw::level_style(Level::from_field(name.as_bytes()));
        (format!("{name} {}", number(count.as_u64().unwrap_or(0))), style)
    };
    let counts: Vec<(String, Style)> = summary.by_level.iter().map(count_of).collect();
    let mut parts = Vec::new();
    for (text, style) in &counts {
        parts.push((if parts.is_empty() { "Levels: " } else { ", " }, None));
        parts.push((text.as_str(), Some(*style)));
    }
    canvas.gap();
    canvas.styled_line(&parts);
}

fn write_histogram(canvas: &mut Canvas, summary: &Summary) {
    let [first, _, ..] = &summary.buckets[..] else { return };
    let step = time::show_length(summary.bucket_seconds.saturating_mul(SECOND));
    let Some(width) = canvas.width else {
        let counts: Vec<String> = summary.buckets.iter().map(|bucket| bucket.count.to_string()).collect();
        return canvas.line(format!("Per {step} from {}: {}", canvas.time(Some(&first.start), 0), counts.join(" ")));
    };
    canvas.heading(format!("Entries per {step}, by time in UTC (█ error or fatal, ░ other):"));
    let most = summary.buckets.iter().map(|bucket| bucket.count).max().unwrap_or(1).max(1);
    let (room, digits) = (width.saturating_sub(35).clamp(10, 50) as u64, number(most).len());
    for bucket in &summary.buckets {
        let [all, errors] = [bucket.count, bucket.errors].map(|count| (count * room).div_ceil(most) as usize);
        canvas.styled_line(&[
            (&format!("  {} ┤", canvas.time(Some(&bucket.start), 0)), Some(Style::Dim)),
            (&format!(" {:>digits$} ", number(bucket.count)), None),
            (&"█".repeat(errors), Some(Style::Error)),
            (&"░".repeat(all.saturating_sub(errors)), None),
        ]);
    }
}

fn write_patterns(canvas: &mut Canvas, summary: &Summary) {
    let approximate = if summary.patterns_approximate { "; approximate" } else { "" };
    let compared = if summary.compared_from.is_some() { "; NEW and UP compare with the window before" } else { "" };
    canvas.heading(format!(
        "Patterns ({} of {}{approximate}{compared}):",
        summary.patterns.len(),
        summary.pattern_count
    ));
    let row = |pattern: &Pattern| {
        let change = match (pattern.change, pattern.count_before) {
            (Some(Change::Up), Some(before)) => format!(" UP from {}", number(before)),
            (Some(_), _) => " NEW".into(),
            _ => String::new(),
        };
        let [first, last] = [&pattern.first_seen, &pattern.last_seen].map(|time| canvas.time(time.as_ref(), 0));
        let place = pattern.place.as_ref().map(|place| canvas.place(place)).unwrap_or_default();
        let text = match pattern.count == 1 || pattern.example == pattern.pattern {
            true => format!("{} (at {place})", pattern.example),
            false => format!("{}\nfirst at {place}: {}", pattern.pattern, pattern.example),
        };
        let span = if first == last { first } else { format!("{first}–{last}") };
        [format!("{}×{change}", number(pattern.count)), draw::level(pattern.level), pattern.service.clone(), span, text]
    };
    canvas.styled_rows(&summary.patterns.iter().map(row).collect::<Vec<_>>(), |index| {
        let pattern = &summary.patterns[index];
        let count = if pattern.change.is_some() { Style::Warning } else { Style::Strong };
        [Some(count), Some(draw::level_style(pattern.level)), Some(Style::Accent), Some(Style::Dim), None]
    });
    if !summary.not_compared.is_empty() {
        canvas.line(format!(
            "Not compared, for want of entries in the window before: {}",
            summary.not_compared.join(", ")
        ));
    }
}
