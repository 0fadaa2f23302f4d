//! Says briefly how a plugin's description changed with its settings or hosts.

use anyhow::{Result, bail};

use super::{block_on, offer, restart, terminal};
use crate::config::Options;
use crate::install::Installer;
use crate::model::diff::{self, Difference};
use crate::model::{Manifest, Skipped};
use crate::text::{one_line, shell_word, shorten};

const MAX_LINES: usize = 36;
const MAX_LINE_CHARACTERS: usize = 110;
const MAX_WARNINGS: usize = 10;

/// Each change to a request in full, and then a line for each other thing that changed, as far as there is room.
pub fn changes(name: &str, old: &Manifest, new: &Manifest) -> Vec<String> {
    let mut lines: Vec<String> = diff::in_requests(old, new).iter().map(ToString::to_string).collect();
    let [old, new] = [old, new].map(|manifest| Manifest { access: Vec::new(), ..manifest.clone() });
    let differences = diff::between(&old, &new);
    let items: Vec<_> = differences.chunk_by(|a, b| a.item() == b.item()).collect();
    let room = MAX_LINES.saturating_sub(lines.len());
    lines.extend(items.iter().take(room).map(|differences| item_line(differences)));
    if items.len() > room {
        lines.push(format!("and {} more; see `cubby inspect {}`", items.len() - room, shell_word(name)));
    }
    lines
}

fn item_line(differences: &[Difference]) -> String {
    let line = match differences {
        [] => String::new(),
        [first @ Difference::Field { .. }, _, ..] => {
            one_line(&format!("~ {} changed in {} places", first.item().unwrap_or_default(), differences.len()))
        }
        [first, ..] => first.brief(),
    };
    shorten(&line, MAX_LINE_CHARACTERS).into_owned()
}

/// With the settings and hosts that the installer read.
pub fn manifest(installer: &Installer, name: &str) -> Result<Manifest> {
    let state = installer.look_up(name)?;
    let code = block_on(installer.describe_with(&state, &state.table.settings))?;
    if let Some(fault) = &code.start_fault {
        bail!("{name} cannot start: {fault}");
    }
    Ok(code.manifest.clone())
}

/// For after a change to its hosts. That is saved already, so a failure here is only a warning.
pub fn report_tools(options: &Options, name: &str, old: &Manifest) {
    let new = match Installer::open(options.clone()).and_then(|installer| manifest(&installer, name)) {
        Ok(new) => new,
        Err(error) => return terminal::warn(&one_line(&format!("warning: {error:#}"))),
    };
    let tools = |manifest: &Manifest| Manifest { tools: manifest.tools.clone(), ..Manifest::default() };
    let lines = changes(name, &tools(old), &tools(&new));
    if !lines.is_empty() {
        terminal::report(&offer::section("What changed", lines));
        restart::report();
    }
    let skipped: Vec<_> = new.skipped.into_iter().filter(|item| !old.skipped.contains(item)).collect();
    for line in Skipped::summarize(&skipped, MAX_WARNINGS, name) {
        terminal::warn(&format!("warning: {}", one_line(&line)));
    }
}
