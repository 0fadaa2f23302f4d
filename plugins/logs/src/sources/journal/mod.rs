//! systemd's journal as a source. Its files are merged into one stream of the lines that `journalctl -o json` writes.
//!
//! `file` knows the binary format, `boots` splits a file into parts, `cursor` walks one part, and `merge` walks them all.

mod boots;
mod cursor;
mod file;
mod merge;
mod pages;
mod render;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cubby_sdk::{Error, Result, call};
use file::{Header, JournalError, JournalFile};
use merge::Merge;

use super::streams::{Gap, Lines, Listing, Provider, Stream, Streams};
use crate::format::Format;
use crate::query::Window;
use crate::settings::SourceSettings;
use crate::time::widen;

struct Journal {
    folders: Vec<String>,
}

/// The files that there are now.
#[derive(Default)]
struct Files {
    readable: Vec<(PathBuf, Header)>,
    gaps: Vec<Gap>,
}

pub fn open(name: &str, settings: &SourceSettings, timezone: Option<String>) -> Result<Streams> {
    Streams::open(name, timezone, Journal { folders: settings.paths.clone() }, |journal, _| journal.list())
}

impl Provider for Journal {
    /// The files are listed again, since journald may have rotated one.
    fn open(&self, _: &str, window: Window) -> Box<dyn Lines> {
        Box::new(Merge::new(self.files(), window))
    }

    fn format(&self) -> Format {
        Format::Journal
    }

    fn is_indexed(&self) -> bool {
        true
    }
}

impl Journal {
    fn list(&self) -> Result<Listing> {
        let files = self.files();
        let folders = self.folders.join(" or ");
        if files.readable.is_empty() {
            return Err(Error::failed(match files.gaps.first() {
                Some(Gap { name, reason, .. }) => format!("{}: {reason}", name.as_deref().unwrap_or(&folders)),
                None => format!("there is no journal file in {folders}. The user can run `cubby connect journal`."),
            }));
        }
        let mut span = None;
        for (_, header) in files.readable.iter().filter(|(_, header)| header.entry_count > 0) {
            widen(&mut span, header.span());
        }
        let stream =
            Stream { name: "all".into(), service: "journal".into(), address: Some(String::new()), ..Stream::default() };
        let advice_if_empty = format!("The journal in {folders} has no entries.");
        Ok(Listing { streams: vec![stream], skipped: Vec::new(), span, advice_if_empty })
    }

    fn files(&self) -> Files {
        let mut files = Files::default();
        let granted = call::granted_paths();
        for folder in &self.folders {
            // The sandbox leaves out a grant whose folder does not exist.
            if !granted.iter().any(|granted| Path::new(folder).starts_with(&granted.path)) {
                let reason =
                    "not read: it no longer exists, or is not granted. The user can connect the journal again.";
                files.gaps.push(Gap { name: Some(folder.clone()), ..Gap::new(reason.into()) });
                continue;
            }
            // Each machine and each namespace has a folder of its own inside.
            files.add_folder(Path::new(folder), 1);
        }
        files.readable.sort_by(|left, right| left.0.cmp(&right.0));
        files
    }
}

impl Files {
    fn add_folder(&mut self, folder: &Path, depth: usize) {
        let entries = match fs::read_dir(folder).and_then(|entries| entries.collect::<io::Result<Vec<_>>>()) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => return self.gaps.push(gap(folder, &error.into())),
        };
        for path in entries.iter().map(fs::DirEntry::path) {
            // A file that was not closed cleanly is renamed with a `~`.
            if path.extension().is_some_and(|extension| extension == "journal" || extension == "journal~") {
                match JournalFile::open(&path) {
                    Ok(file) => self.readable.push((path, file.header)),
                    Err(error) => self.gaps.push(gap(&path, &error)),
                }
            } else if depth > 0 && path.is_dir() {
                self.add_folder(&path, depth - 1);
            }
        }
    }
}

fn gap(path: &Path, error: &JournalError) -> Gap {
    Gap { name: Some(path.to_string_lossy().into()), ..Gap::new(format!("not read: {error}.")) }
}
