//! Stands in for the network. It sees a request as a server would, with the secrets added.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Method, Request, Response};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::verdict::difference;
use crate::sandbox::ConnectionFailure;
use crate::text::shorten;

/// One `[[test.http]]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exchange {
    pub request: RequestLine,
    #[serde(default)]
    expect: ExpectedRequest,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    json: Option<Value>,
    body: Option<String>,
    /// Fails the request with this text, as a broken connection would.
    fail: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExpectedRequest {
    headers: BTreeMap<String, String>,
    json: Option<Value>,
    body: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct RequestLine {
    pub method: Method,
    pub url: Url,
}

impl TryFrom<String> for RequestLine {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = || {
            let (method, url) = text.trim().split_once(' ')?;
            let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
            Some(Self { method: method.to_ascii_uppercase().parse().ok()?, url })
        };
        parse().ok_or("write a request as a method and a URL, such as \"GET https://api.example.com/items\"")
    }
}

impl RequestLine {
    /// The order and the escaping of a query do not count.
    fn matches(&self, request: &Request<Bytes>) -> bool {
        let parts = |url: &Url| {
            let mut query: Vec<_> = url.query_pairs().into_owned().collect();
            query.sort();
            (url.origin(), url.path().to_owned(), query)
        };
        self.method == request.method()
            && Url::parse(&request.uri().to_string()).is_ok_and(|url| parts(&url) == parts(&self.url))
    }
}

impl Exchange {
    pub fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        self.json.iter_mut().chain(&mut self.expect.json)
    }

    pub fn response(&self) -> anyhow::Result<Response<Bytes>> {
        let given = [self.json.is_some(), self.body.is_some(), self.fail.is_some()];
        anyhow::ensure!(given.iter().filter(|given| **given).count() <= 1, "set only one of `json`, `body` and `fail`");
        let mut response = Response::builder().status(self.status.unwrap_or(200));
        for (name, value) in &self.headers {
            response = response.header(name, value);
        }
        if self.json.is_some() && !self.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
            response = response.header("content-type", "application/json");
        }
        let body = self.json.as_ref().map(Value::to_string).or_else(|| self.body.clone());
        Ok(response.body(body.unwrap_or_default().into())?)
    }

    fn faults_in(&self, request: &Request<Bytes>) -> Vec<String> {
        let mut faults = Vec::new();
        for (name, wanted) in &self.expect.headers {
            match request.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes())) {
                Some(value) if value == *wanted => {}
                Some(value) => faults.push(format!("expected the header {name} to be {wanted:?}, but it is {value:?}")),
                None => faults.push(format!("expected the header {name}, but it was not sent")),
            }
        }
        let body = String::from_utf8_lossy(request.body());
        if let Some(wanted) = self.expect.body.as_ref().filter(|wanted| **wanted != body) {
            faults.push(format!("expected the body {wanted:?}, but it is {:?}", shorten(&body, 500)));
        }
        if let Some(wanted) = &self.expect.json {
            faults.extend(difference(
                "json",
                wanted,
                &serde_json::from_str(&body).unwrap_or_else(|_| body.as_ref().into()),
            ));
        }
        faults
    }
}

/// The responses that the running test has left, and what went wrong with its requests.
#[derive(Default)]
pub struct Server {
    unused: Vec<Exchange>,
    faults: Vec<String>,
}

impl Server {
    pub fn new(exchanges: &[Exchange]) -> Self {
        Self { unused: exchanges.to_vec(), faults: Vec::new() }
    }

    /// Uses up the first response that fits, so that a retry can get another.
    pub fn answer(&mut self, request: &Request<Bytes>) -> Result<Response<Bytes>, ConnectionFailure> {
        let line = format!("{} {}", request.method(), request.uri());
        let Some(index) = self.unused.iter().position(|exchange| exchange.request.matches(request)) else {
            let fault = format!("{line} has no [[test.http]] left to answer it");
            if !self.faults.contains(&fault) {
                self.faults.push(fault);
            }
            return Err(ConnectionFailure("the test has no response for it".into()));
        };
        let exchange = self.unused.remove(index);
        self.faults.extend(exchange.faults_in(request).iter().map(|fault| format!("{line}: {fault}")));
        match exchange.fail {
            Some(reason) => Err(ConnectionFailure(reason)),
            None => exchange.response().map_err(|error| ConnectionFailure(error.to_string())),
        }
    }

    pub fn into_faults(self) -> impl Iterator<Item = String> {
        let unused = self
            .unused
            .into_iter()
            .map(|Exchange { request, .. }| format!("{} {} was never requested", request.method, request.url));
        self.faults.into_iter().chain(unused)
    }
}
