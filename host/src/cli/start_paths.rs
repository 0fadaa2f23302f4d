//! Writes out the relative paths among a server's arguments and variables, since the sandbox has no working folder.

use std::path::{Component, Path, PathBuf};

use super::terminal;
use crate::paths;

pub struct StartPaths {
    /// Where a relative path starts. With none, only `~` is written out.
    folder: Option<PathBuf>,
    /// One for each path that was changed.
    notes: Vec<String>,
}

impl StartPaths {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, notes: Vec::new() }
    }

    pub fn in_working_folder() -> Self {
        Self::new(std::env::current_dir().ok())
    }

    /// An argument is a path if it is spelled as one, or names something that exists.
    pub fn arguments(&mut self, arguments: &[String]) -> Vec<String> {
        let mut written = Vec::new();
        for argument in arguments {
            let (flag, value) = split_flag(argument);
            let path = self.locate(value).filter(|path| is_spelled_as_path(value) || path.exists());
            written.push(format!("{flag}{}", self.write(value, path)));
        }
        written
    }

    /// A variable is a path only if it is spelled as one, since a value such as `test` often names a folder by chance.
    pub fn variable(&mut self, value: &str) -> String {
        let path = self.locate(value).filter(|_| is_spelled_as_path(value));
        self.write(value, path)
    }

    pub fn report(&self) {
        for note in &self.notes {
            terminal::warn(note);
        }
    }

    fn locate(&self, value: &str) -> Option<PathBuf> {
        if Path::new(value).is_absolute() || value.starts_with('-') {
            return None;
        }
        let path = paths::expand(Path::new(value)).ok()?;
        if path.is_absolute() { Some(path) } else { Some(self.folder.as_ref()?.join(path)) }
    }

    fn write(&mut self, value: &str, path: Option<PathBuf>) -> String {
        let path = path.map(|path| paths::real(&path));
        let Some(path) = path.as_deref().and_then(Path::to_str) else { return value.to_owned() };
        self.notes.push(format!("note: {value} is saved as {path}, because the sandbox has no working directory."));
        path.to_owned()
    }
}

/// `--flag=` and its value, or nothing and the whole argument.
pub fn split_flag(argument: &str) -> (&str, &str) {
    let end = argument.find('=').filter(|_| argument.starts_with('-'));
    argument.split_at(end.map_or(0, |at| at + 1))
}

/// Whether it starts with `.` or `..` as a whole part.
pub fn is_relative_path(value: &str) -> bool {
    matches!(Path::new(value).components().next(), Some(Component::CurDir | Component::ParentDir))
}

fn is_spelled_as_path(value: &str) -> bool {
    is_relative_path(value) || Path::new(value).starts_with("~")
}
