//! The secret that a login is for, and the host that gets its token.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::grant::{Draft, secret_host};
use crate::cli::installed::Installed;
use crate::cli::offer;
use crate::model::{AccessKind, AccessRequest, Placement};
use crate::oauth::{Holder, StoredLogin};
use crate::policy::{HostPattern, SecretGrant, SecretSource};

pub struct Target<'a> {
    installed: &'a Installed,
    pub secret: String,
    pub request: &'a AccessRequest,
    pub grant: SecretGrant,
    /// Where the new login will be stored.
    pub file: PathBuf,
    pub earlier: Option<StoredLogin>,
}

impl<'a> Target<'a> {
    /// Adds the secret and its host to the draft.
    pub fn grant(draft: &mut Draft<'a>, secret: Option<&str>, host: Option<HostPattern>) -> Result<Self> {
        let installed = draft.installed;
        let secret = secret.map_or_else(|| pick(installed), |name| Ok(name.to_owned()))?;
        let request = installed.plugin.permissions().secret_request(&secret).with_context(|| {
            format!(
                "the plugin does not ask for a secret with that name.\n{}",
                offer::requests(installed.plugin.manifest())
            )
        })?;
        if let Some(host) = &host {
            ensure!(host.origin().is_some(), "a token can only be sent to one host, with no wildcard");
            draft.amend_host(host, None)?;
            // It only says where the token goes, and must not lift a grant's limits.
            let asked = draft.asked_hosts();
            if !draft.hosts().any(|held| held.host.covers(host) && asked.is_narrowed_by(held)) {
                draft.add_host(host.clone().into())?;
            }
        }
        let held = installed.config().secrets.get(&secret);
        let host = secret_host(draft, request, host.as_slice(), held)?;
        let allow =
            held.filter(|held| held.host == host).map_or_else(|| draft.allowed_at(&host), |held| held.allow.clone());
        let file = installed.options.home.new_secret_file()?.with_extension("json");
        let source = SecretSource::Login(file.clone());
        let grant = SecretGrant { host, placement: placement(request, held)?, source, allow };
        draft.add_secret(&secret, grant.clone())?;
        let earlier = held.and_then(|held| holder(installed, &secret, held)?.read_own().ok());
        Ok(Self { installed, secret, request, grant, file, earlier })
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder {
            config: &self.installed.options.config_file,
            plugin: self.installed.plugin.name(),
            secret: &self.secret,
            grant: &self.grant,
            request: self.request,
            file: &self.file,
        }
    }
}

/// Gives nothing unless the grant names a login, and the plugin asks for the secret.
pub fn holder<'a>(installed: &'a Installed, secret: &'a str, grant: &'a SecretGrant) -> Option<Holder<'a>> {
    Some(Holder {
        config: &installed.options.config_file,
        plugin: installed.plugin.name(),
        secret,
        grant,
        request: installed.plugin.permissions().secret_request(secret)?,
        file: grant.source.login_file()?,
    })
}

/// The one that has a login, else the one that names a provider, else the one that is a Bearer token.
fn pick(installed: &Installed) -> Result<String> {
    let manifest = installed.plugin.manifest();
    let requests: Vec<_> = manifest.access.iter().filter(|request| request.kind == AccessKind::Secret).collect();
    ensure!(!requests.is_empty(), "{} asks for no secret, so there is nothing to log in to", installed.plugin.name());
    let names = |is_meant: fn(&AccessRequest) -> bool| -> Vec<&str> {
        let meant = requests.iter().filter(|request| is_meant(request));
        meant.filter_map(|request| request.detail("name")).filter(|name| !name.ends_with('*')).collect()
    };
    let held = installed.config().secrets.iter().filter(|(name, grant)| holder(installed, name, grant).is_some());
    let candidates = [
        held.map(|(name, _)| name.as_str()).collect(),
        names(|request| request.oauth().is_some()),
        names(|request| request.detail("scheme").is_some_and(|scheme| scheme.eq_ignore_ascii_case("bearer"))),
    ];
    if let Some([name]) = candidates.iter().map(Vec::as_slice).find(|names| !names.is_empty()) {
        return Ok((*name).to_owned());
    }
    let listed = offer::section("It asks to", requests.into_iter().map(offer::request));
    bail!("specify which secret the token is for, with --secret NAME.\n{}", listed.trim_end())
}

fn placement(request: &AccessRequest, held: Option<&SecretGrant>) -> Result<Placement> {
    let carries_token = |placement: &Placement| {
        matches!(placement, Placement::Bearer | Placement::Header(_) | Placement::Query(_) | Placement::Placeholder(_))
    };
    if let Some(held) = held.filter(|held| carries_token(&held.placement)) {
        return Ok(held.placement.clone());
    }
    let placement = Placement::new(request.detail("scheme").unwrap_or("bearer"), request.detail("key"))?;
    ensure!(
        carries_token(&placement),
        "that secret is sent as {placement}, so it cannot be an OAuth token. Use `cubby grant --secret`"
    );
    Ok(placement)
}
