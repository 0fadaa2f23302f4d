//! What `cubby doctor` says about the logs: it tries each granted path and each source.

use std::path::Path;

use cubby_sdk::doctor::{Finding, Setup};
use cubby_sdk::{Result, call};

use super::draw::number;
use super::empty;
use super::sources::Choice;
use crate::entries::Sizes;
use crate::query::{Filter, Window};
use crate::settings::Settings;
use crate::sources::Skipped;
use crate::sources::files::{self, Files};
use crate::{mask, time};

const MOST_SKIPPED_SHOWN: usize = 3;
const HOW_TO_GRANT: &str = "Grant a folder of logs with `cubby grant logs --read PATH`, or add a source with \
                            `cubby connect docker`, `journal`, `kubernetes` or `opensearch`.";

pub fn check(setup: &Setup) -> Result<Vec<Finding>> {
    let Settings { sources, .. } = call::settings()?;
    let granted = files::granted_paths();
    let has_other_logs = setup.has_roots_grant || !sources.is_empty();
    if granted.is_empty() && !has_other_logs {
        let advice = "If you do not want the log tools, run `cubby disable logs`.";
        return Ok(vec![Finding::problem(format!("No logs are granted. {HOW_TO_GRANT} {advice}"))]);
    }
    let mut findings = check_files(&granted, has_other_logs)?;
    for name in sources.keys() {
        findings.push(check_source(name));
    }
    Ok(findings)
}

fn check_files(granted: &[String], has_other_logs: bool) -> Result<Vec<Finding>> {
    let files = Files::open(None, Sizes::default())?;
    let has_any_logs = has_other_logs || files.paths().next().is_some();
    let check_path = |path: &String| {
        let is_inside = |file: &str| Path::new(file).starts_with(path);
        let count = files.paths().filter(|file| is_inside(file)).count();
        let skipped = list_skipped(files.skipped().iter().filter(|skipped| is_inside(&skipped.file)));
        let path = mask::one_line(path);
        if count > 0 {
            let noun = if count == 1 { "log file" } else { "log files" };
            let found = format!("Found {} {noun} in {path}.", number(count as u64));
            let may_lack_logs = files.is_partial() && !skipped.is_empty();
            return if may_lack_logs { Finding::warning(found + &skipped) } else { Finding::ok(found) };
        }
        let message = format!("Found no log files in {path}.{skipped}");
        if has_any_logs { Finding::warning(message) } else { Finding::problem(format!("{message} {HOW_TO_GRANT}")) }
    };
    Ok(granted.iter().map(check_path).collect())
}

/// A short window shows whether the source can be read, without reading all of it.
fn check_source(name: &str) -> Finding {
    let window = Window { start: Some(time::now() - time::MINUTE), end: None };
    let filter = Filter { window, ..Filter::default() };
    let count = || empty::count(Choice::new(Some(name))?.open(None)?.as_mut(), &filter);
    match count() {
        Ok(found) if found.coverage.is_complete() => Finding::ok(format!("The source {name} answered.")),
        Ok(found) => {
            let skipped = list_skipped(found.coverage.skipped.iter());
            Finding::warning(format!("The source {name} answered, but could not be read in full.{skipped}"))
        }
        Err(error) => Finding::problem(format!(
            "The source {name} cannot be read. {error} If you no longer need it, run `cubby disconnect {name}`."
        )),
    }
}

fn list_skipped<'a>(skipped: impl Iterator<Item = &'a Skipped>) -> String {
    let sentence = |Skipped { file, reason }: &Skipped| {
        format!(" Skipped {}: {}.", mask::one_line(file), reason.trim_end_matches('.'))
    };
    skipped.take(MOST_SKIPPED_SHOWN).map(sentence).collect()
}
