//! Turns the client's errors into `wasi:http`'s.

use std::io::{self, ErrorKind};

use wasmtime_wasi_http::Error;

use super::clients::LookupError;
use super::credentials::Credentials;
use super::traffic::RequestPermit;
use crate::policy::Denial;
use crate::text::shorten;
use crate::tls::{CA_FILE_VARIABLE, Cause, causes};

pub fn translate(permit: &RequestPermit, error: reqwest::Error, credentials: &Credentials) -> Error {
    // The URL may hold a secret.
    let error = error.without_url();
    if let Some(known) = causes(&error).find_map(|cause| recognise(permit, cause)) {
        return known;
    }
    if error.is_timeout() {
        return Error::ConnectionTimeout;
    }
    let root = causes(&error).last().map(ToString::to_string).unwrap_or_default();
    Error::InternalError(Some(shorten(&credentials.scrub(&root), 300).into_owned()))
}

fn recognise(permit: &RequestPermit, cause: Cause<'_>) -> Option<Error> {
    match cause.downcast_ref() {
        Some(LookupError::NotFound) => return Some(Error::DnsError { rcode: None, info_code: None }),
        Some(LookupError::Private) => {
            permit.call().deny(permit.call().plugin.permissions.network().private_denial(&permit.origin));
            return Some(Error::DestinationIpProhibited);
        }
        None => {}
    }
    match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(fault)) => {
            let reason = match fault {
                rustls::CertificateError::UnknownIssuer => {
                    format!(
                        "an unknown CA signed its certificate; to trust the CA, set {CA_FILE_VARIABLE} to its file, or give the host's grant a `ca_file`"
                    )
                }
                fault => format!("its certificate is not valid: {}", shorten(&fault.to_string(), 300)),
            };
            permit.call().deny(Denial::absolute(format!("reach {}", permit.origin), reason));
            return Some(Error::TlsCertificateError);
        }
        Some(rustls::Error::InvalidMessage(_)) => {
            return Some(Error::InternalError(Some(
                "the server does not use TLS, so its address may need http://".into(),
            )));
        }
        Some(_) => return Some(Error::TlsProtocolError),
        None => {}
    }
    if let Some(Error::HttpRequestBodySize(limit)) = cause.downcast_ref() {
        return Some(Error::HttpRequestBodySize(*limit));
    }
    let is_socket = permit.origin.socket().is_some();
    let reason = match cause.downcast_ref::<io::Error>()?.kind() {
        ErrorKind::ConnectionRefused => return Some(Error::ConnectionRefused),
        ErrorKind::NotFound if is_socket => "there is no such socket",
        ErrorKind::PermissionDenied if is_socket => {
            "the user who runs Cubby may not open this socket. Add them to the socket's group, and log in again"
        }
        _ => return None,
    };
    Some(Error::InternalError(Some(reason.into())))
}

/// For the audit log, so it holds nothing of the request.
pub fn outcome(error: &Error) -> &'static str {
    match error {
        Error::ConnectionTimeout | Error::ConnectionReadTimeout => "timed out",
        Error::ConnectionRefused => "refused",
        Error::DnsError { .. } => "not found",
        Error::DestinationIpProhibited | Error::ConfigurationError | Error::HttpRequestDenied => "not sent",
        Error::TlsCertificateError => "not trusted",
        _ => "failed",
    }
}
