//! Turns bytes into entries, wherever the bytes come from.
//!
//! [`Runs`] divides the bytes into whole lines, and [`Reader`] opens their envelopes and joins them.
//! [`CutFinder`] finds where reading can start. For text that cannot match, [`skim`] takes only the times, and
//! [`Sifter`] only what the raw bytes hide.

mod continuation;
mod conventions;
mod cuts;
mod entry;
mod input;
mod json_block;
mod layers;
pub mod line_ends;
mod peel;
mod reader;
mod recognition;
pub mod records;
mod runs;
mod sift;
mod sizes;
mod skim;
mod stream;
mod timeline;
mod times;

pub use conventions::{Conventions, Evidence};
pub use cuts::{Cut, CutFinder};
pub use entry::{Origin, RawEntry, Sink};
pub use input::Input;
pub use reader::{Reader, trim};
pub use recognition::{Examples, Recognition};
pub use runs::{LONGEST_CUT_LINE, Runs, last_cut};
pub use sift::Sifter;
pub use sizes::Sizes;
pub use skim::{Skimmed, skim};
pub use timeline::Timeline;
pub use times::Times;
