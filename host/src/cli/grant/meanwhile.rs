//! A command may wait minutes for its user, and must not undo what was revoked in that time.

use anyhow::{Result, ensure};

use crate::config::PluginConfig;
use crate::policy::{Grants, HostGrant, SecretGrant};

const REMEDY: &str = "while this command was waiting, so nothing was changed. Run it again";

/// Refuses grants that may have been built on one that is gone. Any other change to the config is no obstacle.
pub fn check(seen: &PluginConfig, now: &PluginConfig, added: &Grants) -> Result<()> {
    for gone in withdrawn_hosts(seen, now) {
        let restores = |new: &HostGrant| gone.host.covers(&new.host) || new.host.covers(&gone.host);
        ensure!(!added.hosts.iter().any(restores), "the grant of {} was revoked or changed {REMEDY}", gone.host);
    }
    for (name, new) in &added.secrets {
        let reaches = |hosts: &[HostGrant]| hosts.iter().any(|grant| grant.host.matches(&new.host));
        ensure!(reaches(&now.hosts) || reaches(&added.hosts), "the grant of {} was revoked {REMEDY}", new.host);
        let Some(old) = seen.secrets.get(name) else { continue };
        // Another value is no obstacle, unless the old one was to be kept.
        let stands = |held: &SecretGrant| {
            let has_same_terms = *old == SecretGrant { source: old.source.clone(), ..held.clone() };
            has_same_terms && (held.source == old.source || new.source != old.source)
        };
        ensure!(now.secrets.get(name).is_some_and(stands), "the secret {name} was revoked or changed {REMEDY}");
    }
    Ok(())
}

/// Corrects a report that was written before the change.
pub fn describe(seen: &PluginConfig, now: &PluginConfig) -> String {
    let line = |gone: &HostGrant| {
        format!("The grant of {} was changed while this command was running, and that change was kept.\n", gone.host)
    };
    withdrawn_hosts(seen, now).map(line).collect()
}

fn withdrawn_hosts<'a>(seen: &'a PluginConfig, now: &'a PluginConfig) -> impl Iterator<Item = &'a HostGrant> {
    seen.hosts.iter().filter(|old| !now.hosts.iter().any(|held| held.includes(old)))
}
