//! Requests to a provider. They follow no redirect, and are bounded in time and size.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::{Client, Request, StatusCode, redirect};

use super::LoginError;
use crate::policy::Origin;
use crate::text::{one_line, shorten, size};
use crate::tls;

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 256 << 10;

pub struct Transport<'a> {
    /// By origin.
    pub ca_files: &'a BTreeMap<String, PathBuf>,
}

impl Transport<'_> {
    pub(super) async fn send(&self, request: Request) -> Result<(StatusCode, Vec<u8>), LoginError> {
        let origin = Origin::of(request.url()).ok_or(LoginError::Damaged)?;
        let exchange = async {
            let mut response = self.client(&origin)?.execute(request).await.map_err(explain)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(explain)? {
                body.extend_from_slice(&chunk);
                ensure!(body.len() <= MAX_REPLY_BYTES, "it sent more than {}", size(MAX_REPLY_BYTES as u64));
            }
            Ok((response.status(), body))
        };
        exchange.await.with_context(|| format!("the request to {origin} failed")).map_err(LoginError::unavailable)
    }

    fn client(&self, origin: &Origin) -> Result<Client> {
        let mut builder = match self.ca_files.get(&origin.to_string()) {
            Some(file) => {
                tls::client_trusting(&std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?)?
            }
            None => tls::client()?,
        };
        if origin.is_loopback() {
            builder = builder.no_proxy();
        }
        if !origin.is_tls() {
            // Plain HTTP needs no roots, which a small container lacks.
            builder = builder.tls_certs_only([]);
        }
        let builder = builder.redirect(redirect::Policy::none()).user_agent(tls::USER_AGENT);
        Ok(builder.connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT).build()?)
    }
}

fn explain(error: reqwest::Error) -> anyhow::Error {
    if tls::certificate_error(&error).is_some() {
        return tls::explain(error);
    }
    if error.is_timeout() {
        return anyhow::anyhow!("it timed out");
    }
    let root = tls::causes(&error).last().map(ToString::to_string).unwrap_or_default();
    anyhow::anyhow!("{}", shorten(&one_line(&root), 300))
}
