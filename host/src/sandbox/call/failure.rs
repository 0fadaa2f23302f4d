//! Words for the ways in which a call can go wrong. Each names the plugin, the cause and the remedy.

use std::fmt::Write;
use std::time::Duration;

use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::guest::CallState;
use crate::model::CallError;
use crate::sandbox::context::PluginContext;
use crate::sandbox::faults::{Exceeded, HostPanic, Malformed, is_out_of_memory};
use crate::sandbox::limits::{MAX_FRAMES, MAX_HANDLES, MAX_TABLE_ELEMENTS, MAX_WAITING};
use crate::text::{shell_word, shorten, size};

const AUTHORS_FAULT: &str = "This is a bug in the plugin. Try other arguments, or report it to the plugin's author.";
const LIKELY_DENIED: &str =
    "The plugin was denied access to something, which may be the cause. See the note from Cubby below.";
const SHOWN_FRAMES: usize = 12;

pub fn busy(plugin: &PluginContext) -> CallError {
    let calls = plugin.limits.concurrency;
    let setting = plugin.setting("concurrency");
    let cause = format!("is busy: it runs {calls} calls at once, and up to {MAX_WAITING} more can be queued");
    failed(plugin, &format!("{cause}. Try again shortly, or raise {setting}."))
}

pub fn busy_with_state(plugin: &PluginContext) -> CallError {
    failed(plugin, "is busy: it keeps its state between calls, so it runs one call at a time. Try again shortly.")
}

pub fn no_client(plugin: &PluginContext) -> CallError {
    let revoke = format!("cubby revoke {} --state", shell_word(&plugin.name));
    failed(
        plugin,
        &format!(
            "keeps state for each client, and this request has no session that identifies its client. Connect over \
             stdio, or with a protocol revision that has sessions. If the plugin can work without its state, the user \
             can run `{revoke}`."
        ),
    )
}

pub fn host_fault(plugin: &PluginContext) -> CallError {
    failed(plugin, "was stopped by an internal error in Cubby. Please report it, with Cubby's log.")
}

fn timed_out(plugin: &PluginContext, limit: Duration) -> CallError {
    let remedy = if limit < plugin.limits.timeout {
        "Report this to the plugin's author.".to_owned()
    } else {
        format!("Ask for less, or raise {}.", plugin.setting("timeout"))
    };
    failed(
        plugin,
        &format!("timed out, and was stopped at its time limit of {}. {remedy}", humantime::format_duration(limit)),
    )
}

pub fn stopped(call: &CallState, error: &wasmtime::Error) -> CallError {
    let plugin = &call.context.plugin;
    if error.is::<HostPanic>() {
        return host_fault(plugin);
    }
    if is_out_of_memory(error) {
        let remedy = "Free some memory, or raise the process's limit, and try again.";
        return failed(plugin, &format!("was within its limits, but Cubby ran out of memory. {remedy}"));
    }
    let over = |what: &str, limit: u64, key: &str| {
        failed(plugin, &format!("{what} of {}. Ask for less, or raise {}.", size(limit), plugin.setting(key)))
    };
    // wasmtime gives these two no error type of their own.
    let cause = error.root_cause().to_string();
    let exceeded =
        error.downcast_ref().or(cause.contains("too much data is being copied").then_some(&Exceeded::Result));
    let out_of_handles =
        matches!(error.downcast_ref(), Some(ResourceTableError::Full)) || cause.contains("handle limit exceeded");
    let is_deep = error.downcast_ref().is_some_and(|trace: &WasmBacktrace| trace.frames().len() >= MAX_FRAMES);

    let what = match (exceeded, error.downcast_ref::<Trap>()) {
        (Some(Exceeded::Memory), _) => return over("was stopped at its memory limit", plugin.limits.memory, "memory"),
        (Some(Exceeded::Writes), _) => {
            return over("was stopped at its write limit", plugin.limits.write_size, "write_size");
        }
        (Some(Exceeded::Result), _) => {
            return over("returned more than its result size limit", plugin.limits.result_size, "result_size");
        }
        (Some(Exceeded::Time), _) => return timed_out(plugin, call.context.time_limit()),
        (Some(Exceeded::Table), _) => format!("grew a table past the limit of {MAX_TABLE_ELEMENTS} elements"),
        _ if out_of_handles => format!("opened more than the limit of {MAX_HANDLES} handles"),
        (_, Some(Trap::StackOverflow)) => "crashed with a stack overflow".into(),
        // Compiled languages keep a second stack in their own memory, which can run out first.
        (_, Some(Trap::MemoryOutOfBounds)) if is_deep => {
            "crashed with an out-of-bounds memory access, probably a stack overflow".into()
        }
        (_, Some(Trap::UnreachableCodeReached)) => "crashed".into(),
        _ => match (error.downcast_ref::<I32Exit>(), error.downcast_ref::<Malformed>()) {
            (Some(I32Exit(status)), _) => format!("exited with status {status} and no result"),
            (_, Some(fault)) => format!("returned a malformed reply: {fault}"),
            _ => format!("crashed: {}", shorten(&cause, 500)),
        },
    };
    let remedy = if call.context.has_denial() { LIKELY_DENIED } else { AUTHORS_FAULT };
    let mut text = format!("{what}. {remedy}");
    if let Some(printed) = call.output.last_lines() {
        _ = write!(text, "\n\nIt last printed:\n{printed}");
    }
    let frames = error.downcast_ref().map(frames).unwrap_or_default();
    // A plugin that exits has chosen to, and has printed why.
    if !frames.is_empty() && !error.is::<I32Exit>() {
        _ = write!(text, "\n\nBacktrace:\n  {}", frames.join("\n  "));
    }
    failed(plugin, &text)
}

/// Leaves out the frames of Rust's own panic machinery, which sit above the one at fault.
fn frames(backtrace: &WasmBacktrace) -> Vec<String> {
    let names = backtrace.frames().iter().map(|frame| match frame.func_name() {
        Some(name) => shorten(&format!("{:#}", rustc_demangle::demangle(name)), 160).into_owned(),
        None => format!("function {}", frame.func_index()),
    });
    let names: Vec<String> = names.collect();
    let machinery = names.iter().rposition(|name| name.starts_with("core::panicking::")).map_or(0, |last| last + 1);
    names.into_iter().skip(machinery).take(SHOWN_FRAMES).collect()
}

fn failed(plugin: &PluginContext, text: &str) -> CallError {
    CallError::Failed(format!("The plugin {} {text}", plugin.name))
}
