//! An event as an application's logger writes it.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::shop::{Event, fill};

pub fn json(out: &mut String, event: &Event) -> fmt::Result {
    json_members(out, event)?;
    out.write_str("}\n")
}

/// An error has its stack trace in a member, as Logstash's encoder writes it.
pub fn json_with_trace(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    json_members(out, event)?;
    if event.is_error() {
        let mut trace = String::new();
        stack_trace(&mut trace, event, random)?;
        write!(out, r#","stack_trace":{trace:?}"#)?;
    }
    out.write_str("}\n")
}

/// For the ASCII text of an event, Rust's quoting is also that of JSON and of logfmt.
fn json_members(out: &mut String, event: &Event) -> fmt::Result {
    let Event { level, service, message, request, worker, .. } = event;
    let time = event.time.rfc_3339(3);
    write!(out, r#"{{"time":"{time}","level":"{level}","service":"{service}","msg":{message:?},"#)?;
    write!(out, r#""request_id":"{request:016x}","worker":{worker}"#)
}

/// Logback's usual pattern.
pub fn text(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    write!(out, "{} ", event.time.rfc_3339(3))?;
    text_without_time(out, event, random)
}

pub fn text_without_time(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    let Event { service, message, request, worker, .. } = event;
    let level = event.level.to_uppercase();
    writeln!(out, "{level:5} [http-{worker}] shop.{service}.Handler - {message} request={request:016x}")?;
    if event.is_error() {
        stack_trace(out, event, random)?;
    }
    Ok(())
}

fn stack_trace(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    writeln!(out, "java.lang.IllegalStateException: {} could not finish", event.service)?;
    for _ in 0..random.u8(4..16) {
        fill(out, "\tat shop.@.Store.update(Store.java:#)\n", random)?;
    }
    fill(out, "Caused by: java.net.SocketTimeoutException: no reply in # ms\n\t... # more\n", random)
}

/// The text handler of Go's `log/slog`. The keys differ from line to line.
pub fn logfmt(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    let Event { service, message, request, worker, .. } = event;
    let level = event.level.to_uppercase();
    write!(out, "time={} level={level} msg={message:?} service={service} worker={worker}", event.time.rfc_3339(3))?;
    if random.u8(..4) > 0 {
        write!(out, " request_id={request:016x}")?;
    }
    if random.u8(..3) == 0 {
        fill(out, " table=@ elapsed=#ms", random)?;
    }
    if event.is_error() {
        fill(out, r#" err="load \"@\": context deadline exceeded""#, random)?;
    }
    out.write_str("\n")
}

/// The default format of Rust's `tracing-subscriber`, with its ANSI codes.
pub fn coloured(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    const BOLD: &str = "\x1b[1m";
    const DIM: &str = "\x1b[2m";
    const ITALIC: &str = "\x1b[3m";
    const RESET: &str = "\x1b[0m";
    let Event { service, message, request, worker, .. } = event;
    let time = event.time.plus_nanoseconds(random.u64(..1_000_000)).rfc_3339(6);
    let colour = match event.level {
        "debug" => 34,
        "info" => 32,
        "warn" => 33,
        _ => 31,
    };
    write!(out, "{DIM}{time}{RESET} \x1b[{colour}m{:>5}{RESET} ", event.level.to_uppercase())?;
    if random.u8(..3) == 0 {
        write!(out, "{BOLD}request{RESET}{BOLD}{{{RESET}{ITALIC}id{RESET}{DIM}={RESET}{request:016x}")?;
        write!(out, "{BOLD}}}{RESET}{DIM}:{RESET} ")?;
    }
    write!(out, "{DIM}shop::{service}{RESET}{DIM}:{RESET} {message}")?;
    if random.bool() {
        write!(out, " {ITALIC}worker{RESET}{DIM}={RESET}{worker}")?;
    }
    if event.is_error() {
        write!(out, " {ITALIC}cause{RESET}{DIM}={RESET}")?;
        fill(out, "cannot load @\n\nCaused by:\n    0: no reply in # ms\n    1: connection reset by peer", random)?;
    }
    out.write_str("\n")
}
