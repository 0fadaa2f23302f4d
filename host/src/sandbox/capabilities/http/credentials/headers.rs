//! Headers that hold a secret.

use anyhow::Result;
use http::{HeaderName, HeaderValue};

pub fn set_header(request: &mut reqwest::Request, name: HeaderName, value: &str) -> Result<()> {
    let mut value = HeaderValue::from_bytes(value.as_bytes())?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Ok(())
}
