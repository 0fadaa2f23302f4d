//! The one place that sets up TLS.

use std::error::Error;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reqwest::{Certificate, ClientBuilder};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::paths;

pub const USER_AGENT: &str = concat!("cubby/", env!("CARGO_PKG_VERSION"));

/// Names a PEM file of CAs to trust besides the system's.
pub const CA_FILE_VARIABLE: &str = "CUBBY_CA_FILE";

pub type Cause<'a> = &'a (dyn Error + 'static);

/// An HTTP client on rustls that trusts the system's roots and the user's own, and heeds the proxy variables.
pub fn client() -> Result<ClientBuilder> {
    Ok(reqwest::Client::builder().tls_certs_merge(certificates(prepare()?)?))
}

/// The same, but it trusts only the CAs in this PEM text.
pub fn client_trusting(pem: &[u8]) -> Result<ClientBuilder> {
    prepare()?;
    let roots = parse_roots(&String::from_utf8_lossy(pem)).context("cannot use its CA")?;
    Ok(reqwest::Client::builder().tls_certs_only(certificates(roots)?))
}

fn certificates(roots: Vec<CertificateDer>) -> reqwest::Result<Vec<Certificate>> {
    roots.iter().map(|root| Certificate::from_der(root)).collect()
}

/// Installs the crypto provider and returns the user's own CAs, for a library that builds its own client.
pub fn prepare() -> Result<Vec<CertificateDer<'static>>> {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let Some(file) = std::env::var_os(CA_FILE_VARIABLE).filter(|file| !file.is_empty()) else { return Ok(Vec::new()) };
    let file = Path::new(&file);
    read_roots(file).with_context(|| format!("cannot use {CA_FILE_VARIABLE}, {}", file.display()))
}

pub fn read_roots(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    parse_roots(&std::fs::read_to_string(paths::from_command_line(file)?)?)
}

fn parse_roots(pem: &str) -> Result<Vec<CertificateDer<'static>>> {
    let pem = pem.trim_start_matches('\u{feff}');
    let roots = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>()?;
    ensure!(!roots.is_empty(), "it contains no PEM certificate");
    Ok(roots)
}

/// What was wrong with the server's certificate, if that is why a request failed.
pub fn certificate_error(error: &reqwest::Error) -> Option<&rustls::CertificateError> {
    causes(error).find_map(|cause| match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(fault)) => Some(fault),
        _ => None,
    })
}

/// A request's error and each of its causes. rustls's come inside I/O errors, whose `source` skips what they wrap.
pub fn causes(error: &reqwest::Error) -> impl Iterator<Item = Cause<'_>> {
    std::iter::successors(Some(error as Cause), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as Cause),
        None => cause.source(),
    })
}

/// Adds the remedy to the error of a request that met an unknown CA.
pub fn explain(error: reqwest::Error) -> anyhow::Error {
    if certificate_error(&error) != Some(&rustls::CertificateError::UnknownIssuer) {
        return error.into();
    }
    let server = error.url().map_or("the server", |url| url.authority().rsplit('@').next().unwrap_or_default());
    anyhow::anyhow!(
        "an unknown CA signed the certificate of {server}; to trust the CA, set {CA_FILE_VARIABLE} to its file"
    )
}
