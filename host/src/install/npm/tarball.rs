//! Reads a package's archive into memory. Nothing of it is written to a disk.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

use super::limits::{Budget, MAX_JSON};
use crate::text::{one_line, shorten, size};

/// Type declarations and source maps, which are most of many packages. Only a compiler reads them.
const UNUSED_ENDINGS: [&str; 10] =
    [".d.ts", ".d.mts", ".d.cts", ".js.map", ".mjs.map", ".cjs.map", ".ts.map", ".mts.map", ".cts.map", ".tsbuildinfo"];
/// For what lies between two files, such as a long name, which the library reads whole.
const MAX_HEADER_BYTES: u64 = 1 << 20;
const DAMAGED: &str = "its archive is damaged";

/// A package's files, by their paths within it.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn unpack(tarball: &[u8], budget: &Budget) -> Result<Files> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed { inner: MultiGzDecoder::new(tarball), allowance: &allowance });
    let mut files = Files::new();
    for entry in archive.entries().context(DAMAGED)? {
        let mut entry = entry.context(DAMAGED)?;
        budget.charge(entry.size())?;
        allowance.set(entry.size() + MAX_HEADER_BYTES);
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some(path) = inner_path(&name) else {
            bail!("its archive contains a path outside the package: {}", shorten(&one_line(&name), 200));
        };
        // npm drops the top folder, whatever its name, and all links.
        let path = path.split_once('/').map(|(_, path)| path);
        let kind = entry.header().entry_type();
        let is_file = (kind.is_file() || kind.is_contiguous()) && !name.ends_with('/');
        if let Some(path) = path.filter(|path| is_file && !is_unused(path)) {
            let mut contents = Vec::new();
            // A native addon cannot run. Its name stays, so that the runtime can say why when the server loads it.
            if !path.ends_with(".node") {
                entry.read_to_end(&mut contents).context(DAMAGED)?;
            }
            files.insert(path.to_owned(), contents);
        }
    }
    Ok(files)
}

/// TypeScript's own `lib.*.d.ts` stay, for a server that runs the compiler.
fn is_unused(path: &str) -> bool {
    let is_standard_library =
        path.rsplit('/').next().is_some_and(|name| name.starts_with("lib.") && name.ends_with(".d.ts"));
    !is_standard_library && UNUSED_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Reads no more than its allowance, which is renewed for each entry.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("it has a header that is far too long"))?);
        Ok(count)
    }
}

/// The path with `/` between its parts and no `.`, unless it could lead out of a folder on some system.
pub fn inner_path(path: &str) -> Option<String> {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    if path.starts_with(['/', '\\']) || has_drive || path.contains('\0') || path.len() > 4096 {
        return None;
    }
    let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    (!parts.contains(&"..")).then(|| parts.join("/"))
}

/// One of the files as JSON. Some packages' start with a byte order mark.
pub fn json(files: &Files, path: &str) -> Result<Option<serde_json::Value>> {
    let Some(bytes) = files.get(path) else { return Ok(None) };
    ensure!(bytes.len() as u64 <= MAX_JSON, "its {path} is larger than {}, which is Cubby's limit", size(MAX_JSON));
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).map(Some).with_context(|| format!("its {path} is not valid JSON"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::super::limits::MAX_UNPACKED;
    use super::*;

    #[test]
    fn a_file_past_the_limit_is_refused_before_it_is_read() {
        let mut header = tar::Header::new_gnu();
        header.set_path("package/huge.js").unwrap();
        header.set_size(MAX_UNPACKED + 1);
        header.set_cksum();
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(header.as_bytes()).unwrap();
        let error = unpack(&gzip.finish().unwrap(), &Budget::default()).unwrap_err();
        assert!(error.to_string().contains("more than 1 GiB"), "{error}");
    }

    #[test]
    fn an_endless_name_is_refused() {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        archive.append_data(&mut tar::Header::new_gnu(), "a".repeat(2 << 20), io::empty()).unwrap();
        let error = unpack(&archive.into_inner().unwrap().finish().unwrap(), &Budget::default()).unwrap_err();
        assert!(format!("{error:#}").contains("far too long"), "{error:#}");
    }

    #[test]
    fn what_is_no_archive_is_called_damaged() {
        assert_eq!(unpack(b"<html>Sign in</html>", &Budget::default()).unwrap_err().to_string(), DAMAGED);
    }
}
