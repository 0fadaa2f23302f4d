//! Finds the file that each mark's text is in now.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::mark::{Mark, state_of};
use crate::sources::files::io::{LogFile, OpenError, Probe, family_of, is_rotated};

/// How many files are opened in search of one mark's text.
const MOST_TRIED: usize = 64;
/// A file that starts with this much of another is no new log with the same banner.
const LONGEST_BANNER: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Past {
    New,
    /// It starts with the text of the mark with this index.
    Continues(usize),
    /// So does another file of its family, which it may be a copy of.
    Repeats(usize),
    /// All its text is at the start of a live file, as between the two steps of `copytruncate`.
    Copy,
    /// As `Copy`, but it is one line, and so more likely a banner.
    LikeBanner,
}

pub struct Pairing {
    /// One for each file.
    pub pasts: Vec<Past>,
    /// For each mark, whether a file has its text.
    pub is_found: Vec<bool>,
}

impl Past {
    pub fn mark(self) -> Option<usize> {
        match self {
            Self::Continues(mark) | Self::Repeats(mark) => Some(mark),
            _ => None,
        }
    }

    fn is_open(self) -> bool {
        matches!(self, Self::New | Self::LikeBanner)
    }
}

fn group<K: std::hash::Hash + Eq>(items: impl Iterator<Item = (K, usize)>) -> HashMap<K, Vec<usize>> {
    let mut groups: HashMap<K, Vec<usize>> = HashMap::default();
    for (key, index) in items {
        groups.entry(key).or_default().push(index);
    }
    groups
}

impl Pairing {
    pub fn new(marks: &[Mark], files: &[LogFile], probe: Probe) -> Result<Self, OpenError> {
        let mut pairing = Self { pasts: vec![Past::New; files.len()], is_found: vec![false; marks.len()] };
        let by_state = group(marks.iter().enumerate().map(|(index, mark)| (mark.file.state, index)));
        let with_state_of = |file: &LogFile| by_state.get(&state_of(file)).map_or(&[][..], Vec::as_slice);
        for (number, file) in files.iter().enumerate() {
            if let Some(mark) = with_state_of(file).iter().find(|mark| marks[**mark].file.path == file.path) {
                pairing.pair(*mark, number);
            }
        }
        if !pairing.pasts.contains(&Past::New) {
            return Ok(pairing);
        }

        let families = group(files.iter().enumerate().map(|(number, file)| (family_of(&file.path), number)));
        for (number, file) in files.iter().enumerate() {
            if pairing.pasts[number] != Past::New {
                continue;
            }
            let renamed = with_state_of(file).iter().find(|mark| !pairing.is_found[**mark]);
            if renamed.is_none() || file.size >= LONGEST_BANNER {
                let family = families[&family_of(&file.path)].iter().map(|other| &files[*other]);
                pairing.pasts[number] = copy_or_new(file, family, probe)?;
            }
            if let Some(mark) = renamed.filter(|_| pairing.pasts[number] == Past::New) {
                pairing.pair(*mark, number);
            }
        }
        pairing.pair_by_text(marks, files, &families, probe)?;
        pairing.find_short_copies(marks, files, &families);
        Ok(pairing)
    }

    fn pair(&mut self, mark: usize, file: usize) {
        self.pasts[file] = Past::Continues(mark);
        self.is_found[mark] = true;
    }

    fn pair_by_text(
        &mut self,
        marks: &[Mark],
        files: &[LogFile],
        families: &HashMap<(&str, &str), Vec<usize>>,
        probe: Probe,
    ) -> Result<(), OpenError> {
        let by_path: HashMap<&str, usize> =
            files.iter().enumerate().map(|(number, file)| (&*file.path, number)).collect();
        let by_first_line = group(files.iter().enumerate().map(|(number, file)| (file.id, number)));
        let mut left: Vec<usize> = (0..marks.len()).filter(|mark| !self.is_found[*mark]).collect();
        // A short text may also be the start of a long one's file.
        left.sort_by_key(|mark| Reverse(marks[*mark].length));
        for index in left {
            let mark = &marks[index];
            let own = by_path.get(&*mark.file.path).copied();
            let family = families.get(&family_of(&mark.file.path)).into_iter().flatten().copied();
            // A rotated file with the same start is the old one. The one in its place only has the same banner.
            let rotated = family.filter(|file| Some(*file) != own && is_rotated(&files[*file].path));
            let may_be_it = |file: &usize| mark.is_distinctive() || files[*file].modified == mark.file.modified;
            let elsewhere = by_first_line.get(&mark.file.id).into_iter().flatten().copied().filter(may_be_it);
            let is_open = |file: &usize| self.pasts[*file].is_open();
            let is_alike = |file: &usize| files[*file].id == mark.file.id || !mark.is_distinctive();
            let near: Vec<usize> =
                rotated.filter(is_open).filter(is_alike).take(MOST_TRIED).chain(own.filter(is_open)).collect();
            let far: Vec<usize> = elsewhere.filter(is_open).take(MOST_TRIED).collect();

            for (file, is_near) in near.iter().map(|file| (*file, true)).chain(far.iter().map(|file| (*file, false))) {
                let is_found = self.is_found[index];
                if is_found && !(is_near && mark.length >= LONGEST_BANNER) {
                    break;
                } else if !probe.starts_with(&files[file], mark.fingerprint)? {
                    continue;
                }
                self.pasts[file] = if is_found { Past::Repeats(index) } else { Past::Continues(index) };
                self.is_found[index] = true;
            }
        }
        Ok(())
    }

    /// `copytruncate` drops what is written between its two steps, so its copy may be shorter than what was seen.
    fn find_short_copies(&mut self, marks: &[Mark], files: &[LogFile], families: &HashMap<(&str, &str), Vec<usize>>) {
        for (mark, _) in
            marks.iter().zip(&self.is_found).filter(|(mark, is_found)| !**is_found && mark.unread.is_empty())
        {
            for number in families.get(&family_of(&mark.file.path)).into_iter().flatten() {
                let file = &files[*number];
                let is_short = file.is_stored_as_text() && file.size < mark.length;
                let is_other =
                    is_rotated(&file.path) && file.path != mark.file.path && self.pasts[*number] == Past::New;
                if is_short && is_other && file.fingerprint.has_same_head(mark.fingerprint) {
                    self.pasts[*number] = Past::Copy;
                }
            }
        }
    }

    /// The marks whose text is gone, and whose files may have been written to first.
    pub fn lost_while_live(&self, marks: &[Mark]) -> Vec<usize> {
        if !self.is_found.contains(&false) {
            return Vec::new();
        }
        let families = group(marks.iter().enumerate().map(|(index, mark)| (family_of(&mark.file.path), index)));
        let was_live = |index: &usize| {
            let mark = &marks[*index];
            let mut others = families[&family_of(&mark.file.path)].iter().filter(|other| *other != index);
            let is_copy = |other: &usize| self.is_found[*other] && marks[*other].fingerprint == mark.fingerprint;
            if mark.file.is_member || mark.is_copy || (mark.is_distinctive() && others.clone().any(is_copy)) {
                return false;
            }
            let is_later = |other: &usize| {
                let (ours, theirs) = (mark.file.modified, marks[*other].file.modified);
                theirs > ours || (theirs == ours && (self.is_found[*other] || !is_rotated(&marks[*other].file.path)))
            };
            !is_rotated(&mark.file.path) || !others.any(is_later)
        };
        (0..marks.len()).filter(|index| !self.is_found[*index]).filter(was_live).collect()
    }
}

fn copy_or_new<'a>(file: &LogFile, family: impl Iterator<Item = &'a LogFile>, probe: Probe) -> Result<Past, OpenError> {
    if !file.is_stored_as_text() || !is_rotated(&file.path) {
        return Ok(Past::New);
    }
    for live in family.filter(|other| other.id == file.id && !is_rotated(&other.path)) {
        if probe.starts_with(live, file.fingerprint)? {
            let start = probe.bytes(file, 0..LONGEST_BANNER)?;
            let is_one_line = file.size < LONGEST_BANNER && !start.trim_ascii_end().contains(&b'\n');
            return Ok(if is_one_line { Past::LikeBanner } else { Past::Copy });
        }
    }
    Ok(Past::New)
}
