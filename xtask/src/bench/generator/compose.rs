//! The output of `docker compose logs --follow`, for services that use different loggers.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Write};

use fastrand::Rng;

use super::loggers;
use super::shop::Event;

/// Compose pads every name to one more than the longest.
const NAME_WIDTH: usize = "checkout-1".len() + 1;

/// Each container is read separately, so the lines of others arrive in the middle of its stack trace.
#[derive(Default)]
pub struct Compose {
    unwritten: BTreeMap<String, VecDeque<String>>,
}

impl Compose {
    pub fn write(&mut self, out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
        let mut output = String::new();
        match event.service {
            "gateway" => loggers::logfmt(&mut output, event, random)?,
            "auth" | "search" => loggers::json_with_trace(&mut output, event, random)?,
            _ => loggers::text(&mut output, event, random)?,
        }
        let replica = if event.service == "checkout" { 1 + event.worker % 3 } else { 1 };
        let container = format!("{}-{replica}", event.service);
        let mut lines = output.lines().map(str::to_owned);
        let earlier = self.unwritten.remove(&container).unwrap_or_default();
        write_lines(out, &container, earlier.into_iter().chain(lines.next()))?;
        self.unwritten.insert(container, lines.collect());

        for (container, lines) in &mut self.unwritten {
            let count = random.usize(..12).min(lines.len());
            write_lines(out, container, lines.drain(..count))?;
        }
        self.unwritten.retain(|_, lines| !lines.is_empty());
        Ok(())
    }
}

fn write_lines(out: &mut String, container: &str, lines: impl Iterator<Item = String>) -> fmt::Result {
    for line in lines {
        writeln!(out, "{container:NAME_WIDTH$} | {line}")?;
    }
    Ok(())
}
