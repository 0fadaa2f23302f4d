//! The tools and the prompt: their arguments, their results, and the text of those.

mod baseline;
pub mod caveats;
mod cell;
pub mod check;
pub mod clock;
pub mod command;
pub mod context;
mod cursor;
pub mod draw;
pub mod empty;
pub mod fields;
mod fields_text;
mod filter;
mod follow;
mod guess;
mod output;
mod overview;
pub mod prompt;
pub mod query;
mod query_page;
mod query_text;
mod ranking;
pub mod recipes;
pub mod services;
mod sources;
mod spoken_time;
mod standouts;
pub mod stats;
mod stats_plan;
mod stats_text;
mod suggest;
mod summary;
pub mod syntax;
mod table;
mod units;
mod unknown_field;
mod window;

use cubby_sdk::{Error, ErrorKind, Result};
use jiff::tz::TimeZone;

use self::syntax::SYNTAX_HINT;
use crate::settings::Settings;

/// The zone of a time argument that names none.
fn argument_zone(timezone: Option<&str>) -> Result<TimeZone> {
    match (timezone, cubby_sdk::call::settings::<Settings>()?.timezone) {
        (None, Some(name)) => cubby_time_zone::parse(&name, "The setting `timezone`"),
        _ => cubby_time_zone::from_argument(timezone),
    }
}

/// Models often send an empty string for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn point_to_syntax(error: Error) -> Error {
    match error.kind() {
        ErrorKind::InvalidInput => Error::invalid_input(command::reword(&format!("{error}\n{SYNTAX_HINT}"))),
        _ => error,
    }
}
