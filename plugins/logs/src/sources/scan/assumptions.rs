//! What had to be assumed of a log, and could be wrong.

use std::collections::BTreeMap;

use super::{Block, Log, Setup};
use crate::entries::Evidence;
use crate::query::Filter;
use crate::sources::NotUnderstood;

/// How many files one warning names.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warning {
    WrongZone,
    DateOrder,
    GuessedDay,
    LevelScale,
    CutEntry,
    SkewedStamps,
    Rotated,
}

pub fn name_some(files: &[String]) -> String {
    let mut named = files[..files.len().min(MOST_NAMED)].join(", ");
    if files.len() > MOST_NAMED {
        named += &format!(" and {} more", files.len() - MOST_NAMED);
    }
    named
}

impl Warning {
    fn sentence(self, files: &[String]) -> String {
        let named = name_some(files);
        match self {
            Self::WrongZone => {
                format!("The zone is probably wrong for {named}. Pass `timezone`, or set it in the plugin's settings.")
            }
            Self::DateOrder => {
                format!("Dates such as 01/02/2025 can be read two ways in {named}. The setting `date_order` decides.")
            }
            Self::GuessedDay => {
                format!(
                    "Stamps have no date in {named}. It was taken from other stamps, or the file's name or last write."
                )
            }
            Self::LevelScale => {
                format!("Levels are numbers on a guessed scale in {named}. The setting `level_numbers` decides.")
            }
            Self::CutEntry => {
                format!("An entry over 16 MiB was cut there in {named}. The rest of it was not searched.")
            }
            Self::SkewedStamps => format!(
                "Some entries in {named} have a stamp of their own that is minutes from when they were logged. The \
                 window misses any such entry that was logged outside it."
            ),
            Self::Rotated => format!(
                "The log begins well after its container started in {named}. A kubelet serves only a log's newest \
                 file, so earlier entries may be missing."
            ),
        }
    }
}

/// The logs that each warning is about.
#[derive(Default)]
pub struct Warnings(BTreeMap<Warning, Vec<String>>);

impl Warnings {
    pub fn add(&mut self, warning: Warning, log: String) {
        self.0.entry(warning).or_default().push(log);
    }

    pub fn sentences(&self) -> Vec<String> {
        self.0.iter().map(|(warning, logs)| warning.sentence(logs)).collect()
    }
}

/// The warning, with what follows the log's name.
pub fn level_scale_guess(setup: &Setup, path: &str, evidence: &Evidence) -> Option<(Warning, String)> {
    let verdict = evidence.level_numbers.verdict().filter(|verdict| !verdict.is_sure)?;
    setup.level_scale(path).is_none().then(|| (Warning::LevelScale, format!(", read as {}", verdict.scale.describe())))
}

pub fn not_understood(file: Log, blocks: &[&Block], evidence: &Evidence, filter: &Filter) -> Option<NotUnderstood> {
    let lacks_time = evidence.recognition.lacks_time();
    let lacks_level = evidence.recognition.lacks_level() && !filter.levels.is_empty();
    let unstamped = blocks.iter().find_map(|block| block.unstamped_example.clone()).filter(|_| lacks_time);
    let unlevelled = blocks.iter().find_map(|block| block.unlevelled_example.clone()).filter(|_| lacks_level);
    let example = unstamped.or(unlevelled)?;
    let may_be_selected = |block: &&Block| {
        block.services.as_ref().is_none_or(|tallies| tallies.iter().any(|tally| tally.is_selected(filter, file)))
    };
    blocks.iter().any(may_be_selected).then(|| NotUnderstood {
        file: file.path.into(),
        lacks_time,
        lacks_level,
        example,
    })
}
