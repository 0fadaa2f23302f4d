//! Keeps the entries round one line.

use std::collections::BTreeMap;

use super::{Log, service_name, written_service};
use crate::entries::{Evidence, RawEntry, Sink};
use crate::query::page::{EntryPosition, Match};
use crate::query::{Matcher, Place};
use crate::sources::{Coverage, Neighbours};

/// A line and a part of it, both counted from 0.
pub type Position = (u64, u32);

pub struct Nearest<'a> {
    file: Log<'a>,
    pub target: Position,
    /// The entries that start at or above the target, and those below it.
    sides: [BTreeMap<Position, Match>; 2],
    wanted: [usize; 2],
    pub evidence: Evidence,
}

impl<'a> Nearest<'a> {
    pub fn new(file: Log<'a>, target: Position, before: usize, after: usize) -> Self {
        Self { file, target, sides: Default::default(), wanted: [before + 1, after], evidence: Evidence::default() }
    }

    pub fn finish(self, locate: impl Fn(EntryPosition) -> Place, coverage: Coverage) -> Neighbours {
        let anchor = self.sides[0].len().saturating_sub(1);
        let mut matcher = self.matcher();
        let matches = self.sides.into_iter().flat_map(BTreeMap::into_values);
        Neighbours { entries: matches.map(|found| found.into_entry(&mut matcher, &locate)).collect(), anchor, coverage }
    }

    pub fn has_target(&self) -> bool {
        self.sides[0].contains_key(&self.target)
    }

    pub fn has_all_above(&self) -> bool {
        self.sides[0].len() == self.wanted[0]
    }

    fn matcher(&self) -> Matcher {
        Matcher::for_neighbours(self.wanted == [1, 0])
    }

    pub fn has_all_below(&self) -> bool {
        self.sides[1].len() == self.wanted[1]
    }
}

impl Sink for Nearest<'_> {
    fn entry(&mut self, entry: &RawEntry) {
        self.evidence.add(entry);
        let origin = entry.origin;
        let side = usize::from((origin.line, origin.part) > self.target);
        let (file_id, twin) = (self.file.id, self.file.twin);
        let position = EntryPosition {
            file_id,
            offset: origin.offset,
            part: origin.part,
            twin,
            file: 0,
            block: 0,
            line: origin.line,
        };
        let service = service_name(written_service(entry), self.file);
        let found = Match::new(entry, service.as_bytes(), position, self.wanted[side], &mut self.matcher());
        self.sides[side].insert((origin.line, origin.part), found);
        if self.sides[side].len() > self.wanted[side] {
            if side == 0 {
                self.sides[0].pop_first()
            } else {
                self.sides[1].pop_last()
            };
        }
    }
}
