//! From the API's response to a tool's result.

mod json;
mod next_page;
mod select;
mod shorten;

use cubby_sdk::http::Response;
use cubby_sdk::{Content, Error, ResourceContents, Result, call};
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use self::next_page::NextPage;
use self::shorten::Omission;
use crate::api::{Api, Operation, SecretKind};
use crate::request::{self, Arguments};
use crate::text;

const MAX_ERROR_BYTES: usize = 2000;
const MAX_HEADERS: usize = 30;
const MAX_HEADER_BYTES: usize = 500;
/// Passed on besides those that the document names.
const USEFUL_HEADERS: [&str; 6] =
    ["location", "retry-after", "content-range", "x-total", "x-total-count", "x-next-page"];
/// The pictures that models take.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub struct Exchange<'a> {
    pub api: &'a Api,
    pub operation: &'a Operation,
    pub arguments: &'a Arguments,
    pub url: &'a str,
}

#[derive(Default, Serialize)]
struct Envelope {
    status: u16,
    #[serde(skip_serializing_if = "Map::is_empty")]
    headers: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<NextPage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<Omission>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
}

enum Payload {
    Empty,
    /// With no white space. Any other text is a JSON string.
    Json(String),
    Bytes,
}

/// The body is shortened to about `size` bytes.
pub fn render(exchange: &Exchange, response: Response, size: usize) -> Result<Vec<Content>> {
    let media_type = response.header("content-type").and_then(|text| text.parse::<Mime>().ok());
    let payload = payload(&response, media_type.as_ref());
    if response.status >= 300 {
        return Err(Error::failed(failure(exchange, &response, payload)));
    }
    let mut envelope = Envelope {
        status: response.status,
        headers: headers(exchange.operation, &response),
        next: next_page::find(exchange, &response),
        ..Envelope::default()
    };
    let mut attachment = None;
    match payload {
        Payload::Empty => {}
        Payload::Json(body) => add_body(&mut envelope, exchange, body, size)?,
        Payload::Bytes => {
            let media_type = media_type.as_ref().map_or("application/octet-stream", Mime::essence_str);
            let what = format!("The body is {} bytes of {media_type}", response.body.len());
            // It travels as Base64.
            if response.body.len() / 3 * 4 + size > call::result_limit() {
                let remedy = format!("The user can raise `result_size` under [plugins.{}]", exchange.api.name);
                envelope.notes.push(format!("{what}, which is too large for a result, and is left out. {remedy}."));
            } else {
                envelope.notes.push(format!("{what}, and follows."));
                attachment = Some(binary(exchange.url, media_type, response.body));
            }
        }
    }
    Ok([Content::text(serde_json::to_string(&envelope)?)].into_iter().chain(attachment).collect())
}

fn add_body(envelope: &mut Envelope, exchange: &Exchange, mut body: String, size: usize) -> Result<()> {
    if !exchange.arguments.select.is_empty() {
        let selection = select::apply(&body, &exchange.arguments.select);
        envelope.notes.extend(selection.note);
        body = selection.json.unwrap_or(body);
    }
    let shortened = shorten::fit(&body, size);
    if !shortened.omissions.is_empty() {
        let select = request::select_name(exchange.operation);
        let mut note = format!("The body is incomplete. It has {} bytes, of which {size} fit.", body.len());
        if shortened.unlisted > 0 {
            note += &format!(" Besides those in `left_out`, {} more parts are cut.", shortened.unlisted);
        }
        if exchange.operation.heading.is_reading() {
            note += &format!(
                " For the rest, call again with `{select}`. It takes fields, such as [\"id\", \"user.name\"], and \
                 ranges of a list or a text, such as [\"[10:20]\"] or [\"items[10:20].id\"]."
            );
        }
        if envelope.next.is_some() {
            note += " The next page starts after what was left out.";
        }
        envelope.notes.push(note);
    }
    envelope.left_out = shortened.omissions;
    envelope.body = Some(RawValue::from_string(shortened.json)?);
    Ok(())
}

fn payload(response: &Response, media_type: Option<&Mime>) -> Payload {
    if response.body.is_empty() {
        return Payload::Empty;
    }
    let is_media = media_type.is_some_and(|found| {
        let is_picture = found.type_() == mime::IMAGE && found.subtype() != mime::SVG;
        is_picture || [mime::AUDIO, mime::VIDEO].contains(&found.type_()) || found.subtype() == mime::PDF
    });
    if is_media {
        return Payload::Bytes;
    }
    let charset = media_type.and_then(|found| Encoding::for_label(found.get_param(mime::CHARSET)?.as_str().as_bytes()));
    let (decoded, _, has_errors) = charset.unwrap_or(UTF_8).decode(&response.body);
    // Files are often served as `application/octet-stream` whatever they hold.
    if has_errors || decoded.bytes().min().is_some_and(|byte| byte < 8) {
        return Payload::Bytes;
    }
    let may_be_json = media_type.is_none_or(|found| text::is_json_type(found.as_ref()));
    if may_be_json && serde_json::from_str::<&RawValue>(&decoded).is_ok() {
        return Payload::Json(json::minify(&decoded));
    }
    Payload::Json(Value::from(decoded).to_string())
}

fn binary(url: &str, media_type: &str, bytes: Vec<u8>) -> Content {
    if IMAGE_TYPES.contains(&media_type) {
        Content::image(bytes, media_type)
    } else if media_type.starts_with("audio/") {
        Content::audio(bytes, media_type)
    } else {
        Content::embedded(ResourceContents::blob(url.split('?').next().unwrap_or(url), media_type, bytes))
    }
}

fn headers(operation: &Operation, response: &Response) -> Map<String, Value> {
    let is_bodiless = matches!(operation.heading.method.as_str(), "HEAD" | "OPTIONS");
    let mut headers = Map::new();
    for (name, value) in &response.headers {
        let name = name.to_ascii_lowercase();
        let is_wanted = is_bodiless || USEFUL_HEADERS.contains(&&*name) || operation.reply.headers.contains(&name);
        // A cookie may be a login.
        if is_wanted && name != "set-cookie" && headers.len() < MAX_HEADERS {
            let earlier = headers.get(&name).map(|earlier| format!("{}, ", text::plain(earlier))).unwrap_or_default();
            headers.insert(name, text::shorten(&(earlier + value), MAX_HEADER_BYTES).into());
        }
    }
    headers
}

fn failure(exchange: &Exchange, response: &Response, payload: Payload) -> String {
    let heading = &exchange.operation.heading;
    let mut lines = vec![format!("The API answered {} to {} {}.", response.status, heading.method, heading.path)];
    for name in ["Retry-After", "Location"] {
        if let Some(value) = response.header(name) {
            lines.push(format!("{name}: {}", text::shorten(value, MAX_HEADER_BYTES)));
        }
    }
    if let Payload::Json(body) = payload {
        lines.push(match serde_json::from_str::<String>(&body) {
            Ok(message) => text::one_line(&message, MAX_ERROR_BYTES),
            Err(_) => {
                let shortened = shorten::fit(&body, MAX_ERROR_BYTES);
                let note = if shortened.omissions.is_empty() { "" } else { " (shortened)" };
                shortened.json + note
            }
        });
    }
    if matches!(response.status, 401 | 403) {
        lines.extend(login_advice(exchange));
    }
    lines.join("\n")
}

/// Cubby knows which secrets are granted, but not which of them an operation takes.
fn login_advice(Exchange { api, operation, .. }: &Exchange) -> Option<String> {
    let first = api.secrets.iter().find(|secret| operation.secrets.contains(&secret.name))?;
    let verb = if matches!(first.kind, SecretKind::OAuth(_)) { "login" } else { "grant" };
    Some(format!(
        "This operation signs in with these secrets: {}. If none is granted, the user can run: cubby {verb} {} --secret {}",
        operation.secrets.join(", "),
        api.name,
        first.name
    ))
}

#[cfg(test)]
mod tests;
