//! Describes and reads one file.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use cubby_sdk::serde_json::json;
use cubby_sdk::{Error, ResourceContents, ResourceInfo, Result, call};
use jiff::Timestamp;

use crate::outline::Outline;
use crate::uri;

/// How much of each file a listing reads, to learn its type and title.
const HEAD_BYTES: u64 = 8 * 1024;
/// The files in which `#` starts a heading, and not a comment.
const PROSE: [&str; 5] = ["md", "markdown", "mdx", "txt", "rst"];

/// A file that cannot be read is still listed, with what is known of it.
pub fn info(name: &str, path: &Path) -> ResourceInfo {
    let mut info = ResourceInfo::new(uri::from_name(name), name);
    if let Ok(metadata) = fs::metadata(path) {
        info = info.size(metadata.len());
        if let Some(modified) = metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok()) {
            info = info.extra(json!({ "annotations": { "lastModified": format!("{modified:.0}") } }));
        }
    }
    let text = read(path, HEAD_BYTES).ok().and_then(|head| decode(path, &head, head.len() as u64 == HEAD_BYTES));
    let is_prose = path.extension().is_none_or(|found| PROSE.iter().any(|prose| found.eq_ignore_ascii_case(prose)));
    let outline = text.as_deref().filter(|_| is_prose).map(Outline::of).unwrap_or_default();
    info.title = outline.title.or_else(|| Some(path.file_name()?.to_string_lossy().into()));
    info.description = outline.description;
    info.mime_type(mime_type(path, text.is_some()))
}

pub fn contents(uri: &str, path: &Path) -> Result<ResourceContents> {
    let limit = call::result_limit();
    let bytes = read(path, (limit as u64).saturating_add(1))
        .map_err(|error| Error::failed(format!("Cannot read {}: {error}.", path.display())))?;
    if bytes.len() > limit {
        let message = format!("{} is over the result limit of {limit} bytes. Split it.", path.display());
        return Err(Error::failed(message));
    }
    Ok(match decode(path, &bytes, false) {
        Some(text) => ResourceContents::text(uri, mime_type(path, true), text),
        None => ResourceContents::blob(uri, mime_type(path, false), bytes),
    })
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    cubby_sdk::fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text, or `None` for a binary file. `is_cut` says that the last character may be incomplete.
fn decode(path: &Path, bytes: &[u8], is_cut: bool) -> Option<String> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    let is_whole = !had_errors || (is_cut && !text.trim_end_matches('\u{fffd}').contains('\u{fffd}'));
    // A PDF may hold only ASCII, but its offsets count bytes.
    let is_pdf = mime_guess::from_path(path).first_raw() == Some("application/pdf");
    (is_whole && !is_pdf && !text.contains('\0')).then(|| text.into_owned())
}

fn mime_type(path: &Path, is_text: bool) -> &'static str {
    // The table knows `.ts` only as video.
    let fits = |guess: &&str| !(is_text && (guess.starts_with("video/") || guess.starts_with("audio/")));
    let fallback = if is_text { "text/plain" } else { "application/octet-stream" };
    mime_guess::from_path(path).first_raw().filter(fits).unwrap_or(fallback)
}
