//! Finds the logs in an archive, by the same rules as in a folder.

use std::collections::{BTreeMap, BTreeSet};

use cubby_sdk::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::archive::{Archive, Entry, Member};
use super::compression::{self, Compression, Window};
use super::content::Content;
use super::fingerprint::Fingerprint;
use super::inspect::learn;
use super::kind::{self, Kind};
use super::left_out::{LeftOut, Omission};
use super::open::LogFile;
use super::sample::Sample;
use super::time_limit::TimeLimit;
use crate::sources::scan::Setup;

/// No file system has longer paths, and a name is kept in memory.
const LONGEST_NAME: usize = 4096;
/// How many bytes of names one archive may have.
const MOST_NAME_BYTES: usize = 4 << 20;

/// A member that was sampled, or why it could not be.
type Found = Result<(LogFile, Content), Omission>;

pub struct Members<'a> {
    archive: &'a Archive,
    grant: &'a str,
    setup: &'a Setup,
    /// How many members may be kept.
    room: usize,
    name_bytes: usize,
    /// By their names in the archive.
    found: BTreeMap<String, Found>,
    /// The folders in the archive that are projects, each with a slash at its end. The top is "".
    projects: BTreeSet<String>,
    tool_folders: BTreeSet<String>,
    left_out: LeftOut,
    /// A fault in the settings, which fails the call.
    failure: Option<Error>,
}

impl<'a> Members<'a> {
    pub fn new(archive: &'a Archive, grant: &'a str, setup: &'a Setup, room: usize) -> Self {
        Self {
            archive,
            grant,
            setup,
            room,
            name_bytes: 0,
            found: BTreeMap::new(),
            projects: BTreeSet::new(),
            tool_folders: BTreeSet::new(),
            left_out: LeftOut::default(),
            failure: None,
        }
    }

    /// `is_in_project` is about the archive itself.
    pub fn list(mut self, is_in_project: bool, limit: TimeLimit) -> Result<(Vec<LogFile>, LeftOut)> {
        let archive = self.archive;
        let zone = self.setup.zone(Some(&archive.file.path))?;
        let window = Window::AtMost(self.setup.sizes.zstd_window);
        if let Err(omission) = archive.list(&zone, window, limit, &mut |entry| self.add(entry)) {
            self.left_out.add(&archive.file.path, omission);
        }
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        // A project's manifest may come after its other files, so they are judged only now.
        let mut files = Vec::new();
        for (name, found) in std::mem::take(&mut self.found) {
            match self.judge(&name, found, is_in_project) {
                Ok(Some(file)) => files.push(file),
                Ok(None) => {}
                Err(omission) => self.left_out.add(&self.path_of(&name), omission),
            }
        }
        for folder in &self.tool_folders {
            self.left_out.add(&self.path_of(folder.trim_end_matches('/')), Omission::Dependencies);
        }
        share_bomb_limit(&mut files, archive.file.size);
        Ok((files, self.left_out))
    }

    fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.archive.file.path)
    }

    fn add(&mut self, entry: Entry) -> Result<(), Omission> {
        let name = clean(&entry.name);
        let path = self.path_of(&name);
        for (folder, child) in steps(&name) {
            if kind::marks_project(child) && self.projects.insert(folder.into()) {
                self.name_bytes += folder.len();
            }
            if let Some(tool_folder) =
                name.get(..=folder.len() + child.len()).filter(|_| kind::is_tool_folder(child, false))
            {
                if self.tool_folders.insert(tool_folder.into()) {
                    self.name_bytes += tool_folder.len();
                }
                return self.check_room();
            }
        }
        let kind = match kind::of_file(name.rsplit('/').next().unwrap_or_default(), false) {
            Ok(kind) => kind,
            Err(omission) => {
                self.left_out.add(&path, omission);
                return self.check_room();
            }
        };
        let found = match self.sample(path.clone(), entry) {
            Ok(Some(found)) => found,
            Ok(None) => return self.check_room(),
            Err(failure) => {
                self.failure = Some(failure);
                return Err(Omission::UnsupportedMember);
            }
        };
        // Source files are dropped at once, so that they take none of the room.
        if kind == Kind::ProbablySource && !matches!(found, Ok((_, Content::Stamped))) {
            self.left_out.add(&path, Omission::Source);
            return self.check_room();
        }
        self.name_bytes += name.len();
        self.check_room()?;
        if self.found.len() >= self.room {
            return Err(Omission::TooManyMembers);
        }
        // As when a tar is unpacked, the last member with a name is the one that stays.
        let later = found.as_ref().ok().map(|(file, _)| (file.id, file.size));
        if let Some(Ok((earlier, _))) = self.found.insert(name, found) {
            let has_grown = later.is_some_and(|(id, size)| id == earlier.id && size >= earlier.size);
            let omission = if has_grown { Omission::Duplicate } else { Omission::ReplacedMember };
            self.left_out.add(&path, omission);
        }
        Ok(())
    }

    fn check_room(&self) -> Result<(), Omission> {
        if self.name_bytes > MOST_NAME_BYTES { Err(Omission::TooManyMembers) } else { Ok(()) }
    }

    /// Gives nothing for an empty member.
    fn sample(&self, path: String, entry: Entry) -> Result<Option<Found>> {
        let (location, bytes) = match entry.content {
            Ok(content) => content,
            Err(omission) => return Ok(Some(Err(omission))),
        };
        let sample = Sample::read(bytes);
        if sample.bytes.is_empty() && !sample.has_fault {
            return Ok(None);
        }
        let archive = &self.archive.file;
        let member = Member {
            archive: archive.path.clone(),
            archive_size: archive.size,
            location,
            most_unpacked: u64::MAX,
            sample_hash: xxh3_64(&sample.bytes),
            sample_length: sample.bytes.len() as u64,
        };
        let mut file = LogFile {
            member: Some(Box::new(member)),
            // A damaged header may claim any length, and a file of no size is never read.
            size: location.length.min(archive.size).max(1),
            changed: archive.changed,
            mark: archive.mark,
            fingerprint: Fingerprint::of_sample(&sample.bytes),
            ..LogFile::new(path, entry.modified.filter(|time| *time > 0).unwrap_or(archive.modified))
        };
        let content = learn(&mut file, sample, false, self.grant, self.setup)?;
        Ok(Some(Ok((file, content))))
    }

    /// Gives nothing for a member of a tool's folder, since the folder is named in its place.
    fn judge(&mut self, name: &str, found: Found, is_in_project: bool) -> Result<Option<LogFile>, Omission> {
        let mut is_in_project = is_in_project;
        let mut folder_name = self.archive.file.path.rsplit('/').next().unwrap_or_default();
        let is_called_log = kind::is_called_log(name);
        for (folder, child) in steps(name) {
            if !folder.is_empty() && !is_called_log && kind::is_tool_folder(folder_name, is_in_project) {
                self.tool_folders.insert(folder.into());
                return Ok(None);
            }
            let inherits = is_in_project && !kind::is_log_folder(folder_name);
            is_in_project = inherits || self.projects.contains(folder);
            folder_name = child;
        }
        let kind = kind::of_file(name.rsplit('/').next().unwrap_or_default(), is_in_project)?;
        let (file, content) = found?;
        content.judge(kind)?;
        Ok(Some(file))
    }
}

/// A member's name with no root, `.` or `..` in it.
fn clean(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
    name.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect::<Vec<_>>().join("/")
}

/// Each part of a name with the folder that it is in: `("", "a")` and `("a/", "b")` for `a/b`.
fn steps(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut start = 0;
    name.split('/').map(move |part| {
        let folder = &name[..start];
        start += part.len() + 1;
        (folder, part)
    })
}

/// Many small bombs in one archive share the limit that one would have. Each member gets its share
/// by size, or an equal share if that is more, since a small log may compress very well.
fn share_bomb_limit(files: &mut [LogFile], archive_size: u64) {
    let compressed = files.iter_mut().filter(|file| file.compression != Compression::None);
    let members: Vec<_> = compressed.filter_map(|file| file.member.as_mut()).collect();
    let total: u128 = members.iter().map(|member| u128::from(member.location.length)).sum();
    let limit = u128::from(compression::most_unpacked(archive_size));
    let equal_share = limit / members.len().max(1) as u128;
    for member in members {
        let share_by_size = limit * u128::from(member.location.length) / total.max(1);
        member.most_unpacked = share_by_size.max(equal_share) as u64;
    }
}
