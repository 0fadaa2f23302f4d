//! The tokens of a search of files. Each stands for a list of marks.

use cubby_sdk::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::mark::Mark;
use crate::sources::files::{granted_paths, index};
use crate::sources::scan::tokens::{self, HASH_DIGITS, State, Stored, invalid, unknown};

/// `f` for files, and the version of the stored form.
const PREFIX: &str = "f1";
const GRANT_DIGITS: usize = 4;

pub struct Snapshot {
    pub marks: Vec<Mark>,
    pub stored: Stored,
}

fn grants_prefix() -> String {
    let mut paths: Vec<String> = granted_paths();
    paths.sort();
    format!("{PREFIX}{:0GRANT_DIGITS$x}", xxh3_64(paths.join("\0").as_bytes()) >> (64 - 4 * GRANT_DIGITS))
}

pub fn load(token: &str) -> Result<Snapshot> {
    let is_hash = |digits: &str| {
        digits.len() == GRANT_DIGITS + HASH_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    if token.starts_with("os") {
        return Err(invalid("it is from another source, a cluster, and this search is of files"));
    } else if !token.strip_prefix(PREFIX).is_some_and(is_hash) {
        return Err(invalid("it is not a `next_since` that a search of files gave. For a time, use `start`"));
    } else if !token.starts_with(&grants_prefix()) {
        return Err(invalid("it is from another source, with other granted paths, or was changed"));
    }
    let (stored, bytes) = tokens::load(token)?;
    // Marks hold parts of the index, and offsets of entries as that version read them.
    let Ok((index::VERSION, marks)) = postcard::take_from_bytes(&bytes) else { return Err(unknown()) };
    let marks = postcard::from_bytes(marks).map_err(|_| unknown())?;
    Ok(Snapshot { marks, stored })
}

/// Leaves out what depends on how closely a search read the files, so that any search of the same
/// files gives the same token, and only the first one writes.
fn identity(marks: &[Mark]) -> Result<Vec<u8>> {
    let positions: Vec<_> =
        marks.iter().map(|mark| (&mark.file, mark.fingerprint, mark.length, &mark.unread, mark.is_whole)).collect();
    Ok(postcard::to_stdvec(&(index::VERSION, positions))?)
}

/// The token for these marks. `parent` is the search's `since`, and `settings` a hash of how the files were read.
pub fn save(marks: &[Mark], parent: Option<&Snapshot>, settings: u64) -> Result<String> {
    let bytes = postcard::to_stdvec(&(index::VERSION, marks))?;
    let state = State { prefix: &grants_prefix(), bytes: &bytes, identity: &identity(marks)?, seed: settings };
    let earlier = parent.map(|parent| identity(&parent.marks)).transpose()?;
    tokens::save(&state, parent.map(|parent| &parent.stored).zip(earlier.as_deref()))
}
