//! The tool `list_log_fields`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};
use serde::Serialize;
use serde_json::Value;

use super::clock::Clock;
use super::filter::{Filters, tighten_with_bare_filters};
use super::output::{AnyObject, is_false, tighten};
use super::overview::{Overview, Question};
use super::{cell, draw, fields_text, point_to_syntax, standouts};
use crate::mask;
use crate::query::Number;
use crate::query::census::{Detail, FieldList, FieldSummary, MOST_FIELDS, MOST_VALUES_GIVEN};
use crate::sources::Coverage;

/// How many values each field shows, and how many characters of each, in turn while the result is too large.
const VALUE_SIZES: [(usize, usize); 4] = [(MOST_VALUES_GIVEN, 120), (5, 80), (3, 50), (2, 30)];
const LONGEST_STANDOUT: usize = 100;
/// How many bytes the names of the fields that are not described may take.
const NAMES_BUDGET: usize = 900;
const SHARE_DIGITS: usize = 4;

#[arguments]
#[derive(Debug, Default)]
#[schemars(transform = tighten_with_bare_filters)]
pub struct Listing {
    pub limit: Option<usize>,
    #[serde(flatten)]
    pub filters: Filters,
}

#[output]
#[schemars(transform = tighten)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<AnyObject>")]
    pub standouts: Option<Vec<Standout>>,
    #[schemars(with = "Vec<AnyObject>")]
    pub fields: Vec<Field>,
    #[schemars(skip)]
    pub field_count: usize,
    /// The commonest of the fields that there was no room to describe.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub more_fields: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub approximate: Vec<String>,
    #[serde(flatten)]
    #[schemars(with = "super::overview::Totals")]
    pub overview: Overview,
}

#[derive(Serialize)]
pub struct Field {
    pub name: String,
    pub r#type: &'static str,
    pub count: u64,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub min: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub max: Value,
    pub values: Vec<Tally>,
    /// Whether it has so many values that their counts may be too low.
    #[serde(skip_serializing_if = "is_false")]
    pub approximate: bool,
}

#[derive(Serialize)]
pub struct Tally {
    pub value: Value,
    pub count: u64,
}

#[derive(Serialize)]
pub struct Standout {
    pub field: String,
    pub value: Value,
    pub count: u64,
    pub share: f64,
    pub rest_share: f64,
    /// Given if the shares are not among all the matches, but among these services'.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<String>,
}

/// Lists log fields and their top values. With query_logs' filters, `standouts` tells what the matches
/// have in common.
#[tool(read_only)]
pub fn list_log_fields(listing: Listing) -> Result<Structured<Answer>> {
    answer(&listing).map_err(point_to_syntax)
}

fn answer(listing: &Listing) -> Result<Structured<Answer>> {
    if listing.limit.is_some_and(|limit| limit > MOST_FIELDS) {
        return Err(Error::invalid_input(format!("limit: it may be {MOST_FIELDS} at most.")));
    }
    let clock = Clock::new(&listing, &listing.filters);
    let mut question = Question::new(&listing.filters, clock.now, listing.limit.is_none())?;
    let (mut list, coverage) = question.source.fields(&question.filter, Detail::Values)?;
    list.fields.sort_by(|left, right| right.count.cmp(&left.count).then_with(|| left.name.cmp(&right.name)));
    let mut overview = question.overview(list.total, list.dropped, &coverage)?;

    let mut found = None;
    if list.total > 0 && standouts::is_possible(&question.filter) {
        if !coverage.is_partial {
            found = standouts::find(question.source.as_mut(), &question.filter, &list)?;
        }
        if found.is_none() {
            let warning =
                "There are no `standouts`, since not everything was read. Narrow the window or name a `service`.";
            overview.caveats.warnings.push(warning.into());
        }
    } else if list.total > 0 {
        let advice = "To see what sets some entries apart, select them with `where`, `log_levels` or `keyword`.";
        overview.caveats.advice.push(advice.into());
    }
    clock.finish(question.source.as_ref(), &coverage, &mut overview);
    if let Some(advice) = advice_on_services(&list) {
        overview.caveats.advice.push(advice.into());
    }
    let answer = Answer {
        standouts: found.map(|found| found.into_iter().map(Standout::from).collect()),
        fields: Vec::new(),
        field_count: list.fields.len(),
        more_fields: Vec::new(),
        approximate: list.approximate.clone(),
        overview,
    };
    Ok(fill(answer, &list, &coverage, listing.limit))
}

fn advice_on_services(list: &FieldList) -> Option<&'static str> {
    let services = list.fields.iter().find(|field| field.name == "service")?;
    (services.values.len() > 1).then_some("These are several services' fields together. Name a `service` for its own.")
}

/// Gives up values before fields, since a model needs the names most.
fn fill(mut answer: Answer, list: &FieldList, coverage: &Coverage, limit: Option<usize>) -> Structured<Answer> {
    let advice_count = answer.overview.caveats.advice.len();
    let mut show = |count: usize, size: (usize, usize)| {
        let (described, others) = list.fields.split_at(count);
        answer.fields = described.iter().map(|field| describe(field, size)).collect();
        answer.more_fields = first_names(others);
        let advice = &mut answer.overview.caveats.advice;
        advice.truncate(advice_count);
        if !others.is_empty() {
            advice.push(format!(
                "To describe more of the {} fields, raise `limit` or name a `service`.",
                list.fields.len()
            ));
        }
        let text = fields_text::write(&answer, coverage);
        (draw::fits_briefly(text.text(), &answer, limit.is_none()), text)
    };
    let most = list.fields.len().min(limit.unwrap_or(usize::MAX));
    let [.., smallest] = VALUE_SIZES;
    let size = VALUE_SIZES.into_iter().find(|size| show(most, *size).0).unwrap_or(smallest);
    let count = draw::most_that_fit(most, |count| show(count, size).0);
    let (_, text) = show(count, size);
    Structured::styled(answer, text)
}

fn describe(field: &FieldSummary, (most_values, room): (usize, usize)) -> Field {
    let is_secret = mask::is_secret_name(&field.name);
    let is_unique = field.values.len() == MOST_VALUES_GIVEN && field.values.iter().all(|(_, count)| *count == 1);
    let values = field.values.iter().take(if is_secret || is_unique { 1 } else { most_values });
    let range = field.range.filter(|_| !is_secret);
    Field {
        name: mask::clean_line(&field.name),
        r#type: field.kind,
        count: field.count,
        min: range.map(|(least, _)| least.to_json()).into(),
        max: range.map(|(_, most)| most.to_json()).into(),
        values: values
            .map(|(text, count)| Tally { value: cell::value(&field.name, text, room), count: *count })
            .collect(),
        approximate: field.is_approximate,
    }
}

fn first_names(fields: &[FieldSummary]) -> Vec<String> {
    let mut size = 0;
    let within_budget = fields.iter().take_while(|field| {
        size += field.name.len() + 3;
        size <= NAMES_BUDGET
    });
    within_budget.map(|field| mask::clean_line(&field.name)).collect()
}

impl From<standouts::Standout> for Standout {
    fn from(found: standouts::Standout) -> Self {
        let rounded = |share| Number::rounded(share, SHARE_DIGITS).map_or(0.0, Number::as_float);
        Self {
            value: cell::value(&found.field, &found.value, LONGEST_STANDOUT),
            field: mask::clean_line(&found.field),
            count: found.count,
            share: rounded(found.share),
            rest_share: rounded(found.rest_share),
            services: found.services.iter().map(|name| mask::clean_line(name)).collect(),
        }
    }
}
