//! A sum that is exact for whole numbers and short decimals, whatever their order.

use serde::{Deserialize, Serialize};

use crate::query::Number;

/// As many as a float is sure to hold.
const DIGITS: usize = 15;
const BILLION: i128 = 1_000_000_000;
/// Below this, a float tells billionths apart.
const LARGEST_DECIMAL: f64 = 1e6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sum {
    count: u64,
    integers: i128,
    /// The short decimals. As floats, credits and debits that nearly cancel would leave 0.0799999.
    billionths: i128,
    floats: f64,
    /// What rounding has taken from `floats`.
    compensation: f64,
}

impl Sum {
    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn add(&mut self, number: Number) {
        self.count += 1;
        match number {
            Number::Integer(value) => self.add_integer(value),
            Number::Float(value) => match as_billionths(value) {
                Some(billionths) => self.billionths += i128::from(billionths),
                None => self.add_float(value),
            },
        }
    }

    #[inline]
    fn add_integer(&mut self, value: i128) {
        match self.integers.checked_add(value) {
            Some(total) => self.integers = total,
            None => self.add_float(value as f64),
        }
    }

    /// Neumaier's summation.
    fn add_float(&mut self, value: f64) {
        let total = self.floats + value;
        let (larger, smaller) =
            if self.floats.abs() >= value.abs() { (self.floats, value) } else { (value, self.floats) };
        self.compensation += (larger - total) + smaller;
        self.floats = total;
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.add_integer(other.integers);
        self.billionths += other.billionths;
        self.add_float(other.floats);
        self.compensation += other.compensation;
    }

    pub fn total(&self) -> Option<Number> {
        if self.count == 0 {
            return None;
        }
        let floats = self.floats + self.compensation;
        if floats == 0.0 && self.billionths == 0 {
            return Some(Number::Integer(self.integers));
        }
        let exact = match self.integers.checked_mul(BILLION).and_then(|whole| whole.checked_add(self.billionths)) {
            Some(billionths) => billionths as f64 / BILLION as f64,
            None => self.integers as f64,
        };
        Number::rounded(exact + floats, DIGITS)
    }
}

#[inline]
fn as_billionths(value: f64) -> Option<i64> {
    let scaled = (value * BILLION as f64).round_ties_even();
    (value.abs() < LARGEST_DECIMAL && scaled / BILLION as f64 == value).then_some(scaled as i64)
}
