//! Brings a plugin's bytes from a file, a URL, an OCI registry, npm or a bridge. Nothing here touches the plugins folder.

mod oci;
mod web;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use oci_client::Reference;
use url::Url;

use super::bridge::{self, BridgeSource, Converter};
use super::http::{SILENCE_TIMEOUT, is_loopback};
use super::npm::{self, Server, Spec};
use super::progress::spinner;
use super::setup::Setup;
use crate::config::Config;
use crate::paths;
use crate::text::size;
use crate::tls::USER_AGENT;

/// Where a plugin comes from. Its text is what the config records as `source`.
#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    Web(Url),
    Oci(Reference),
    Npm(Spec),
    Bridge(BridgeSource),
}

impl FromStr for Source {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(spec) = text.strip_prefix(Spec::SCHEME) {
            return Ok(Self::Npm(spec.parse()?));
        }
        if !Path::new(text).exists()
            && let Some(source) = BridgeSource::parse(text, paths::from_command_line)?
        {
            return Ok(Self::Bridge(source));
        }
        let Some((scheme, rest)) = text.split_once("://") else {
            return Ok(Self::File(paths::from_command_line(Path::new(text))?));
        };
        match scheme.to_ascii_lowercase().as_str() {
            "https" | "http" => Ok(Self::Web(web::parse(text)?)),
            "oci" => Ok(Self::Oci(rest.parse().context("expected oci://REGISTRY/NAME:TAG or …/NAME@sha256:DIGEST")?)),
            "file" => Ok(Self::File(Url::parse(text)?.to_file_path().ok().context("that is not a local file")?)),
            _ => bail!("expected a file, an https:// URL, an oci:// reference, npm:PACKAGE or openapi:DOCUMENT"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Web(url) => url.fmt(formatter),
            Self::Oci(reference) => write!(formatter, "oci://{reference}"),
            Self::Npm(spec) => spec.fmt(formatter),
            Self::Bridge(source) => source.fmt(formatter),
        }
    }
}

impl Source {
    /// Like any path in the config, a relative one starts at the config's folder.
    pub fn from_config(text: &str, config: &Config) -> Result<Self> {
        let absolute = |path: &Path| paths::from_file(path, config.path.parent().unwrap_or(&config.path));
        if let Some(source) = BridgeSource::parse(text, absolute)? {
            return Ok(Self::Bridge(source));
        }
        if text.contains("://") || text.starts_with(Spec::SCHEME) {
            return text.parse();
        }
        Ok(Self::File(absolute(Path::new(text))?))
    }

    /// The last part of its path, which is the best guess at a name before the plugin is read. A document gives none.
    pub fn stem(&self) -> String {
        let path = match self {
            Self::File(path) => path,
            Self::Web(url) => Path::new(url.path()),
            Self::Oci(reference) => Path::new(reference.repository()),
            Self::Npm(spec) => return spec.default_name(),
            Self::Bridge(_) => return String::new(),
        };
        path.file_stem().unwrap_or_default().display().to_string()
    }

    /// A server from npm is built to take the setup's secrets, and comes with what the build found. A bridge adds
    /// to the setup the places that the user agrees to.
    pub async fn fetch(
        &self,
        limit: &SizeLimit,
        setup: &mut Setup,
        converter: &Converter<'_>,
    ) -> Result<(Vec<u8>, Option<Server>)> {
        let bytes = match self {
            Self::File(path) => read_file(path, limit),
            Self::Web(url) => web::download(url, limit).await,
            Self::Oci(reference) => oci::pull(reference, limit).await,
            Self::Npm(spec) => {
                let built = build(spec, limit, &setup.secret_variables).await;
                return built.with_context(|| format!("{self} was not installed"));
            }
            Self::Bridge(source) => {
                let built = bridge::build(source, converter, &mut setup.agreement).await;
                let built = built.and_then(|bytes| Ok((limit.admit_built(bytes)?, None)));
                return built.with_context(|| format!("{self} was not installed"));
            }
        };
        Ok((bytes.with_context(|| format!("cannot fetch {self}"))?, None))
    }
}

async fn build(spec: &Spec, limit: &SizeLimit, secrets: &BTreeSet<String>) -> Result<(Vec<u8>, Option<Server>)> {
    let (bytes, server) = npm::build(spec, &limit.plugin, secrets, &spinner("")).await?;
    Ok((limit.admit_built(bytes)?, Some(server)))
}

fn read_file(path: &Path, limit: &SizeLimit) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)
        .context("give a .wasm file, an https:// URL, an oci:// reference, npm:PACKAGE or openapi:DOCUMENT")?;
    ensure!(metadata.is_file(), "it is not a file; for a project, give the .wasm file that `cubby build` prints");
    limit.check(metadata.len())?;
    Ok(std::fs::read(path)?)
}

pub struct SizeLimit {
    pub bytes: u64,
    /// Whose `file_size` setting this is.
    pub plugin: String,
}

impl SizeLimit {
    fn admit_built(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let found = bytes.len() as u64;
        self.check(found).with_context(|| format!("the plugin's size is {}", size(found)))?;
        Ok(bytes)
    }

    fn check(&self, found: u64) -> Result<()> {
        let Self { bytes, plugin } = self;
        ensure!(
            found <= *bytes,
            "it is larger than {}; to allow it, raise file_size under [plugins.{plugin}]",
            size(*bytes)
        );
        Ok(())
    }
}

/// Gathers a download, with a progress bar if stderr is a terminal.
pub(super) async fn receive<E>(
    chunks: impl Stream<Item = Result<Bytes, E>>,
    total: Option<u64>,
    check_size: impl Fn(u64) -> Result<()>,
) -> Result<Vec<u8>>
where
    E: std::error::Error + Send + Sync + 'static,
{
    check_size(total.unwrap_or_default())?;
    let (progress, template) = match total {
        Some(total) => (ProgressBar::new(total), "Downloading {wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "Downloading {spinner} {bytes}"),
    };
    let progress = progress.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
    let mut chunks = pin!(chunks);
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(&chunk.context("the download is incomplete or damaged; try again")?);
        check_size(bytes.len() as u64)?;
        progress.set_position(bytes.len() as u64);
    }
    Ok(bytes)
}
