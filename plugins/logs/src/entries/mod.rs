//! Turns bytes into entries, wherever the bytes come from.

mod input;
pub mod line_ends;
mod reader;
pub mod records;
mod runs;
mod sizes;
mod skim;
mod stream;
mod times;

pub use input::Input;
pub use reader::{Reader, trim};
pub use runs::Runs;
pub use sizes::Sizes;
pub use skim::skim;
pub use stream::{RawEntry, Sink};
pub use times::Times;
