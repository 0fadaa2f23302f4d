//! Goes through the granted folders, and finds the files that may be logs without opening any.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use super::kind::{self, Kind};
use super::left_out::{LeftOut, Omission};
use super::time_limit::TimeLimit;
use super::{MOST_FILES, name};
use crate::time::{self, DAY, Nanos, SECOND};

/// Some file systems round times to this, so a later change may leave a time as it is.
const COARSEST_TIME: Nanos = 2 * SECOND;

/// How far into a build folder a file called `.log`, or a folder of logs, is found.
const DEEPEST_IN_TOOL_FOLDER: u8 = 2;

pub struct Candidate {
    pub path: String,
    /// The granted path that it was found under.
    pub grant: usize,
    pub kind: Kind,
    pub is_in_project: bool,
    pub size: u64,
    pub modified: Nanos,
}

pub struct Walk<'a> {
    /// Sorted.
    grants: &'a [String],
    /// The newest first.
    pub candidates: Vec<Candidate>,
    pub left_out: LeftOut,
    /// A path that went away between the listing of its folder and the look at it.
    pub vanished: Option<String>,
    /// Each with its modification time before it was listed.
    folders: Vec<(String, Nanos)>,
    started: Nanos,
}

struct Step {
    path: String,
    grant: usize,
    /// Whether the folder that it is in belongs to a project.
    is_in_project: bool,
    /// How far it is inside a project's build folder or the like, where only logs are looked for.
    tool_depth: u8,
}

impl<'a> Walk<'a> {
    pub fn new(grants: &'a [String], limit: TimeLimit) -> Self {
        let mut walk = Self {
            grants,
            candidates: Vec::new(),
            left_out: LeftOut::default(),
            vanished: None,
            folders: Vec::new(),
            started: time::now(),
        };
        let steps = grants.iter().enumerate().map(|(grant, path)| Step {
            path: path.clone(),
            grant,
            is_in_project: false,
            tool_depth: 0,
        });
        let mut waiting: Vec<Step> = steps.collect();
        // The last name comes first. If time runs out among names with dates, the newest have been seen.
        while let Some(step) = waiting.pop() {
            if limit.has_passed() {
                walk.left_out.add(&step.path, Omission::OutOfTime);
                continue;
            }
            match walk.visit(&step, &mut waiting) {
                Ok(()) => {}
                Err(Omission::Unreadable(ErrorKind::NotFound)) if !walk.is_grant(&step.path) => {
                    walk.vanished = Some(step.path);
                }
                Err(omission) => walk.left_out.add(&step.path, omission),
            }
            if walk.candidates.len() == 2 * MOST_FILES {
                walk.keep_newest();
            }
        }
        walk.keep_newest();
        walk
    }

    /// Whether it is certain that no file was made, renamed or removed since the walk began.
    pub fn is_current(&self) -> bool {
        self.folders.iter().all(|(folder, modified)| {
            let is_recent = self.started.abs_diff(*modified) <= COARSEST_TIME.unsigned_abs();
            !is_recent && fs::metadata(folder).is_ok_and(|now| time::from_system(now.modified()) == *modified)
        })
    }

    fn is_grant(&self, path: &str) -> bool {
        self.grants.binary_search_by(|grant| grant.as_str().cmp(path)).is_ok()
    }

    fn visit(&mut self, step: &Step, waiting: &mut Vec<Step>) -> Result<(), Omission> {
        let is_grant = self.is_grant(&step.path);
        let metadata = if is_grant { fs::metadata(&step.path)? } else { fs::symlink_metadata(&step.path)? };
        if metadata.is_dir() {
            return self.enter(step, &metadata, waiting);
        }
        if step.tool_depth > 0 && !kind::is_called_log(last_part(&step.path)) {
            return Ok(());
        }
        let kind = if is_grant { Kind::Log } else { kind::of_file(last_part(&step.path), step.is_in_project)? };
        if metadata.is_symlink() {
            return self.judge_link(Path::new(&step.path), kind);
        }
        if !metadata.is_file() {
            return Err(Omission::Special);
        }
        self.candidates.push(Candidate {
            path: step.path.clone(),
            grant: step.grant,
            kind,
            is_in_project: step.is_in_project,
            size: metadata.len(),
            modified: time::from_system(metadata.modified()),
        });
        Ok(())
    }

    fn enter(&mut self, step: &Step, metadata: &Metadata, waiting: &mut Vec<Step>) -> Result<(), Omission> {
        let (name, is_grant) = (last_part(&step.path), self.is_grant(&step.path));
        let mut tool_depth = if step.tool_depth == 0 || kind::is_log_folder(name) { 0 } else { step.tool_depth + 1 };
        if tool_depth > DEEPEST_IN_TOOL_FOLDER {
            return Ok(());
        }
        if !is_grant && kind::is_tool_folder(name, false) {
            return Err(Omission::Dependencies);
        }
        if tool_depth == 0 && !is_grant && kind::is_tool_folder(name, step.is_in_project) {
            self.left_out.add(&step.path, Omission::Dependencies);
            tool_depth = 1;
        }
        let mut children = BTreeSet::new();
        for child in fs::read_dir(&step.path)? {
            match child.and_then(|child| child.file_name().into_string().map_err(|_| invalid_name())) {
                Ok(name) => drop(children.insert(name)),
                Err(error) => self.left_out.add(&step.path, error.into()),
            }
        }
        let may_be_tools = tool_depth == 0 && !is_grant && !kind::is_log_folder(name);
        if may_be_tools && children.iter().any(|child| kind::marks_tool_folder(child)) {
            return Err(Omission::Dependencies);
        }
        self.folders.push((step.path.clone(), time::from_system(metadata.modified())));
        let is_project = children.iter().any(|child| kind::marks_project(child));
        let inherits = step.is_in_project && !kind::is_log_folder(name);
        let is_in_project = is_project || inherits;
        for child in children {
            let path = format!("{}/{child}", step.path.trim_end_matches('/'));
            // A path under two grants is met once, as its own grant.
            if !self.is_grant(&path) {
                waiting.push(Step { path, grant: step.grant, is_in_project, tool_depth });
            }
        }
        Ok(())
    }

    /// No link is followed. What it leads to is either read under its own name, or not granted.
    fn judge_link(&self, link: &Path, kind: Kind) -> Result<(), Omission> {
        // The sandbox does not show where an absolute link leads.
        let target = fs::read_link(link).map(|target| normalise(&link.with_file_name(target)));
        let granted = target.ok().filter(|target| self.grants.iter().any(|grant| target.starts_with(grant)));
        match (granted, kind) {
            (Some(target), _) if fs::metadata(&target).is_ok() => Ok(()),
            (None, Kind::Log | Kind::ProbablyLog) => Err(Omission::LinkToLog),
            _ => Err(Omission::Link),
        }
    }

    fn keep_newest(&mut self) {
        // Files that were copied together have one day, so the dates in their names decide.
        self.candidates.sort_by_cached_key(|file| {
            Reverse((file.modified / DAY, name::date_in(&file.path).unwrap_or(u32::MAX), file.modified))
        });
        for older in self.candidates.drain(MOST_FILES.min(self.candidates.len())..) {
            self.left_out.add(&older.path, Omission::TooMany);
        }
    }
}

fn invalid_name() -> io::Error {
    ErrorKind::InvalidFilename.into()
}

fn last_part(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
