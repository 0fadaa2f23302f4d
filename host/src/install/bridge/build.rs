//! From a document's location to a plugin's bytes.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::convert::{Conversion, Converter, Need};
use super::documents::{Document, Documents};
use super::place::Place;
use super::references::{Agreement, Reference};
use super::source::{Bridge, BridgeSource};
use crate::install::archive;
use crate::sandbox::{attach_files, digest};

/// Each fetches the documents that the last round's refer to.
const MAX_ROUNDS: usize = 32;
const SOURCES_FILE: &str = "sources.json";

/// The same documents and name give the same bytes.
pub async fn build(source: &BridgeSource, converter: &Converter<'_>, agreement: &mut Agreement) -> Result<Vec<u8>> {
    let mut documents = Documents::default();
    let root = documents.add_root(&source.document).await?;
    let own_place = Place::of(&root);
    let mut may_read_files = root.is_file();
    for _ in 0..MAX_ROUNDS {
        let needs = match converter.convert(source.bridge, &documents.all).await? {
            Conversion::Files(files) => return assemble(source.bridge, files, &documents.all),
            Conversion::Needs(needs) => new_needs(needs, &documents.all)?,
        };
        documents.check_room(needs.len())?;
        let references = needs.into_iter().map(Reference::new).collect::<Result<Vec<_>>>()?;
        // Every file is read before the first download, so a file that is wanted later is wanted by a download.
        let (files, downloads): (Vec<_>, Vec<_>) = references.into_iter().partition(|found| found.target.is_file());
        if let Some(file) = files.first() {
            ensure!(may_read_files, "{}, but a downloaded document may not refer to a local file", file.describe());
        }
        let references = if files.is_empty() {
            may_read_files = false;
            downloads
        } else {
            files
        };
        agreement.obtain(&references, &own_place)?;
        for reference in references {
            documents.add(reference, agreement).await?;
        }
    }
    bail!("its references form a chain of more than {MAX_ROUNDS} documents; merge them into fewer documents")
}

fn new_needs(mut needs: Vec<Need>, held: &[Document]) -> Result<Vec<Need>> {
    let mut known: HashSet<String> = held.iter().map(|document| document.url.clone()).collect();
    needs.retain(|need| known.insert(need.url.clone()));
    ensure!(!needs.is_empty(), "the document converter asked only for documents that it already has");
    Ok(needs)
}

/// The digests make the pin cover every byte of the documents, and say nothing of where they were.
fn assemble(bridge: Bridge, mut files: BTreeMap<String, String>, documents: &[Document]) -> Result<Vec<u8>> {
    let digests: Vec<_> = documents.iter().map(|document| json!({"sha256": digest(&document.bytes)})).collect();
    files.insert(SOURCES_FILE.into(), json!({"format": 1, "documents": digests}).to_string());
    let zip = archive::uncompressed(files.iter().map(|(name, text)| (name.clone(), text.as_bytes())))?;
    Ok(attach_files(bridge.bytes, &zip))
}
