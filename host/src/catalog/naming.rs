//! Who gets which tool or prompt name. The outcome does not depend on the order of loading.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Problem;
use super::plugin::Plugin;
use super::version::Version;
use crate::install::Trust;
use crate::text::shorten;

/// Cursor hides a tool whose name, with the server's, has 60 characters.
pub const MAX_NAME: usize = 59 - "cubby".len();
const RESERVED_PREFIX: &str = "cubby_";

/// A plugin, and the place of a tool or prompt in its list.
type Claim = (Arc<Plugin>, usize);

/// The one claimant that keeps a contested name: the bundled one, else the only pinned one.
/// `rank` may add a tie-breaker to a claimant's trust.
pub fn winner<T, R: Ord + Copy>(claims: &[T], rank: impl Fn(&T) -> (Trust, R)) -> Option<usize> {
    let rank = |claim: &T| {
        let (trust, tie_breaker) = rank(claim);
        (trust.max(Trust::Unpinned), tie_breaker)
    };
    let best = claims.iter().map(rank).max()?;
    let mut leaders = claims.iter().enumerate().filter(|(_, claim)| rank(claim) == best).map(|(index, _)| index);
    leaders.next().filter(|_| leaders.next().is_none())
}

pub fn assign(
    noun: &str,
    plugins: &[Arc<Plugin>],
    names_of: fn(&Version) -> Vec<&String>,
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, Claim> {
    let mut report = |plugin: &Plugin, name: &str, fate: String| {
        problems.push(Problem::of(plugin.name(), &format!("The {noun} {} {fate}.", shorten(name, 100))));
    };
    let mut claims: BTreeMap<String, Vec<Claim>> = BTreeMap::new();
    for plugin in plugins {
        let names = names_of(&plugin.version).into_iter().enumerate().filter(|(_, name)| !plugin.hidden.contains(name));
        for (index, own_name) in names {
            let mut name = plain(&format!("{}{own_name}", plugin.prefix));
            if plugin.qualified.contains(own_name) {
                name = qualified(plugin.name(), &name);
            }
            let rivals = claims.entry(name.clone()).or_default();
            match check(&name) {
                Err(reason) => report(plugin, own_name, format!("was skipped: {reason}")),
                Ok(()) if rivals.iter().any(|(rival, _)| Arc::ptr_eq(rival, plugin)) => {
                    report(plugin, own_name, format!("was skipped: the plugin has another {noun} named {name}"));
                }
                Ok(()) => rivals.push((plugin.clone(), index)),
            }
        }
    }

    let mut assigned = BTreeMap::new();
    let mut renamed: BTreeMap<String, Vec<(String, Claim)>> = BTreeMap::new();
    for (name, mut rivals) in claims {
        if let Some(index) = winner(&rivals, |(plugin, _)| (plugin.trust, ())).filter(|_| !is_reserved(&name)) {
            assigned.insert(name.clone(), rivals.remove(index));
        }
        for claim in rivals {
            renamed.entry(qualified(claim.0.name(), &name)).or_default().push((name.clone(), claim));
        }
    }
    for (new_name, rivals) in renamed {
        let free = rivals.len() == 1
            && !assigned.contains_key(&new_name)
            && !is_reserved(&new_name)
            && check(&new_name).is_ok();
        for (name, claim) in rivals {
            let cause = if is_reserved(&name) { "that name is reserved" } else { "another plugin uses that name" };
            if free {
                report(&claim.0, &name, format!("is served as {new_name}, because {cause}"));
                assigned.insert(new_name.clone(), claim);
            } else {
                let remedy = "Set a `prefix` for the plugin in the config";
                report(
                    &claim.0,
                    &name,
                    format!("was skipped: {cause}, and {new_name} cannot be used either. {remedy}"),
                );
            }
        }
    }
    assigned
}

fn qualified(plugin: &str, name: &str) -> String {
    plain(&format!("{plugin}_{name}"))
}

pub(super) fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[derive(Debug, thiserror::Error)]
#[error("a name, including any prefix, must be 1 to {MAX_NAME} ASCII letters, digits, `_` and `-`")]
struct InvalidName;

fn check(name: &str) -> Result<(), InvalidName> {
    if name.len() > MAX_NAME || !name.contains(|c: char| c.is_ascii_alphanumeric()) {
        return Err(InvalidName);
    }
    Ok(())
}

fn is_reserved(name: &str) -> bool {
    name.to_ascii_lowercase().starts_with(RESERVED_PREFIX)
}
