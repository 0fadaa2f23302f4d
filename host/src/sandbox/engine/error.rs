//! Why a file cannot be loaded.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::CallError;
use crate::sandbox::attached::AttachedError;
use crate::text::size;

/// Its text completes "… was not loaded: ".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is too large: {}, and the limit is {}. Raise {setting}", size(*bytes), size(*limit))]
    TooLarge { bytes: u64, limit: u64, setting: String },
    #[error("it is empty, and may be half-copied. Copy or build it again")]
    Empty,
    #[error("it is a core module, not a component. Build it with `cubby build`, or for wasm32-wasip2")]
    CoreModule,
    #[error("it is not WebAssembly, and may be corrupt. Copy or build it again")]
    NotWasm,
    #[error("it is not a valid component, and may be corrupt or half-copied ({0}). Copy or build it again")]
    Invalid(String),
    #[error("it uses {0}, which Cubby does not run. Build it without that, for WASI 0.2, or ask its author to")]
    Unsupported(String),
    #[error(
        "it took more than {} to compile. Use a smaller build, or raise `compile_timeout` under [server] in the config",
        humantime::format_duration(*.0)
    )]
    CompileTimeout(Duration),
    #[error("the compiler, which may use {}, ran out of memory. Use a smaller build, or free some memory", size(*.0))]
    CompileMemory(u64),
    #[error("it is too large to run: {0}")]
    TooLargeToRun(String),
    #[error(
        "it was built for another WIT version, cubby:plugin@{found}, and this Cubby has {ours}. Rebuild it, or upgrade Cubby"
    )]
    WitVersion { found: String, ours: &'static str },
    #[error("it imports something that Cubby lacks: {0}")]
    MissingImport(String),
    #[error("it exports more than {0} functions")]
    TooManyFunctions(usize),
    #[error("it exports no function that can be a tool, and may be half-copied")]
    NoFunctions,
    #[error("it exports no function that can be a tool ({name}: {reason})")]
    NoUsableFunction { name: String, reason: String },
    #[error("its attached files cannot be used: {0}. Copy or build it again")]
    Attached(#[from] AttachedError),
    #[error("it could not describe itself. {0}")]
    Describe(CallError),
    #[error("it could not start. {0}")]
    Configure(CallError),
    /// One of the above, as the cache has it from an earlier attempt.
    #[error("{0}")]
    Cached(String),

    /// It used most of its time, which a busy machine may explain.
    #[error("it could not start. {0}")]
    SlowStart(CallError),
    #[error("{} changed after it was read", .0.display())]
    Changed(PathBuf),
    #[error("Cubby ran out of memory, which is not the plugin's fault. Free some memory, or raise the process's limit")]
    OutOfMemory,
    #[error("Cubby could not run its compiler: {0}")]
    Compiler(io::Error),
    #[error("Cubby could not run its sandbox: {0}")]
    Sandbox(String),
}

impl LoadError {
    /// Whether the cause is not in the file, so that another attempt may succeed.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::SlowStart(_) | Self::Changed(_) | Self::OutOfMemory | Self::Compiler(_) | Self::Sandbox(_))
    }
}

impl From<tokio::task::JoinError> for LoadError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Sandbox(error.to_string())
    }
}
