//! One line of a stream, and what a source says in a stream of its own accord.

use serde_json::{Map, Value};

use crate::level::Level;
use crate::time::{self, Nanos};

/// A little more than the longest entry, so that the reader can tell that a line was cut.
pub const LONGEST_LINE: usize = (16 << 20) + 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Channel {
    #[default]
    Stdout,
    Stderr,
    Notice,
    /// The line has its envelope written in it.
    Record,
}

#[derive(Default)]
pub struct Line {
    /// When it was logged.
    pub time: Nanos,
    pub channel: Channel,
    /// Whether it goes on in the channel's next line.
    pub is_partial: bool,
    /// Without a line feed.
    pub text: Vec<u8>,
}

impl Line {
    /// Moves the stamp that `text` starts with into `time`. Gives its length, if it has one.
    pub fn take_stamp(&mut self) -> Option<usize> {
        let length = self.text.iter().take(40).position(|byte| *byte == b' ')?;
        self.time = time::parse(&self.text[..length])?;
        self.text.drain(..=length);
        Some(length)
    }
}

/// Something that happened to a container, such as its exit, as a line of JSON.
pub struct Notice {
    pub time: Nanos,
    pub text: String,
    /// Whether it is an exit of which `time` is only the earliest that it can have been.
    pub is_undated: bool,
}

impl Notice {
    /// `fields` is an object. Its nulls are left out.
    pub fn new(time: Nanos, level: Level, message: &str, fields: Value) -> Self {
        let mut record = Map::new();
        record.insert("time".into(), time::show(time).into());
        record.insert("level".into(), level.name().into());
        record.insert("message".into(), message.into());
        if let Value::Object(fields) = fields {
            record.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        Self { time, text: Value::Object(record).to_string(), is_undated: false }
    }

    pub fn move_to(&mut self, time: Nanos) {
        self.text = self.text.replacen(&time::show(self.time), &time::show(time), 1);
        self.time = time;
    }

    /// The level of a container's exit, and what its code means.
    pub fn of_exit_code(code: i64) -> (Level, &'static str) {
        match code {
            0 => (Level::Info, ""),
            130 => (Level::Warn, " (SIGINT)"),
            143 => (Level::Warn, " (SIGTERM)"),
            134 => (Level::Error, " (SIGABRT)"),
            137 => (Level::Error, " (SIGKILL: it was killed, did not stop in time, or ran out of memory)"),
            139 => (Level::Error, " (SIGSEGV)"),
            _ => (Level::Error, ""),
        }
    }
}
