//! Finds the log files, and opens each as UTF-8 text.

mod discover;
mod input;
mod name;
mod open;

pub use discover::{Listing, discover};
pub use open::{LogFile, OpenError};
