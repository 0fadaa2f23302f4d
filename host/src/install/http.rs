//! What every download has in common.

use std::net::IpAddr;
use std::time::Duration;

use url::Url;

/// How long a server may say nothing. A slow download may take as long as it needs.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);

pub const USER_AGENT: &str = concat!("cubby/", env!("CARGO_PKG_VERSION"));

/// Code may travel in the clear only where it does not leave this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
