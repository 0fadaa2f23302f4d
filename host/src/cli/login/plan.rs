//! Settles a login's addresses and client, and has the user agree to them before anything is sent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use url::Url;

use super::flags::ProviderFlags;
use super::target::Target;
use super::{client, status};
use crate::cli::grant::Draft;
use crate::cli::{block_on, offer, terminal};
use crate::oauth::{Addresses, Choices, Discovery, Flow, Proposal, Registration, Transport, is_related};
use crate::policy::Origin;

pub struct Plan {
    pub choices: Choices,
    pub named: Addresses,
    pub registration: Registration,
}

impl Plan {
    pub fn agree(draft: &Draft, target: &Target, flags: &ProviderFlags, yes: bool) -> Result<Self> {
        let earlier = target.earlier.as_ref();
        let mut choices = flags.over(earlier.map(|login| login.choices.clone()).unwrap_or_default())?;
        let proposal = Proposal::of(target.request)?;
        let named = choices.addresses.with_proposed(&proposal, &target.grant.host)?;

        let mut known = named.clone();
        let mut only_way = None;
        if let Some(discovery) = Discovery::of(&named).filter(|_| needs_discovery(&named, choices.flow)) {
            let documents = discovery.documents.iter().map(Url::to_string);
            terminal::warn(offer::section("The provider's addresses will be read from", documents).trim());
            terminal::approve("Fetch that?", yes || earlier.is_some_and(|login| login.named == named))?;
            let ca_files = ca_files(draft, &discovery.documents);
            let (found, way) = block_on(discovery.fetch(&Transport { ca_files: &ca_files }))?;
            known = known.or(found);
            only_way = way;
        }

        let flow = choices.flow.unwrap_or_else(|| usual_flow(&known));
        let token_url = known.token.clone().context(
            "the provider's token endpoint is not known. Pass --issuer, or --token-url and --authorization-url",
        )?;
        if earlier.is_some_and(|login| login.registration.token_url.origin() != token_url.origin()) {
            choices = flags.for_new_provider(choices)?;
        }
        let start_url = start_url(&known, flow)?;
        let client_id = match choices.client_id.as_ref().or(proposal.client_id.as_ref()) {
            Some(id) => id.clone(),
            None => choices.client_id.insert(client::ask_id(flow, &choices)?).clone(),
        };
        let refresh_url = known.refresh.filter(|url| *url != token_url && flow != Flow::ClientCredentials);
        let mut registration = Registration {
            ca_files: ca_files(draft, start_url.iter().chain([&token_url]).chain(&refresh_url)),
            scopes: if choices.scopes.is_empty() { proposal.scopes } else { choices.scopes.clone() },
            parameters: choices.parameters.clone(),
            client_secret: None,
            flow,
            start_url,
            token_url,
            refresh_url,
            client_id,
            client_auth: choices.client_auth.or(only_way),
        };

        terminal::warn(&describe(draft, target, &choices, &registration));
        terminal::approve("Log in there?", yes || was_agreed(draft, target, &registration))?;
        let may_ask = !yes && choices.client_id.is_some();
        registration.client_secret = client::secret(flags, &registration, earlier.map(|it| &it.registration), may_ask)?;
        Ok(Self { choices, named, registration })
    }
}

fn needs_discovery(named: &Addresses, flow: Option<Flow>) -> bool {
    match flow {
        Some(flow) => named.token.is_none() || start_url(named, flow).is_err(),
        None => !named.names_a_sign_in(),
    }
}

fn usual_flow(known: &Addresses) -> Flow {
    match (&known.authorization, &known.device) {
        (Some(_), _) => Flow::Code,
        (None, Some(_)) => Flow::Device,
        (None, None) => Flow::ClientCredentials,
    }
}

fn start_url(known: &Addresses, flow: Flow) -> Result<Option<Url>> {
    match flow {
        Flow::Code => known.authorization.clone().context("the code flow needs --authorization-url").map(Some),
        Flow::Device => known.device.clone().context("the device flow needs --device-url").map(Some),
        Flow::ClientCredentials => Ok(None),
    }
}

/// The CAs that the plugin's grants name for these addresses.
fn ca_files<'a>(draft: &Draft, addresses: impl IntoIterator<Item = &'a Url>) -> BTreeMap<String, PathBuf> {
    let ca_file = |origin: Origin| {
        let files = draft.hosts().filter(|held| held.host.matches(&origin)).filter_map(|held| held.ca_file.clone());
        Some((origin.to_string(), files.last()?))
    };
    addresses.into_iter().filter_map(Origin::of).filter_map(ca_file).collect()
}

/// Whether this only repeats the last login, so that the command that an expired one names works as printed.
fn was_agreed(draft: &Draft, target: &Target, new: &Registration) -> bool {
    let Some(earlier) = &target.earlier else { return false };
    let agreed = Registration { client_secret: None, client_auth: new.client_auth, ..earlier.registration.clone() };
    agreed == *new && earlier.binding == target.holder().binding() && new_hosts(draft).is_empty()
}

/// The grants of hosts that the plugin gains with the login.
fn new_hosts(draft: &Draft) -> Vec<String> {
    let asked = draft.asked_hosts();
    let is_held = |new| draft.installed.config().hosts.iter().any(|held| asked.is_redundant(new, held));
    draft.new_grants().hosts.iter().filter(|new| !is_held(new)).map(|new| asked.describe(new)).collect()
}

fn describe(draft: &Draft, target: &Target, choices: &Choices, registration: &Registration) -> String {
    let plugin = draft.installed.plugin.name();
    let host = &target.grant.host;
    let clear = if host.is_tls() || host.is_loopback() { "" } else { ", unencrypted" };
    let mut lines = status::terms(registration);
    lines.push(format!("The token goes only to {host}, as {}{clear}", target.grant.placement));
    lines.extend(new_hosts(draft).iter().map(|grant| format!("The plugin may then reach {grant}")));
    let text = offer::section(&format!("The login for the secret {} of {plugin}", target.secret), lines);

    let Addresses { authorization, device, token, refresh, issuer, .. } = &choices.addresses;
    let is_proposed = |url: &&Url| {
        issuer.is_none() && [authorization, device, token, refresh].iter().all(|own| own.as_ref() != Some(*url))
    };
    let Registration { start_url, token_url, refresh_url, .. } = registration;
    let proposed = start_url.iter().chain([token_url]).chain(refresh_url).filter(is_proposed);
    let mut strangers: Vec<_> =
        proposed.filter(|url| !is_related(url, host)).map(|url| url.origin().ascii_serialization()).collect();
    strangers.dedup();
    let warnings = strangers.into_iter().map(|provider| {
        format!(
            "The plugin chose the provider {provider}, which is a different host from {host}. {host} will receive a \
             token for your account with that provider. Continue only if you know that the two belong together."
        )
    });
    text + &offer::section("Warning", warnings)
}
