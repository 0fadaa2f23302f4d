//! A field's value as a number.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Up to here, a float holds every whole number.
const LARGEST_SAFE: f64 = 9_007_199_254_740_992.0;
/// Each with its length in nanoseconds. A unit comes before those that its name starts with.
pub const TIME_UNITS: [(&str, f64); 12] = [
    ("ms", 1e6),
    ("seconds", 1e9),
    ("secs", 1e9),
    ("sec", 1e9),
    ("s", 1e9),
    ("us", 1e3),
    ("\u{b5}s", 1e3),
    ("\u{3bc}s", 1e3),
    ("ns", 1.0),
    ("min", 6e10),
    ("m", 6e10),
    ("h", 3.6e12),
];

/// Whole numbers are kept apart, since a float cannot tell two long ids from each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Integer(i128),
    /// Always finite.
    Float(f64),
}

impl Number {
    /// A decimal number, or a length of time such as `1.5s` or `1m30s`, in milliseconds.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        if (1..=18).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
            let value = text.iter().fold(0_i64, |value, digit| value * 10 + i64::from(digit - b'0'));
            return Some(Self::Integer(value.into()));
        }
        let text = text.trim_ascii();
        if !matches!(text.first()?, b'0'..=b'9' | b'-' | b'+' | b'.') {
            return None;
        }
        let text = str::from_utf8(text).ok()?;
        if text.ends_with(|last: char| last.is_ascii_alphabetic()) {
            return milliseconds(text).and_then(Self::from_float);
        }
        text.parse().map(Self::Integer).ok().or_else(|| Self::from_float(text.parse().ok()?))
    }

    /// The number, if `text` is the usual way to write it. `1.10` and `007` are not, and may be a version or a code.
    pub fn parse_canonical(text: &str) -> Option<Self> {
        Self::parse(text.as_bytes())
            .filter(|number| number.as_float().abs() < LARGEST_SAFE && number.to_string() == text)
    }

    pub fn from_float(value: f64) -> Option<Self> {
        if value.fract() == 0.0 && value.abs() < LARGEST_SAFE {
            return Some(Self::Integer((value as i64).into()));
        }
        value.is_finite().then_some(Self::Float(value))
    }

    /// To this many significant digits.
    pub fn rounded(value: f64, digits: usize) -> Option<Self> {
        Self::from_float(format!("{value:.*e}", digits - 1).parse().ok()?)
    }

    #[inline]
    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64),
            Self::Float(value) => value,
        }
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(&right),
            _ => self.as_float().total_cmp(&other.as_float()),
        }
    }

    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Integer(value) => serde_json::Number::from_i128(value).map_or((value as f64).into(), Into::into),
            Self::Float(value) => value.into(),
        }
    }
}

impl From<u64> for Number {
    fn from(count: u64) -> Self {
        Self::Integer(count.into())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(formatter),
            Self::Float(value) => value.fmt(formatter),
        }
    }
}

pub fn is_unit_of_time(word: &str) -> bool {
    TIME_UNITS.iter().any(|(name, _)| *name == word)
}

fn milliseconds(text: &str) -> Option<f64> {
    let (sign, mut rest) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let mut nanoseconds = 0.0;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|next: char| !next.is_ascii_digit() && next != '.')?);
        let after = after.trim_start();
        let (name, length) = TIME_UNITS.iter().find(|(name, _)| after.starts_with(name))?;
        nanoseconds += number.parse::<f64>().ok()? * length;
        rest = after[name.len()..].trim_start();
    }
    // Without the rounding, 1.1s would be a little more than 1100ms.
    Some(sign * nanoseconds.round() / 1e6)
}
