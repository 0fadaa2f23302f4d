//! Asks a provider for its addresses, by OpenID Connect Discovery or RFC 8414.

use anyhow::{Context, Result, bail, ensure};
use http::header::ACCEPT;
use http::{HeaderValue, Method};
use reqwest::Request;
use serde_json::Value;
use url::Url;

use super::{Addresses, ClientAuth, Transport, parse_address};
use crate::text::{one_line, shorten};

pub struct Discovery {
    /// Tried in turn.
    pub documents: Vec<Url>,
    issuer: Option<Url>,
}

impl Discovery {
    pub fn of(named: &Addresses) -> Option<Self> {
        let Some(issuer) = &named.issuer else {
            return Some(Self { documents: vec![named.discovery.clone()?], issuer: None });
        };
        let path = issuer.path().trim_end_matches('/');
        if path.contains("/.well-known/") {
            return Some(Self { documents: vec![issuer.clone()], issuer: None });
        }
        let paths = [
            format!("{path}/.well-known/openid-configuration"),
            format!("/.well-known/oauth-authorization-server{path}"),
        ];
        let documents = paths.map(|path| {
            let mut document = issuer.clone();
            document.set_path(&path);
            document
        });
        Some(Self { documents: documents.into(), issuer: Some(issuer.clone()) })
    }

    /// With the way to send the client's secret, if the provider takes only one.
    pub async fn fetch(&self, transport: &Transport<'_>) -> Result<(Addresses, Option<ClientAuth>)> {
        let mut answers = Vec::new();
        for url in &self.documents {
            let mut request = Request::new(Method::GET, url.clone());
            request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
            let (status, body) = transport.send(request).await?;
            let document: Value = serde_json::from_slice(&body).unwrap_or_default();
            if status.is_success() && document["token_endpoint"].is_string() {
                return self.read(&document).with_context(|| format!("cannot use {url}"));
            }
            answers.push(format!("{url} answered {}", status.as_u16()));
        }
        bail!(
            "found no discovery document: {}. Give the addresses with --token-url and the related flags",
            answers.join(", and ")
        )
    }

    fn read(&self, document: &Value) -> Result<(Addresses, Option<ClientAuth>)> {
        if let Some(issuer) = &self.issuer {
            let claimed = document["issuer"].as_str().unwrap_or_default();
            let trimmed = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
            ensure!(
                Url::parse(claimed).is_ok_and(|claimed| trimmed(&claimed) == trimmed(issuer)),
                "it is for the issuer \"{}\". Pass that issuer, or the URL of the discovery document, to --issuer",
                shorten(&one_line(claimed), 200)
            );
        }
        let address = |key: &str| document[key].as_str().map(parse_address).transpose().context(format!("its {key}"));
        let addresses = Addresses {
            authorization: address("authorization_endpoint")?,
            device: address("device_authorization_endpoint")?,
            token: address("token_endpoint")?,
            ..Addresses::default()
        };
        let methods = document["token_endpoint_auth_methods_supported"].as_array();
        let takes = |method: &str| methods.is_some_and(|methods| methods.iter().any(|listed| listed == method));
        let client_auth = match (takes("client_secret_basic"), takes("client_secret_post")) {
            (true, false) => Some(ClientAuth::Basic),
            (false, true) => Some(ClientAuth::Body),
            _ => None,
        };
        Ok((addresses, client_auth))
    }
}
