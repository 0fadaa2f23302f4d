//! Shows that a slow step is under way.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

/// It shows only on a terminal, and is gone once it is dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
