//! What one plugin last said its resources are.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::plugin::Plugin;
use super::{Subscription, pages, uri_template};
use crate::model::{CallError, Change, ClientId, Listing, ResourceInfo};

/// These bound the work of matching one URI.
pub(super) const MAX_URI: usize = 2048;
const MAX_TEMPLATES: usize = 32;
const MAX_VARIABLES: usize = 8;
const MAX_TEMPLATE: usize = 256;

#[derive(Debug, thiserror::Error)]
pub(super) enum ListingError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(
        "A plugin may have {MAX_TEMPLATES} templates of {MAX_TEMPLATE} bytes and {MAX_VARIABLES} variables, and URIs of \
         {MAX_URI}."
    )]
    TooLarge,
}

/// A plugin's latest listing. It is kept if a later one fails, so that its URIs stay its own.
#[derive(Default)]
pub(super) struct Listed {
    pub listing: Option<Arc<Listing>>,
    uris: HashMap<String, Claim>,
    pub fault: Option<ListingError>,
    _watch: Option<Subscription>,
}

/// A URI in the listing is a stronger claim than one that only fits a template.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    Template,
    /// Listed, by a plugin that gives way to any other of equal trust that lists it.
    Fallback,
    Listed,
}

impl Claim {
    fn of(info: &ResourceInfo) -> Self {
        if info.is_fallback() { Self::Fallback } else { Self::Listed }
    }
}

impl Listed {
    /// Whether the plugin has not been asked since it, or the config, was last loaded.
    fn is_missing(&self) -> bool {
        self.listing.is_none() && self.fault.is_none()
    }

    pub fn claim(&self, uri: &str) -> Option<Claim> {
        if let Some(claim) = self.uris.get(uri) {
            return Some(*claim);
        }
        let mut templates = self.listing.as_ref()?.templates.iter();
        templates.any(|template| uri_template::matches(&template.uri_template, uri)).then_some(Claim::Template)
    }

    pub fn has_template(&self, uri_template: &str) -> Option<Claim> {
        self.listing
            .as_ref()?
            .templates
            .iter()
            .any(|template| template.uri_template == uri_template)
            .then_some(Claim::Listed)
    }
}

type SharedListed = Arc<Mutex<Listed>>;

/// A plugin's listings. One with state has one for each client, since it may list what that client made.
#[derive(Default)]
pub(super) struct Listings {
    common: SharedListed,
    by_client: Mutex<Vec<(ClientId, SharedListed)>>,
}

impl Listings {
    pub fn claim(&self, uri: &str) -> bool {
        let claims = |listed: &SharedListed| listed.lock().claim(uri).is_some();
        uri.len() <= MAX_URI && (claims(&self.common) || self.by_client.lock().iter().any(|(_, own)| claims(own)))
    }

    fn of(&self, client: &ClientId) -> SharedListed {
        let mut by_client = self.by_client.lock();
        if let Some((_, own)) = by_client.iter().find(|(other, _)| other.id() == client.id()) {
            return own.clone();
        }
        by_client.retain(|(other, _)| !other.is_gone());
        let own = SharedListed::default();
        by_client.push((client.clone(), own.clone()));
        own
    }
}

/// A plugin that has resources, as one client sees it.
#[derive(Clone)]
pub(super) struct Lister {
    pub plugin: Arc<Plugin>,
    pub listed: SharedListed,
    client: Option<ClientId>,
}

impl Lister {
    pub fn new(plugin: &Arc<Plugin>, client: Option<&ClientId>) -> Self {
        let client = client.filter(|_| plugin.permissions().keeps_state());
        let listed = client.map_or_else(|| plugin.listings.common.clone(), |client| plugin.listings.of(client));
        Self { plugin: plugin.clone(), listed, client: client.cloned() }
    }

    pub async fn refresh_if_missing(&self) {
        if self.listed.lock().is_missing() {
            self.refresh().await;
        }
    }

    pub async fn refresh(&self) {
        match self.fetch().await {
            Ok(listing) => {
                let watch = watch(&self.plugin, listing.depends_on.clone(), Change::Resources).await;
                let uris = listing.resources.iter().map(|info| (info.uri.clone(), Claim::of(info))).collect();
                *self.listed.lock() =
                    Listed { listing: Some(Arc::new(listing)), uris, fault: None, _watch: Some(watch) };
            }
            Err(fault) => self.listed.lock().fault = Some(fault),
        }
    }

    async fn fetch(&self) -> Result<Listing, ListingError> {
        let plugin = &self.plugin;
        let call = plugin.code().list_resources(&plugin.profile, self.client.clone());
        let listing = plugin.run_plainly("list", None, pages::filtered(plugin, call)).await?;
        let is_too_much =
            |template: &str| template.len() > MAX_TEMPLATE || template.matches('{').count() > MAX_VARIABLES;
        let too_long = listing.templates.iter().any(|template| is_too_much(&template.uri_template))
            || listing.resources.iter().any(|info| info.uri.len() > MAX_URI);
        if too_long || listing.templates.len() > MAX_TEMPLATES {
            return Err(ListingError::TooLarge);
        }
        Ok(listing)
    }
}

/// Only granted paths are watched. Anything else would tell a plugin's client of files that it may not see.
pub(super) async fn watch(plugin: &Plugin, paths: Vec<std::path::PathBuf>, change: Change) -> Subscription {
    let permissions = plugin.permissions();
    let real = paths
        .iter()
        .take(super::path_watcher::MAX_PATHS)
        .map(|path| crate::paths::real(path))
        .filter(|path| permissions.path(path, false).is_some());
    match plugin.hub.upgrade() {
        Some(hub) => hub.paths.watch(real.collect(), change).await,
        None => Subscription::default(),
    }
}
