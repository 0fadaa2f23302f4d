//! Puts secrets into a request, and keeps them out of what comes back to the guest.

mod aws;
mod echoes;
mod escape;
mod headers;
mod login;
mod mask;
mod swap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue};
use url::form_urlencoded;

use self::aws::Signer;
use self::echoes::Echoes;
use self::escape::escape;
use self::headers::set_header;
use self::login::Part;
pub use self::login::{CommandOutputs, Login};
pub use self::mask::Mask;

const REDACTED: &str = "REDACTED";

/// What one request carries.
#[derive(Default)]
pub struct Credentials {
    echoes: Echoes,
    /// The client's certificate and key, as PEM.
    pub identity: Option<Vec<u8>>,
    /// The CAs to trust in place of all others, as PEM.
    pub ca: Option<Vec<u8>>,
    /// A signature covers all else, so it is made last.
    pub signer: Option<Signer>,
}

impl Credentials {
    /// Adds a login, in place of anything that the guest put there.
    pub fn add(&mut self, login: &Login, request: &mut reqwest::Request) -> Result<()> {
        for part in &login.0 {
            match part {
                Part::Bearer(token) => {
                    set_header(request, AUTHORIZATION, &format!("Bearer {token}"))?;
                    self.echoes.add_token("Bearer ", token);
                }
                Part::Basic(login) => {
                    let encoded = BASE64_STANDARD.encode(login);
                    set_header(request, AUTHORIZATION, &format!("Basic {encoded}"))?;
                    self.echoes.add_encoded(encoded);
                    self.echoes.add_login(login);
                }
                Part::Header(name, secret) => {
                    set_header(request, name.clone(), secret)?;
                    self.echoes.add_token("", secret);
                }
                Part::Query(key, secret) => {
                    set_parameter(request, key, secret);
                    self.echoes.add_token(&format!("{}=", escape(key)), secret);
                }
                Part::Swap(swap) => {
                    for login in swap.apply(request)? {
                        self.echoes.add_encoded(login);
                    }
                    self.echoes.add_token("", &swap.secret);
                }
                Part::Identity(pem) => self.identity = Some(pem.clone()),
                Part::Ca(pem) => self.ca = Some(pem.clone()),
                Part::Signature(signer) => {
                    if let Some(token) = signer.session_token() {
                        self.echoes.add_token("", token);
                    }
                    self.signer = Some(signer.clone());
                }
            }
        }
        Ok(())
    }

    /// Honest servers repeat a token in error messages.
    pub fn mask(&self) -> Mask {
        self.echoes.mask()
    }

    pub fn scrub(&self, text: &str) -> String {
        self.echoes.all.iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, REDACTED))
    }

    /// Honest servers repeat a request's query in `Location` and `Link`.
    pub fn scrub_headers(&self, headers: &mut HeaderMap) {
        for (_, value) in headers.iter_mut().filter(|(name, _)| **name != CONTENT_LENGTH) {
            let text = String::from_utf8_lossy(value.as_bytes());
            if self.echoes.all.iter().any(|spelling| text.contains(spelling)) {
                *value = self.scrub(&text).try_into().unwrap_or(HeaderValue::from_static(REDACTED));
            }
        }
    }
}

fn set_parameter(request: &mut reqwest::Request, key: &str, secret: &str) {
    let is_other = |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| name != key);
    let pair = format!("{}={}", escape(key), escape(secret));
    let others = request.url().query().unwrap_or_default().split('&').filter(is_other);
    let query = others.chain([pair.as_str()]).collect::<Vec<_>>().join("&");
    request.url_mut().set_query(Some(&query));
}
