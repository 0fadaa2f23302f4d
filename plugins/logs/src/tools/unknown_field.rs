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
    among: Among,
}

/// Where a field was looked for.
enum Among {
    All,
    /// The entries after `since`.
    New,
    /// The matches, and the fields that an index knows.
    Mapped,
}

/// Looks for `names` in every entry. With `since` it looks only in the new ones, as a caller that polls would
/// otherwise read all the logs each time. Nothing is claimed unless all was read.
pub fn find(source: &mut dyn Source, filter: &Filter, names: &[String]) -> Result<Option<UnknownFields>> {
    let names: Vec<&String> =
        names.iter().filter(|name| !BUILT_IN.contains(&name.as_str())).take(MOST_CHECKED).collect();
    if names.is_empty() {
        return Ok(None);
    }
    let (mapped, among) = match source.mapped_fields(&names)? {
        Some(mapped) => (Some(mapped), Among::Mapped),
        None => (None, if filter.since.is_some() { Among::New } else { Among::All }),
    };
    let everything = Filter { extract: filter.extract.clone(), since: filter.since.clone(), ..Filter::default() };
    let names = match &mapped {
        Some(mapped) => names.into_iter().filter(|name| !mapped.contains(name)).cloned().collect(),
        None => absent(source, &everything, &names)?,
    };
    let Some(first) = names.first() else { return Ok(None) };

    let known = mapped.map_or_else(|| commonest_fields(source, &everything), Ok)?;
    let own = known.iter().map(String::as_str).filter(|name| !BUILT_IN.contains(name));
    let extract = filter.extract.as_deref().map(Extract::new).transpose()?;
    Ok(Some(UnknownFields {
        suggestions: nearest_fields(first, own.chain(BUILT_IN)),
        may_be_text: filter
            .condition
            .as_ref()
            .is_some_and(|condition| condition.bare_words().contains(&first.as_str())),
        is_extracted: extract.is_some_and(|extract| extract.group(first).is_some()),
        among,
        names,
    }))
}

fn absent(source: &mut dyn Source, everything: &Filter, names: &[&String]) -> Result<Vec<String>> {
    let presence = names.iter().map(|name| Metric::CountIf(Condition::is_present(name))).collect();
    let counted = source.wider_stats(everything, &Plan::new(Vec::new(), presence, 1))?;
    let table = counted.filter(|(table, coverage)| table.total > 0 && !coverage.is_partial).map(|(table, _)| table);
    let Some(row) = table.as_ref().and_then(|table| table.rows.first()) else { return Ok(Vec::new()) };
    let absent = names.iter().zip(&row.metrics).filter(|(_, count)| **count == Some(Number::from(0)));
    Ok(absent.map(|(name, _)| (*name).clone()).collect())
}

fn commonest_fields(source: &mut dyn Source, everything: &Filter) -> Result<Vec<String>> {
    let (mut known, _) = source.fields(everything, Detail::Names)?;
    known.fields.sort_by(|left, right| right.count.cmp(&left.count).then_with(|| left.name.cmp(&right.name)));
    Ok(known.fields.into_iter().map(|field| field.name).collect())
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
        let entry = match self.among {
            Among::All => "entry",
            Among::New => "entry after `since`",
            Among::Mapped => "index or match",
        };
        let first = self.names.first().map_or("", String::as_str);
        let remedy = if self.is_extracted {
            "The regex in `extract` matched nothing, or only text that is masked. Look at an entry, and loosen it."
                .into()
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
