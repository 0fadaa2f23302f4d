//! Puts secrets into a request, and keeps them out of what comes back to the guest.

mod aws;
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
use self::escape::escape;
use self::headers::set_header;
use self::login::Part;
pub use self::login::{CommandOutputs, Login};
use self::mask::MIN_MASKED_BYTES;
pub use self::mask::Mask;

const REDACTED: &str = "REDACTED";

/// What one request carries.
#[derive(Default)]
pub struct Credentials {
    /// Each spelling of its secrets.
    spellings: Vec<String>,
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
                    self.hide(token);
                }
                Part::Basic(login) => {
                    let encoded = BASE64_STANDARD.encode(login);
                    set_header(request, AUTHORIZATION, &format!("Basic {encoded}"))?;
                    self.spellings.push(encoded);
                    self.hide(login);
                    // A user's name is ordinary data, unless it is a key that needs no password.
                    let (user, password) = login.split_once(':').unwrap_or_default();
                    let secret = if password.is_empty() { user } else { password };
                    if secret.len() >= MIN_MASKED_BYTES {
                        self.hide(secret);
                    }
                }
                Part::Header(name, secret) => {
                    set_header(request, name.clone(), secret)?;
                    self.hide(secret);
                }
                Part::Query(key, secret) => {
                    set_parameter(request, key, secret);
                    self.hide(secret);
                }
                Part::Swap(swap) => {
                    self.spellings.extend(swap.apply(request)?);
                    self.hide(&swap.secret);
                }
                Part::Identity(pem) => self.identity = Some(pem.clone()),
                Part::Ca(pem) => self.ca = Some(pem.clone()),
                Part::Signature(signer) => {
                    if let Some(token) = signer.session_token() {
                        self.hide(token);
                    }
                    self.signer = Some(signer.clone());
                }
            }
        }
        Ok(())
    }

    fn hide(&mut self, secret: &str) {
        self.spellings.push(escape(secret));
        self.spellings.push(form_urlencoded::byte_serialize(secret.as_bytes()).collect());
        self.spellings.push(secret.into());
        let in_json = secret.replace('\\', r"\\").replace('"', r#"\""#);
        self.spellings.push(in_json.replace('/', r"\/"));
        self.spellings.push(in_json);
    }

    /// Honest servers repeat a token in error messages.
    pub fn mask(&self) -> Mask {
        Mask::new(&self.spellings)
    }

    pub fn scrub(&self, text: &str) -> String {
        self.spellings.iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, REDACTED))
    }

    /// Honest servers repeat a request's query in `Location` and `Link`.
    pub fn scrub_headers(&self, headers: &mut HeaderMap) {
        for (_, value) in headers.iter_mut().filter(|(name, _)| **name != CONTENT_LENGTH) {
            let text = String::from_utf8_lossy(value.as_bytes());
            if self.spellings.iter().any(|spelling| text.contains(spelling)) {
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
