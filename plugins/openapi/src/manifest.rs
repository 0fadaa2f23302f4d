//! Describes the plugin by the API that is attached to it.

use std::collections::BTreeSet;

use cubby_sdk::{Access, AccessRequest, Manifest, Result, call};
use serde_json::{Value, json};

use crate::api::{IndexEntry, READING_METHODS, Secret, SecretKind};
use crate::scope::Scope;
use crate::settings::BASE_URL;
use crate::{storage, tools};

pub fn configure(bridge: Manifest) -> Result<Manifest> {
    let Some(api) = storage::api()? else { return Ok(bridge) };
    let settings = call::settings()?;
    let hosts = call::granted_hosts();
    let scope = Scope::new(&api, &settings, &hosts)?;
    let index = storage::index()?;
    scope.check_settings(&index)?;

    let reading = index.iter().filter(|entry| entry.heading.is_reading()).count();
    let contents: Vec<Value> = index.iter().map(|entry| content(&scope, entry)).collect();
    let mut skipped = scope.idle_grants(&index);
    skipped.extend(storage::skipped()?);
    Ok(Manifest {
        version: api.version.clone(),
        description: format!("{}. Of its operations, {reading} read and {} write.", api.title, index.len() - reading),
        tools: tools::list(&scope, &index)?,
        access: access(&scope, &index),
        extra: Some(json!({"contents": contents, "skipped": skipped}).to_string()),
        ..bridge
    })
}

/// For `cubby inspect` and `cubby update`, since the tools of a large API stay the same when it changes.
fn content(scope: &Scope, entry: &IndexEntry) -> Value {
    let operation = &entry.heading;
    let description = format!("{}. {}", operation.name, operation.summary);
    json!({
        "name": format!("operation {}", scope.request_pattern(operation)),
        "description": description.trim_end(),
        "arguments": entry.arguments,
        "checksum": entry.checksum,
    })
}

fn access(scope: &Scope, index: &[IndexEntry]) -> Vec<AccessRequest> {
    let reading = Access::http("Reads from the API").setting(BASE_URL).methods(&READING_METHODS);
    let elsewhere = Access::http("Reads from the API at another address, or follows its redirects");
    let mut access = vec![
        match scope.target.documented_origin() {
            Some(origin) => reading.host(origin),
            None => reading,
        },
        elsewhere.methods(&READING_METHODS).optional(),
    ];

    let writing = index.iter().map(|entry| &entry.heading).filter(|operation| !operation.is_reading());
    let methods = Vec::from_iter(writing.map(|operation| operation.method.as_str()).collect::<BTreeSet<_>>());
    if !methods.is_empty() {
        let reason = format!("Makes changes. `cubby inspect {}` lists the requests", scope.api.name);
        access.push(Access::http(&reason).methods(&methods).by_path().optional());
    }
    access.extend(scope.api.secrets.iter().map(secret));
    access.into_iter().map(Into::into).collect()
}

/// An API takes any one of its schemes, and often answers without one.
fn secret(secret: &Secret) -> Access {
    let access = Access::secret(&secret.name, &secret.reason).optional();
    match &secret.kind {
        SecretKind::OAuth(provider) => access.oauth(provider),
        SecretKind::Bearer => access.bearer(),
        SecretKind::Header(name) => access.header(name),
        SecretKind::Basic => access.basic(),
        SecretKind::Query(key) => access.query(key),
        SecretKind::Cookie(_) => access.header("cookie"),
        SecretKind::Certificate => access,
    }
}
