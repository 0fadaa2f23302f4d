//! Takes the user through a flow.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, anyhow};
use url::Url;

use crate::cli::terminal;
use crate::oauth::{Callback, Choices, Flow, Provider, Registration, Tokens};
use crate::text::{one_line, shorten};

/// Notes in `registration` how the provider took the client's secret.
pub async fn run(
    registration: &mut Registration,
    choices: &Choices,
    timeout: humantime::Duration,
    wants_browser: bool,
) -> Result<Tokens> {
    let provider = Provider::new(registration);
    let flow = async {
        match registration.flow {
            Flow::Code => {
                let callback = Callback::listen(choices).await?;
                terminal::warn(&format!("The provider must allow the redirect URI {}", callback.redirect_uri));
                provider
                    .authorization_code(&callback, |page| show("Open this page to sign in", page, wants_browser))
                    .await
            }
            Flow::Device => {
                let show_code = |page: &Url, code: &str| {
                    let code = one_line(code);
                    show(&format!("Open this page, and enter the code {}", shorten(&code, 100)), page, wants_browser);
                };
                provider
                    .device(show_code, |error| terminal::warn(&format!("Warning: {error}. Cubby keeps trying.")))
                    .await
            }
            Flow::ClientCredentials => Ok(provider.client_credentials().await?),
        }
    };
    let late = || Err(anyhow!("sign-in timed out after {timeout}. To wait longer, use --timeout"));
    let outcome = tokio::time::timeout(*timeout, flow).await.unwrap_or_else(|_| late());
    let with_poll_failure = |error: anyhow::Error| match provider.poll_failure() {
        Some(failure) => anyhow!("{error:#}. The last error from the token endpoint was: {failure}"),
        None => error,
    };
    let tokens = outcome
        .map_err(with_poll_failure)
        .map_err(|error| error.context("the login failed, and nothing was changed"))?;
    registration.client_auth = provider.client_auth();
    Ok(tokens)
}

fn show(instruction: &str, page: &Url, wants_browser: bool) {
    terminal::report(&format!("{instruction}:\n  {page}"));
    if wants_browser && stdin().is_terminal() && stderr().is_terminal() && open::that_detached(page.as_str()).is_err() {
        terminal::warn("Cubby could not start a browser, so open the page yourself.");
    }
}
