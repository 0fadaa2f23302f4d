//! Compiles in a child process of the same binary, since nothing else can bound or stop Cranelift.

use std::io::{self, Read, Write};
use std::process::{ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use wasmtime::Engine;

use super::error::LoadError;
use super::features;
use super::settings::{Layout, config};
use crate::paths::this_binary;
use crate::process;
use crate::sandbox::faults::is_out_of_memory;
use crate::text::shorten;

const MAX_MEMORY: u64 = 4 << 30;

// The child's exit statuses.
const INVALID: u8 = 3;
const UNSUPPORTED: u8 = 4;
const OUT_OF_MEMORY: u8 = 5;

/// The arguments of the hidden command `__compile`.
#[derive(clap::Args)]
pub struct CompileArgs {
    layout: Layout,
    /// How many bytes of stdin hold the component.
    length: usize,
}

/// Dropping the future ends the child.
pub async fn compile(component: &[u8], layout: Layout, time_limit: Duration) -> Result<Vec<u8>, LoadError> {
    let layout = layout.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    let mut command = this_binary_as_child().map_err(cannot_run)?;
    let mut child = command.args(["__compile", &layout, &component.len().to_string()]).spawn().map_err(cannot_run)?;
    let mut stdin = child.stdin.take().ok_or_else(|| cannot_run(io::ErrorKind::BrokenPipe.into()))?;
    let exchange = async {
        // If the child has died, its status says more than the broken pipe does.
        _ = stdin.write_all(component).await;
        child.wait_with_output().await
    };
    let output = tokio::time::timeout(time_limit, exchange).await.map_err(|_| LoadError::CompileTimeout(time_limit))?;
    let output = output.map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(failure(output.status, shorten(complaint.trim(), 400).into_owned()))
}

/// The child has pipes for all three streams, and is killed when it is dropped.
pub(super) fn this_binary_as_child() -> io::Result<Command> {
    let mut command = process::windowless(this_binary()?);
    command.env("RUST_BACKTRACE", "0");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    Ok(command)
}

/// The parent holds stdin open, so the end of stdin means that the parent has died.
pub(super) fn exit_with_parent() {
    std::thread::spawn(|| {
        _ = io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
}

fn cannot_run(error: io::Error) -> LoadError {
    if error.kind() == io::ErrorKind::OutOfMemory { LoadError::OutOfMemory } else { LoadError::Compiler(error) }
}

fn failure(status: ExitStatus, complaint: String) -> LoadError {
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    // Rust's allocator says this, and aborts.
    let ran_out = code == Some(OUT_OF_MEMORY) || complaint.contains("memory allocation");
    match code {
        Some(INVALID) => LoadError::Invalid(complaint),
        Some(UNSUPPORTED) => LoadError::Unsupported(complaint),
        _ if ran_out && memory_limit() == MAX_MEMORY => LoadError::CompileMemory(MAX_MEMORY),
        _ if ran_out || was_killed(status) => LoadError::OutOfMemory,
        _ => LoadError::Compiler(io::Error::other(format!("{status} {complaint}"))),
    }
}

/// What the child may use, which is less where this process has a lower limit itself.
#[cfg(unix)]
fn memory_limit() -> u64 {
    use rustix::process::{Resource, getrlimit};

    let inherited = [Resource::Data, Resource::As].into_iter().filter_map(|resource| getrlimit(resource).current);
    inherited.fold(MAX_MEMORY, u64::min)
}

#[cfg(not(unix))]
fn memory_limit() -> u64 {
    MAX_MEMORY
}

/// The kernel kills its largest process when a machine or a container has no memory left.
#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(rustix::process::Signal::KILL.as_raw())
}

#[cfg(not(unix))]
fn was_killed(_: ExitStatus) -> bool {
    false
}

/// The child's side: a component on stdin, its code on stdout.
pub fn compile_in_this_process(arguments: &CompileArgs) -> Result<ExitCode> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        let limit = Some(memory_limit());
        _ = setrlimit(Resource::Data, Rlimit { current: limit, maximum: limit });
        _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
    let mut component = vec![0; arguments.length];
    io::stdin().read_exact(&mut component)?;
    exit_with_parent();
    let engine = Engine::new(&config(arguments.layout)).map_err(|error| anyhow!("{error:#}"))?;
    match engine.precompile_component(&component) {
        Ok(code) => {
            let mut stdout = io::stdout().lock();
            stdout.write_all(&code)?;
            stdout.flush()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            let refusal = error.root_cause().to_string();
            let (status, complaint) = if is_out_of_memory(&error) {
                (OUT_OF_MEMORY, refusal)
            } else if let Some(features) = features::unsupported(&component, &refusal) {
                (UNSUPPORTED, features)
            } else {
                (INVALID, refusal)
            };
            io::stderr().write_all(complaint.as_bytes())?;
            Ok(ExitCode::from(status))
        }
    }
}
