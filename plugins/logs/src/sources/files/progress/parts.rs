//! Takes up a checkpoint's parts for a pass, and adds the pass's own.

use std::collections::{BTreeMap, BTreeSet};

use cubby_sdk::Result;

use super::checkpoint::{Checkpoint, Covered, Part, fold_tallies};
use crate::query::Search;
use crate::query::results::Results;
use crate::sources::files::Files;
use crate::sources::files::scan::LineCount;
use crate::sources::scan::Block;

/// Parts that are more, or larger, are merged into one.
const MOST_PARTS: usize = 16;
const MOST_BYTES_APART: usize = 2 << 20;

/// Results that a later call could take over, with what they cover of each file.
pub struct Findings {
    pub results: Results,
    pub files: BTreeMap<usize, Text>,
}

/// The fields of a [`Covered`] that do not identify its file.
#[derive(Clone, Default)]
pub struct Text {
    pub blocks: Vec<Block>,
    pub counts: Vec<LineCount>,
    pub fault: Option<String>,
}

impl Findings {
    pub fn new(search: &Search) -> Result<Self> {
        Ok(Self { results: Results::new(search)?, files: BTreeMap::new() })
    }

    fn add(&mut self, number: usize, text: Text) {
        let known = self.files.entry(number).or_default();
        known.blocks.extend(text.blocks);
        known.counts.extend(text.counts);
        known.fault = known.fault.take().or(text.fault);
    }
}

impl Checkpoint {
    /// What a pass adds its findings to. If the parts are many or large, they are given up, and it takes over their
    /// findings from `earlier`. That is decided before the pass, since merging them takes time and memory.
    pub fn begin_part(&mut self, earlier: &mut Findings) -> Result<Findings> {
        let empty = Findings::new(&self.search)?;
        let size: usize = self.parts.iter().map(|part| part.results.len()).sum();
        if self.parts.len() < MOST_PARTS && size <= MOST_BYTES_APART {
            return Ok(empty);
        }
        self.parts.clear();
        Ok(std::mem::replace(earlier, empty))
    }
}

impl Files {
    /// What earlier calls found. The parts that no longer hold are dropped.
    pub(in crate::sources::files) fn take_up(&self, checkpoint: &mut Checkpoint) -> Result<Findings> {
        let mut earlier = Findings::new(&checkpoint.search)?;
        if checkpoint.parts.is_empty() {
            return Ok(earlier);
        }
        let numbers: BTreeMap<&str, usize> = self.paths().zip(0..).collect();
        let mut replaced = BTreeSet::new();
        for part in std::mem::take(&mut checkpoint.parts) {
            // From each file's number then to its number now.
            let mut renumbered = BTreeMap::new();
            for covered in &part.files {
                let Some(&number) = numbers.get(covered.path.as_str()) else { continue };
                if self.has_grown(number, covered) {
                    checkpoint.has_advanced |= checkpoint.growing.insert(covered.path.clone());
                }
                if self.still_holds(number, covered) {
                    renumbered.insert(covered.number, number);
                } else if self.was_replaced(number, covered) {
                    replaced.insert(covered.path.clone());
                }
            }
            if renumbered.len() < part.files.len() {
                continue;
            }
            let Ok(mut results) = postcard::from_bytes::<Results>(&part.results) else { continue };
            results.renumber_files(|old| renumbered.get(&old).map_or(0, |new| *new as u32));
            if checkpoint.parts.is_empty() {
                earlier.results = results;
            } else {
                earlier.results.merge(results);
            }
            for Covered { number, blocks, counts, fault, .. } in &part.files {
                let text = Text { blocks: blocks.clone(), counts: counts.clone(), fault: fault.clone() };
                earlier.add(renumbered[number], text);
            }
            checkpoint.parts.push(part);
        }
        for path in replaced {
            *checkpoint.replacements.entry(path).or_default() += 1;
        }
        Ok(earlier)
    }

    /// Adds what a pass found to the checkpoint.
    pub(in crate::sources::files) fn add_part(&self, checkpoint: &mut Checkpoint, new: Findings) -> Result<Results> {
        let Findings { results, files } = new;
        if !files.is_empty() {
            let files = files.into_iter().map(|(number, text)| self.covered(number, text)).collect();
            checkpoint.parts.push(Part { files, results: postcard::to_stdvec(&results)?.into() });
        }
        Ok(results)
    }

    fn covered(&self, number: usize, Text { mut blocks, counts, fault }: Text) -> Covered {
        fold_tallies(&mut blocks);
        let path = self.listing.files[number].path.clone();
        Covered { path, number: number as u32, state: self.state_of(number), blocks, counts, fault }
    }
}
