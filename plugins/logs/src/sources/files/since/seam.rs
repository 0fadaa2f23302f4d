//! The text round a mark's end, where an entry may have been only partly written.

use std::collections::BTreeMap;

use memchr::{memchr, memchr_iter, memrchr};
use serde::de::IgnoredAny;

use super::Interrupted;
use crate::entries::records::Framing;
use crate::entries::{Conventions, RawEntry, Sink, last_cut};
use crate::format::Layouts;
use crate::query::row::Subject;
use crate::query::{Filter, Matcher};
use crate::sources::files::io::{LogFile, Probe};
use crate::sources::scan::Setup;
use crate::sources::scan::{service_name, written_service};

/// How far back a cut is looked for, in turn.
const MARGINS: [u64; 4] = [8 << 10, MARGIN, 2 << 20, 18 << 20];
/// In a file with no cuts, such as Docker's, reading starts at a line this far back.
const MARGIN: u64 = 128 << 10;
/// How much of the new text shows whether an entry grew.
const AHEAD: u64 = 32 << 10;

pub struct Seam<'a> {
    setup: &'a Setup,
    file: &'a LogFile,
    conventions: Conventions,
    /// Where reading can start, to find the entries from `end` on as a whole reading would.
    pub start: u64,
    before: Vec<u8>,
    after: Vec<u8>,
}

/// What became of the entries that were seen.
#[derive(Default)]
pub struct Growth {
    /// The offsets of those that are to be given now.
    pub wanted: Vec<u64>,
    /// Whether any of those may have been shown before, unfinished.
    pub repeats: bool,
    /// For each that has more lines and is not given again, the line feeds between it and the end.
    pub grown: Vec<u64>,
}

struct Entries<'a> {
    matcher: &'a mut Matcher,
    filter: &'a Filter,
    layouts: &'a Layouts,
    file: &'a LogFile,
    end: u64,
    /// By offset and part: the text, and whether it matches.
    found: BTreeMap<(u64, u32), (Vec<u8>, bool)>,
}

impl Sink for Entries<'_> {
    fn entry(&mut self, entry: &RawEntry) {
        if entry.origin.offset < self.end {
            let service = service_name(written_service(entry), self.file.as_log());
            let subject =
                Subject { entry, service: &service, file: &self.file.path, labels: &[], layouts: self.layouts };
            let matches = self.filter.accepts_level(entry.head.level) && self.matcher.matches(subject);
            self.found.insert((entry.origin.offset, entry.origin.part), (entry.text.into(), matches));
        }
    }
}

struct Discard;

impl Sink for Discard {
    fn entry(&mut self, _: &RawEntry) {}
}

impl<'a> Seam<'a> {
    pub fn at(
        end: u64,
        file: &'a LogFile,
        conventions: Conventions,
        setup: &'a Setup,
        probe: Probe,
    ) -> Result<Self, Interrupted> {
        let mut seam = Self { setup, file, conventions, start: 0, before: Vec::new(), after: Vec::new() };
        let mut reader = setup.reader(file.dating(), conventions)?;
        // Each try unpacks a packed file again.
        for margin in MARGINS.into_iter().skip(usize::from(!file.is_stored_as_text())) {
            let from = end.saturating_sub(margin);
            let mut text = probe.text(file, from..end.saturating_add(AHEAD))?;
            seam.after = text.split_off(text.len().min((end - from) as usize));
            let first_line = if from == 0 { Some(0) } else { memchr(b'\n', &text).map(|at| at + 1) };
            let Some(first_line) = first_line.filter(|start| *start < text.len()) else { continue };
            let cut = last_cut(&text[first_line..], reader.parser());
            if cut.is_some() || from == 0 || margin >= MARGIN {
                let start = first_line + cut.unwrap_or(0);
                (seam.start, seam.before) = (from + start as u64, text.split_off(start));
                break;
            }
        }
        Ok(seam)
    }

    fn end(&self) -> u64 {
        self.start + self.before.len() as u64
    }

    pub fn has_text_after(&self) -> bool {
        !self.after.is_empty()
    }

    /// The line feeds between the start and the end.
    pub fn line_feeds(&self) -> u64 {
        memchr_iter(b'\n', &self.before).count() as u64
    }

    /// Where what is still being written starts, if anything is: a line with no line feed, a
    /// line in fragments, or a JSON object on many lines.
    pub fn unfinished(&self) -> Result<Option<u64>, Interrupted> {
        let mut whole = memrchr(b'\n', &self.before).map_or(0, |at| at + 1);
        let last = &self.before[whole..];
        if last == b"}" || (last.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(last).is_ok()) {
            whole = self.before.len();
        }
        let mut reader = self.setup.reader(self.file.dating(), self.conventions)?;
        if self.file.framing.is_none() {
            reader.read(&self.before[..whole], self.start, false, &mut Discard);
        }
        Ok(reader.unfinished_from().or((whole < self.before.len()).then_some(self.start + whole as u64)))
    }

    /// Compares the entries as they were with what they are now.
    pub fn growth(&self, filter: &Filter, matcher: &mut Matcher) -> Result<Growth, Interrupted> {
        let mut growth = Growth::default();
        if let Some(framing) = &self.file.framing {
            let last_line = memrchr(b'\n', &self.before).map_or(0, |at| at + 1);
            let was_cut = last_line < self.before.len() && !matches!(self.after[..], [] | [b'\r' | b'\n', ..]);
            if was_cut && !matches!(framing, Framing::JsonArray(_)) {
                growth.wanted.push(self.start + last_line as u64);
                growth.repeats = true;
            }
            return Ok(growth);
        }
        let mut read = |text: &[u8]| -> Result<_, Interrupted> {
            let layouts = &self.setup.layouts;
            let mut entries =
                Entries { matcher, filter, layouts, file: self.file, end: self.end(), found: BTreeMap::new() };
            self.setup.reader(self.file.dating(), self.conventions)?.read(text, self.start, true, &mut entries);
            Ok(entries.found)
        };
        let is_cut_short = self.after.len() as u64 == AHEAD;
        let whole = memrchr(b'\n', &self.after).filter(|_| is_cut_short).map_or(self.after.len(), |at| at + 1);
        let earlier = read(&self.before)?;
        for (place, (text, matches)) in read(&[&self.before, &self.after[..whole]].concat())? {
            let (offset, _) = place;
            let Some((old_text, matched)) = earlier.get(&place) else {
                growth.wanted.push(offset);
                continue;
            };
            if old_text.starts_with(&text) {
                continue;
            }
            let has_more_lines =
                text.strip_prefix(&old_text[..]).is_some_and(|more| matches!(more, [b'\r' | b'\n', ..]));
            if !has_more_lines || !matched || filter.is_following {
                growth.wanted.push(offset);
                growth.repeats |= matches && *matched;
            } else if matches {
                growth.grown.push(memchr_iter(b'\n', &self.before[(offset - self.start) as usize..]).count() as u64);
            }
        }
        Ok(growth)
    }
}
