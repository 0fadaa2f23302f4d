//! Questions on the terminal.

use std::io::{Write, stderr, stdin};

use anyhow::{Result, bail, ensure};

use crate::cli::{offer, terminal};

/// Asks again for as long as `accept` finds fault with the answer.
pub fn until_valid<T>(question: &str, mut accept: impl FnMut(&str) -> Result<T>) -> Result<T> {
    loop {
        write!(stderr(), "  {}: ", offer::one_line(question))?;
        let mut answer = String::new();
        ensure!(stdin().read_line(&mut answer)? > 0, "the input ended, and nothing was changed");
        match accept(answer.trim()) {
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
        question = "Another (Enter to go on)".into();
    }
    Ok(())
}
