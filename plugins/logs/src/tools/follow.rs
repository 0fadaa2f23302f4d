//! `cubby logs --follow`: the last entries, and then each batch that arrives after `since`.
//!
//! Only entries are printed, oldest first. All else is a note, which the host shows once.

use cubby_sdk::command::Next;
use cubby_sdk::serde_json::json;
use cubby_sdk::{Error, Result, Structured, Styled};

use super::cursor::Cursor;
use super::draw::{self, Canvas};
use super::output::Entry;
use super::overview::{Overview, Question};
use super::query::Answer;
use super::summary::Summary;
use super::{command, empty, unknown_field};
use crate::mask;
use crate::query::{Order, Search};
use crate::sources::{Coverage, files};
use crate::time::{self, Nanos};

/// About as many short entries as a result holds.
const PAGE: usize = 1500;

/// `search` is the one that the arguments would make without `--follow`.
pub fn answer(mut question: Question, mut search: Search) -> Result<Structured<Answer>> {
    let is_first = search.filter.since.is_none();
    let is_tail = is_first && search.order == Order::Newest;
    // A pipe's copy is still empty in the first call, and later ones mostly find nothing.
    question.explains = is_first && !command::is_piped();
    search.baseline = None;
    // A cursor is checked against the search that the arguments make.
    let mut asked = search.clone();
    if !is_tail {
        (search.order, search.limit) = (Order::Oldest, PAGE);
        // Otherwise the rest of a stack trace that was written in two goes would never be printed.
        search.filter.is_following = true;
    }
    let found = question.source.search(&search)?;
    let mut overview = question.overview(found.total, found.dropped, &found.coverage)?;
    // A pipe has no earlier entries that a misspelling would have shown in.
    if command::is_piped() {
        let unknown = unknown_field::find(question.source.as_mut(), &question.filter, &found.coverage.unseen_fields)?;
        overview.caveats.warnings.extend(unknown.map(|unknown| unknown.warning()));
    }
    let token = token(&overview, &found.coverage)?;

    let summary = Summary::new(&found, search.filter.window, None);
    overview.caveats.advice.clear();
    let mut answer = Answer { overview, entries: Vec::new(), summary, next_cursor: None };
    let mut show = |count: usize| {
        answer.entries = found.entries[..count].iter().map(Entry::from).collect();
        if is_tail {
            answer.entries.reverse();
        }
        let text = write(&answer.entries, question.now);
        (draw::fits(text.text(), &answer, false), text)
    };
    let count = draw::most_that_fit(found.entries.len(), |count| show(count).0);
    let (_, text) = show(count);

    let has_more = !is_tail && (found.has_more || count < found.entries.len());
    let next = match found.entries[..count].last().filter(|_| has_more) {
        Some(last) => {
            asked.until = Some(token);
            Next::now(json!({ "since": asked.filter.since, "cursor": Cursor::write(&asked, question.now, &last.key) }))
        }
        None => {
            let has_unread = found.coverage.is_partial && search.filter.since.as_ref() != Some(&token);
            let arguments = json!({ "since": token, "cursor": null });
            if found.coverage.is_holding_back || has_unread { Next::pending(arguments) } else { Next::later(arguments) }
        }
    };
    let notes = notes(&answer, &found.coverage);
    Ok(notes.into_iter().fold(Structured::styled(answer, text).next(next), Structured::note))
}

/// Without one, there is no telling what the next call should print.
fn token(overview: &Overview, coverage: &Coverage) -> Result<String> {
    let why = match &coverage.next_since {
        _ if overview.sources.is_files() && files::granted_paths().is_empty() => empty::no_logs_advice(coverage),
        Some(token) => return Ok(token.clone()),
        None if coverage.notes.is_empty() => "How far the logs were read could not be stored.".into(),
        None => coverage.notes.join(" "),
    };
    Err(Error::failed(command::reword(&format!("cannot follow the logs. {why}"))))
}

/// Only today's entries are shown without a date.
fn write(entries: &[Entry], now: Nanos) -> Styled {
    let now = time::show(now);
    let mut canvas = Canvas::new(entries.iter().flat_map(|entry| &entry.timestamp).chain([&now]));
    canvas.entry_rows(entries);
    canvas.finish()
}

/// These hold no counts, so that each is the same from call to call.
fn notes(answer: &Answer, coverage: &Coverage) -> Vec<String> {
    let Overview { caveats, query, empty, .. } = &answer.overview;
    let mut notes = vec!["Following the logs. Times are UTC.".to_owned()];
    notes.extend(caveats.warnings.iter().map(|warning| format!("Warning: {warning}")));
    let skipped = coverage.skipped.iter().take(draw::MOST_SKIPPED);
    notes.extend(skipped.map(|skipped| format!("Skipped {}: {}", skipped.file, skipped.reason)));
    if coverage.skipped.len() > draw::MOST_SKIPPED {
        notes.push("Skipped more files: see `skipped` in the structured result.".into());
    }
    if let Some(empty) = empty {
        let names = match &empty.suggestions[..] {
            [] => String::new(),
            names => format!(" Nearest names: {}", names.join(", ")),
        };
        notes.push(format!("Nothing matches so far. {}{names}", empty.advice));
    }
    if query.dropped_no_time > 0 {
        notes.push("Entries with no time are left out. Drop the time window to see them.".into());
    }
    if query.dropped_no_level > 0 {
        notes.push("Entries with no level are left out. Drop `log_levels` to see them.".into());
    }
    if answer.entries.iter().any(|entry| entry.time_inferred) {
        notes.push(draw::INFERRED_TIME.into());
    }
    notes.iter().map(|note| command::reword(&mask::one_line(note))).collect()
}
