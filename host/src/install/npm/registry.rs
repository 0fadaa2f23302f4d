//! Looks packages up and downloads them, each once and many at a time.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::{JoinSet, spawn_blocking};
use url::Url;

use super::client::Client;
use super::integrity;
use super::limits::MAX_LOOKUPS;
use super::release::Release;
use super::settings::{PUBLIC_REGISTRY, Settings};
use super::spec::Wanted;
use super::versions::Versions;
use crate::text::{one_line, shorten};

/// The short form of a package's list, which lacks the dates.
const SHORT_LIST: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

type Lookup = Shared<BoxFuture<'static, Result<Option<Arc<Versions>>, Arc<anyhow::Error>>>>;

/// The registry answered, and lacks it. An optional dependency may be left out for this, and not for a failed request.
#[derive(Debug, thiserror::Error)]
pub enum Missing {
    #[error("{registry} has no package named {package}. Check the name, and for a private package your npm login")]
    Package { registry: String, package: String },
    #[error("no version matches {wanted}{hint}")]
    Version { wanted: String, hint: String },
}

pub struct Registry {
    client: Arc<Client>,
    cutoff: Option<Timestamp>,
    lookups: Mutex<HashMap<String, Lookup>>,
    /// Dropping these ends the requests that nothing waited for.
    prefetches: Mutex<JoinSet<()>>,
}

impl Registry {
    pub fn new(settings: Settings) -> Result<Self> {
        let cutoff = settings.cutoff()?;
        let client = Arc::new(Client::new(settings)?);
        Ok(Self { client, cutoff, lookups: Mutex::default(), prefetches: Mutex::default() })
    }

    /// Starts to look a package up, so that the answer is there when it is needed.
    pub fn prefetch(&self, package: &str) {
        self.prefetches.lock().spawn(self.look_up(package).map(drop));
    }

    pub async fn pick(&self, wanted: &Wanted) -> Result<Result<Release, Missing>> {
        let package = &wanted.package;
        let versions = self.look_up(package).await.map_err(|error| anyhow!("cannot look up {package}: {error:#}"))?;
        let Some(versions) = versions else {
            let registry = self.client.settings.registry(package)?.origin().ascii_serialization();
            return Ok(Err(Missing::Package { registry, package: package.clone() }));
        };
        Ok(versions.pick(wanted).ok_or_else(|| {
            let mut hint = versions.highest().map(|version| format!("; the highest is {version}")).unwrap_or_default();
            if let Some(cutoff) = self.cutoff {
                hint += &format!(". Your npm settings allow none published after {cutoff:.0}");
            }
            Missing::Version { wanted: wanted.to_string(), hint }
        }))
    }

    /// The release's archive, checked against its hash.
    pub async fn download(&self, release: &Release) -> Result<Vec<u8>> {
        let download = async {
            let registry = self.client.settings.registry(&release.package)?;
            let url = tarball_url(&release.tarball, &registry)?;
            let bytes = self.client.get(&url, &registry, "*/*").await?;
            let bytes = bytes.context("the registry lists it, but does not have its archive")?;
            let Release { integrity, locked_integrity, .. } = release.clone();
            let check = move || {
                integrity::check(&bytes, &integrity)?;
                if let Some(locked) = locked_integrity.filter(|locked| integrity::is_checkable(locked)) {
                    integrity::check(&bytes, &locked)
                        .context("the archive does not match the hash in npm-shrinkwrap.json")?;
                }
                anyhow::Ok(bytes)
            };
            spawn_blocking(check).await?
        };
        download.await.with_context(|| format!("cannot download {release}"))
    }

    fn look_up(&self, package: &str) -> Lookup {
        let start = || {
            let versions = fetch_versions(self.client.clone(), package.to_owned(), self.cutoff);
            versions.map(|versions| versions.map_err(Arc::new)).boxed().shared()
        };
        let mut lookups = self.lookups.lock();
        if lookups.len() >= MAX_LOOKUPS && !lookups.contains_key(package) {
            let refusal =
                anyhow!("the server's dependencies refer to more than {MAX_LOOKUPS} packages, which is Cubby's limit");
            return std::future::ready(Err(Arc::new(refusal))).boxed().shared();
        }
        lookups.entry(package.to_owned()).or_insert_with(start).clone()
    }
}

async fn fetch_versions(
    client: Arc<Client>,
    package: String,
    cutoff: Option<Timestamp>,
) -> Result<Option<Arc<Versions>>> {
    let registry = client.settings.registry(&package)?;
    let url = registry.join(&package.replace('/', "%2f"))?;
    let accept = if cutoff.is_some() { "application/json" } else { SHORT_LIST };
    let Some(json) = client.get(&url, &registry, accept).await? else { return Ok(None) };
    let versions = spawn_blocking(move || Versions::parse(&json, cutoff)).await?.ok();
    let server = registry.origin().ascii_serialization();
    let versions =
        versions.with_context(|| format!("{server} did not return a valid npm registry response; check ~/.npmrc"))?;
    Ok(Some(Arc::new(versions)))
}

/// A mirror may pass the public registry's addresses on unchanged. npm then takes the file from the mirror.
fn tarball_url(listed: &str, registry: &Url) -> Result<Url> {
    let shown = || shorten(&one_line(listed), 200).into_owned();
    let mut url =
        Url::parse(listed).with_context(|| format!("its archive's address, \"{}\", is not a URL", shown()))?;
    if url.host() == Url::parse(PUBLIC_REGISTRY)?.host() {
        url = registry.join(&format!(".{}", url.path()))?;
    }
    // A registry behind a proxy that ends TLS often lists itself as http://.
    if url.scheme() == "http" && url.host() == registry.host() && url.port() == registry.port() {
        _ = url.set_scheme(registry.scheme());
    }
    ensure!(
        url.scheme() == "https" || url.scheme() == registry.scheme(),
        "its archive's address, \"{}\", is not https://",
        shown()
    );
    if url.origin() == registry.origin() && url.username().is_empty() {
        _ = url.set_username(registry.username());
        _ = url.set_password(registry.password());
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_archive_comes_from_the_mirror_and_never_with_less_protection() {
        let registry = "https://mirror.example/npm/".parse().unwrap();
        for (listed, used) in [
            ("https://registry.npmjs.org/@a/b/-/b-1.0.0.tgz", Some("https://mirror.example/npm/@a/b/-/b-1.0.0.tgz")),
            ("http://mirror.example/b.tgz", Some("https://mirror.example/b.tgz")),
            ("https://files.example/b.tgz", Some("https://files.example/b.tgz")),
            ("http://files.example/b.tgz", None),
            ("file:///b.tgz", None),
        ] {
            assert_eq!(super::tarball_url(listed, &registry).ok().as_ref().map(url::Url::as_str), used);
        }
    }
}
