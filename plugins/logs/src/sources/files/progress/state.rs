//! Whether what an earlier call read of a file still holds.

use memchr::memchr;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::checkpoint::Covered;
use crate::entries::LONGEST_CUT_LINE;
use crate::sources::files::Files;
use crate::sources::files::index::keeps_its_dates;
use crate::sources::files::io::{Fingerprint, Probe};
use crate::sources::scan::Deadline;
use crate::time::Nanos;

/// A file as it was read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    /// A hash of all that decides, besides its bytes, what its entries are and which are searched.
    reading: u64,
    on_disk: OnDisk,
    /// `since` and a cursor may make it less than the size on disk.
    size: u64,
    fingerprint: Fingerprint,
    listed: Nanos,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct OnDisk {
    size: u64,
    modified: Nanos,
    changed: Nanos,
}

impl Files {
    pub(super) fn state_of(&self, number: usize) -> FileState {
        let file = &self.listing.files[number];
        let names = (&file.service, &file.aliases, &file.folders, file.id, file.twin);
        let form = (&file.member, &file.compression, &file.encoding, file.has_cr_endings, &file.framing);
        let reading = (names, form, &file.wanted, self.indexes[number].conventions, self.setup.fingerprint(&file.path));
        FileState {
            reading: xxh3_64(&postcard::to_stdvec(&reading).unwrap_or_default()),
            on_disk: OnDisk { size: self.listed_size(number), modified: file.modified, changed: file.changed },
            size: file.size,
            fingerprint: file.fingerprint,
            listed: self.listed,
        }
    }

    pub(super) fn has_grown(&self, number: usize, covered: &Covered) -> bool {
        let file = &self.listing.files[number];
        !file.is_packed() && self.listed_size(number) > covered.state.on_disk.size
    }

    /// For a file in which what was read no longer holds, whether its bytes are the cause.
    pub(super) fn was_replaced(&self, number: usize, covered: &Covered) -> bool {
        covered.state.on_disk != self.state_of(number).on_disk
    }

    /// A file that has grown is taken to have been added to, as `since` takes it, unless the index found otherwise.
    /// Hashing all that was covered could take every call's whole time.
    pub(super) fn still_holds(&self, number: usize, covered: &Covered) -> bool {
        let (earlier, now) = (covered.state, self.state_of(number));
        if earlier.reading != now.reading || earlier.size > now.size {
            return false;
        }
        if earlier.on_disk == now.on_disk && earlier.size == now.size {
            return earlier.fingerprint == now.fingerprint;
        }
        if earlier.on_disk != now.on_disk && !self.has_grown(number, covered) {
            return false;
        }
        let file = &self.listing.files[number];
        // These reads are short, and giving up on them would lose the progress.
        let probe = Probe { sizes: self.setup.sizes, deadline: Deadline::at_timeout() };
        let ends_at_lasting_cut = || {
            let end = covered.blocks.iter().map(|block| block.end).max().unwrap_or(0);
            let has_line_feed =
                || probe.bytes(file, end..earlier.size).is_ok_and(|rest| memchr(b'\n', &rest).is_some());
            // A longer line is never a cut, so a cut this far from a file's end has a whole line after it.
            file.is_seekable() && (earlier.size.saturating_sub(end) > LONGEST_CUT_LINE as u64 || has_line_feed())
        };
        self.indexes[number].rewritten <= earlier.listed
            && covered.blocks.iter().all(|block| keeps_its_dates(block, earlier.on_disk.modified, file.modified))
            && probe.starts_with(file, earlier.fingerprint).unwrap_or(false)
            && (earlier.size == now.size || ends_at_lasting_cut())
    }
}
