//! The `envFile` of an entry.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Editors take `$` and `\` literally, where dotenvy expands them. Private-use characters stand in while it parses.
const LITERALS: [(&str, &str); 2] = [("$", "\u{e000}"), ("\\", "\u{e001}")];

#[derive(Default)]
pub struct EnvFile {
    pub variables: Vec<(String, String)>,
    /// The parser's errors quote the line, which may contain a secret, so they are only counted.
    pub skipped_lines: usize,
}

impl EnvFile {
    pub fn read(path: &Path) -> Result<Self> {
        let failure =
            || format!("Create the entry's envFile or correct its path, because {} cannot be read", path.display());
        // Reading a FIFO would block.
        ensure!(fs::metadata(path).with_context(failure)?.is_file(), failure());
        let text = fs::read_to_string(path).with_context(failure)?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let masked = LITERALS.iter().fold(text, |text, (literal, mask)| text.replace(literal, mask));
        let unmask = |value| LITERALS.iter().fold(value, |value: String, (literal, mask)| value.replace(mask, literal));

        let mut file = Self::default();
        for line in dotenvy::from_read_iter(masked.as_bytes()) {
            match line {
                Ok((name, value)) => file.variables.push((name, unmask(value))),
                Err(_) => file.skipped_lines += 1,
            }
        }
        Ok(file)
    }
}
