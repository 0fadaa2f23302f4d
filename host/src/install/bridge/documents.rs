//! Reads and downloads documents, within limits on each and on all.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode, header};
use url::Url;

use super::location::Location;
use super::place::Place;
use super::references::{Agreement, Reference, follow_flag};
use crate::install::fetch::receive;
use crate::install::http::{download_client, explain, is_loopback};
use crate::text::size;

const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;
const MAX_DOCUMENTS: usize = 5_000;
const MAX_REDIRECTS: usize = 10;

pub struct Document {
    /// What the bridge knows it by.
    pub url: String,
    /// Where a redirect led, which is where its references start.
    pub base: Option<String>,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Documents {
    /// The root first.
    pub all: Vec<Document>,
    total_bytes: u64,
    /// For other machines, and for this one.
    clients: [Option<Client>; 2],
    /// The origins that the user has been warned of.
    unencrypted: Vec<Place>,
}

impl Documents {
    /// Gives where it came from in the end, which is what its references start from.
    pub async fn add_root(&mut self, root: &Location) -> Result<Location> {
        let (found, bytes) = self.fetch(root.clone().with_links_resolved(), None).await?;
        self.push(Document { url: found.url()?.into(), base: None, bytes });
        Ok(found)
    }

    pub fn check_room(&self, more: usize) -> Result<()> {
        ensure!(self.all.len() + more <= MAX_DOCUMENTS, "its references lead to more than {MAX_DOCUMENTS} documents");
        Ok(())
    }

    pub async fn add(&mut self, reference: Reference, agreement: &Agreement) -> Result<()> {
        let fetched = self.fetch(reference.target.clone(), Some(agreement)).await;
        let (found, bytes) = fetched.with_context(|| reference.describe())?;
        let base = (found != reference.target).then(|| found.to_string());
        self.push(Document { url: reference.url, base, bytes });
        Ok(())
    }

    fn push(&mut self, document: Document) {
        self.total_bytes += document.bytes.len() as u64;
        self.all.push(document);
    }

    /// With an `agreement`, redirects stay within it.
    async fn fetch(&mut self, location: Location, agreement: Option<&Agreement>) -> Result<(Location, Vec<u8>)> {
        let mut url = match &location {
            Location::File(path) => return self.read(path).map(|bytes| (location.clone(), bytes)),
            Location::Web(url) => url.clone(),
        };
        for _ in 0..=MAX_REDIRECTS {
            let response = self.get(&url).await?;
            let Some(next) = redirect(&response, &url)? else {
                check_status(response.status())?;
                let length = response.content_length();
                let bytes = receive(response.bytes_stream(), length, |found| self.check_size(found)).await?;
                return Ok((Location::Web(url), bytes));
            };
            let target = Location::Web(next.clone());
            if agreement.is_some_and(|agreement| !agreement.covers(&target)) {
                bail!("it redirects to another origin. To allow that, add {}", follow_flag(&Place::of(&target)));
            }
            url = next;
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no such file; check the path"),
            metadata => metadata?,
        };
        // Opening a FIFO would wait for ever.
        ensure!(metadata.is_file(), "it is not a regular file");
        self.check_size(metadata.len())?;
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
        self.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }

    async fn get(&mut self, url: &Url) -> Result<Response> {
        let is_local = is_loopback(url);
        let origin = Place::of(&Location::Web(url.clone()));
        if url.scheme() != "https" && !is_local && !self.unencrypted.contains(&origin) {
            tracing::warn!("{origin} is not https://, so the document could be modified in transit");
            self.unencrypted.push(origin);
        }
        let client = match &mut self.clients[usize::from(is_local)] {
            Some(client) => client,
            empty => empty.insert(download_client(is_local, Policy::none())?),
        };
        client.get(url.clone()).send().await.map_err(explain)
    }

    fn check_size(&self, bytes: u64) -> Result<()> {
        ensure!(bytes <= MAX_DOCUMENT_BYTES, "a document may be at most {}", size(MAX_DOCUMENT_BYTES));
        ensure!(
            self.total_bytes + bytes <= MAX_TOTAL_BYTES,
            "the documents may be at most {} in total",
            size(MAX_TOTAL_BYTES)
        );
        Ok(())
    }
}

fn redirect(response: &Response, from: &Url) -> Result<Option<Url>> {
    let Some(target) = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection()) else {
        return Ok(None);
    };
    let target = from.join(&String::from_utf8_lossy(target.as_bytes())).ok();
    let Some(Ok(Location::Web(target))) = target.map(|target| Location::from_url(target.as_str())) else {
        bail!("it redirects to something other than a plain https:// or http:// URL");
    };
    ensure!(target.scheme() == "https" || from.scheme() != "https", "it redirects to a URL that is not https://");
    Ok(Some(target))
}

fn check_status(status: StatusCode) -> Result<()> {
    let remedy = match status {
        _ if status.is_success() => return Ok(()),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            "Cubby sends no credentials when it downloads a document, so download it yourself and add the file"
        }
        StatusCode::NOT_FOUND | StatusCode::GONE => "check that this is the URL of the document itself",
        _ => "try again, or download the document yourself and add the file",
    };
    bail!("the server answered {status}; {remedy}")
}
