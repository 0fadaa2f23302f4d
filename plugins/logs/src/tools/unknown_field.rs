//! Tells a field that no entry has from one that the matches happen to lack.

use cubby_sdk::Result;

use super::suggest::{is_name_of_time, nearest_fields};
use crate::query::census::Detail;
use crate::query::condition::Condition;
use crate::query::extract::Extract;
use crate::query::row::BUILT_IN;
use crate::query::stats::{Metric, Plan};
use crate::query::{Filter, Number};
use crate::sources::Source;

/// How many names are looked for in all the logs.
const MOST_CHECKED: usize = 16;

pub struct UnknownFields {
    names: Vec<String>,
    pub suggestions: Vec<String>,
    /// Whether the first is compared with another field, and so may be text that lacks its quotes.
    may_be_text: bool,
    is_extracted: bool,
    is_among_new: bool,
}

/// Looks for `names` in every entry. With `since` it looks only in the new ones, as a caller that polls would
/// otherwise read all the logs each time. Nothing is claimed unless all was read.
pub fn find(source: &mut dyn Source, filter: &Filter, names: &[String]) -> Result<Option<UnknownFields>> {
    let names: Vec<&String> =
        names.iter().filter(|name| !BUILT_IN.contains(&name.as_str())).take(MOST_CHECKED).collect();
    if names.is_empty() {
        return Ok(None);
    }
    let everything = Filter { extract: filter.extract.clone(), since: filter.since.clone(), ..Filter::default() };
    let presence = names.iter().map(|name| Metric::CountIf(Condition::is_present(name))).collect();
    let (table, coverage) = source.stats(&everything, &Plan::new(Vec::new(), presence, 1))?;
    let Some(row) = table.rows.first().filter(|_| table.total > 0 && !coverage.is_partial) else { return Ok(None) };
    let absent = names.into_iter().zip(&row.metrics).filter(|(_, count)| **count == Some(Number::from(0)));
    let names: Vec<String> = absent.map(|(name, _)| name.clone()).collect();
    let Some(first) = names.first() else { return Ok(None) };

    let (mut known, _) = source.fields(&everything, Detail::Names)?;
    known.fields.sort_by(|left, right| right.count.cmp(&left.count).then_with(|| left.name.cmp(&right.name)));
    let own = known.fields.iter().map(|field| field.name.as_str()).filter(|name| !BUILT_IN.contains(name));
    let extract = filter.extract.as_deref().map(Extract::new).transpose()?;
    Ok(Some(UnknownFields {
        suggestions: nearest_fields(first, own.chain(BUILT_IN)),
        may_be_text: filter
            .condition
            .as_ref()
            .is_some_and(|condition| condition.bare_words().contains(&first.as_str())),
        is_extracted: extract.is_some_and(|extract| extract.group(first).is_some()),
        is_among_new: filter.since.is_some(),
        names,
    }))
}

/// A stamp is a field only in the formats that name it, so a condition on it quietly leaves the others out.
pub fn written_time_warning(condition: &Condition) -> Option<String> {
    let field = condition.ordered_by_text().into_iter().find(|field| is_name_of_time(field))?;
    Some(format!(
        "`where` compares {field:?} as text, and only in the entries that have such a key. For every entry's time, use `start` and `end`."
    ))
}

impl UnknownFields {
    pub fn advice(&self) -> String {
        let quoted: Vec<String> = self.names.iter().map(|name| format!("{name:?}")).collect();
        let entry = if self.is_among_new { "entry after `since`" } else { "entry" };
        let first = self.names.first().map_or("", String::as_str);
        let remedy = if self.is_extracted {
            "The regex in `extract` matched nothing. Look at an entry, and loosen it.".into()
        } else if self.may_be_text {
            format!("If it is text, put it in single quotes: '{}'.", crate::mask::one_line(first))
        } else if is_name_of_time(first) {
            "For an entry's time, use `start`, `end` and `interval`.".into()
        } else {
            "list_log_fields shows the fields, and `extract` makes one of part of the text.".into()
        };
        format!("No {entry} has the field {}. {remedy}", quoted.join(" or "))
    }

    /// For a query that has matches all the same.
    pub fn warning(&self) -> String {
        format!("{} Nearest names: {}.", self.advice(), self.suggestions.join(", "))
    }
}
