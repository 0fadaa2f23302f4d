//! Layouts that the user describes with a regex.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use cubby_sdk::{Error, Result};
use jiff::fmt::strtime;
use regex::bytes::{CaptureLocations, Regex};

use super::layout_prefilter::Prefilter;
use super::time::{Date, Stamp, Zone};
use super::{Clock, Format, Head, Span, Time, TimeAssumptions};
use crate::level::Level;
use crate::{settings, time};

/// Each is tried on every line.
pub const MOST_LAYOUTS: usize = 20;

#[derive(Default)]
pub struct Layouts(Vec<Layout>);

struct Layout {
    name: String,
    regex: Regex,
    prefilter: Prefilter,
    time_format: Option<String>,
    captures: RefCell<CaptureLocations>,
}

impl Layouts {
    pub fn compile(layouts: &[settings::Layout]) -> Result<Self> {
        if layouts.len() > MOST_LAYOUTS {
            return Err(Error::failed(format!("The setting `layouts` may have {MOST_LAYOUTS} items at most.")));
        }
        let compile = |settings::Layout { name, regex, time_format }: &settings::Layout| {
            let pattern = regex;
            let regex = Regex::new(pattern).map_err(|error| {
                Error::failed(format!("The regex of the layout {name:?} in config.toml is not valid: {error}"))
            })?;
            let captures = RefCell::new(regex.capture_locations());
            let prefilter = Prefilter::new(pattern);
            Ok(Layout { name: name.clone(), regex, prefilter, time_format: time_format.clone(), captures })
        };
        layouts.iter().map(compile).collect::<Result<_>>().map(Self)
    }

    #[inline]
    pub fn may_start_with(&self, byte: u8) -> bool {
        self.0.iter().any(|layout| layout.prefilter.may_start_with(byte))
    }

    /// Whether some layout may match a line whose first bytes each lie in these ranges.
    pub fn may_match_start(&self, start: &[RangeInclusive<u8>]) -> bool {
        self.0.iter().any(|layout| layout.prefilter.may_match_start(start))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|layout| layout.name.as_str())
    }

    pub fn has_match(&self, line: &[u8]) -> bool {
        self.0.iter().any(|layout| layout.prefilter.may_match(line) && layout.regex.is_match(line))
    }

    #[inline]
    pub fn read(&self, line: &[u8], clock: &mut Clock) -> Option<Head> {
        if self.0.is_empty() { None } else { self.read_first_match(line, clock) }
    }

    fn read_first_match(&self, line: &[u8], clock: &mut Clock) -> Option<Head> {
        let (index, layout) =
            self.0.iter().enumerate().find(|(_, layout)| layout.prefilter.may_match(line) && layout.capture(line))?;
        let [time_at, level_at, service, body] = ["time", "level", "service", "message"].map(|name| layout.group(name));
        let level = level_at.unwrap_or_default().of(line);
        let mut head = Head {
            format: Format::Layout(index as u8),
            time: time_at.and_then(|at| layout.read_time(at.of(line), clock)),
            level: Level::from_field(level),
            level_number: None,
            service: service.unwrap_or_default(),
            body: body.unwrap_or(Span::new(0, line.len())),
            time_at: time_at.unwrap_or_default(),
            level_at: level_at.unwrap_or_default(),
            paths_to_body: Default::default(),
        };
        if let Some(number) = str::from_utf8(level).ok().and_then(|level| level.parse().ok()) {
            head.set_level_number(number);
        }
        Some(head)
    }

    /// The text of a named group, in a line of the layout at `index`.
    pub fn field<'a>(&self, index: u8, line: &'a [u8], name: &str) -> Option<&'a [u8]> {
        let layout = self.0.get(usize::from(index)).filter(|layout| layout.capture(line))?;
        Some(layout.group(name)?.of(line))
    }

    /// Passes each named group that took part in the match.
    pub fn each_field(&self, index: u8, line: &[u8], mut each: impl FnMut(&str, Span)) {
        let Some(layout) = self.0.get(usize::from(index)).filter(|layout| layout.capture(line)) else { return };
        for name in layout.regex.capture_names().flatten() {
            if let Some(span) = layout.group(name) {
                each(name, span);
            }
        }
    }
}

impl Layout {
    fn capture(&self, line: &[u8]) -> bool {
        self.regex.captures_read(&mut self.captures.borrow_mut(), line).is_some()
    }

    fn group(&self, name: &str) -> Option<Span> {
        let index = self.regex.capture_names().position(|other| other == Some(name))?;
        self.captures.borrow().get(index).map(|(start, end)| Span::new(start, end))
    }

    fn read_time(&self, text: &[u8], clock: &mut Clock) -> Option<Time> {
        let Some(format) = &self.time_format else { return clock.read_field(text) };
        let parts = strtime::parse(format, text).ok()?;
        if let Some(timestamp) = parts.timestamp() {
            return Some(Time { nanos: time::from_timestamp(timestamp), assumptions: TimeAssumptions::default() });
        }
        let time = parts.to_time().ok()?;
        let stamp = Stamp {
            hour: time.hour() as u8,
            minute: time.minute() as u8,
            second: time.second() as u8,
            nanosecond: time.subsec_nanosecond() as u32,
            zone: parts.offset().map_or(Zone::Unknown, |offset| Zone::Offset(offset.seconds())),
            ..Stamp::default()
        };
        let (year, month, day) = match (parts.to_date(), parts.month().zip(parts.day())) {
            (Ok(date), _) => (Some(date.year() as u16), date.month(), date.day()),
            (_, Some((month, day))) => (None, month, day),
            _ => return Some(Time::of_day(stamp)),
        };
        clock.resolve(&Stamp { date: Date { year, month: month as u8, day: day as u8, ..Date::default() }, ..stamp })
    }
}
