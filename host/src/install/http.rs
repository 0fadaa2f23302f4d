//! What every download has in common.

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::anyhow;
use reqwest::Client;
use reqwest::redirect::Policy;
use rustls::CertificateError;
use url::Url;

use crate::tls;

/// How long a server may say nothing. A slow download may take as long as it needs.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);

/// A server on this machine is reached without a proxy.
pub fn download_client(is_local: bool, redirects: Policy) -> anyhow::Result<Client> {
    let client = tls::client()?;
    let client = if is_local { client.no_proxy() } else { client };
    let client = client.user_agent(tls::USER_AGENT).connect_timeout(SILENCE_TIMEOUT).read_timeout(SILENCE_TIMEOUT);
    Ok(client.redirect(redirects).build()?)
}

/// Code may travel in the clear only where it does not leave this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Says plainly why a request got no answer.
pub fn explain(error: reqwest::Error) -> anyhow::Error {
    let server = error.url().map_or_else(|| "the server".to_owned(), |url| url.origin().ascii_serialization());
    if error.is_timeout() {
        let wait = humantime::format_duration(SILENCE_TIMEOUT);
        return anyhow!("{server} did not answer within {wait}; check the address and your network, and try again");
    }
    if tls::certificate_error(&error) == Some(&CertificateError::UnknownIssuer) {
        return tls::explain(error);
    }
    if !error.is_connect() {
        return error.without_url().into();
    }
    let mut io_errors = tls::causes(&error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == ErrorKind::ConnectionRefused) {
        return anyhow!("{server} refused the connection; start the server, or check the address and the port");
    }
    let cause = tls::causes(&error).last().map(ToString::to_string).unwrap_or_default();
    anyhow!(
        "cannot connect to {server} ({cause}); check the address, whether it is http:// or https://, and your network"
    )
}
