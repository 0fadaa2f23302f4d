//! Limits each file to the entries between two tokens.

use std::fs;

use super::mark::Mark;
use super::notes::{Note, Notes};
use super::pairing::{Pairing, Past};
use super::seam::Seam;
use super::tokens::Snapshot;
use super::{Interrupted, Plan, View, ranges};
use crate::entries::records::Framing;
use crate::query::{Filter, Matcher};
use crate::sources::files::Files;
use crate::sources::files::index::FileIndex;
use crate::sources::files::io::{LogFile, Probe};
use crate::sources::scan::Block;
use crate::sources::scan::Setup;
use crate::time::{Nanos, SECOND};

/// An unfinished last entry is taken as it is once its file has been still for this long.
const STILL: Nanos = 5 * SECOND;

struct Narrower<'a> {
    setup: &'a Setup,
    probe: Probe,
    filter: &'a Filter,
    matcher: Matcher,
    notes: &'a mut Notes,
}

impl Files {
    pub(super) fn read_nothing(&mut self) {
        for file in &mut self.listing.files {
            file.wanted = Some(Vec::new());
        }
        self.indexes = vec![FileIndex::default(); self.listing.files.len()];
    }

    pub(super) fn narrow_to(
        &mut self,
        view: &mut View,
        until: Option<&Snapshot>,
        filter: &Filter,
    ) -> Result<(), Interrupted> {
        let probe = self.probe();
        if let Some(until) = until {
            let pairing = Pairing::new(&until.marks, &view.listed, probe)?;
            for (file, past) in self.listing.files.iter_mut().zip(&pairing.pasts) {
                end_at(past.mark().map(|mark| &until.marks[mark]), file, probe)?;
            }
            for mark in until.marks.iter().filter(|mark| !mark.unread.is_empty()) {
                view.notes.add(Note::PartialFirstPage, &mark.file.path);
            }
            let earlier = view.since.as_ref().map_or(&[][..], |since| &since.marks);
            for (mark, _) in until.marks.iter().zip(&pairing.is_found).filter(|(_, is_found)| !**is_found) {
                if !earlier.iter().any(|old| old.fingerprint == mark.fingerprint && old.unread == mark.unread) {
                    view.notes.add(Note::LostWhilePaging, &mark.file.path);
                }
            }
        }
        let Some(since) = &view.since else { return Ok(()) };
        let pairing = Pairing::new(&since.marks, &view.listed, probe)?;
        let lost = pairing.lost_while_live(&since.marks);
        for (index, mark) in since.marks.iter().enumerate().filter(|(index, _)| !pairing.is_found[*index]) {
            if self.may_be_unlisted(mark) {
                view.unlisted.push(mark.clone());
            } else if lost.contains(&index) || !mark.unread.is_empty() {
                view.notes.add(Note::Lost, &mark.file.path);
            }
        }

        let matcher = Matcher::new(filter)?;
        let mut narrower = Narrower { setup: &self.setup, probe, filter, matcher, notes: &mut view.notes };
        for (number, (file, past)) in self.listing.files.iter_mut().zip(pairing.pasts).enumerate() {
            let (listed, mark) = (&view.listed[number], past.mark().map(|mark| &since.marks[mark]));
            narrower.note_doubts(listed, past, mark);
            let is_being_written = until.is_none() && self.listed.abs_diff(file.modified) < STILL as u64;
            let (plan, mut seen) = match past {
                Past::Copy => (Plan::Skip(Some(Box::new(Mark::of_copy(listed)))), None),
                _ => narrower.start_after(mark, listed, file, is_being_written)?,
            };
            if matches!(plan, Plan::Skip(_)) {
                file.wanted = Some(Vec::new());
                seen = mark.map(|mark| mark.block(file.size, 0));
            }
            let conventions = mark.map(|mark| mark.conventions).unwrap_or_default();
            self.indexes.push(FileIndex::resumed(conventions, seen));
            view.plans[number] = plan;
        }
        Ok(())
    }

    /// Whether the mark's file may be there still, though it was not listed.
    fn may_be_unlisted(&self, mark: &Mark) -> bool {
        let path = &mark.file.path;
        let is_unreadable = || {
            let is_there = fs::metadata(path).is_ok_and(|metadata| metadata.len() >= mark.file.size);
            is_there && self.listing.files.iter().all(|file| file.path != *path)
        };
        self.listing.is_cut_short || (self.listing.is_partial && is_unreadable())
    }
}

/// Limits a file to what the first page saw of it.
fn end_at(mark: Option<&Mark>, file: &mut LogFile, probe: Probe) -> Result<(), Interrupted> {
    let Some(mark) = mark else {
        file.wanted = Some(Vec::new());
        return Ok(());
    };
    // They are part of an entry's key.
    (file.id, file.twin) = (mark.file.id, mark.file.twin);
    if !mark.covers(file) && can_end_anywhere(file) && mark.length < file.size {
        probe.shorten(file, mark.length)?;
    }
    if !mark.covers(file) {
        file.wanted = Some(ranges::subtract(vec![ranges::from(0)], mark.unseen()));
    }
    Ok(())
}

fn can_end_anywhere(file: &LogFile) -> bool {
    file.is_stored_as_text() && !matches!(file.framing, Some(Framing::JsonArray(_)))
}

impl Narrower<'_> {
    fn note_doubts(&mut self, file: &LogFile, past: Past, mark: Option<&Mark>) {
        let was_rewritten = |mark: &Mark| {
            let is_alike = mark.file.path == file.path && mark.file.size == file.size && !file.is_packed();
            is_alike && file.modified > mark.file.changed.max(mark.file.modified)
        };
        let note = match past {
            Past::Copy => Note::Copy,
            Past::Repeats(_) => Note::Repeats,
            Past::LikeBanner => Note::LikeBanner,
            _ if mark.is_some_and(was_rewritten) => Note::SameText,
            _ => return,
        };
        self.notes.add(note, &file.path);
    }

    /// Limits a file to what follows its mark. It also gives the block that need not be read.
    fn start_after(
        &mut self,
        mark: Option<&Mark>,
        listed: &LogFile,
        file: &mut LogFile,
        is_being_written: bool,
    ) -> Result<(Plan, Option<Block>), Interrupted> {
        let is_covered = |file: &LogFile| mark.filter(|mark| mark.covers(file));
        if is_being_written && can_end_anywhere(file) && is_covered(file).is_none() {
            self.hold_back(mark, file)?;
        }
        if let Some(mark) = is_covered(file) {
            return Ok((Plan::unchanged(mark, listed, file.size == listed.size), None));
        }
        let Some(mark) = mark else { return Ok((if file.size == 0 { Plan::Skip(None) } else { Plan::Read }, None)) };

        let mut wanted = mark.unseen();
        let mut resumed = None;
        // Elsewhere, a record's mark is not at the end of its text.
        if file.framing.is_none() || file.is_stored_as_text() {
            let seam = Seam::at(mark.length, file, mark.conventions, self.setup, self.probe)?;
            if !seam.has_text_after() && mark.unread.is_empty() && mark.is_whole {
                return Ok((Plan::unchanged(mark, listed, file.size == listed.size), None));
            }
            let growth = seam.growth(self.filter, &mut self.matcher)?;
            wanted.extend(growth.wanted.iter().map(|offset| *offset..offset + 1));
            if growth.repeats {
                self.notes.add(Note::Finished, &file.path);
            }
            let (counted, lines) = mark.counted;
            for below in growth.grown {
                let line = (counted == mark.length).then(|| format!(":{}", lines.saturating_sub(below) + 1));
                self.notes.add(Note::Grown, format!("{}{}", file.path, line.unwrap_or_default()));
            }
            if file.is_seekable() && !mark.needs_start() && counted > 0 {
                let is_at_end = counted == mark.length;
                let seam =
                    if is_at_end { seam } else { Seam::at(counted, file, mark.conventions, self.setup, self.probe)? };
                resumed = Some(mark.block(seam.start, lines.saturating_sub(seam.line_feeds())));
            }
        }
        let resumed = resumed.filter(|block| wanted.iter().all(|range| range.start >= block.end));
        let too_late = file.wanted.take().map(|seen| ranges::subtract(vec![ranges::from(0)], seen));
        file.wanted = Some(ranges::subtract(wanted, too_late.unwrap_or_default()));
        Ok((Plan::Read, resumed))
    }

    /// Leaves an unfinished last entry to the next search, so that it is given once.
    fn hold_back(&mut self, mark: Option<&Mark>, file: &mut LogFile) -> Result<(), Interrupted> {
        let (seen, conventions) = mark.map(|mark| (mark.length, mark.conventions)).unwrap_or_default();
        let unfinished = Seam::at(file.size, file, conventions, self.setup, self.probe)?.unfinished()?;
        if let Some(end) = unfinished.map(|start| start.max(seen)).filter(|end| *end < file.size) {
            self.probe.shorten(file, end)?;
            self.notes.add(Note::HeldBack, &file.path);
        }
        Ok(())
    }
}
