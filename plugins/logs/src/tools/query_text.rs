//! A query's answer as text.

use cubby_sdk::{Style, Styled};

use super::baseline::Change;
use super::draw::{self, Canvas, number};
use super::query::Answer;
use super::query_page::Wanted;
use super::summary::{Pattern, Summary};
use crate::level::Level;
use crate::query::{Order, Search};
use crate::sources::Coverage;
use crate::time::{self, SECOND};

pub fn write(answer: &Answer, search: &Search, coverage: &Coverage, wanted: Wanted) -> Styled {
    let Answer { overview, entries, summary, .. } = answer;
    let times = entries.iter().flat_map(|entry| &entry.timestamp).chain(overview.times());
    let mut canvas = Canvas::new(
        times
            .chain(summary.buckets.iter().map(|bucket| &bucket.start))
            .chain(summary.patterns.iter().flat_map(|pattern| &pattern.last_seen)),
    );
    overview.write(&mut canvas, coverage);
    // A later page does not repeat the summary.
    if overview.total > 0 && wanted == Wanted::FirstPage {
        write_levels(&mut canvas, summary);
        canvas.line(format!("Services: {}", draw::counts(&summary.by_service)));
        if overview.total > 1 || entries.is_empty() {
            write_histogram(&mut canvas, summary);
            write_patterns(&mut canvas, summary);
        }
    }
    if matches!(wanted, Wanted::MorePatterns { .. }) {
        write_patterns(&mut canvas, summary);
    }
    if !entries.is_empty() {
        let order = if search.order == Order::Newest { "newest" } else { "oldest" };
        canvas.heading(format!("Entries ({} of {}, {order} first):", entries.len(), number(overview.total)));
        canvas.entries(entries);
    }
    overview.write_advice(&mut canvas);
    canvas.finish()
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
