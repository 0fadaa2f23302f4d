//! What an answer says when time ran out: how much was read, and whether to ask again.

use super::Files;
use super::progress::store::LIFETIME;
use super::scan::{Ending, Pass};
use crate::time::MINUTE;

fn show_size(bytes: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    match units.into_iter().find(|(unit, _)| bytes >= *unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} bytes"),
    }
}

impl Files {
    /// In bytes on disk. There is no telling for a file that is not seekable, so none of it counts.
    fn size_read(&self, number: usize, pass: &Pass) -> u64 {
        let file = &self.listing.files[number];
        match pass.faults.get(&number) {
            Some(Ending::OutOfTime) if file.is_seekable() => {
                pass.read[number].iter().map(|range| range.end - range.start).sum()
            }
            Some(Ending::OutOfTime) => 0,
            _ => file.size,
        }
    }

    /// The reason in `skipped` for a file that time ran out for.
    pub(super) fn out_of_time_reason(&self, number: usize, pass: &Pass) -> String {
        let file = &self.listing.files[number];
        if pass.stalled.contains(&number) {
            let remedy = if file.is_packed() { "Unpack it" } else { "Split it into smaller files" };
            return format!(
                "not read to its end: it takes longer than one call, and reading cannot resume inside it. {remedy}, or \
                 raise the plugin's `timeout`."
            );
        }
        match self.size_read(number, pass) {
            _ if pass.read[number].is_empty() => "not read: time ran out.".into(),
            0 => "not read to its end: time ran out.".into(),
            read => {
                format!("not read in full: time ran out after {} of its {}.", show_size(read), show_size(file.size))
            }
        }
    }

    /// There is none if each unread file has a remedy of its own.
    pub(super) fn out_of_time_note(&self, pass: &Pass) -> Option<String> {
        pass.faults.iter().find(|(number, ending)| **ending == Ending::OutOfTime && !pass.stalled.contains(number))?;
        let files = &self.listing.files;
        let searched = || (0..files.len()).filter(|number| !files[*number].is_passed_over());
        let read = show_size(searched().map(|number| self.size_read(number, pass)).sum());
        let all = show_size(searched().map(|number| files[number].size).sum());
        let remedy = if self.progress.can_continue() {
            format!("Ask again with the same arguments within {} minutes to continue from there.", LIFETIME / MINUTE)
        } else {
            "Another call would get no further. Raise the plugin's `timeout`, or search fewer logs.".into()
        };
        Some(format!("Time ran out after {read} of {all} of logs. {remedy}"))
    }
}
