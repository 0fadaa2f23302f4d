//! The filter `since`, and the end of a search's pages. A token stands for the next position of each stream.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cubby_sdk::Result;
use serde::{Deserialize, Serialize};

use super::feed::MARGIN_BEFORE;
use super::pass::Pass;
use super::recent::Recent;
use super::{Streams, id_of};
use crate::query::Search;
use crate::sources::Coverage;
use crate::sources::scan::tokens::{self, State, Stored};
use crate::time::{HOUR, Nanos};

/// `s` for streams, and the version of the stored form.
const PREFIX: &str = "s1";

#[derive(Serialize, Deserialize)]
struct Marks {
    /// By the stream's id.
    next: BTreeMap<u64, u64>,
    recent: BTreeMap<u64, Recent>,
    /// The streams whose containers had stopped.
    stopped: BTreeSet<u64>,
    /// The position of a stream that was not listed.
    unlisted: u64,
    horizon: u64,
}

impl Marks {
    fn next_of(&self, id: u64) -> u64 {
        self.next.get(&id).copied().unwrap_or(self.unlisted)
    }

    /// Where the entries that may be new begin.
    fn start_of(&self, id: u64) -> u64 {
        self.recent.get(&id).map_or(u64::MAX, |recent| recent.from).min(self.next_of(id))
    }

    /// It leaves out what moves with the clock, which would make each poll store a new token.
    fn identity(&self) -> Result<Vec<u8>> {
        let fingerprints: Vec<_> = self.recent.iter().map(|(id, recent)| (id, &recent.fingerprints)).collect();
        Ok(postcard::to_stdvec(&(&self.next, fingerprints, &self.stopped, self.unlisted))?)
    }
}

/// What a search's `since` and `until` leave of each stream.
#[derive(Default)]
pub struct Cuts {
    since: Option<(Stored, Marks)>,
    until: Option<(Stored, Marks)>,
}

impl Cuts {
    pub fn since_time(&self, id: u64) -> Option<Nanos> {
        self.since.as_ref().map(|(_, marks)| marks.start_of(id) as Nanos)
    }

    /// The time up to which the stream had been read.
    pub fn read_until(&self, id: u64) -> Option<Nanos> {
        self.since.as_ref().map(|(_, marks)| marks.next_of(id) as Nanos)
    }

    pub fn recent(&self, id: u64) -> Option<&Recent> {
        self.since.as_ref()?.1.recent.get(&id)
    }

    pub fn wanted(&self, id: u64, horizon: u64) -> Option<Vec<Range<u64>>> {
        let since = self.since.as_ref().map(|(_, marks)| marks.start_of(id));
        match (since, &self.until) {
            (None, None) => None,
            (None, Some((_, until))) => Some(vec![0..until.next_of(id), until.horizon..u64::MAX]),
            (Some(since), until) => {
                let end = until.as_ref().map_or(horizon, |(_, marks)| marks.next_of(id));
                Some(std::iter::once(since..end).collect())
            }
        }
    }
}

impl Streams {
    /// For `since`, a line that is stamped further ahead than this waits for its time.
    pub(super) fn horizon(&self) -> u64 {
        (self.opened + HOUR) as u64
    }

    /// A line that is on its way may have been stamped a little before now.
    pub(super) fn lately(&self) -> u64 {
        (self.opened - MARGIN_BEFORE) as u64
    }

    fn token_prefix(&self) -> String {
        format!("{PREFIX}{:04x}", id_of(&self.name) as u16)
    }

    fn load_marks(&self, token: &str) -> Result<(Stored, Marks)> {
        if !token.starts_with(&self.token_prefix()) {
            return Err(tokens::invalid(&format!("it is not a `next_since` that the source {:?} gave", self.name)));
        }
        let (stored, bytes) = tokens::load(token)?;
        Ok((stored, postcard::from_bytes(&bytes).map_err(|_| tokens::unknown())?))
    }

    pub(super) fn load_cuts(&self, search: &Search) -> Result<Cuts> {
        let since = search.filter.since.as_deref().map(|token| self.load_marks(token)).transpose()?;
        let until = search.until.as_deref().map(|token| self.load_marks(token)).transpose().map_err(|_| {
            cubby_sdk::Error::invalid_input("cursor: it has expired, or is from another source. Leave it out.")
        })?;
        Ok(Cuts { since, until })
    }

    /// A guessed time cannot tell whether an exit is new, but the token knows whether its container was running.
    pub(super) fn place_undated_exits(&mut self, cuts: &Cuts) {
        let Some((_, marks)) = &cuts.since else { return };
        for stream in &mut self.listing.streams {
            let Some(index) = stream.notices.iter().position(|notice| notice.is_undated) else { continue };
            let mut notice = stream.notices.remove(index);
            stream.blind_spots.retain(|spot| spot.notice != Some(notice.time));
            if !marks.stopped.contains(&stream.id) {
                notice.move_to(notice.time.max(marks.next_of(stream.id) as Nanos));
                stream.notices.insert(stream.notices.partition_point(|other| other.time <= notice.time), notice);
            }
        }
    }

    pub(super) fn add_next_since(&mut self, cuts: &Cuts, pass: &Pass, coverage: &mut Coverage) {
        if let Some((stored, _)) = &cuts.until {
            self.next_since = Some(stored.token.clone());
        } else if self.next_since.is_none() {
            match self.save_marks(cuts, pass) {
                Ok(token) => self.next_since = Some(token),
                Err(error) => {
                    coverage.notes.push(format!("There is no `next_since`, as it could not be stored: {error}"))
                }
            }
        }
        coverage.next_since.clone_from(&self.next_since);
    }

    fn save_marks(&self, cuts: &Cuts, pass: &Pass) -> Result<String> {
        let earlier = cuts.since.as_ref().map(|(_, marks)| marks);
        let lately = self.lately();
        let mut next = BTreeMap::new();
        let mut recent = earlier.map(|earlier| earlier.recent.clone()).unwrap_or_default();
        if let Some(earlier) = earlier.filter(|_| !self.listing.skipped.is_empty()) {
            next.clone_from(&earlier.next);
        }
        let mut stopped = BTreeSet::new();
        let were_read: BTreeSet<usize> = pass.reads.iter().map(|read| read.stream).collect();
        for (index, stream) in self.listing.streams.iter().enumerate() {
            let is_told =
                were_read.contains(&index) || earlier.is_none_or(|earlier| earlier.stopped.contains(&stream.id));
            if stream.has_stopped && is_told {
                stopped.insert(stream.id);
            }
            next.insert(stream.id, earlier.map_or(self.opened as u64, |earlier| earlier.next_of(stream.id)));
        }
        for read in &pass.reads {
            let id = self.listing.streams[read.stream].id;
            let floor = match earlier {
                Some(earlier) => earlier.next_of(id),
                None if read.window.end.is_some() => self.opened as u64,
                // What was not read is still to come.
                None if !read.fed.gaps.is_empty() && read.fed.last.is_some() => 0,
                None => lately,
            };
            next.insert(id, read.fed.last.map_or(floor, |last| floor.max(last + 1)));
            let reaches_now = read.window.end.is_none() && read.fed.gaps.is_empty();
            if reaches_now || read.fed.last.is_some() {
                recent.remove(&id);
            }
            if reaches_now {
                recent.insert(id, read.recent.clone());
            }
        }
        recent.retain(|id, _| next.contains_key(id));
        let marks = Marks {
            next,
            recent,
            stopped,
            unlisted: earlier.map_or(lately, |earlier| earlier.unlisted),
            horizon: self.horizon(),
        };
        let bytes = postcard::to_stdvec(&marks)?;
        let state = State { prefix: &self.token_prefix(), bytes: &bytes, identity: &marks.identity()?, seed: 0 };
        let identity = earlier.map(Marks::identity).transpose()?;
        tokens::save(&state, cuts.since.as_ref().map(|(stored, _)| stored).zip(identity.as_deref()))
    }
}
