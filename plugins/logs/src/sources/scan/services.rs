//! Adds up what blocks say of each service.

use std::collections::{BTreeMap, BTreeSet};

use super::Block;
use crate::format::FormatSet;
use crate::query::results::{MOST_SERVICES, OTHER_SERVICES};
use crate::sources::{Coverage, Service};
use crate::time::widen;

const MOST_FILES_NAMED: usize = 5;

#[derive(Default)]
pub struct Services(BTreeMap<String, Census>);

#[derive(Default)]
struct Census {
    service: Service,
    files: BTreeSet<usize>,
    formats: FormatSet,
}

impl Services {
    /// `file` is the index of the block's log.
    pub fn add(&mut self, file: usize, block: &Block) {
        for tally in block.services.iter().flatten() {
            let has_room = self.0.len() < MOST_SERVICES || self.0.contains_key(&tally.service);
            let census = self.0.entry(if has_room { &tally.service } else { OTHER_SERVICES }.into()).or_default();
            census.files.insert(file);
            census.formats.merge(tally.formats);
            if let Some(span) = tally.span {
                widen(&mut census.service.span, span);
            }
            for (slot, count) in census.service.by_level.iter_mut().enumerate() {
                *count += tally.timed[slot] + tally.untimed[slot];
            }
        }
    }

    /// For a log with no entries, such as that of a container which has written nothing.
    pub fn add_silent(&mut self, file: usize, service: &str) {
        if self.0.len() < MOST_SERVICES {
            self.0.entry(service.into()).or_default().files.insert(file);
        }
    }

    pub fn finish(
        self,
        path_of: impl Fn(usize) -> String,
        format_names: impl Fn(FormatSet, &BTreeSet<usize>) -> Vec<String>,
        coverage: &mut Coverage,
    ) -> Vec<Service> {
        if self.0.contains_key(OTHER_SERVICES) {
            coverage
                .notes
                .push(format!("Past {MOST_SERVICES} services, the rest are listed together as {OTHER_SERVICES}."));
        }
        let describe = |(name, Census { service, files, formats }): (String, Census)| Service {
            name,
            files: files.iter().take(MOST_FILES_NAMED).map(|file| path_of(*file)).collect(),
            file_count: files.len(),
            formats: format_names(formats, &files),
            ..service
        };
        self.0.into_iter().map(describe).collect()
    }
}
