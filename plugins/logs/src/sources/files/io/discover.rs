//! Lists the log files below the granted paths.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use cubby_sdk::{Result, call};
use xxhash_rust::xxh3::xxh3_64;

use super::name;
use super::open::Compression;
use crate::format::{Depth, Line, decode};
use crate::sources::Skipped;
use crate::sources::files::deadline::Deadline;
use crate::sources::files::io::LogFile;
use crate::sources::files::setup::Setup;
use crate::time;

const MOST_FILES: usize = 50_000;

#[derive(Default)]
pub struct Listing {
    /// In the order of their paths.
    pub files: Vec<LogFile>,
    pub skipped: Vec<Skipped>,
    /// Whether there are files that were never looked at.
    pub is_partial: bool,
}

pub fn discover(setup: &Setup, deadline: Deadline) -> Result<Listing> {
    let roots: Vec<PathBuf> = call::granted_paths().into_iter().map(|granted| granted.path.into()).collect();
    let mut listing = Listing::default();
    let mut waiting: BTreeSet<PathBuf> = roots.iter().cloned().collect();
    // A folder sorts before what is in it, so a path under two grants is met once.
    while let Some(path) = waiting.pop_first() {
        if listing.files.len() + listing.skipped.len() >= MOST_FILES || deadline.has_passed() {
            listing.skip(&path, "not read, nor was any later path: there are too many files. Grant a narrower folder.");
            listing.is_partial = true;
            break;
        }
        let metadata = if roots.contains(&path) { fs::metadata(&path) } else { fs::symlink_metadata(&path) };
        match metadata {
            Ok(metadata) if metadata.is_symlink() => listing.judge_link(&path, &roots),
            Ok(metadata) if metadata.is_dir() => {
                let children = fs::read_dir(&path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
                waiting.extend(children.unwrap_or_else(|error| {
                    listing.skip(&path, &format!("the folder cannot be read: {}", error.kind()));
                    BTreeSet::new()
                }));
            }
            Ok(metadata) if metadata.is_file() => listing.add(&path, &metadata, setup)?,
            Ok(_) => listing.skip(&path, "not a regular file"),
            Err(error) => listing.skip(&path, &format!("cannot be read: {}", error.kind())),
        }
    }
    let mut twins: BTreeMap<u32, u32> = BTreeMap::new();
    for file in &mut listing.files {
        file.twin = *twins.entry(file.id).and_modify(|count| *count += 1).or_default();
    }
    Ok(listing)
}

impl Listing {
    fn skip(&mut self, path: &Path, reason: &str) {
        self.skipped.push(Skipped { file: path.to_string_lossy().into(), reason: reason.into() });
    }

    /// No link is followed. What it leads to is either read under its own name, or not granted.
    fn judge_link(&mut self, link: &Path, roots: &[PathBuf]) {
        let target = fs::read_link(link).map(|target| normalise(&link.with_file_name(target)));
        let is_granted =
            |target: &PathBuf| roots.iter().any(|root| target.starts_with(root)) && fs::metadata(target).is_ok();
        if !target.as_ref().is_ok_and(is_granted) {
            self.skip(
                link,
                "a link that is broken or leads outside the grant. If its target is not listed, grant that too.",
            );
        }
    }

    fn add(&mut self, path: &Path, metadata: &Metadata, setup: &Setup) -> Result<()> {
        let text = path.to_string_lossy().into_owned();
        let service = setup.settings.rule_for(&text).and_then(|rule| rule.service.clone());
        let mut file = LogFile {
            service: service.unwrap_or_else(|| name::service_of(&text)),
            aliases: Vec::new(),
            folders: Vec::new(),
            size: 0,
            modified: time::from_system(metadata.modified()),
            changed: 0,
            compression: Compression::None,
            encoding: None,
            has_cr_endings: false,
            mark: 0,
            id: 0,
            twin: 0,
            path: text,
        };
        let sample = match file.inspect(setup.encoding(&file.path)?, setup.sizes) {
            Ok(sample) => sample,
            Err(error) => {
                self.skip(path, &format!("cannot be read: {}", error.kind()));
                return Ok(());
            }
        };
        let mut lines = sample.split(|byte| *byte == b'\n');
        file.id = xxh3_64(lines.clone().next().unwrap_or_default()) as u32;
        let mut parser = setup.parser(&file)?;
        let mut is_entry =
            |line: &[u8]| !matches!(parser.classify(crate::entries::trim(line), Depth::Time), Line::Other);
        // A progress bar has carriage returns too, but no entries after them.
        file.has_cr_endings =
            !sample.contains(&b'\n') && sample.split(|byte| *byte == b'\r').skip(1).any(&mut is_entry);
        if looks_binary(&sample) && !lines.any(is_entry) {
            self.skip(path, binary_reason(&sample));
        } else if file.size > 0 {
            self.files.push(file);
        }
        Ok(())
    }
}

fn normalise(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, component| {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
        normal
    })
}

/// A log may hold stray control bytes, or a run of NULs left by a crash, but not many of either.
fn looks_binary(sample: &[u8]) -> bool {
    let is_control = |byte: u8| byte < b' ' && !byte.is_ascii_whitespace() && byte != decode::ESCAPE;
    let runs = sample.chunk_by(|a, b| *a == 0 && *b == 0).filter(|run| is_control(run[0])).count();
    let text = sample.iter().filter(|byte| **byte != 0).count();
    runs >= 4 && runs * 20 > text
}

fn binary_reason(sample: &[u8]) -> &'static str {
    match sample {
        [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'B', b'Z', b'h', ..]
        | [b'P', b'K', 3, 4, ..]
        | [4, 0x22, 0x4d, 0x18, ..] => "binary: of compressed files, only gzip and zstd are read. Unpack it first.",
        [b'L', b'P', b'K', b'S', ..] => "binary: export the journal with `journalctl -o json`.",
        [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => {
            "binary, or UTF-16 with no byte order mark: see the setting `encoding`."
        }
        _ => "binary",
    }
}
