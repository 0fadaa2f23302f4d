//! Logs that come as streams of stamped lines, as from a container engine or the journal.
//!
//! A [`Provider`] opens a stream for a window. `feed` hands its lines to the reader that files use, `pass` does so for
//! each stream that a search needs, and `marks` remembers how far they were read.

mod api;
mod around;
mod download;
mod feed;
mod line;
mod marks;
mod pass;
mod recent;
mod recording;
mod report;
mod selection;

use std::time::Duration;

pub use api::{Api, ApiError, quote};
use cubby_sdk::{Error, Result};
pub use download::{Download, Endpoint, Fault, read_text_line};
pub use line::{Channel, LONGEST_LINE, Line, Notice};
use recording::Recordings;
use xxhash_rust::xxh3::xxh3_64;

use super::scan::{Deadline, Log, Scanner, Services, Setup, aggregate, search_for_nothing};
use super::{Coverage, Found, Neighbours, Service, Skipped, Source};
use crate::entries::{Conventions, Sizes};
use crate::format::Format;
use crate::query::census::{Detail, FieldList};
use crate::query::page::EntryPosition;
use crate::query::results::Results;
use crate::query::row::Label;
use crate::query::stats::{Plan, Table};
use crate::query::{Filter, Goal, Order, Place, Search, Window};
use crate::time::{self, DAY, MINUTE, Nanos};

/// How far from an instant its nearest entries are looked for, before all time is.
const REACHES: [Nanos; 2] = [10 * MINUTE, DAY];

/// One run of one container, or the whole journal.
#[derive(Default)]
pub struct Stream {
    /// The same for as long as the stream lasts, and never another's.
    pub id: u64,
    /// Unique in its source.
    pub name: String,
    pub service: String,
    /// Other names that select its entries.
    pub names: Vec<String>,
    pub labels: Vec<Label>,
    /// What its provider asks for. There is none if it has only notices.
    pub address: Option<String>,
    /// A time that none of its lines is after, if it has ended.
    pub ended: Option<Nanos>,
    /// Whether its container is not running now.
    pub has_stopped: bool,
    /// When it began, if its server gives only the part since the last rotation.
    pub started: Option<Nanos>,
    /// In the order of their times.
    pub notices: Vec<Notice>,
    pub blind_spots: Vec<BlindSpot>,
}

/// A span in which a stream had entries that its server cannot give.
pub struct BlindSpot {
    pub span: (Nanos, Nanos),
    /// The time of the notice that stands for them, if one does.
    pub notice: Option<Nanos>,
    pub reason: String,
}

pub fn id_of(key: &str) -> u64 {
    xxh3_64(key.as_bytes())
}

pub trait Provider {
    /// Starts reading the lines that were logged in the window, whose ends are whole seconds. It does not wait.
    fn open(&self, address: &str, window: Window) -> Box<dyn Lines>;

    /// The envelope that its lines count as having.
    fn format(&self) -> Format;

    /// Whether a window is cheap to read again, and all of a stream is not.
    fn is_indexed(&self) -> bool {
        false
    }
}

pub trait Lines {
    /// Called before the first line, with how long all of them may take.
    fn allow(&mut self, _time: Duration) {}

    /// Puts the next line in `line`, if there is one.
    fn next(&mut self, line: &mut Line) -> bool;

    /// What was missed of the window, so far.
    fn gaps(&self) -> Vec<Gap>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    /// What was not read, if that has another name than the stream.
    pub name: Option<String>,
    pub reason: String,
    /// Whether the server would give nothing of the stream, and asking again would not help.
    pub is_refusal: bool,
}

impl Gap {
    pub fn new(reason: String) -> Self {
        Self { name: None, reason, is_refusal: false }
    }
}

/// The streams that a source has.
#[derive(Default)]
pub struct Listing {
    /// If time runs out, the last go unread.
    pub streams: Vec<Stream>,
    /// What could not be listed. Any of it makes an answer incomplete.
    pub skipped: Vec<Skipped>,
    /// The times of the oldest and the newest line, if they are known without reading.
    pub span: Option<(Nanos, Nanos)>,
    pub advice_if_empty: String,
}

/// What a call has learned of a stream.
#[derive(Clone, Copy, Default)]
struct State {
    conventions: Conventions,
    /// Whether some entry's own stamp is far from when it was logged, so that a window cannot be asked for.
    is_skewed: bool,
    was_probed: bool,
    /// When its first line was logged, once that has been asked.
    first_line: Option<Option<Nanos>>,
}

pub struct Streams {
    name: String,
    provider: Box<dyn Provider>,
    listing: Listing,
    /// For each stream, the `index` of its entries.
    paths: Vec<String>,
    states: Vec<State>,
    recordings: Recordings,
    setup: Setup,
    deadline: Deadline,
    opened: Nanos,
    /// From the call's first search.
    next_since: Option<String>,
}

impl Streams {
    /// `list` has until the deadline that it is given.
    pub fn open<P: Provider + 'static>(
        name: &str,
        timezone: Option<String>,
        provider: P,
        list: impl FnOnce(&P, Deadline) -> Result<Listing>,
    ) -> Result<Self> {
        let setup = Setup::new(timezone, Sizes::default())?;
        let deadline = Deadline::for_call();
        let opened = time::now();
        let listing = list(&provider, Deadline::halfway());
        let listing = listing.map_err(|error| Error::failed(format!("Source {name:?}: {error}")))?;
        Ok(Self {
            name: name.into(),
            provider: Box::new(provider),
            paths: listing.streams.iter().map(|stream| format!("{name}/{}", stream.name)).collect(),
            states: vec![State::default(); listing.streams.len()],
            listing,
            recordings: Recordings::default(),
            setup,
            deadline,
            opened,
            next_since: None,
        })
    }

    fn log(&self, index: usize) -> Log<'_> {
        let Stream { id, service, names, labels, .. } = &self.listing.streams[index];
        let (id, twin) = (*id as u32, (id >> 32) as u32);
        Log { path: &self.paths[index], service, aliases: &[], folders: names, labels, id, twin, wanted: None }
    }

    fn place(&self, index: usize, position: EntryPosition) -> Place {
        Place::Document { index: self.paths[index].clone(), id: around::write_id((position.offset, position.part)) }
    }

    /// A page with no bound on its far side would read all time, though the nearest minutes mostly fill it.
    fn find_nearby(&mut self, search: &Search) -> Result<Option<Found>> {
        let window = search.filter.window;
        for reach in REACHES {
            let near = match (search.order, window.start, window.end) {
                (Order::Newest, None, Some(end)) => Window { start: Some(end.saturating_sub(reach)), ..window },
                (Order::Oldest, Some(start), None) => Window { end: Some(start.saturating_add(reach)), ..window },
                _ => break,
            };
            let found =
                self.find(&Search { filter: Filter { window: near, ..search.filter.clone() }, ..search.clone() })?;
            if found.has_more {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn find(&mut self, search: &Search) -> Result<Found> {
        let (results, coverage) = self.run_search(search)?;
        Found::from_results(results, &search.filter, |at| self.place(at.file as usize, at), coverage)
    }
}

impl Scanner for Streams {
    fn run_search(&mut self, search: &Search) -> Result<(Results, Coverage)> {
        let cuts = self.load_cuts(search)?;
        self.place_undated_exits(&cuts);
        let pass = self.settled_pass(search, &cuts)?;
        let mut coverage = self.coverage(&pass, &search.filter);
        if matches!(search.goal, Goal::Everything | Goal::Aggregate) {
            self.add_next_since(&cuts, &pass, &mut coverage);
        }
        coverage.unseen_fields = pass.results.unseen_fields(&search.filter);
        Ok((pass.results, coverage))
    }

    fn deadline(&mut self) -> &mut Deadline {
        &mut self.deadline
    }
}

impl Source for Streams {
    fn search(&mut self, search: &Search) -> Result<Found> {
        let is_first_page = search.goal == Goal::Page && search.after.is_none();
        if is_first_page && let Some(found) = self.find_nearby(search)? {
            return Ok(found);
        }
        self.find(search)
    }

    fn stats(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        aggregate::table(self, filter, plan)
    }

    fn fields(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)> {
        aggregate::field_list(self, filter, detail)
    }

    fn services(&mut self) -> Result<(Vec<Service>, Coverage)> {
        let pass = self.census_pass(&search_for_nothing())?;
        let mut coverage = self.coverage(&pass, &Filter::default());
        let mut services = Services::default();
        for read in &pass.reads {
            services.add(read.stream, &read.block);
            let is_silent = read.fed.last.is_none() && read.fed.gaps.iter().all(|gap| gap.is_refusal);
            if is_silent && !self.provider.is_indexed() {
                services.add_silent(read.stream, &self.listing.streams[read.stream].service);
            }
        }
        let path_of = |index: usize| self.paths[index].clone();
        Ok((services.finish(path_of, |formats, _| formats.names(&self.setup.layouts), &mut coverage), coverage))
    }

    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours> {
        let Place::Document { index, id } = place else {
            return Err(Error::invalid_input("This source's entries have an `index` and an `id`, not a `file`."));
        };
        self.around_entry(index, id, before, after)
    }
}
