//! A small HTTP client for the hosts that the user granted. Cubby adds any secret on the way out.
//!
//! ```no_run
//! # use cubby_sdk::{http, serde_json::Value};
//! # fn main() -> cubby_sdk::Result<()> {
//! let found: Value = http::get("https://api.example.com/search").query("q", "wasm").send()?.success()?.json()?;
//! # Ok(()) }
//! ```

mod streaming;

use std::borrow::Cow;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::streaming::{Pending, Streaming};
use crate::{Error, Result, host};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
pub(crate) const SOCKET_DOMAIN: &str = ".socket.invalid";
const MAX_REDIRECTS: usize = 5;
const QUOTED_CHARACTERS: usize = 300;

/// Starts a GET request.
pub fn get(url: impl Into<String>) -> Request {
    Request::new("GET", url)
}

/// Starts a POST request.
pub fn post(url: impl Into<String>) -> Request {
    Request::new("POST", url)
}

/// Escapes text for use as one segment of a URL's path.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The start of the URLs that reach the Unix socket at this absolute path. Add a request's path to it.
pub fn socket(path: &str) -> String {
    let digits: String = path.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("http://{digits}{SOCKET_DOMAIN}")
}

/// A request that has not been sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// With its query.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// Empty if there is none.
    pub body: Vec<u8>,
    /// The longest wait for the next part of the response.
    pub timeout: Option<Duration>,
}

impl Request {
    /// Starts a request with any method.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self {
            method: method.to_ascii_uppercase(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            timeout: None,
        }
    }

    /// Adds a query parameter, escaped.
    pub fn query(mut self, key: &str, value: impl ToString) -> Self {
        // A fragment is never sent, and would swallow the parameter.
        let url = self.url.split('#').next().unwrap_or_default();
        let separator = if url.contains('?') { '&' } else { '?' };
        self.url = format!("{url}{separator}{}={}", escape(key), escape(&value.to_string()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets the body to a value's JSON.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Gives up if the server is silent for this long. By default, that is the rest of the call.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sends the request and reads the whole response, whatever its status.
    ///
    /// A GET follows up to five redirects. Each host on the way needs its own grant.
    pub fn send(mut self) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.start()?.wait()?.into_response()?;
            let redirected = self.method == "GET" && matches!(response.status, 301..=303 | 307 | 308);
            match response.header("location").filter(|_| redirected) {
                Some(location) => self.redirect(location),
                None => return Ok(response),
            }
        }
        Err(Error::failed(format!("{} redirects more than {MAX_REDIRECTS} times.", self.url)))
    }

    /// Sends the request without waiting, so that several can be under way. It follows no redirect.
    pub fn start(&self) -> Result<Pending> {
        host::start(self).map(Pending)
    }

    fn redirect(&mut self, location: &str) {
        let old_origin = origin(&self.url).to_owned();
        let path = self.url.split(['?', '#']).next().unwrap_or_default();
        self.url = if location.starts_with("http://") || location.starts_with("https://") {
            location.to_owned()
        } else if location.starts_with("//") {
            format!("{}:{location}", old_origin.split(':').next().unwrap_or_default())
        } else if location.starts_with('/') {
            format!("{old_origin}{location}")
        } else if location.starts_with('?') {
            format!("{path}{location}")
        } else {
            let folder = path[old_origin.len()..].rsplit_once('/').map_or("", |(folder, _)| folder);
            format!("{old_origin}{folder}/{location}")
        };
        if origin(&self.url) != old_origin {
            self.headers.retain(|(name, _)| !["authorization", "cookie"].contains(&name.to_ascii_lowercase().as_str()));
        }
    }
}

fn origin(url: &str) -> &str {
    let host_start = url.find("://").map_or(0, |at| at + 3);
    &url[..url[host_start..].find(['/', '?', '#']).map_or(url.len(), |at| host_start + at)]
}

fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// A whole response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// The raw bytes.
    pub body: Vec<u8>,
}

impl Response {
    /// A response for a test to answer with.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    /// The first header with this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// The response if its status is 2xx, else an error that quotes the start of its body.
    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let start: String = self.text().chars().take(QUOTED_CHARACTERS).collect();
        Err(Error::failed(format!("The server answered {}: {}", self.status, start.trim())))
    }

    /// The body as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body, parsed as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::failed(format!("The response is not the JSON that was expected: {error}")))
    }
}
