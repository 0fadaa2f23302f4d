//! The tool `list_log_services`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};
use serde::Serialize;

use super::caveats::Caveats;
use super::draw::{self, Canvas, number};
use super::output::{AnyObject, level_counts, tighten, tighten_arguments};
use super::sources::Choice;
use super::{SYNTAX_HINT, argument_zone, empty, given, point_to_syntax};
use crate::sources::{self, Coverage};
use crate::{mask, time};

/// A cursor is this and how many services were shown.
const CURSOR_START: &str = "services-";

#[arguments]
#[derive(Default)]
#[schemars(transform = tighten_arguments)]
pub struct Listing {
    /// Only names that contain this
    pub name: Option<String>,
    pub timezone: Option<String>,
    pub source: Option<String>,
    pub cursor: Option<String>,
}

#[output]
#[schemars(transform = tighten)]
pub struct Services {
    pub total: usize,
    pub complete: bool,
    #[serde(flatten)]
    pub sources: Choice,
    #[serde(flatten)]
    pub caveats: Caveats,
    #[schemars(with = "Vec<AnyObject>")]
    pub services: Vec<Service>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Service {
    name: String,
    entries: u64,
    by_level: AnyObject,
    first: Option<String>,
    last: Option<String>,
    formats: Vec<String>,
    files: Vec<String>,
    file_count: usize,
}

/// Lists the logs' services, each with its files, formats, time span and counts by
/// level. Pick it to learn what query_logs can search.
#[tool(read_only)]
pub fn list_log_services(listing: Listing) -> Result<Structured<Services>> {
    argument_zone(given(&listing.timezone)).map_err(point_to_syntax)?;
    let shown = given(&listing.cursor).map_or(Ok(0), parse_cursor).map_err(point_to_syntax)?;
    let sources = Choice::new(given(&listing.source))?;
    let mut source = sources.open(given(&listing.timezone))?;
    let (mut all, mut coverage) = source.services()?;
    let has_logs = !all.is_empty();
    if !has_logs && !coverage.is_partial {
        coverage.notes.push(format!("{} {SYNTAX_HINT}", empty::no_logs_advice(&coverage)));
    }
    let mut caveats = Caveats::new(&coverage, true);
    if let Some(name) = given(&listing.name) {
        let part = name.to_lowercase();
        all.retain(|service| service.name.to_lowercase().contains(&part));
        if has_logs && all.is_empty() {
            caveats.advice.push(match empty::count_of_service(source.as_mut(), name)?.total {
                0 => "No listed name contains that. Leave `name` out to see the names.".into(),
                count => format!(
                    "That name is not listed, but as query_logs' `service` it selects {} entries.",
                    number(count)
                ),
            });
        }
    }
    all.sort_by_key(|service| std::cmp::Reverse(service.by_level.iter().sum::<u64>()));
    let rest = all.get(shown..).unwrap_or_default();
    let show = |count: usize| {
        let next_cursor = (count < rest.len()).then(|| format!("{CURSOR_START}{}", shown + count));
        let mut caveats = caveats.clone();
        if let Some(cursor) = &next_cursor {
            caveats
                .advice
                .push(format!("The busiest come first. For more, pass `name`, or repeat with cursor={cursor}"));
        }
        let services = Services {
            total: all.len(),
            complete: coverage.is_complete(),
            sources: sources.clone(),
            caveats,
            services: rest[..count].iter().map(describe).collect(),
            next_cursor,
        };
        (write(&services, &coverage), services)
    };
    let (text, services) = show(draw::most_that_fit(rest.len(), |count| {
        let (text, services) = show(count);
        draw::fits(&text, &services, true)
    }));
    Ok(Structured::with_text(services, text))
}

fn parse_cursor(cursor: &str) -> Result<usize> {
    cursor.strip_prefix(CURSOR_START).and_then(|shown| shown.parse().ok()).ok_or_else(|| {
        Error::invalid_input(
            "cursor: it is not one that list_log_services gave. Pass its `next_cursor`, or leave it out.",
        )
    })
}

fn describe(service: &sources::Service) -> Service {
    Service {
        name: mask::clean_line(&service.name),
        entries: service.by_level.iter().sum(),
        by_level: level_counts(&service.by_level),
        first: service.span.map(|(first, _)| time::show(first)),
        last: service.span.map(|(_, last)| time::show(last)),
        formats: service.formats.clone(),
        files: service.files.clone(),
        file_count: service.file_count,
    }
}

fn write(listed: &Services, coverage: &Coverage) -> String {
    let mut canvas = Canvas::new(listed.services.iter().flat_map(|service| [&service.first, &service.last]).flatten());
    let bound = if listed.complete { "" } else { "Incomplete: at least " };
    canvas.line(format!(
        "{bound}{} {}. Now {}.",
        listed.total,
        if listed.total == 1 { "service" } else { "services" },
        time::show(time::now() / time::SECOND * time::SECOND)
    ));
    canvas.sources(&listed.sources);
    canvas.caveats(&listed.caveats, &coverage.skipped);
    if listed.total > 0 {
        canvas.legend();
    }
    let row = |service: &Service| {
        let [first, last] = [&service.first, &service.last].map(|time| canvas.time(time.as_ref(), 0));
        let mut files: Vec<String> = service.files.iter().map(|file| canvas.path(file)).collect();
        files.extend(
            Some(service.file_count.saturating_sub(files.len()))
                .filter(|more| *more > 0)
                .map(|more| format!("{more} more")),
        );
        let files = if files.is_empty() { String::new() } else { format!(" in {}", files.join(", ")) };
        let detail = format!("{}\n{}{files}", draw::counts(&service.by_level), service.formats.join(", "));
        [
            service.name.clone(),
            format!("{} entries", number(service.entries)),
            if first == last { first } else { format!("{first}–{last}") },
            detail,
        ]
    };
    canvas.rows(&listed.services.iter().map(row).collect::<Vec<_>>());
    canvas.advice(&listed.caveats);
    canvas.text
}
