//! What a level that is written as a number means. Programs disagree, so a file's numbers decide.

use cubby_sdk::arguments;
use serde::{Deserialize, Serialize};

use crate::level::Level;

#[arguments]
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum LevelScale {
    Syslog,
    ZeroToFour,
    ZeroToFive,
    Pino,
    Python,
    Otel,
}

impl LevelScale {
    /// A number that is not on this scale is read on the commonest one that has it.
    pub fn level(self, number: u8) -> Option<Level> {
        let index = usize::from(number);
        let level = match (self, number) {
            (Self::ZeroToFour, 0..=4) => Level::ALL.get(index + 1),
            (Self::ZeroToFive, 0..=5) => Level::ALL.get(index),
            (Self::Python, 0..60) => Level::ALL.get(index / 10),
            (Self::Otel, 1..=24) => return Level::from_otel_number(number.into()),
            _ => return Level::from_number(number.into()),
        };
        level.copied()
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Syslog => "`syslog` (3 is error, 6 is info)",
            Self::ZeroToFour => "`zero_to_four` (1 is info, 3 is error)",
            Self::ZeroToFive => "`zero_to_five` (2 is info, 4 is error)",
            Self::Pino => "`pino` (30 is info, 50 is error)",
            Self::Python => "`python` (20 is info, 40 is error)",
            Self::Otel => "`otel` (9 is info, 17 is error)",
        }
    }
}

/// The set of numbers that a file has as levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LevelNumbers(u64);

pub struct Verdict {
    pub scale: LevelScale,
    /// Whether no other scale fits the numbers.
    pub is_sure: bool,
}

impl LevelNumbers {
    /// No higher number is on two scales.
    pub const HIGHEST: u8 = 60;

    #[inline]
    pub fn add(&mut self, number: u8) {
        self.0 |= 1 << number.min(Self::HIGHEST);
    }

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    fn has_any(self, numbers: impl IntoIterator<Item = u8>) -> bool {
        numbers.into_iter().any(|number| self.0 >> number & 1 == 1)
    }

    pub fn verdict(self) -> Option<Verdict> {
        let (scale, is_sure) = match self.0.checked_ilog2()? {
            60.. => (LevelScale::Pino, true),
            ..=24 if self.has_any([9, 13, 17, 21]) => (LevelScale::Otel, true),
            10.. if self.has_any([20]) => (LevelScale::Python, false),
            10.. => (LevelScale::Pino, false),
            6.. => (LevelScale::Syslog, !self.has_any(0..=1)),
            // These would be syslog's emergencies, which few programs ever write.
            _ if !self.has_any(0..=2) => (LevelScale::Syslog, false),
            5 => (LevelScale::ZeroToFive, false),
            _ => (LevelScale::ZeroToFour, false),
        };
        Some(Verdict { scale, is_sure })
    }
}
