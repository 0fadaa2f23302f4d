//! What a plugin asks for, and whether that fits what it imports.

use anyhow::Result;
use wasmparser::{Import, Parser, Payload};

use super::Finding;
use crate::model::{AccessKind, AccessRequest, Manifest, Methods, Placement};
use crate::oauth::Proposal;
use crate::policy::HostPattern;

/// Names that only componentize-py's and componentize-js's runtimes hold.
const INTERPRETERS: [&str; 2] = ["componentize_py_runtime", "StarlingMonkey"];

/// What a component's code can call. Its own list of imports says less: printing alone brings in
/// `wasi:filesystem`.
#[derive(Default)]
pub struct Imports {
    http: bool,
    files: bool,
    sockets: bool,
    /// An interpreter imports all of WASI, whatever its script does.
    has_interpreter: bool,
}

impl Imports {
    pub fn of(component: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(component);
        let mut imports =
            Self { has_interpreter: INTERPRETERS.iter().any(|name| text.contains(name)), ..Self::default() };
        for payload in Parser::new(0).parse_all(component) {
            let Payload::ImportSection(section) = payload? else { continue };
            for import in section.into_imports() {
                let Import { module, name, .. } = import?;
                imports.http |= module.starts_with("wasi:http/outgoing-handler");
                imports.files |= module.starts_with("wasi:filesystem/") && name.ends_with("-at");
                imports.sockets |= module.starts_with("wasi:sockets/") && name.starts_with("create-");
            }
        }
        Ok(imports)
    }
}

pub fn in_imports(manifest: &Manifest, imports: &Imports) -> Vec<Finding> {
    let asks = |kinds: &[AccessKind]| manifest.access.iter().any(|request| kinds.contains(&request.kind));
    let mut found = Vec::new();
    // Libraries often hold file code that never runs, such as a search for time zones.
    for (is_used, action, kinds, unasked) in [
        (imports.http, "send HTTP requests", &[AccessKind::Http][..], Finding::error as fn(String) -> Finding),
        (imports.files, "open files", &[AccessKind::Read, AccessKind::Write], Finding::warning),
    ] {
        let kind = kinds.iter().map(AccessKind::as_str).collect::<Vec<_>>().join("` or `");
        match (is_used, asks(kinds)) {
            (true, false) if !imports.has_interpreter => found.push(unasked(format!(
                "The plugin has code to {action} but does not ask for `{kind}` access, so each attempt will be denied."
            ))),
            (false, true) => found
                .push(Finding::warning(format!("The plugin asks for `{kind}` access but has no code to {action}."))),
            _ => {}
        }
    }
    if imports.sockets && !imports.has_interpreter {
        found.push(Finding::warning(
            "The plugin has code to open sockets, which Cubby never allows. Use the SDK's `http` module.".into(),
        ));
    }
    found
}

pub fn in_requests(manifest: &Manifest) -> Vec<Finding> {
    let mut found = Vec::new();
    for request in &manifest.access {
        let kind = &request.kind;
        if let Some(fault) = fault_in(request, manifest) {
            found.push(Finding::error(format!("The plugin's request for `{kind}` access cannot be granted: {fault}.")));
        }
        if request.reason.trim().is_empty() {
            found.push(Finding::warning(format!("The plugin's request for `{kind}` access gives the user no reason.")));
        }
    }
    found
}

fn fault_in(request: &AccessRequest, manifest: &Manifest) -> Option<String> {
    let is_declared =
        |name: &str| manifest.settings_schema.as_ref().is_some_and(|schema| !schema["properties"][name].is_null());
    if let Some(setting) = request.detail("setting").filter(|name| !is_declared(name)) {
        return Some(format!("the plugin has no setting named {setting}"));
    }
    if let Some(Err(error)) = request.detail("host").map(str::parse::<HostPattern>) {
        return Some(format!("{error:#}"));
    }
    match request.kind {
        AccessKind::Secret if request.detail("name").is_none() => Some("the secret has no name".into()),
        AccessKind::Secret if manifest.access.iter().all(|other| other.kind != AccessKind::Http) => {
            Some("a secret is only ever sent in an HTTP request, so ask for `http` access too".into())
        }
        AccessKind::Secret => {
            if let Err(error) = Proposal::of(request) {
                return Some(error.to_string());
            }
            Placement::new(request.detail("scheme")?, request.detail("key")).err().map(|error| error.to_string())
        }
        AccessKind::Read | AccessKind::Write => {
            let path = request.detail("path")?;
            // The plugin may be meant for another system than this one.
            let is_absolute = path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
            (!is_absolute).then(|| format!("the path {path} must be absolute, or start with ~"))
        }
        AccessKind::Http if request.methods() == Methods::NONE => {
            Some(r#"`methods` must be a list of 1 to 32 names, such as ["GET", "HEAD"]"#.into())
        }
        AccessKind::Http if request.details.get("by_path").is_some_and(|value| !value.is_boolean()) => {
            Some("`by_path` must be true or false".into())
        }
        AccessKind::Http | AccessKind::Env | AccessKind::Model | AccessKind::State => None,
        AccessKind::Unknown(_) => {
            Some("the supported kinds are read, write, http, secret, env, model and state".into())
        }
    }
}
