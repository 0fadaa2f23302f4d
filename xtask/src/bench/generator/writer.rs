//! Writes the entries of one log in turn.

use std::fmt;

use fastrand::Rng;

use super::compose::Compose;
use super::runtime::Runtime;
use super::shop::Event;
use super::time::Time;
use super::{Layout, Written, access, freight, loggers, syslog};

pub struct Writer {
    layout: Layout,
    events: Rng,
    /// For what only some layouts have, so that their events stay the same.
    extras: Rng,
    count: u64,
    now: Time,
    runtime: Runtime,
    compose: Compose,
}

impl Writer {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            events: Rng::with_seed(7),
            extras: Rng::with_seed(11),
            count: 0,
            now: Time::default(),
            runtime: Runtime::default(),
            compose: Compose::default(),
        }
    }

    pub fn write_entry(&mut self, out: &mut String) -> Result<Written, fmt::Error> {
        self.count += 1;
        let written = match self.layout {
            Layout::Freight => freight::write(out, self.count, self.now, &mut self.events)?,
            _ => self.write_shop_entry(out)?,
        };
        self.now = written.time;
        Ok(written)
    }

    fn write_shop_entry(&mut self, out: &mut String) -> Result<Written, fmt::Error> {
        let mut event = Event::new(self.count, self.now, &mut self.events)?;
        let random = &mut self.extras;
        if !matches!(self.layout, Layout::Json | Layout::Text | Layout::Access) {
            event.add_detail(random)?;
        }
        if matches!(self.layout, Layout::DockerText | Layout::DockerJson | Layout::Cri | Layout::Compose) {
            event.add_body(random)?;
        }
        let mut output = String::new();
        match self.layout {
            Layout::Json => loggers::json(out, &event)?,
            Layout::Text => loggers::text(out, &event, &mut self.events)?,
            Layout::DockerText => {
                loggers::text(&mut output, &event, random)?;
                self.runtime.docker(out, &event, &output, random)?;
            }
            Layout::DockerJson => {
                loggers::json_with_trace(&mut output, &event, random)?;
                self.runtime.docker(out, &event, &output, random)?;
            }
            Layout::Cri => {
                loggers::text(&mut output, &event, random)?;
                self.runtime.cri(out, &event, &output, random)?;
            }
            Layout::Compose => self.compose.write(out, &event, random)?,
            Layout::Syslog => syslog::write(out, &event, random)?,
            Layout::Access => access::write(out, &event, random)?,
            Layout::Logfmt => loggers::logfmt(out, &event, random)?,
            Layout::Coloured => loggers::coloured(out, &event, random)?,
            Layout::Freight => unreachable!("it has events of its own"),
        }
        Ok(Written { time: event.time, is_rare: event.is_rare, is_error: event.is_error() })
    }
}
