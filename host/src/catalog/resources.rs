//! Resources are listed by running their plugins, so who serves a URI is worked out on demand.

use std::sync::Arc;

use futures::future::join_all;

use super::listing::{Claim, Listed, Lister, MAX_URI, watch};
use super::plugin::Plugin;
use super::{Problem, Snapshot, Subscription, naming, pages};
use crate::install::Trust;
use crate::model::{CallError, Caller, Change, ClientId, Listing, Outcome, ReadResult};
use crate::text::shorten;

pub struct Resource {
    uri: String,
    plugin: Arc<Plugin>,
}

impl Resource {
    pub fn plugin_name(&self) -> &str {
        self.plugin.name()
    }

    pub fn digest(&self) -> &str {
        self.plugin.digest()
    }

    pub async fn read(&self, caller: Caller) -> Result<Outcome<ReadResult>, CallError> {
        let plugin = &self.plugin;
        let client = caller.client.clone();
        let call = plugin.code().read_resource(&plugin.profile, &self.uri, caller);
        let round = pages::filtered(plugin, plugin.run_round(call, client.as_ref()));
        let outcome = plugin.run_plainly("read", None, round).await;
        let mut outcome = outcome.map_err(|error| plugin.with_state_notice(error, client.as_ref()))?;
        if let Outcome::Done(result) = &mut outcome
            && !result.contents.is_empty()
            && let Some(note) = plugin.take_state_notice(client.as_ref())
        {
            result.add_note(&note);
        }
        Ok(outcome)
    }

    /// Reads the resource once, to learn which files it comes from.
    pub(super) async fn subscribe(self) -> Subscription {
        // A read could change the state, and such a plugin can announce its own changes.
        if self.plugin.permissions().keeps_state() {
            return Subscription::default();
        }
        match self.read(Caller::default()).await {
            Ok(Outcome::Done(result)) => watch(&self.plugin, result.depends_on, Change::Resource(self.uri)).await,
            _ => Subscription::default(),
        }
    }
}

/// Lists anew, and leaves out what a plugin claims but does not own.
pub async fn list(snapshot: &Snapshot, client: Option<&ClientId>) -> (Listing, Vec<Problem>) {
    let listers = listers(snapshot, client);
    join_all(listers.iter().map(Lister::refresh)).await;
    let mut served = Listing::default();
    let mut problems = Vec::new();
    for Lister { plugin, listed, .. } in &listers {
        let listing = listed.lock().listing.clone().unwrap_or_default();
        if let Some(fault) = &listed.lock().fault {
            problems.push(Problem::of(plugin.name(), &format!("Its resources could not be listed. {fault}")));
        }
        let mut lost = Vec::new();
        let is_this_plugin = |owner: Option<&Arc<Plugin>>| owner.is_some_and(|owner| Arc::ptr_eq(owner, plugin));
        for info in &listing.resources {
            let owner = owner(&listers, &|listed| listed.claim(&info.uri));
            if is_this_plugin(owner) {
                served.resources.push(info.clone());
            } else if owner.is_none() || !info.is_fallback() {
                lost.push(&info.uri);
            }
        }
        for template in &listing.templates {
            if is_this_plugin(owner(&listers, &|listed| listed.has_template(&template.uri_template))) {
                served.templates.push(template.clone());
            } else {
                lost.push(&template.uri_template);
            }
        }
        if let Some(first) = lost.first().map(|name| shorten(name, 200)) {
            let more =
                if lost.len() > 1 { format!(" The same goes for {} more.", lost.len() - 1) } else { String::new() };
            problems.push(Problem::of(
                plugin.name(),
                &format!("Its resource {first} is not served, as another plugin claims that URI.{more}"),
            ));
        }
    }
    served.resources.sort_by(|a, b| a.uri.cmp(&b.uri));
    served.resources.dedup_by(|a, b| a.uri == b.uri);
    (served, problems)
}

pub async fn find(snapshot: &Snapshot, uri: &str, client: Option<&ClientId>) -> Result<Resource, CallError> {
    let plugin = if uri.len() <= MAX_URI { locate(snapshot, client, &|listed| listed.claim(uri)).await } else { None };
    if let Some(plugin) = plugin {
        return Ok(Resource { plugin, uri: uri.to_owned() });
    }
    let unknown = format!("Unknown resource: {}. `cubby list` shows what is served.", shorten(uri, 300));
    // The resource may have gone with a plugin's state.
    let notice = |Lister { plugin, .. }| plugin.code().peek_state_notice(&plugin.profile, client?);
    let notices = listers(snapshot, client).into_iter().filter_map(notice);
    Err(CallError::NotFound(unknown).with_notes(notices))
}

pub async fn template_owner(
    snapshot: &Snapshot,
    template: &str,
    client: Option<&ClientId>,
) -> Result<Arc<Plugin>, CallError> {
    match locate(snapshot, client, &|listed| listed.has_template(template)).await {
        Some(plugin) => Ok(plugin),
        None => Ok(find(snapshot, template, client).await?.plugin),
    }
}

/// Asks the more trusted plugins first, so that a slow third party delays none of their reads. A
/// listing is made anew only if the ones at hand give no owner.
async fn locate(
    snapshot: &Snapshot,
    client: Option<&ClientId>,
    claim: &(dyn Fn(&Listed) -> Option<Claim> + Sync),
) -> Option<Arc<Plugin>> {
    let all = listers(snapshot, client);
    for anew in [false, true] {
        for least in [Trust::Bundled, Trust::Pinned, Trust::Unapproved] {
            let listers: Vec<_> = all.iter().filter(|lister| lister.plugin.trust >= least).cloned().collect();
            let in_tier = |lister: &&Lister| lister.plugin.trust.max(Trust::Unpinned) == least.max(Trust::Unpinned);
            let tier: Vec<_> = listers.iter().filter(in_tier).collect();
            if anew {
                join_all(tier.into_iter().map(Lister::refresh)).await;
            } else {
                join_all(tier.into_iter().map(Lister::refresh_if_missing)).await;
            }
            if let Some(owner) = owner(&listers, claim) {
                return Some(owner.clone());
            }
        }
    }
    None
}

fn listers(snapshot: &Snapshot, client: Option<&ClientId>) -> Vec<Lister> {
    let plugins = snapshot.plugins.iter().filter(|plugin| plugin.manifest().has_resources);
    plugins.map(|plugin| Lister::new(plugin, client)).collect()
}

fn owner<'a>(listers: &'a [Lister], claim: &dyn Fn(&Listed) -> Option<Claim>) -> Option<&'a Arc<Plugin>> {
    let claim_of = |lister: &'a Lister| Some((&lister.plugin, claim(&lister.listed.lock())?));
    let claims: Vec<_> = listers.iter().filter_map(claim_of).collect();
    naming::winner(&claims, |(plugin, claim)| (plugin.trust, *claim)).map(|index| claims[index].0)
}
