//! How logs are read: the user's settings, and the sizes that bound the work.

use std::rc::Rc;

use cubby_sdk::{Error, Result, call};
use encoding_rs::Encoding;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::entries::{Conventions, Reader, Sizes, Timeline};
use crate::format::{Clock, Layouts, Parser};
use crate::level_scale::LevelScale;
use crate::settings::{DateOrder, Settings};
use crate::time::{self, Nanos};

/// More than lie between any two times that can be read.
const MOST_DAYS: i64 = 250_000;

/// What dates the stamps of a log that lack a year or a day.
#[derive(Clone, Copy)]
pub struct Dating<'a> {
    pub path: &'a str,
    pub modified: Nanos,
    pub named_date: Option<Date>,
}

pub struct Setup {
    pub settings: Settings,
    pub layouts: Rc<Layouts>,
    /// The call's `timezone` argument, which beats every setting.
    pub timezone: Option<String>,
    machine_zone: String,
    pub sizes: Sizes,
}

impl Setup {
    pub fn new(timezone: Option<String>, sizes: Sizes) -> Result<Self> {
        let settings: Settings = call::settings()?;
        let layouts = Rc::new(Layouts::compile(&settings.layouts)?);
        Ok(Self { settings, layouts, timezone, machine_zone: call::time_zone(), sizes })
    }

    pub fn zone_name(&self, path: Option<&str>) -> &str {
        let by_path = || self.settings.rule_for(path?)?.timezone.as_ref();
        self.timezone.as_ref().or_else(by_path).or(self.settings.timezone.as_ref()).unwrap_or(&self.machine_zone)
    }

    pub fn zone(&self, path: Option<&str>) -> Result<TimeZone> {
        cubby_time_zone::parse(self.zone_name(path), "The setting `timezone`")
    }

    pub fn encoding(&self, path: &str) -> Result<Option<&'static Encoding>> {
        let label =
            self.settings.rule_for(path).and_then(|rule| rule.encoding.as_ref()).or(self.settings.encoding.as_ref());
        let find = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::failed(format!(
                    "The setting `encoding`: {label:?} is not known. Give one such as \"gbk\" or \"utf-16le\"."
                ))
            })
        };
        label.map(find).transpose()
    }

    pub fn date_order(&self, path: &str) -> Option<DateOrder> {
        self.settings.rule_for(path).and_then(|rule| rule.date_order).or(self.settings.date_order)
    }

    pub fn level_scale(&self, path: &str) -> Option<LevelScale> {
        self.settings.rule_for(path).and_then(|rule| rule.level_numbers).or(self.settings.level_numbers)
    }

    /// For a glance at a file whose conventions are not known.
    pub fn parser(&self, file: Dating) -> Result<Parser> {
        self.parser_with(file, Conventions::default())
    }

    fn parser_with(&self, file: Dating, conventions: Conventions) -> Result<Parser> {
        let date_order = self.date_order(file.path).or(conventions.is_day_first.then_some(DateOrder::DayFirst));
        let clock = Clock::new(self.zone(Some(file.path))?, date_order, file.modified);
        Ok(Parser::new(clock, Rc::clone(&self.layouts), self.sizes.takes_shortcuts))
    }

    /// The user's settings beat the file's conventions.
    pub fn reader(&self, file: Dating, conventions: Conventions) -> Result<Reader> {
        let parser = self.parser_with(file, conventions)?;
        let zone = parser.clock.zone().clone();
        let own_date = file.named_date.unwrap_or(zone.to_datetime(time::to_timestamp(file.modified)).date());
        let first_day = own_date.saturating_sub(conventions.days_back.clamp(-MOST_DAYS, MOST_DAYS).days());
        let level_scale = self.level_scale(file.path).or(conventions.level_scale);
        Ok(Reader::new(parser, Timeline::new(zone, first_day), level_scale, self.sizes))
    }

    /// Changes whenever the same bytes at `path` could be read another way.
    pub fn fingerprint(&self, path: &str) -> u64 {
        let Settings { encoding, date_order, level_numbers, layouts, .. } = &self.settings;
        let inputs =
            (self.zone_name(Some(path)), self.settings.rule_for(path), encoding, date_order, level_numbers, layouts);
        xxhash_rust::xxh3::xxh3_64(format!("{inputs:?} {}", self.sizes.reach).as_bytes())
    }
}
