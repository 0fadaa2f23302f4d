//! Puts a provider's reply in the form that RFC 6749 gives, which is all that the `oauth2` crate reads.

use http::StatusCode;
use oauth2::HttpResponse;
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::model::Object;

/// A longer time is taken for this, so that no arithmetic on it overflows.
const MAX_SECONDS: u64 = 10 * 365 * 24 * 3600;
const DESCRIPTIONS: [&str; 3] = ["error_description", "errorSummary", "message"];
const PASSING_CODES: [&str; 2] = ["temporarily_unavailable", "server_error"];

/// Gives nothing if the provider is only out of order.
pub fn normalize(status: StatusCode, body: &[u8]) -> Option<HttpResponse> {
    let mut fields = parse(body);
    fields.retain(|_, value| !value.is_null() && *value != "");
    let has_grant = fields.contains_key("access_token") || fields.contains_key("device_code");
    let own_code = fields.get("errorCode").and_then(Value::as_str).filter(|_| !has_grant);
    // A number of the provider's own says less than the status does.
    let is_standard = |code: &&str| code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let code = fields.get("error").and_then(Value::as_str).or(own_code.filter(is_standard));
    let nested = fields.get("error").and_then(|error| error["message"].as_str());
    let is_busy = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT);
    let is_passing = status.is_server_error() || is_busy || code.is_some_and(|code| PASSING_CODES.contains(&code));
    if is_passing && code != Some("slow_down") {
        return None;
    }
    // GitHub gives its errors with the status 200.
    if code.or(own_code).or(nested).is_some() || !status.is_success() {
        let redirect = status.is_redirection().then_some("Cubby does not follow redirects from an OAuth provider");
        let description = DESCRIPTIONS.iter().find_map(|key| fields.get(*key)?.as_str()).or(nested);
        let parts = [own_code.filter(|own| code != Some(*own)), redirect.or(description)];
        let description =
            Some(parts.into_iter().flatten().collect::<Vec<_>>().join(": ")).filter(|text| !text.is_empty());
        let code = code.map_or_else(|| status.as_u16().to_string(), str::to_owned);
        let error = json!({"error": code, "error_description": description});
        return Some(response(StatusCode::BAD_REQUEST, &error));
    }
    for key in ["expires_in", "interval"] {
        if let Some(seconds) = fields.remove(key).as_ref().and_then(seconds) {
            fields.insert(key.into(), seconds.into());
        }
    }
    // The crate takes either name, but not both.
    if fields.contains_key("verification_uri") {
        fields.remove("verification_url");
    }
    // Neither is used, and providers spell both in their own ways.
    fields.remove("scope");
    fields.insert("token_type".into(), "bearer".into());
    Some(response(StatusCode::OK, &fields.into()))
}

/// Some providers answer with a form.
fn parse(body: &[u8]) -> Object {
    serde_json::from_slice(body).unwrap_or_else(|_| {
        form_urlencoded::parse(body.trim_ascii()).map(|(key, value)| (key.into(), value.into())).collect()
    })
}

/// Some providers write 0 for a token that never expires.
fn seconds(value: &Value) -> Option<u64> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (seconds > 0.0).then(|| (seconds as u64).clamp(1, MAX_SECONDS))
}

fn response(status: StatusCode, body: &Value) -> HttpResponse {
    let mut response = HttpResponse::new(body.to_string().into_bytes());
    *response.status_mut() = status;
    response
}
