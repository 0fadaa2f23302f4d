//! What a listing leaves out, summed up in a few rows.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use super::{MOST_FILES, compression};
use crate::sources::Skipped;

/// How many of the paths with one reason are named.
const MOST_NAMED: usize = 5;

/// Why a path is not read. Rows come in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    OutOfTime,
    TooMany,
    TooManyMembers,
    KeptChanging,
    Unreadable(ErrorKind),
    /// An archive that could not be listed to its end, with the whole reason.
    Damaged(String),
    NestedArchive,
    Encrypted,
    UnsupportedMember,
    ReplacedMember,
    PossibleDuplicate,
    UnsupportedCompression,
    Journal,
    EventLog,
    Utf16,
    BinaryLog,
    LinkToLog,
    // The rest hold no log, so the answer is complete without them.
    Duplicate,
    NoEntries,
    Dependencies,
    Source,
    Private,
    Binary,
    Link,
    LinkInArchive,
    Special,
}

impl From<io::Error> for Omission {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.kind())
    }
}

impl Omission {
    pub fn damaged(error: io::Error) -> Self {
        Self::Damaged(compression::describe(&error))
    }

    /// Whether entries may be missing because of it.
    pub fn is_gap(&self) -> bool {
        *self <= Self::LinkToLog
    }

    fn reason(&self) -> String {
        let text = match self {
            Self::OutOfTime => "not read: time ran out. Grant a narrower folder, or raise the plugin's `timeout`.",
            Self::TooMany => {
                return format!(
                    "not read: there are too many files, and only the newest {MOST_FILES} are. Grant a narrower folder."
                );
            }
            Self::TooManyMembers => "not read to its end: it has too many members. Unpack the ones that matter.",
            Self::KeptChanging => "files kept being rotated or removed while they were listed. Ask again.",
            Self::Unreadable(kind) => return format!("cannot be read: {kind}."),
            Self::Damaged(reason) => reason,
            Self::NestedArchive => {
                "not read: an archive in an archive, or data compressed twice. Unpack the outer one."
            }
            Self::Encrypted => "not read: it is encrypted. Unpack the archive first.",
            Self::UnsupportedMember => "not read: it is packed in an unsupported way. Unpack the archive first.",
            Self::ReplacedMember => "an earlier member of this name is not read. Unpack each under its own name.",
            Self::PossibleDuplicate => {
                "not read: it starts as another log does, and the rest was not compared. Unpack it, or grant it alone."
            }
            Self::UnsupportedCompression => {
                "binary: of packed files, only gzip, zstd, xz, bzip2, zip and tar are read. Unpack it first."
            }
            Self::Journal => {
                "binary: the user can add the journal as a source, with `cubby connect journal --path DIR`."
            }
            Self::EventLog => "binary: export the Windows event log as CSV or JSON.",
            Self::Utf16 => "binary, or UTF-16 with no byte order mark: see the setting `encoding`.",
            Self::BinaryLog => "binary: export it as text with the program that wrote it.",
            Self::LinkToLog => "a link that is absolute or leaves the grant. If its target is not listed, grant that.",
            Self::Duplicate => "counted once: another file holds the same log.",
            Self::NoEntries => "not taken for a log: it starts with no times or levels. Grant it by name to read it.",
            Self::Dependencies => {
                "not searched: dependencies, build output or a tool's own data. Grant it by name to read all of it."
            }
            Self::Source => "not a log: source code, settings or a document. Grant it by name to read it.",
            Self::Private => "not a log: a hidden file, or one that may hold secrets.",
            Self::Binary => "binary.",
            Self::Link => "a link that is broken or leads outside the grant.",
            Self::LinkInArchive => "a link in an archive. Its target is read if it is there too.",
            Self::Special => "not a regular file.",
        };
        text.into()
    }
}

#[derive(Default)]
pub struct LeftOut(BTreeMap<Omission, Group>);

#[derive(Default)]
struct Group {
    named: Vec<String>,
    count: usize,
}

impl LeftOut {
    pub fn add(&mut self, path: &str, omission: Omission) {
        let group = self.0.entry(omission).or_default();
        group.count += 1;
        if group.named.len() < MOST_NAMED {
            group.named.push(path.into());
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (omission, other) in other.0 {
            let group = self.0.entry(omission).or_default();
            group.count += other.count;
            group.named.extend(other.named);
            group.named.truncate(MOST_NAMED);
        }
    }

    pub fn has(&self, omission: &Omission) -> bool {
        self.0.contains_key(omission)
    }

    pub fn has_gap(&self) -> bool {
        self.0.keys().any(Omission::is_gap)
    }

    /// One row for each reason. A few logs that could not be read get a row each.
    pub fn rows(self) -> Vec<Skipped> {
        let mut rows = Vec::new();
        for (omission, Group { mut named, count }) in self.0 {
            let reason = omission.reason();
            named.sort();
            if count == 1 || (omission.is_gap() && count == named.len()) {
                rows.extend(named.into_iter().map(|file| Skipped { file, reason: reason.clone() }));
            } else if let Some((first, others)) = named.split_first() {
                let others: Vec<&str> = others.iter().filter_map(|path| path.rsplit('/').next()).collect();
                let lead = if count == named.len() { ":" } else { ", such as" };
                let reason = format!("{reason} The same goes for {} more{lead} {}.", count - 1, others.join(", "));
                rows.push(Skipped { file: first.clone(), reason });
            }
        }
        rows
    }
}
