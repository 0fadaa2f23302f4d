//! A document's security schemes, as the secrets that its plugin asks for.

use cubby_sdk::OAuth;
use url::Url;

use super::documents::Node;
use super::names::Names;
use super::operation::Definition;
use super::parameters::is_header_name;
use crate::api::{READING_METHODS, Secret, SecretKind, Server, Skipped};
use crate::text;

/// A plugin may make 64 requests for access.
const MAX_SECRETS: usize = 40;
const MAX_SCOPES: usize = 100;

#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("Cubby cannot sign in with {0:?}")]
    Kind(String),
    #[error("it does not name the header, query key or cookie that holds the key")]
    Place,
    #[error("there are more than {MAX_SECRETS} schemes")]
    TooMany,
}

pub fn secrets(root: Node, operations: &[Definition], servers: &[Server], skipped: &mut Vec<Skipped>) -> Vec<Secret> {
    let schemes =
        root.get("components").get("securitySchemes").fields().chain(root.get("securityDefinitions").fields());
    let mut names = Names::default();
    let mut secrets = Vec::new();
    for (name, scheme) in schemes {
        let found = if secrets.len() < MAX_SECRETS { kind(scheme, servers) } else { Err(Unusable::TooMany) };
        match found {
            Ok((mut kind, hint)) => {
                if let SecretKind::OAuth(provider) = &mut kind {
                    provider.scopes = reading_scopes(root, operations, name);
                }
                let description = text::one_line(scheme.get("description").text(), 200);
                let reason = if description.is_empty() { "Signs in to the API." } else { &description };
                let reason = format!("{reason}{hint}");
                secrets.push(Secret { name: names.secret(name), scheme: name.into(), reason, kind });
            }
            Err(error) => {
                let name = format!("The security scheme {}", text::one_line(name, 60));
                skipped.push(Skipped { name, reason: error.to_string() });
            }
        }
    }
    // Cubby suggests the first when the API refuses a request.
    secrets.sort_by_key(|secret| match secret.kind {
        SecretKind::OAuth(_) | SecretKind::Bearer => 0,
        SecretKind::Header(_) => 1,
        _ => 2,
    });
    // Many documents, GitHub's among them, leave their logins out.
    if !secrets.iter().any(|secret| matches!(secret.kind, SecretKind::OAuth(_) | SecretKind::Bearer)) {
        let reason = "Signs in with a token, if the API takes one that its document does not mention.".into();
        secrets.push(Secret { name: names.secret("token"), scheme: String::new(), reason, kind: SecretKind::Bearer });
    }
    secrets
}

/// With a hint for the person who types the value.
fn kind(scheme: Node, servers: &[Server]) -> Result<(SecretKind, String), Unusable> {
    let lowercase = |key: &str| scheme.get(key).text().to_ascii_lowercase();
    let kind = match (lowercase("type").as_str(), lowercase("scheme").as_str()) {
        ("basic", _) | ("http", "basic") => SecretKind::Basic,
        ("http", "bearer") => SecretKind::Bearer,
        ("http", other @ ("digest" | "negotiate" | "ntlm")) => return Err(Unusable::Kind(other.into())),
        ("http", _) => {
            let hint = format!(" Start it with the word {}.", text::one_line(scheme.get("scheme").text(), 30));
            return Ok((SecretKind::Header("Authorization".into()), hint));
        }
        ("apikey", _) => return api_key(scheme.get("name").text(), &lowercase("in")),
        ("oauth2" | "openidconnect", _) => provider(scheme, servers).map_or(SecretKind::Bearer, SecretKind::OAuth),
        ("mutualtls", _) => return Ok((SecretKind::Certificate, " Grant it with --scheme certificate.".into())),
        (other, _) => return Err(Unusable::Kind(text::one_line(other, 30))),
    };
    Ok((kind, String::new()))
}

fn api_key(name: &str, location: &str) -> Result<(SecretKind, String), Unusable> {
    match location {
        "header" if is_header_name(name) => Ok((SecretKind::Header(name.into()), String::new())),
        "query" if !name.is_empty() => Ok((SecretKind::Query(name.into()), String::new())),
        "cookie" if is_header_name(name) => Ok((SecretKind::Cookie(name.into()), format!(" Give it as {name}=VALUE."))),
        _ => Err(Unusable::Place),
    }
}

/// `None` for the implicit and password flows, whose tokens the user must get elsewhere.
fn provider(scheme: Node, servers: &[Server]) -> Option<OAuth> {
    let flow = |name: &str, swagger_name: &str| {
        if scheme.get("flow").text() == swagger_name { scheme } else { scheme.get("flows").get(name) }
    };
    let code = flow("authorizationCode", "accessCode");
    let device = scheme.get("flows").get("deviceAuthorization");
    let credentials = flow("clientCredentials", "application");
    let address = |node: Node, key: &str| from_server(node.get(key).text().trim(), servers);
    let first = |key: &str| [code, device, credentials].into_iter().find_map(|flow| address(flow, key));

    let mut provider = OAuth::default();
    provider.authorization_url = address(code, "authorizationUrl");
    provider.device_authorization_url = address(device, "deviceAuthorizationUrl");
    provider.token_url = first("tokenUrl");
    provider.refresh_url = first("refreshUrl");
    provider.discovery_url = address(scheme, "openIdConnectUrl");
    (provider.token_url.is_some() || provider.discovery_url.is_some()).then_some(provider)
}

/// A relative address becomes a path from the root of the API's host.
fn from_server(address: &str, servers: &[Server]) -> Option<String> {
    if address.is_empty() {
        return None;
    }
    if address.starts_with('/') || address.contains("://") {
        return Some(address.into());
    }
    let server = format!("{}/", servers.first()?.url.trim_end_matches('/'));
    let url = Url::parse("https://host.invalid").ok()?.join(&server).ok()?.join(address).ok()?;
    Some(url[url::Position::BeforePath..].into())
}

/// The names of those that the document gives for an operation.
pub fn of_operation(root: Node, operation: Node, secrets: &[Secret]) -> Vec<String> {
    let requirements = requirements(root, operation);
    let is_named = |secret: &&Secret| requirements.items().any(|one| one.value.get(&secret.scheme).is_some());
    secrets.iter().filter(is_named).map(|secret| secret.name.clone()).collect()
}

fn requirements<'a>(root: Node<'a>, operation: Node<'a>) -> Node<'a> {
    let own = operation.get("security");
    if own.value.is_array() { own } else { root.get("security") }
}

/// Few scopes that are enough for every operation that reads.
fn reading_scopes(root: Node, operations: &[Definition], scheme: &str) -> Vec<String> {
    let mut scopes: Vec<String> = Vec::new();
    for operation in operations.iter().filter(|operation| READING_METHODS.contains(&operation.method)) {
        let requirements = requirements(root, operation.node);
        let choices =
            requirements.items().map(|requirement| requirement.get(scheme)).filter(|one| one.value.is_array());
        let choices = choices.map(|choice| choice.items().map(Node::text).collect::<Vec<_>>());
        let cost = |choice: &Vec<&str>| {
            let new: Vec<_> = choice.iter().filter(|scope| !scopes.iter().any(|held| held == **scope)).collect();
            (new.iter().filter(|scope| !scope.to_lowercase().contains("read")).count(), new.len())
        };
        for scope in choices.min_by_key(cost).unwrap_or_default() {
            if scopes.len() < MAX_SCOPES && !scope.is_empty() && !scopes.iter().any(|held| held == scope) {
                scopes.push(scope.into());
            }
        }
    }
    scopes
}
