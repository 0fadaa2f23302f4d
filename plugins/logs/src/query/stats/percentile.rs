//! Percentiles: exact for a few values, and from a DDSketch for more.

use serde::{Deserialize, Serialize};
use sketches_ddsketch::{Config, DDSketch};

use crate::query::Number;

/// Up to here, the values take less memory than a sketch would.
const MOST_EXACT: usize = 256;
/// Half of the 1% that is promised, which leaves room for rounding.
const RELATIVE_ERROR: f64 = 0.005;
/// Enough for values that span 35 powers of ten.
const MOST_BINS: u32 = 8192;
const SMALLEST: f64 = 1e-12;
const SHOWN_DIGITS: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub enum Percentiles {
    Values(Vec<f64>),
    Sketch(Box<Sketch>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sketch {
    bins: DDSketch,
    /// Without any, an estimate is given as a whole number too.
    has_fractions: bool,
}

impl Sketch {
    #[inline]
    fn add(&mut self, value: f64) {
        self.bins.add(value);
        self.has_fractions |= value.fract() != 0.0;
    }
}

impl Percentiles {
    #[inline]
    pub fn add(&mut self, value: f64) {
        match self {
            Self::Sketch(sketch) => sketch.add(value),
            Self::Values(values) if values.len() < MOST_EXACT => values.push(value),
            Self::Values(values) => {
                let bins = DDSketch::new(Config::new(RELATIVE_ERROR, MOST_BINS, SMALLEST));
                let mut sketch = Sketch { bins, has_fractions: false };
                for value in values.iter().chain([&value]) {
                    sketch.add(*value);
                }
                *self = Self::Sketch(Box::new(sketch));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Sketch(ours), Self::Sketch(theirs)) => {
                // This fails only for sketches with different settings.
                _ = ours.bins.merge(&theirs.bins);
                ours.has_fractions |= theirs.has_fractions;
            }
            (Self::Values(_), Self::Sketch(_)) => {
                let ours = std::mem::replace(self, other.clone());
                self.merge(&ours);
            }
            (_, Self::Values(values)) => {
                for value in values {
                    self.add(*value);
                }
            }
        }
    }

    pub fn get(&self, percent: f64) -> Option<Number> {
        match self {
            Self::Values(values) => {
                let rank = nearest_rank(percent, values.len())?;
                Number::from_float(*values.clone().select_nth_unstable_by(rank, f64::total_cmp).1)
            }
            Self::Sketch(sketch) => {
                let Sketch { bins: sketch, has_fractions } = &**sketch;
                let (rank, last) = (nearest_rank(percent, sketch.count())?, sketch.count() - 1);
                let (least, most) = (sketch.min()?, sketch.max()?);
                if rank == 0 || rank == last {
                    return Number::from_float(if rank == 0 { least } else { most });
                }
                // The sketch takes the rank `quantile * last`, rounded down.
                let estimate = sketch.quantile((rank as f64 + 0.5) / last as f64).ok()??;
                let estimate = if *has_fractions { estimate } else { estimate.round() };
                Number::from_float(Number::rounded(estimate, SHOWN_DIGITS)?.as_float().clamp(least, most))
            }
        }
    }

    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Values(_))
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        match self {
            Self::Values(values) => values.capacity() * size_of::<f64>(),
            Self::Sketch(sketch) => size_of::<Sketch>() + sketch.bins.length() * size_of::<u64>() * 3 / 2,
        }
    }
}

/// Counted from 0. There is none among no values.
fn nearest_rank(percent: f64, count: usize) -> Option<usize> {
    // Without the allowance, 99.9% of 1,000 would come to a little over 999.
    let position = (percent * count as f64 / 100.0 - 1e-7).ceil() as usize;
    Some(position.saturating_sub(1).min(count.checked_sub(1)?))
}
