//! The paths that the user typed. Guests have no stdin and open only regular files, so a pipe is copied to one.

use std::collections::HashSet;
#[cfg(unix)]
use std::fs;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tokio::sync::oneshot;

use crate::paths;
use crate::text::size;

pub const DEFAULT_LIMIT: &str = "1GiB";
const STDIN_NAMES: [&str; 3] = ["-", "/dev/stdin", "/dev/fd/0"];
const TEMP_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };
const CHUNK_BYTES: usize = 64 << 10;

/// Dropping it deletes the copies.
#[derive(Default)]
pub struct Input {
    /// What to grant.
    pub paths: Vec<PathBuf>,
    pipes: Vec<Pipe>,
    folders: Vec<TempDir>,
}

struct Pipe {
    /// `None` for standard input.
    source: Option<PathBuf>,
    copy: File,
}

/// Whether this typed path has to be copied.
pub fn is_pipe(typed: &Path) -> bool {
    is_stdin(typed) || is_fifo(typed)
}

pub fn has_piped_stdin() -> bool {
    is_fifo("/dev/stdin".as_ref())
}

#[cfg(unix)]
fn is_fifo(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type()))
}

#[cfg(not(unix))]
fn is_fifo(_: &Path) -> bool {
    false
}

fn is_stdin(typed: &Path) -> bool {
    STDIN_NAMES.iter().any(|name| typed.as_os_str() == *name)
}

impl Input {
    /// Each pipe's copy is made, and is empty so far.
    pub fn new(typed: &[PathBuf]) -> Result<Self> {
        ensure!(typed.iter().filter(|path| is_stdin(path)).count() <= 1, "standard input can be passed only once");
        let mut input = Self::default();
        let mut real_paths = HashSet::new();
        for path in typed {
            let granted = if is_pipe(path) {
                input.add_pipe(path).with_context(|| {
                    let folder = std::env::temp_dir();
                    format!("cannot create a file in {} for the input. Set {TEMP_VARIABLE}", folder.display())
                })?
            } else {
                existing(path)?
            };
            // A glob may name both a link and its target.
            if real_paths.insert(paths::real(&granted)) {
                input.paths.push(granted);
            }
        }
        ensure_some_can_be_read(&input.paths)?;
        Ok(input)
    }

    pub fn is_piped(&self) -> bool {
        !self.folders.is_empty()
    }

    /// Whether nothing can be added once the pipes have ended.
    pub fn is_only_pipes(&self) -> bool {
        self.is_piped() && self.folders.len() == self.paths.len()
    }

    /// The copy is in a private folder of its own, so that it can have a name that means something.
    fn add_pipe(&mut self, typed: &Path) -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        let mut options = File::options();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
            builder.permissions(fs::Permissions::from_mode(0o700));
            options.mode(0o600);
        }
        let folder = builder.prefix("cubby-").tempdir()?;
        let source = (!is_stdin(typed)).then(|| typed.to_owned());
        // A shell's `<(command)` has only a number for a name.
        let own_name = typed.file_name().filter(|name| name.to_string_lossy().contains(char::is_alphabetic));
        let name = if source.is_some() { own_name.unwrap_or("pipe".as_ref()) } else { "stdin".as_ref() };
        let path = dunce::canonicalize(folder.path())?.join(name);
        self.pipes.push(Pipe { source, copy: options.write(true).create_new(true).open(&path)? });
        self.folders.push(folder);
        Ok(path)
    }

    /// Starts to copy the pipes, up to `limit` bytes of each. The future resolves when all have ended.
    pub fn copy(&mut self, limit: u64) -> impl Future<Output = Result<()>> + use<> {
        let mut copies = Vec::new();
        for pipe in self.pipes.drain(..) {
            let (sender, ended) = oneshot::channel();
            // A thread of its own, since nothing can interrupt its read.
            std::thread::spawn(move || sender.send(pipe.copy(limit)));
            copies.push(async { ended.await? });
        }
        async { futures::future::try_join_all(copies).await.map(drop) }
    }
}

fn existing(typed: &Path) -> Result<PathBuf> {
    let path = paths::from_command_line(typed)?;
    let is_wildcard = cfg!(windows) && path.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?']));
    ensure!(!is_wildcard, "wildcards are not expanded on Windows. Pass the folder, or each file");
    ensure!(path.try_exists().unwrap_or(true), "{} does not exist", path.display());
    Ok(if path.components().any(|part| part == Component::ParentDir) { paths::real(&path) } else { path })
}

/// Where only some cannot, the plugin says which.
fn ensure_some_can_be_read(paths: &[PathBuf]) -> Result<()> {
    let is_forbidden = |path: &PathBuf| {
        path.is_file() && File::open(path).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    match paths.first() {
        Some(first) if paths.iter().all(is_forbidden) => {
            bail!("cannot read {}: permission denied. Run this as a user who can read it", first.display())
        }
        _ => Ok(()),
    }
}

impl Pipe {
    fn copy(mut self, limit: u64) -> Result<()> {
        let name = self.source.as_ref().map_or("standard input".into(), |path| path.display().to_string());
        let mut source: Box<dyn Read> = match &self.source {
            Some(path) => Box::new(File::open(path).with_context(|| format!("cannot open {name}"))?),
            None => Box::new(io::stdin()),
        };
        let mut chunk = vec![0; CHUNK_BYTES];
        let mut total = 0;
        loop {
            let count = match source.read(&mut chunk) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                count => count.with_context(|| format!("cannot read {name}"))?,
            };
            total += count as u64;
            ensure!(
                total <= limit,
                "{name} is larger than {}. Raise --max-input, or save the input to a file and pass that file",
                size(limit)
            );
            self.copy.write_all(&chunk[..count]).with_context(|| {
                let folder = std::env::temp_dir();
                format!("cannot copy {name} to {}. Free some space there, or set {TEMP_VARIABLE}", folder.display())
            })?;
        }
    }
}
