//! Finds the log files, and opens each as UTF-8 text.
//!
//! `walk` lists the folders, where `kind` rules files out by their names. `inspect` samples the
//! rest, and `members` what is in archives. `discover` repeats all that until no file was rotated.

mod archive;
mod compression;
mod content;
mod discover;
mod duplicates;
mod fingerprint;
mod input;
mod inspect;
mod kind;
mod left_out;
mod members;
mod name;
mod open;
mod sample;
mod time_limit;
mod walk;
mod words;

pub use discover::{Listing, discover};
pub use fingerprint::{Fingerprint, Probe};
pub use name::{family_of, is_rotated};
pub use open::{LogFile, OpenError};

/// How many logs one call reads. Each member of an archive counts as one.
const MOST_FILES: usize = 50_000;
