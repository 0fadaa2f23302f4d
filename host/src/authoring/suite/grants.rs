//! The config under which a test runs. The plugin gets the hosts and the model that it asks for,
//! since both are stand-ins, and only the files, variables and secrets that the suite lists.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::canned::RequestLine;
use super::file::{Suite, Test};
use crate::files::write_atomically;
use crate::model::{AccessKind, AccessRequest, Manifest, Object};
use crate::paths;
use crate::policy::{AskedHosts, HostPattern, Origin, RequestPattern, Scope};

/// The plugin's table. Each secret is written to a file in `scratch`.
pub fn table(manifest: &Manifest, suite: &Suite, test: &Test, project: &Path, scratch: &Path) -> Result<Value> {
    let settings: Object = suite.settings.clone().into_iter().chain(test.settings.clone()).collect();
    let asked = |kind: AccessKind| manifest.access.iter().filter(move |request| request.kind == kind);

    let whole_hosts = asked(AccessKind::Http).filter(|request| !request.is_by_path());
    let hosts = whole_hosts.flat_map(|request| match Scope::of(request, &settings) {
        Scope::Only(host) => vec![host.with_private().to_string()],
        Scope::Picked => vec!["*:*+private".into(), "http://*:*+private".into()],
        Scope::Invalid(_) => Vec::new(),
    });
    let listed = listed_requests(&AskedHosts::new(&manifest.access, &settings), test);
    let hosts: Vec<Value> = hosts.map(Value::from).chain(listed).collect();

    let mut secrets = Object::new();
    for (index, (name, value)) in suite.secrets.iter().enumerate() {
        let request = asked(AccessKind::Secret).find(|request| request.names(name));
        let request =
            request.with_context(|| format!("`secrets` lists {name}, but the plugin does not ask for that secret"))?;
        let Some(host) = destination(request, &settings, test) else { continue };
        let file = scratch.join(format!("secret-{index}"));
        write_atomically(&file, value.as_bytes())?;
        let scheme = request.detail("scheme").unwrap_or("bearer");
        let grant = json!({"host": host.to_string(), "scheme": scheme, "key": request.detail("key"), "file": file});
        secrets.insert(name.clone(), without_nulls(grant));
    }

    let within = |paths: &[_]| {
        Vec::from_iter(paths.iter().map(|path: &std::path::PathBuf| paths::normalize(&project.join(path))))
    };
    Ok(without_nulls(json!({
        "read": within(&suite.read),
        "write": within(&suite.write),
        "env": suite.env,
        "timeout": suite.timeout,
        "memory": suite.memory,
        "model": asked(AccessKind::Model).next().is_some(),
        "state": asked(AccessKind::State).next().is_some(),
        "hosts": hosts,
        "secrets": secrets,
        "settings": settings,
    })))
}

/// A request that must be granted by its path is, if the test answers it.
fn listed_requests(asked: &AskedHosts, test: &Test) -> Vec<Value> {
    let grant = |RequestLine { method, url }: &RequestLine| {
        let host = HostPattern::from(Origin::of(url)?).with_private();
        let pattern = RequestPattern::exactly(method, url)?;
        let is_needed = asked.go_by_path(&host) && asked.methods(&host).include(method.as_str());
        is_needed.then(|| json!({"host": host.to_string(), "allow": [pattern.to_string()]}))
    };
    test.http.iter().filter_map(|exchange| grant(&exchange.request)).collect()
}

/// Where the plugin leaves the choice to the user, it is the first host that the test answers for.
fn destination(request: &AccessRequest, settings: &Object, test: &Test) -> Option<Origin> {
    let scope = Scope::of(request, settings);
    if let Scope::Only(host) = &scope
        && let Some(origin) = host.origin()
    {
        return Some(origin);
    }
    let mut origins = test.http.iter().filter_map(|exchange| Origin::of(&exchange.request.url));
    origins.find(|origin| scope.overlaps(&origin.clone().into()))
}

/// TOML has none.
fn without_nulls(mut table: Value) -> Value {
    if let Some(fields) = table.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    table
}
