//! Fills the cache before the first call. A child process does all of it, so an idle server grows by nothing.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::time::sleep;

use super::cache::{self, Cache};
use super::compile::{compile, exit_with_parent, this_binary_as_child};
use super::error::LoadError;
use super::runtime::Runtime;
use super::source::{ComponentSource, Digests, Location};
use crate::files::FileLock;
use crate::sandbox::attached::split_attached;
use crate::write_error;

/// More could push earlier plugins out of the cache, to be compiled again at every start.
const MAX_BYTES: u64 = cache::MAX_BYTES / 4;
const POLL: Duration = Duration::from_millis(100);

/// Who waits for the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Urgency {
    /// Nobody: it takes only the processor time that nothing else wants.
    Idle,
    /// A person at a terminal.
    Foreground,
}

#[derive(Debug, thiserror::Error)]
pub enum PrecompileError {
    #[error("Cubby could not run its compiler")]
    Process(#[from] io::Error),
    #[error("cannot write to {}: {cause}", folder.display())]
    Cache { folder: PathBuf, cause: io::Error },
    #[error("another Cubby has been compiling for a long time")]
    Busy,
    #[error("a plugin was not compiled")]
    Plugin(#[from] LoadError),
    /// One of the above, as the child printed it.
    #[error("{0}")]
    Reported(String),
}

/// One line of JSON on the child's stdin.
#[derive(Serialize, Deserialize)]
struct Job {
    cache: PathBuf,
    urgency: Urgency,
    plugins: Vec<Wanted>,
}

#[derive(Serialize, Deserialize)]
struct Wanted {
    /// An embedded plugin has none, and is found by its digest.
    file: Option<PathBuf>,
    digests: Digests,
    compile_timeout: Duration,
}

impl Wanted {
    fn of(source: &ComponentSource) -> Self {
        let file = match &source.location {
            Location::File(path) => Some(path.clone()),
            Location::Embedded(_) => None,
        };
        Self { file, digests: source.digests.clone(), compile_timeout: source.compile_timeout }
    }

    fn into_source(self, find_embedded: FindEmbedded) -> Option<ComponentSource> {
        let location = match self.file {
            Some(path) => Location::File(path),
            None => Location::Embedded(find_embedded(&self.digests.file)?),
        };
        Some(ComponentSource { location, digests: self.digests, compile_timeout: self.compile_timeout })
    }
}

/// Gives the bytes in this binary that have a digest.
pub type FindEmbedded = fn(&str) -> Option<&'static [u8]>;

/// Compiles what the cache lacks, in the order given. Dropping the future ends the child.
pub async fn precompile(cache: &Cache, sources: &[&ComponentSource], urgency: Urgency) -> Result<(), PrecompileError> {
    let plugins = sources.iter().map(|source| Wanted::of(source)).collect();
    let job = Job { cache: cache.folder().to_owned(), urgency, plugins };
    let line = serde_json::to_string(&job).map_err(io::Error::from)? + "\n";

    let mut command = this_binary_as_child()?;
    command.arg("__precompile").stdout(Stdio::null());
    #[cfg(windows)]
    if urgency == Urgency::Idle {
        crate::process::lower_priority(&mut command);
    }
    let mut child = command.spawn()?;
    let mut stdin = child.stdin.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    // If the child has died, its status says more than the broken pipe does.
    _ = stdin.write_all(line.as_bytes()).await;
    let output = child.wait_with_output().await?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let last_line = complaint.lines().last().map(|line| line.trim_start_matches("error: ").to_owned());
    Err(PrecompileError::Reported(last_line.unwrap_or_else(|| format!("the compiler stopped ({})", output.status))))
}

/// The child's side.
pub async fn precompile_in_this_process(find_embedded: FindEmbedded) -> Result<(), PrecompileError> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line).map_err(io::Error::from)?;
    // On Linux a priority belongs to a thread, so this comes before any other thread or process is started.
    #[cfg(unix)]
    if job.urgency == Urgency::Idle {
        _ = rustix::process::setpriority_process(None, 19);
    }
    exit_with_parent();

    let compiler = Precompiler {
        runtime: Runtime::start().map_err(|error| LoadError::Sandbox(format!("{error:#}")))?,
        cache: Cache::new(job.cache),
        urgency: job.urgency,
    };
    let mut outcome = Ok(());
    let mut cached_bytes = 0;
    for source in job.plugins.into_iter().filter_map(|wanted| wanted.into_source(find_embedded)) {
        if cached_bytes > MAX_BYTES {
            break;
        }
        match compiler.fill(&source).await {
            Ok(size) => cached_bytes += size,
            // The other plugins may still compile.
            Err(error @ PrecompileError::Plugin(_)) => outcome = Err(error),
            Err(error) => return Err(error),
        }
    }
    outcome
}

struct Precompiler {
    runtime: Runtime,
    cache: Cache,
    urgency: Urgency,
}

impl Precompiler {
    /// Ends as soon as the code is in the cache, whoever put it there, and returns its size.
    async fn fill(&self, source: &ComponentSource) -> Result<u64, PrecompileError> {
        let name = self.runtime.code_name(source);
        let is_cached = async {
            while self.cache.size_of(&name).is_none() {
                sleep(POLL).await;
            }
        };
        tokio::select! {
            biased;
            () = is_cached => {}
            stored = self.compile_and_store(source, &name) => stored?,
        }
        Ok(self.cache.size_of(&name).unwrap_or_default())
    }

    async fn compile_and_store(&self, source: &ComponentSource, name: &str) -> Result<(), PrecompileError> {
        let _turn = self.take_turn(source.compile_timeout).await?;
        if self.cache.size_of(name).is_some() {
            return Ok(());
        }
        let bytes = source.bytes()?;
        let code = compile(split_attached(&bytes).0, self.runtime.layout, source.compile_timeout).await?;
        self.cache.try_put(name, &code).map_err(|cause| self.cache_error(cause))
    }

    /// Servers that start together compile one at a time. A person is never kept waiting behind them.
    async fn take_turn(&self, compile_timeout: Duration) -> Result<Option<FileLock>, PrecompileError> {
        let begun = Instant::now();
        loop {
            match self.cache.try_lock().map_err(|cause| self.cache_error(cause))? {
                None if self.urgency == Urgency::Idle && begun.elapsed() > compile_timeout => {
                    return Err(PrecompileError::Busy);
                }
                None if self.urgency == Urgency::Idle => sleep(POLL).await,
                turn => return Ok(turn),
            }
        }
    }

    fn cache_error(&self, cause: io::Error) -> PrecompileError {
        let cause = write_error::explain(self.cache.folder(), cause);
        PrecompileError::Cache { folder: self.cache.folder().to_owned(), cause }
    }
}
