//! Questions on the terminal.

use anyhow::{Context, Result, bail};

use crate::cli::terminal;
use crate::text::one_line;

/// Asks again for as long as `accept` finds fault with the answer.
pub fn until_valid<T>(question: &str, mut accept: impl FnMut(&str) -> Result<T>) -> Result<T> {
    loop {
        let answer = terminal::ask(&format!("  {}:", one_line(question)))?;
        match accept(&answer.context("the input ended, and nothing was changed")?) {
            Ok(value) => return Ok(value),
            Err(fault) => terminal::warn(&format!("  {fault:#}")),
        }
    }
}

/// No is the default.
pub fn confirm(question: &str) -> Result<bool> {
    until_valid(&format!("{question} [y/N]"), |answer| match answer.to_lowercase().as_str() {
        "y" | "yes" => Ok(true),
        "" | "n" | "no" => Ok(false),
        _ => bail!("Answer y or n."),
    })
}

/// Takes answers until an empty one.
pub fn each(what: &str, mut accept: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut question = format!("{what} (Enter for none)");
    while until_valid(&question, |answer| if answer.is_empty() { Ok(false) } else { accept(answer).map(|()| true) })? {
        question = "Another (Enter to continue)".into();
    }
    Ok(())
}
