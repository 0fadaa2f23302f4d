//! The tool `list_log_services`.

use cubby_sdk::{Result, Structured, arguments, output, tool};
use serde::Serialize;

use super::draw::{self, Canvas, number};
use super::output::{AnyObject, level_counts, skipped, tighten, tighten_arguments};
use super::sources::Choice;
use super::{SYNTAX_URI, argument_zone, empty, given, point_to_syntax};
use crate::sources::{self, Coverage, Skipped};
use crate::{mask, time};

#[arguments]
#[derive(Default)]
#[schemars(transform = tighten_arguments)]
pub struct Listing {
    /// Only names that contain this
    pub name: Option<String>,
    pub timezone: Option<String>,
    pub source: Option<String>,
}

#[output]
#[schemars(transform = tighten)]
pub struct Services {
    pub total: usize,
    pub complete: bool,
    #[serde(flatten)]
    pub sources: Choice,
    #[schemars(with = "Vec<AnyObject>")]
    pub services: Vec<Service>,
    #[schemars(with = "Vec<AnyObject>")]
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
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

/// Lists the services in the user's logs, each with its files, formats, time span and counts by
/// level. Pick it to learn what query_logs can search.
#[tool(read_only)]
pub fn list_log_services(listing: Listing) -> Result<Structured<Services>> {
    argument_zone(given(&listing.timezone)).map_err(point_to_syntax)?;
    let sources = Choice::new(given(&listing.source), false)?;
    let (mut all, mut coverage) = sources.open(given(&listing.timezone))?.services()?;
    if all.is_empty() && !coverage.is_partial {
        coverage.notes.push(format!("{} Syntax: {SYNTAX_URI}", empty::no_logs_advice(&coverage)));
    }
    let part = given(&listing.name).unwrap_or_default().to_lowercase();
    all.retain(|service| service.name.to_lowercase().contains(&part));
    all.sort_by_key(|service| std::cmp::Reverse(service.by_level.iter().sum::<u64>()));
    let show = |count: usize| {
        let services = Services {
            total: all.len(),
            complete: !coverage.is_partial,
            sources: sources.clone(),
            services: all[..count].iter().map(describe).collect(),
            skipped: skipped(&coverage),
            warnings: coverage.notes.clone(),
        };
        (write(&services, &coverage), services)
    };
    let (text, services) = show(draw::most_that_fit(all.len(), |count| {
        let (text, services) = show(count);
        draw::fits(&text, &services, true)
    }));
    Ok(Structured::with_text(services, text))
}

fn describe(service: &sources::Service) -> Service {
    Service {
        name: mask::one_line(&service.name),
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
    canvas.coverage(coverage);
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
    if listed.services.len() < listed.total {
        canvas.line(format!("These are the {} busiest. Pass `name` to find others.", listed.services.len()));
    }
    canvas.text
}
