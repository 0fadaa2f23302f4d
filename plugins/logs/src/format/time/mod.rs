//! Stamps as programs write them, and the instants that they stand for.

mod clock;
mod cursor;
mod date;
pub mod epoch;
mod fixed;
pub mod stamp;
mod zone;

pub use clock::{Clock, Time, TimeAssumptions};
pub use date::{Date, MONTHS};
pub use stamp::Stamp;
pub use zone::Zone;
