//! The one place that sets up TLS.

use anyhow::Result;

/// An HTTP client on rustls that trusts the system's roots.
pub fn client() -> Result<reqwest::ClientBuilder> {
    // Fails only when a provider is installed already.
    _ = rustls::crypto::ring::default_provider().install_default();
    Ok(reqwest::Client::builder())
}
