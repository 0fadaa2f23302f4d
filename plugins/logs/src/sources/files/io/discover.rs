//! Lists the logs below the granted paths.
//!
//! Listing takes time, and a file that is rotated meanwhile could be missed under both its names.
//! So the folders are walked again until no file has gone since the walk before.

use std::collections::BTreeMap;
use std::path::Path;

use cubby_sdk::Result;

use super::inspect::{Inspected, inspect};
use super::left_out::{LeftOut, Omission};
use super::members::Members;
use super::time_limit::TimeLimit;
use super::walk::{Candidate, Walk};
use super::{LogFile, MOST_FILES, duplicates};
use crate::sources::Skipped;
use crate::sources::files::granted_paths;
use crate::sources::scan::Deadline;
use crate::sources::scan::Setup;

const MOST_WALKS: usize = 5;

#[derive(Default)]
pub struct Listing {
    /// In the order of their paths.
    pub files: Vec<LogFile>,
    pub skipped: Vec<Skipped>,
    /// Whether something that may hold a log is not among the files.
    pub is_partial: bool,
    /// Whether the listing stopped early, so that any file may be missing.
    pub is_cut_short: bool,
}

/// Each candidate, the newest first, with what it turned out to be.
type Inspections = Vec<(Candidate, Inspected)>;

pub fn discover(setup: &Setup, deadline: Deadline) -> Result<Listing> {
    setup.settings.check_paths()?;
    let mut grants: Vec<String> = granted_paths();
    grants.sort();
    grants.dedup();
    let (inspections, mut left_out) = inspect_until_settled(&grants, setup, deadline)?;

    let (mut files, mut archives) = (Vec::new(), Vec::new());
    for (candidate, inspected) in inspections {
        match inspected {
            Inspected::Log(file) => files.push(file),
            Inspected::Archive(archive) => archives.push((candidate, archive)),
            Inspected::LeftOut(omission) => left_out.add(&candidate.path, omission),
            Inspected::Vanished => left_out.add(&candidate.path, Omission::KeptChanging),
            Inspected::Empty => {}
        }
    }
    // What is unpacked here is unpacked again to be read, and the other logs need time too.
    let limit = TimeLimit::new(deadline, 0.4);
    for (candidate, archive) in archives {
        let members = Members::new(&archive, &grants[candidate.grant], setup, MOST_FILES - files.len());
        let (members, omissions) = members.list(candidate.is_in_project, limit)?;
        files.extend(members);
        left_out.merge(omissions);
    }
    duplicates::remove(&mut files, setup.sizes, TimeLimit::new(deadline, 0.5), &mut left_out);

    files.sort_by(|a, b| Path::new(&a.path).cmp(Path::new(&b.path)));
    let mut twins: BTreeMap<u32, u32> = BTreeMap::new();
    for file in &mut files {
        file.twin = *twins.entry(file.id).and_modify(|count| *count += 1).or_default();
    }
    let is_cut_short =
        [Omission::OutOfTime, Omission::TooMany, Omission::KeptChanging].iter().any(|why| left_out.has(why));
    Ok(Listing { files, is_partial: left_out.has_gap(), is_cut_short, skipped: left_out.rows() })
}

fn inspect_until_settled(grants: &[String], setup: &Setup, deadline: Deadline) -> Result<(Inspections, LeftOut)> {
    let limit = TimeLimit::new(deadline, 0.7);
    let mut walk = Walk::new(grants, TimeLimit::new(deadline, 0.35));
    let mut inspections = Vec::new();
    for count in 1..=MOST_WALKS {
        let lost;
        (inspections, lost) = inspect_all(&mut walk, inspections, grants, setup, limit)?;
        let is_settled = lost.is_none() && (count > 1 || walk.is_current());
        if is_settled || walk.left_out.has(&Omission::OutOfTime) || walk.left_out.has(&Omission::TooMany) {
            break;
        }
        let next = (count < MOST_WALKS).then(|| Walk::new(grants, limit));
        match next {
            Some(next) if !next.left_out.has(&Omission::OutOfTime) => walk = next,
            _ => {
                walk.left_out.add(lost.as_ref().or(grants.first()).map_or("", String::as_str), Omission::KeptChanging);
                break;
            }
        }
    }
    Ok((inspections, walk.left_out))
}

/// Inspects the files that are new or have changed since the `earlier` walk. It also returns the
/// path of a file that was renamed, removed or rewritten, if any was.
fn inspect_all(
    walk: &mut Walk,
    earlier: Inspections,
    grants: &[String],
    setup: &Setup,
    limit: TimeLimit,
) -> Result<(Inspections, Option<String>)> {
    let mut earlier: BTreeMap<String, _> =
        earlier.into_iter().map(|(old, inspected)| (old.path, ((old.size, old.modified), inspected))).collect();
    let mut lost = walk.vanished.take();
    let mut inspections = Vec::new();
    for candidate in std::mem::take(&mut walk.candidates) {
        let inspected = match earlier.remove(&candidate.path) {
            Some((seen, inspected))
                if seen == (candidate.size, candidate.modified) && !matches!(inspected, Inspected::Vanished) =>
            {
                inspected
            }
            _ if limit.has_passed() => {
                walk.left_out.add(&candidate.path, Omission::OutOfTime);
                continue;
            }
            old => {
                let inspected = inspect(&candidate, &grants[candidate.grant], setup)?;
                let was_replaced =
                    old.as_ref().and_then(|(_, old)| file_of(old)).is_some_and(|old| !old.is_still_there());
                if was_replaced || matches!(inspected, Inspected::Vanished) {
                    lost = Some(candidate.path.clone());
                }
                inspected
            }
        };
        inspections.push((candidate, inspected));
    }
    let gone = earlier.into_iter().find(|(_, (_, inspected))| file_of(inspected).is_some());
    Ok((inspections, lost.or(gone.map(|(path, _)| path))))
}

fn file_of(inspected: &Inspected) -> Option<&LogFile> {
    match inspected {
        Inspected::Log(file) => Some(file),
        Inspected::Archive(archive) => Some(&archive.file),
        _ => None,
    }
}
