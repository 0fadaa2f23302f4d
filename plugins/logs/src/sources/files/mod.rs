//! Log files as a source.
//!
//! `io` lists and opens the files. `scan` reads them, and skips what the `index` already knows.
//! `since` narrows them to what arrived after an earlier search. `progress` keeps what a call had
//! found when time ran out.

mod around;
mod coverage;
mod index;
mod io;
mod progress;
mod ranges;
mod scan;
mod since;
mod unread;

use std::collections::BTreeSet;
use std::path::Path;

use cubby_sdk::{Result, call};
use index::FileIndex;
use io::Listing;
pub use progress::store as progress_store;
use progress::{Checkpoint, Progress};
pub use scan::run_piece;
use scan::{Ending, LineNumbers, Pass, Scheduler};
use since::View;

use super::scan::{Deadline, Scanner, Services, Setup, aggregate, search_for_nothing};
use super::{Coverage, Found, Neighbours, Service, Skipped, Source};
use crate::entries::Sizes;
use crate::entries::records::Framing;
use crate::format::FormatSet;
use crate::query::census::{Detail, FieldList};
use crate::query::page::EntryPosition;
use crate::query::results::Results;
use crate::query::stats::{Plan, Table};
use crate::query::{Filter, Place, Search};
use crate::settings::Settings;
use crate::time::{self, Nanos};

/// How often a pass starts again because a file was rotated under it.
const MOST_RESTARTS: usize = 2;
/// How often it starts again because it showed that a file must be read another way.
const MOST_REREADS: usize = 3;

/// The granted paths, less those that were granted for a journal.
pub fn granted_paths() -> Vec<String> {
    let sources = call::settings::<Settings>().unwrap_or_default().sources;
    let mut paths: Vec<String> = call::granted_paths().into_iter().map(|granted| granted.path).collect();
    paths
        .retain(|path| !sources.values().flat_map(|source| &source.paths).any(|own| Path::new(own) == Path::new(path)));
    paths
}

/// The deepest folder that holds every granted path. A result's text names files from there.
pub fn root() -> String {
    let paths: Vec<String> = granted_paths();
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
    progress: Progress,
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
            progress: Progress::default(),
        })
    }

    /// The logs that were found, none of which has been read yet.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.listing.files.iter().map(|file| file.path.as_str())
    }

    /// Whether something that may hold a log was skipped.
    pub fn is_partial(&self) -> bool {
        self.listing.is_partial
    }

    /// What was not taken for a log, and why.
    pub fn skipped(&self) -> &[Skipped] {
        &self.listing.skipped
    }

    /// Goes on from where an earlier call left the search, and keeps the progress if time runs out.
    /// With `services`, it adds them up, and the search is not run.
    fn scan(&mut self, search: &Search, services: Option<&mut Services>) -> Result<Pass> {
        self.scheduler.begin_search();
        let mut checkpoint = Checkpoint::load(search, services.is_some(), &self.setup);
        let pass = self.repeat_until_settled(search, &mut checkpoint, services)?;
        self.keep_progress(checkpoint, &pass);
        Ok(pass)
    }

    /// Makes passes until no file changes under one, and each was read by its own conventions.
    fn repeat_until_settled(
        &mut self,
        search: &Search,
        checkpoint: &mut Checkpoint,
        mut services: Option<&mut Services>,
    ) -> Result<Pass> {
        let (mut restarts, mut rereads) = (0, 0);
        self.prepare(search, checkpoint)?;
        loop {
            let pass = match &mut services {
                Some(services) => {
                    **services = Services::default();
                    self.pass(search, checkpoint, Some(&mut |file, block| services.add(file, block)))?
                }
                None => self.pass(search, checkpoint, None)?,
            };
            let has_ending = |wanted: Ending| pass.faults.values().any(|ending| *ending == wanted);
            if has_ending(Ending::OutOfTime) {
                return Ok(pass);
            }
            let must_restart = has_ending(Ending::Changed) || self.view.as_ref().is_some_and(View::was_interrupted);
            if must_restart && restarts < MOST_RESTARTS && !self.scheduler.deadline.has_passed() {
                restarts += 1;
                self.drop_view();
                (self.listed, self.indexes) = (time::now(), Vec::new());
                self.listing = io::discover(&self.setup, self.scheduler.deadline)?;
                self.prepare(search, checkpoint)?;
            } else if rereads < MOST_REREADS && self.adopt_conventions(&pass) {
                rereads += 1;
                checkpoint.has_advanced = true;
            } else {
                return Ok(pass);
            }
        }
    }

    /// Narrows the files for the search, and gives each an index that can be trusted.
    fn prepare(&mut self, search: &Search, checkpoint: &Checkpoint) -> Result<()> {
        self.take_view(search)?;
        if self.indexes.is_empty() {
            self.indexes = index::load(&self.listing.files, &self.setup);
            self.refresh_indexes(checkpoint.is_resumed)?;
        }
        self.restore_conventions(checkpoint);
        Ok(())
    }

    fn format_names(&self, formats: FormatSet, files: &BTreeSet<usize>) -> Vec<String> {
        let framings = files.iter().filter_map(|file| self.listing.files[*file].framing.as_ref());
        let framings: BTreeSet<&str> = framings.map(Framing::name).collect();
        let mut names = formats.names(&self.setup.layouts);
        names.extend(framings.into_iter().map(String::from));
        names
    }

    /// Gives a position its line number, if the lines above its block were counted.
    fn locate(&self, position: EntryPosition, lines: &[LineNumbers]) -> Place {
        let number = position.file as usize;
        let line = lines[number].before(position.block).map(|above| above + position.line + 1);
        Place::Line { file: self.listing.files[number].path.clone(), line, part: position.part }
    }

    fn search_pass(&mut self, search: &Search) -> Result<(Pass, Coverage)> {
        let pass = self.scan(search, None)?;
        let mut coverage = self.coverage(&pass, &search.filter);
        self.add_next_since(search, &pass, &mut coverage);
        coverage.unseen_fields = pass.results.unseen_fields(&search.filter);
        Ok((pass, coverage))
    }
}

impl Scanner for Files {
    fn run_search(&mut self, search: &Search) -> Result<(Results, Coverage)> {
        let (pass, coverage) = self.search_pass(search)?;
        Ok((pass.results, coverage))
    }

    fn deadline(&mut self) -> &mut Deadline {
        &mut self.scheduler.deadline
    }
}

impl Source for Files {
    fn search(&mut self, search: &Search) -> Result<Found> {
        let (Pass { results, lines, .. }, coverage) = self.search_pass(search)?;
        Found::from_results(results, &search.filter, |position| self.locate(position, &lines), coverage)
    }

    fn stats(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        aggregate::table(self, filter, plan)
    }

    fn fields(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        aggregate::field_list(self, filter, detail)
    }

    fn services(&mut self) -> Result<(Vec<Service>, Coverage)> {
        let mut services = Services::default();
        let pass = self.scan(&search_for_nothing(), Some(&mut services))?;
        let mut coverage = self.coverage(&pass, &Filter::default());
        let path_of = |file: usize| self.listing.files[file].path.clone();
        Ok((services.finish(path_of, |formats, files| self.format_names(formats, files), &mut coverage), coverage))
    }

    fn can_continue(&self) -> bool {
        self.progress.can_continue()
    }

    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours> {
        let Place::Line { file, line, part } = place else {
            return Err(cubby_sdk::Error::invalid_input("`index` and `id` need the `source` that they came from."));
        };
        self.drop_view();
        self.around_line(file, (line.unwrap_or(1).saturating_sub(1), *part), before, after)
    }
}
