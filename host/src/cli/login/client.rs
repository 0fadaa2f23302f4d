//! The id and the secret of the application that is registered with the provider. The secret is never an argument.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, Result, bail, ensure};

use super::flags::ProviderFlags;
use crate::cli::terminal;
use crate::oauth::{Callback, Choices, Flow, Registration};
use crate::policy::SecretSource;

const MAX_SECRET_BYTES: u64 = 16 << 10;
const HOW_TO_GIVE: &str = "Pass it with --client-secret-env VARIABLE or --client-secret-stdin";

pub fn ask_id(flow: Flow, choices: &Choices) -> Result<String> {
    let uri = Callback::uri(choices, choices.port.filter(|port| *port != 0))?;
    let redirect = match flow {
        Flow::Code => format!(", with the redirect URI {uri}"),
        _ => String::new(),
    };
    let advice = format!("Register an application with the provider{redirect}");
    ensure!(stdin().is_terminal(), "the login needs a client id. {advice}, and pass its id with --client-id");
    let id = terminal::ask(&format!("{advice}.\nIts client id:"))?;
    id.filter(|id| !id.is_empty()).context("no client id was given, so nothing was changed")
}

/// `may_ask` is false where there is likely none, as for a plugin's own public client.
pub fn secret(
    flags: &ProviderFlags,
    new: &Registration,
    earlier: Option<&Registration>,
    may_ask: bool,
) -> Result<Option<String>> {
    let is_required = new.flow == Flow::ClientCredentials;
    if let Some(variable) = &flags.client_secret_env {
        let source = SecretSource::variable(variable).ok();
        return source
            .context("--client-secret-env takes the name of an environment variable, not its value")?
            .read()
            .map(Some);
    }
    let earlier = earlier.filter(|earlier| earlier.client_id == new.client_id && !flags.client_secret_stdin);
    if let Some(earlier) = earlier {
        match &earlier.client_secret {
            Some(secret) if is_sent_to_no_new_address(earlier, new) => return Ok(Some(secret.clone())),
            Some(_) if stdin().is_terminal() => return read(is_required),
            Some(_) => bail!("the stored client secret is not sent to new addresses. {HOW_TO_GIVE}"),
            None if !is_required => return Ok(None),
            None => {}
        }
    }
    let should_read = flags.client_secret_stdin || is_required || (may_ask && stdin().is_terminal());
    if should_read { read(is_required) } else { Ok(None) }
}

fn is_sent_to_no_new_address(earlier: &Registration, new: &Registration) -> bool {
    // The device address gets the secret too. It may be new, on the same server as the token address.
    let device_url = new.start_url.as_ref().filter(|_| new.flow == Flow::Device);
    let knows_device_url =
        device_url.is_none_or(|url| earlier.start_url.as_ref() == Some(url) || url.origin() == new.token_url.origin());
    let knows_refresh_url = new.refresh_url.is_none() || new.refresh_url == earlier.refresh_url;
    new.token_url == earlier.token_url && knows_refresh_url && knows_device_url
}

fn read(is_required: bool) -> Result<Option<String>> {
    let mut text = String::new();
    if stdin().is_terminal() {
        let none = if is_required { "" } else { "; Enter for none" };
        text = rpassword::prompt_password(format!("Type the client secret (it is not shown{none}): "))?;
    } else {
        stdin().take(MAX_SECRET_BYTES + 1).read_to_string(&mut text).context("cannot read the client secret")?;
    }
    ensure!(text.len() as u64 <= MAX_SECRET_BYTES, "the client secret is longer than {MAX_SECRET_BYTES} bytes");
    let secret = text.trim_start_matches('\u{feff}').trim();
    ensure!(
        !is_required || !secret.is_empty(),
        "the client credentials flow needs the client secret. {HOW_TO_GIVE}. To sign in as a user instead, pass \
         --authorization-url"
    );
    Ok((!secret.is_empty()).then(|| secret.to_owned()))
}
