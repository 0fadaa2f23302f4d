//! Log files as a source.
//!
//! `io` lists and opens the files. `scan` reads them, and skips what the `index` already knows.
//! `since` narrows them to what arrived after an earlier search.

mod aggregate;
mod around;
mod coverage;
mod deadline;
mod index;
mod io;
mod scan;
mod setup;
mod since;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cubby_sdk::{Result, call};
use index::{Block, FileIndex};
use io::Listing;
pub use scan::run_piece;
use scan::{Ending, Pass, Scheduler};
use setup::Setup;
use since::View;

use super::{Coverage, Found, Neighbours, Service, Source};
use crate::entries::Sizes;
use crate::entries::records::Framing;
use crate::format::FormatSet;
use crate::query::census::{Detail, FieldList};
use crate::query::page::EntryPosition;
use crate::query::results::{MOST_SERVICES, OTHER_SERVICES, Results};
use crate::query::stats::{Plan, Table};
use crate::query::{Filter, Goal, Matcher, Place, Search, Window};
use crate::time::{self, Nanos, widen};

/// How often a pass starts again because a file was rotated under it.
const MOST_RESTARTS: usize = 2;
/// How often it starts again because it showed that a file must be read another way.
const MOST_REREADS: usize = 3;
const MOST_FILES_NAMED: usize = 5;

/// The deepest folder that holds every granted path. A result's text names files from there.
pub fn root() -> String {
    let paths: Vec<String> = call::granted_paths().into_iter().map(|granted| granted.path).collect();
    let holds_all = |folder: &&Path| paths.iter().all(|path| Path::new(path).starts_with(folder));
    let folders = paths.first().into_iter().flat_map(|first| Path::new(first).ancestors());
    // Asking about a path above the grants would be recorded as a denial.
    let is_granted_file = |folder: &Path| paths.iter().any(|path| Path::new(path) == folder) && folder.is_file();
    folders
        .filter(holds_all)
        .find(|folder| !is_granted_file(folder))
        .map(|folder| folder.to_string_lossy().into())
        .unwrap_or_default()
}

pub struct Files {
    setup: Setup,
    scheduler: Scheduler,
    listing: Listing,
    /// When the listing began.
    listed: Nanos,
    /// One for each file, once a pass has needed them.
    indexes: Vec<FileIndex>,
    /// Whether the indexes differ from the stored ones.
    is_index_dirty: bool,
    /// How the files were narrowed for the last search, if they were.
    view: Option<View>,
    /// Whether any search so far had `since`.
    has_used_since: bool,
}

impl Files {
    /// Lists the granted files. `timezone` is the call's argument.
    pub fn open(timezone: Option<String>, sizes: Sizes) -> Result<Self> {
        let (setup, scheduler, listed) = (Setup::new(timezone, sizes)?, Scheduler::new(), time::now());
        let listing = io::discover(&setup, scheduler.deadline)?;
        Ok(Self {
            setup,
            scheduler,
            listing,
            listed,
            indexes: Vec::new(),
            is_index_dirty: false,
            view: None,
            has_used_since: false,
        })
    }

    /// Runs `pass` until no file changes under it, and each was read by its own conventions.
    fn repeat_until_settled<T>(
        &mut self,
        search: &Search,
        pass: impl Fn(&mut Self) -> Result<(Pass, T)>,
    ) -> Result<(Pass, T)> {
        let (mut restarts, mut rereads) = (0, 0);
        self.take_view(search)?;
        loop {
            if self.indexes.is_empty() {
                self.indexes = index::load(&self.listing.files, &self.setup);
                self.refresh_indexes()?;
            }
            let outcome = pass(self)?;
            if self.scheduler.deadline.has_passed() {
                return Ok(outcome);
            }
            let has_changed = outcome.0.faults.values().any(|ending| *ending == Ending::Changed);
            let was_interrupted = self.view.as_ref().is_some_and(View::was_interrupted);
            if (has_changed || was_interrupted) && restarts < MOST_RESTARTS {
                restarts += 1;
                self.drop_view();
                (self.listed, self.indexes) = (time::now(), Vec::new());
                self.listing = io::discover(&self.setup, self.scheduler.deadline)?;
                self.take_view(search)?;
            } else if rereads < MOST_REREADS && self.adopt_conventions(&outcome.0) {
                rereads += 1;
            } else {
                return Ok(outcome);
            }
        }
    }

    fn run_search(&mut self, search: &Search) -> Result<(Results, Coverage)> {
        let (pass, ()) = self.repeat_until_settled(search, |files| Ok((files.pass(search, None)?, ())))?;
        let mut coverage = self.coverage(&pass, &search.filter);
        self.add_next_since(search, &pass, &mut coverage);
        coverage.unseen_fields = search.filter.field_names();
        coverage.unseen_fields.retain(|name| !pass.results.seen_fields.contains(name));
        Ok((pass.results, coverage))
    }

    fn format_names(&self, formats: FormatSet, files: &BTreeSet<usize>) -> Vec<String> {
        let framings = files.iter().filter_map(|file| self.listing.files[*file].framing.as_ref());
        let framings: BTreeSet<&str> = framings.map(Framing::name).collect();
        let mut names = formats.names(&self.setup.layouts);
        names.extend(framings.into_iter().map(String::from));
        names
    }

    /// Gives each position its line number, from the counts of the blocks above it.
    fn locator(&self) -> impl Fn(EntryPosition) -> Place {
        let mut lines_before = BTreeMap::new();
        for (file, index) in (0_u32..).zip(&self.indexes) {
            let mut lines = 0;
            for block in index.leading_blocks() {
                lines += block.line_feeds;
                lines_before.insert((file, block.end), lines);
            }
        }
        move |position| {
            let above = if position.block == 0 { Some(&0) } else { lines_before.get(&(position.file, position.block)) };
            let file = self.listing.files[position.file as usize].path.clone();
            Place::Line { file, line: above.map(|above| above + position.line + 1), part: position.part }
        }
    }
}

/// For a pass that is run only for its blocks.
fn search_for_nothing() -> Search {
    let mut nothing = Search { goal: Goal::Count, ..Search::default() };
    nothing.filter.window = Window { start: Some(0), end: Some(0) };
    nothing
}

#[derive(Default)]
struct Census {
    service: Service,
    files: BTreeSet<usize>,
    formats: FormatSet,
}

fn count_services(services: &mut BTreeMap<String, Census>, file: usize, block: &Block) {
    for tally in block.services.iter().flatten() {
        let has_room = services.len() < MOST_SERVICES || services.contains_key(&tally.service);
        let census = services.entry(if has_room { &tally.service } else { OTHER_SERVICES }.into()).or_default();
        census.files.insert(file);
        census.formats.merge(tally.formats);
        if let Some(span) = tally.span {
            widen(&mut census.service.span, span);
        }
        for (slot, count) in census.service.by_level.iter_mut().enumerate() {
            *count += tally.timed[slot] + tally.untimed[slot];
        }
    }
}

impl Source for Files {
    fn search(&mut self, search: &Search) -> Result<Found> {
        let mut matcher = Matcher::new(&search.filter)?;
        let (results, coverage) = self.run_search(search)?;
        let locate = self.locator();
        let (matches, has_more) = results.page.finish();
        let (patterns, patterns_approximate) = results.patterns.finish();
        Ok(Found {
            total: results.total,
            entries: matches.into_iter().map(|found| found.into_entry(&mut matcher, &locate)).collect(),
            has_more,
            dropped: results.dropped,
            by_level: results.by_level,
            by_service: results.by_service.into_iter().collect(),
            histogram: results.histogram,
            patterns: patterns.into_iter().map(|pattern| pattern.relocate(&locate)).collect(),
            patterns_approximate,
            is_uncompared: false,
            coverage,
        })
    }

    fn stats(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        self.table(filter, plan)
    }

    fn fields(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        self.field_list(filter, detail)
    }

    fn services(&mut self) -> Result<(Vec<Service>, Coverage)> {
        let nothing = search_for_nothing();
        let (pass, services) = self.repeat_until_settled(&nothing, |files| {
            let mut services = BTreeMap::new();
            let pass = files.pass(&nothing, Some(&mut |file, block| count_services(&mut services, file, block)))?;
            Ok((pass, services))
        })?;
        let mut coverage = self.coverage(&pass, &Filter::default());
        if services.contains_key(OTHER_SERVICES) {
            coverage
                .notes
                .push(format!("Past {MOST_SERVICES} services, the rest are listed together as {OTHER_SERVICES}."));
        }
        let describe = |(name, Census { service, files, formats }): (String, Census)| Service {
            name,
            files: files.iter().take(MOST_FILES_NAMED).map(|file| self.listing.files[*file].path.clone()).collect(),
            file_count: files.len(),
            formats: self.format_names(formats, &files),
            ..service
        };
        Ok((services.into_iter().map(describe).collect(), coverage))
    }

    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours> {
        let Place::Line { file, line, part } = place else {
            return Err(cubby_sdk::Error::invalid_input("`index` and `id` need the `source` that they came from."));
        };
        self.drop_view();
        self.around_line(file, (line.unwrap_or(1).saturating_sub(1), *part), before, after)
    }
}
