//! Swaps a secret's placeholder for its value, in the one part of a request that its grant names.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::Entry;
use http::{HeaderName, HeaderValue};
use url::form_urlencoded;

use super::escape::escape;
use crate::model::RequestPart;
use crate::policy::basic_login;

pub struct Swap {
    pub part: RequestPart,
    pub placeholder: String,
    pub secret: String,
}

impl Swap {
    /// Gives each encoded login that now holds the secret. Only the first placeholder of a value is swapped.
    pub fn apply(&self, request: &mut reqwest::Request) -> Result<Vec<String>> {
        match &self.part {
            RequestPart::Header(name) => self.in_header(request, name),
            RequestPart::Query(key) => {
                self.in_query(request, key);
                Ok(Vec::new())
            }
        }
    }

    fn in_header(&self, request: &mut reqwest::Request, name: &HeaderName) -> Result<Vec<String>> {
        let Entry::Occupied(mut header) = request.headers_mut().entry(name) else { return Ok(Vec::new()) };
        let value = header.get_mut();
        let text = String::from_utf8_lossy(value.as_bytes()).into_owned();
        let mut logins = Vec::new();
        let swapped = match basic_login(&text).filter(|login| login.contains(&self.placeholder)) {
            Some(login) => {
                let encoded = BASE64_STANDARD.encode(login.replacen(&self.placeholder, &self.secret, 1));
                logins.push(encoded.clone());
                format!("Basic {encoded}")
            }
            None if text.contains(&self.placeholder) => text.replacen(&self.placeholder, &self.secret, 1),
            None => return Ok(logins),
        };
        *value = HeaderValue::from_bytes(swapped.as_bytes())?;
        value.set_sensitive(true);
        Ok(logins)
    }

    /// The other pairs keep their spelling.
    fn in_query(&self, request: &mut reqwest::Request, key: &str) {
        let Some(query) = request.url().query() else { return };
        let mut pairs: Vec<String> = query.split('&').map(str::to_owned).collect();
        for pair in &mut pairs {
            let Some((name, value)) = form_urlencoded::parse(pair.as_bytes()).next() else { continue };
            if name == key && value.contains(&self.placeholder) {
                // The whole value is encoded again, so that no `;` in it can start another parameter.
                *pair = format!("{}={}", escape(key), escape(&value.replacen(&self.placeholder, &self.secret, 1)));
                break;
            }
        }
        request.url_mut().set_query(Some(&pairs.join("&")));
    }
}
