//! The part of the set-up that belongs to no one plugin: flags, Cubby's folder, the model endpoint and the network.

use std::collections::BTreeSet;

use tokio::task::spawn_blocking;

use super::is_set;
use crate::catalog::Snapshot;
use crate::config::{Config, ModelEndpoint, Options};
use crate::model::{FindingLevel, MissingVariable, Need, SetupReport};
use crate::policy::{Origin, SecretSource};
use crate::tls;

/// Each is also read in lower case.
const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];
/// Where the system's certificates are read from, except on macOS and Windows.
const SYSTEM_CA_VARIABLES: &[&str] =
    if cfg!(any(target_os = "macos", windows)) { &[] } else { &["SSL_CERT_FILE", "SSL_CERT_DIR"] };

pub async fn check(options: &Options, snapshot: &Snapshot) -> SetupReport {
    let mut report = SetupReport::default();
    check_flags(options, &snapshot.config, &mut report);

    let is_model_used = snapshot.plugins.iter().any(|plugin| plugin.permissions().model().is_ok());
    let endpoint = snapshot.config.model.as_ref().filter(|_| is_model_used);
    if let Some(endpoint) = endpoint {
        check_model_key(endpoint, &snapshot.config, &mut report);
    }

    let grants = snapshot.plugins.iter().flat_map(|plugin| plugin.permissions().network().hosts());
    // A wildcard has no one origin.
    let origins = grants.map(|grant| grant.host.origin());
    let origins: Vec<_> = origins.chain(endpoint.map(|endpoint| Origin::of(&endpoint.base_url))).collect();
    check_network(&origins, &mut report);

    let home = options.home.clone();
    if let Ok(Err(error)) = spawn_blocking(move || home.check_writable()).await {
        let effect = "Until then, Cubby cannot save compiled plugins, plugins' data or the audit log";
        report.add(None, FindingLevel::Warning, format!("Cubby's folder is not writable: {error}.\n{effect}."));
    }
    report
}

fn check_flags(options: &Options, config: &Config, report: &mut SetupReport) {
    let named: BTreeSet<_> = options.only.iter().chain(options.reads.iter().map(|(name, _)| name)).collect();
    for name in named {
        let message = if config.plugin(name).enabled == Some(false) {
            let command = options.command(&["enable", name], None);
            format!("A flag in the client's entry names this plugin, but it is disabled. Enable it with: {command}")
        } else if !options.only.is_empty() && !options.only.contains(name) {
            format!("A flag grants it a path, but --only does not list it. Add `--only {name}` to the flags.")
        } else {
            continue;
        };
        report.add(Some(name), FindingLevel::Problem, message);
    }
    for (name, path) in options.reads.iter().filter(|(_, path)| !path.exists()) {
        let message = format!(
            "The missing path {} comes from a flag in the client's entry. If it is misspelled, run `cubby install` \
             again with the correct path.",
            path.display()
        );
        report.add(Some(name), FindingLevel::Warning, message);
    }
}

fn check_model_key(endpoint: &ModelEndpoint, config: &Config, report: &mut SetupReport) {
    let place = config.place(&["model"]);
    match &endpoint.key {
        Some(SecretSource::Env(name)) if !is_set(name) => report.missing_variables.push(MissingVariable {
            plugin: None,
            name: name.clone(),
            need: Need::Required,
            reader: "The model endpoint's key".into(),
            alternative: Some(format!(
                "Put the key in a private file, and replace `key_env` with `key_file` in {place}."
            )),
        }),
        Some(source) => match source.read() {
            Ok(_) => {
                report.add(None, FindingLevel::Ok, format!("The model endpoint's key is available from {source}."))
            }
            Err(error) => {
                let message = format!("The model endpoint's key cannot be used: {error:#}. See {place}.");
                report.add(None, FindingLevel::Problem, message);
            }
        },
        None => {}
    }
}

fn check_network(origins: &[Option<Origin>], report: &mut SetupReport) {
    if origins.is_empty() {
        return;
    }
    if let Err(error) = tls::prepare() {
        report.add(
            None,
            FindingLevel::Problem,
            format!("Requests will fail: {error:#}. Correct or unset the variable."),
        );
    }
    let mut unset = Vec::new();
    if origins.iter().any(|origin| origin.as_ref().is_none_or(|origin| !origin.is_loopback())) {
        let spellings = PROXY_VARIABLES.map(|name| [name.to_owned(), name.to_lowercase()]);
        unset.extend(spellings.into_iter().filter(|names| !names.iter().any(|name| is_set(name))).flatten());
    }
    if origins.iter().any(|origin| origin.as_ref().is_none_or(Origin::is_tls)) {
        let names = [tls::CA_FILE_VARIABLE].iter().chain(SYSTEM_CA_VARIABLES);
        unset.extend(names.filter(|name| !is_set(name)).map(ToString::to_string));
    }
    for name in unset {
        let reader = "Cubby's HTTP client".to_owned();
        report.missing_variables.push(MissingVariable {
            plugin: None,
            name,
            need: Need::IfSet,
            reader,
            alternative: None,
        });
    }
}
