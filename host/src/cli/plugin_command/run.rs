//! Runs a plugin's command: one call, or with `--follow` one after another.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use serde::Deserialize;

use super::arguments::{Request, name_flags};
use super::input::{self, Input};
use super::output::{self, Printer};
use crate::catalog::{Catalog, Plugin, PluginCommand, Tool, Watch};
use crate::cli::questions;
use crate::cli::terminal::{self, Reader};
use crate::config::Options;
use crate::model::{Caller, Invocation, NextCall, Object, ToolResult};
use crate::paths;
use crate::policy::PathGrant;

/// Output that goes to a pipe or a file is still laid out for a person.
const PIPED_WIDTH: u32 = 100;
/// The least time between two looks for something new.
const POLL: Duration = Duration::from_millis(500);
/// A person who has waited this long for a pipe to end is told why.
const SLOW_INPUT: Duration = Duration::from_secs(3);

pub async fn run(command: &PluginCommand, request: Request) -> Result<ExitCode> {
    // Other runs have nothing to clean up, so a signal can end them the usual way.
    let is_piped = request.paths.iter().any(|path| input::is_pipe(path));
    if !request.follow && !is_piped {
        return run_to_end(command, &request).await.map(|()| ExitCode::SUCCESS);
    }
    let interrupted = interruption(is_piped)?;
    tokio::select! {
        outcome = run_to_end(command, &request) => outcome.map(|()| ExitCode::SUCCESS),
        status = interrupted => Ok(status),
        () = output::reader_gone(), if request.follow => Ok(ExitCode::SUCCESS),
    }
}

/// Dropping this deletes the copies of pipes, and writes the audit log.
async fn run_to_end(command: &PluginCommand, request: &Request) -> Result<()> {
    if command.info.paths.is_some() && request.paths.is_empty() && input::has_piped_stdin() {
        hint(&format!("Standard input is not read. To read it, run `cubby {} -`.", command.name));
    }
    let mut input = Input::new(&request.paths)?;
    let options = Options {
        only: vec![command.plugin.clone()],
        reads: input.paths.iter().map(|path| (command.plugin.clone(), path.clone())).collect(),
        only_reads: !input.paths.is_empty(),
        ..request.common.location.resolve()?
    };
    let catalog = OpenCatalog(Catalog::start(options, Watch::No)?);
    let plugin = load(&catalog.0, command).await?;
    for path in &input.paths {
        plugin.permissions().check_read(path).with_context(|| format!("cannot grant {}", path.display()))?;
    }
    let tool = Tool::by_own_name(&plugin, &request.tool).with_context(|| {
        format!("the tool {} was not loaded. Run `cubby inspect {}` to see why", request.tool, command.plugin)
    })?;
    let mut calls = Calls {
        command,
        catalog: &catalog.0,
        arguments: request.arguments(&tool.info.input_schema),
        tool,
        invocation: Invocation {
            name: command.info.name.clone(),
            follow: request.follow,
            piped: input.is_piped(),
            has_paths: !request.paths.is_empty(),
        },
        printer: Printer::new(request.common.json, request.common.color.is_on(), request.follow),
    };
    if request.follow {
        return calls.follow(&plugin, &mut input, request.max_input).await;
    }
    let mut copied = std::pin::pin!(input.copy(request.max_input));
    match tokio::time::timeout(SLOW_INPUT, &mut copied).await {
        Ok(outcome) => outcome?,
        Err(_) => {
            let remedy = if command.info.follow.is_some() { " For input that never ends, use --follow." } else { "" };
            hint(&format!("Reading the input until it ends.{remedy}"));
            copied.await?;
        }
    }
    calls.call(Object::new()).await.map(drop)
}

/// Only for a person who is watching. A script's stdin is often a pipe that means nothing.
fn hint(text: &str) {
    if io::stderr().is_terminal() {
        terminal::warn(text);
    }
}

struct OpenCatalog(Catalog);

impl Drop for OpenCatalog {
    fn drop(&mut self) {
        self.0.close();
    }
}

async fn load(catalog: &Catalog, command: &PluginCommand) -> Result<Arc<Plugin>> {
    let snapshot = catalog.snapshot().await;
    let Some(plugin) = snapshot.plugin(&command.plugin) else {
        let problems: Vec<&str> = snapshot.problems.iter().map(|problem| problem.text.as_str()).collect();
        bail!("the plugin {} did not load. {}", command.plugin, problems.join(" "));
    };
    ensure!(plugin.digest() == command.digest, "the plugin {} has just changed. Run this again", command.plugin);
    Ok(plugin.clone())
}

struct Calls<'a> {
    command: &'a PluginCommand,
    catalog: &'a Catalog,
    tool: Tool,
    /// From the user's flags.
    arguments: Object,
    invocation: Invocation,
    printer: Printer,
}

impl Calls<'_> {
    /// The first call comes before any of a pipe is copied, so that all of a pipe is new, however fast it comes.
    async fn follow(&mut self, plugin: &Plugin, input: &mut Input, max_input: u64) -> Result<()> {
        let Some(mut next) = self.call(Object::new()).await? else { return Ok(()) };
        let _repeats = plugin.record_as_one(&self.tool.info.name);
        let mut copied = std::pin::pin!(input.copy(max_input).fuse());
        let mut links: Vec<_> = plugin.permissions().paths().iter().filter(|grant| grant.path != grant.real).collect();
        let mut pause = POLL;
        let mut ending = None;
        loop {
            if next.wait {
                // The calls since the input ended have given all of it.
                if let Some(outcome) = ending.take_if(|_| !next.pending) {
                    return outcome;
                }
                tokio::select! {
                    biased;
                    outcome = &mut copied => ending = (outcome.is_err() || input.is_only_pipes()).then_some(outcome),
                    () = tokio::time::sleep(pause) => {}
                }
            }
            links.retain(|link| still_leads_there(link));
            let begun = Instant::now();
            let Some(after) = self.call(next.arguments).await? else { return Ok(()) };
            next = after;
            // A slow call gets a longer pause, so that following never takes a whole core.
            pause = begun.elapsed().max(POLL);
        }
    }

    /// Calls the tool with these changes to the user's arguments, and prints the result. Gives the call that the
    /// plugin wants next, if anyone is still reading.
    async fn call(&mut self, changes: Object) -> Result<Option<NextCall>> {
        let mut arguments = self.arguments.clone();
        arguments.extend(changes);
        arguments.retain(|_, value| !value.is_null());
        let terminal_width = Some(terminal::width().unwrap_or(PIPED_WIDTH));
        let round = |mut caller: Caller| {
            caller.round.command = Some(self.invocation.clone());
            self.tool.call(arguments.clone(), Caller { terminal_width, ..caller }).map(Ok)
        };
        let result: ToolResult = questions::run_call(self.catalog, &self.command.plugin, round).await?;
        if result.is_error {
            let texts: Vec<String> = result.content.iter().map(terminal::describe).collect();
            bail!("{}", name_flags(&texts.join("\n"), &self.command.info));
        }
        let next = result.extra.get("next").map(NextCall::deserialize).transpose();
        let next = next.with_context(|| format!("the plugin {} returned a malformed `next`", self.command.plugin))?;
        let reader = self.printer.print(result).await?;
        Ok(next.filter(|_| reader == Reader::Present))
    }
}

/// A grant is resolved once, so the user is told when a link has been pointed elsewhere.
fn still_leads_there(link: &PathGrant) -> bool {
    let is_same = !link.path.exists() || paths::real(&link.path) == link.real;
    if !is_same {
        terminal::warn(&format!(
            "{} now points to another file, and only {} is followed. To follow new files too, pass their folder.",
            link.path.display(),
            link.real.display()
        ));
    }
    is_same
}

/// Resolves to the status that a shell gives a process that the signal ended. A hangup is heard only if there are
/// copies to delete, since listening for it undoes `nohup`.
#[cfg(unix)]
fn interruption(has_copies: bool) -> Result<impl Future<Output = ExitCode>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut waits = Vec::new();
    let hangup = has_copies.then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()].into_iter().chain(hangup) {
        let mut signals = signal(kind)?;
        waits.push(Box::pin(async move {
            signals.recv().await;
            ExitCode::from(128 + kind.as_raw_value() as u8)
        }));
    }
    Ok(futures::future::select_all(waits).map(|(status, ..)| status))
}

#[cfg(windows)]
fn interruption(_: bool) -> Result<impl Future<Output = ExitCode>> {
    let mut signals = crate::process::console_signals()?;
    Ok(async move {
        futures::StreamExt::next(&mut signals).await;
        ExitCode::from(130)
    })
}
