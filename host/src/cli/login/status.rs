//! Describes logins, without their tokens.

use super::target::holder;
use crate::cli::installed::Installed;
use crate::oauth::{Flow, Holder, Registration, StoredLogin};
use crate::text::one_line;

const HOW_TO_LAST: &str = "Many providers give one only for the scope offline_access (add it to your others with \
    --scope), or with --parameter access_type=offline.";

/// One paragraph for each of the plugin's logins.
pub fn describe_logins(installed: &Installed) -> Vec<String> {
    let secrets = installed.plugin.permissions().network().secrets();
    let holders = secrets.iter().filter_map(|(secret, grant)| holder(installed, secret, grant));
    let describe = |holder: Holder| {
        let words = ["login", holder.plugin, "--secret", holder.secret];
        let remedy =
            format!("Log in again with: {}", installed.options.command(&words, installed.plugin.origin.file()));
        let state = match holder.read() {
            Ok(login) if login.tokens.has_expired() && !login.can_refresh() => format!("It has expired. {remedy}"),
            Ok(login) => format!("{}\n{}", lifetime(&login), terms(&login.registration).join("\n")),
            Err(error) if error.needs_new_login() => format!("It is not used, as {error}. {remedy}"),
            Err(error) => format!("It is not used: {error}."),
        };
        format!("{}, for {}. {state}", holder.secret, holder.grant.host)
    };
    holders.map(describe).collect()
}

pub fn lifetime(login: &StoredLogin) -> String {
    match (login.can_refresh(), login.tokens.expires_at) {
        (true, _) => "Cubby refreshes the token when it needs to.".into(),
        (false, Some(end)) => format!("There is no refresh token, so it ends at {end:.0}. {HOW_TO_LAST}"),
        (false, None) => "There is no refresh token, so it lasts for as long as the host accepts it.".into(),
    }
}

/// What the user agrees to, a line each.
pub fn terms(registration: &Registration) -> Vec<String> {
    let Registration { flow, start_url, token_url, refresh_url, client_id, scopes, parameters, .. } = registration;
    let (flow, start) = match flow {
        Flow::Code => ("authorization code with PKCE", "Authorization address"),
        Flow::Device => ("device code", "Device address"),
        Flow::ClientCredentials => ("client credentials", ""),
    };
    let mut lines = vec![format!("Flow: {flow}")];
    if let Some(url) = start_url {
        lines.push(format!("{start}: {url}"));
    }
    lines.push(format!("Token address: {token_url}"));
    if let Some(url) = refresh_url {
        lines.push(format!("Refresh address: {url}"));
    }
    lines.push(format!("Client id: {client_id}"));
    lines.push(format!(
        "Scopes: {}",
        if scopes.is_empty() { "the provider's default".into() } else { scopes.join(" ") }
    ));
    lines.extend(parameters.iter().map(|(key, value)| format!("Parameter: {key}={value}")));
    lines.iter().map(|line| one_line(line)).collect()
}
