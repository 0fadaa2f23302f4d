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
/// Room for a cursor.
const MAX_HEADER_BYTES: usize = 4000;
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

enum Received {
    Empty,
    /// With no white space. Any other text is a JSON string.
    Json(String),
    Bytes,
}

/// The body is shortened to about `size` bytes.
pub fn render(exchange: &Exchange, response: Response, size: usize) -> Result<Vec<Content>> {
    let media_type = response.header("content-type").and_then(|text| text.parse::<Mime>().ok());
    let wants_fields = exchange.arguments.select.iter().any(|path| path.contains(char::is_alphabetic));
    let received = receive(&response, media_type.as_ref(), wants_fields);
    if response.status >= 300 {
        return Err(Error::failed(failure(exchange, &response, received)));
    }
    let mut envelope = Envelope {
        status: response.status,
        headers: headers(exchange.operation, &response),
        next: next_page::find(exchange, &response),
        ..Envelope::default()
    };
    let mut attachment = None;
    match received {
        Received::Empty => {}
        Received::Json(body) => add_body(&mut envelope, exchange, body, size)?,
        Received::Bytes => {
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
        if exchange.arguments.select.iter().any(|path| path.contains('[')) {
            note += " Positions in `left_out` count from the start of the range that was selected, so add that start.";
        }
        if shortened.omissions.iter().any(|omission| omission.unit == "items") {
            note += " Any next page starts after the items that were left out.";
        }
        envelope.notes.push(note);
    }
    envelope.left_out = shortened.omissions;
    envelope.body = Some(RawValue::from_string(shortened.json)?);
    Ok(())
}

/// A file's text stays as it is even if it is JSON, unless the caller `wants_fields` of it.
fn receive(response: &Response, media_type: Option<&Mime>, wants_fields: bool) -> Received {
    if response.body.is_empty() {
        return Received::Empty;
    }
    let is_media = media_type.is_some_and(|found| {
        let is_picture = found.type_() == mime::IMAGE && found.subtype() != mime::SVG;
        is_picture || [mime::AUDIO, mime::VIDEO].contains(&found.type_()) || found.subtype() == mime::PDF
    });
    if is_media {
        return Received::Bytes;
    }
    let charset = media_type.and_then(|found| Encoding::for_label(found.get_param(mime::CHARSET)?.as_str().as_bytes()));
    let (decoded, _, has_errors) = charset.unwrap_or(UTF_8).decode(&response.body);
    // Files are often served as `application/octet-stream` whatever they hold.
    if has_errors || decoded.bytes().min().is_some_and(|byte| byte < 8) {
        return Received::Bytes;
    }
    let may_be_json = wants_fields || media_type.is_none_or(|found| text::is_json_type(found.as_ref()));
    if may_be_json && serde_json::from_str::<&RawValue>(&decoded).is_ok() {
        return Received::Json(json::minify(&decoded));
    }
    Received::Json(Value::from(decoded).to_string())
}

fn binary(url: &str, media_type: &str, bytes: Vec<u8>) -> Content {
    if IMAGE_TYPES.contains(&media_type) {
        Content::image(bytes, media_type)
    } else if media_type.starts_with("audio/") {
        Content::audio(bytes, media_type)
    } else {
        Content::embedded(ResourceContents::blob(without_query(url), media_type, bytes))
    }
}

fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}

fn headers(operation: &Operation, response: &Response) -> Map<String, Value> {
    let is_bodiless = matches!(operation.heading.method.as_str(), "HEAD" | "OPTIONS");
    let mut headers = Map::new();
    for (name, value) in &response.headers {
        let name = name.to_ascii_lowercase();
        let is_wanted = is_bodiless || USEFUL_HEADERS.contains(&&*name) || operation.reply.headers.contains(&name);
        // A cookie may be a login.
        if is_wanted && name != "set-cookie" && headers.len() < MAX_HEADERS {
            let earlier =
                headers.get(&name).map(|earlier| format!("{}, ", text::of_value(earlier))).unwrap_or_default();
            headers.insert(name, text::shorten(&(earlier + value), MAX_HEADER_BYTES).into());
        }
    }
    headers
}

fn failure(exchange: &Exchange, response: &Response, received: Received) -> String {
    let method = &exchange.operation.heading.method;
    let url = text::shorten(without_query(exchange.url), 500);
    let mut lines = vec![format!("The API answered {} to {method} {url}.", response.status)];
    for name in ["Retry-After", "Location"] {
        if let Some(value) = response.header(name) {
            lines.push(format!("{name}: {}", text::shorten(value, MAX_HEADER_BYTES)));
        }
    }
    if let Received::Json(body) = received {
        lines.push(match serde_json::from_str::<String>(&body) {
            Ok(message) => text::one_line(page_title(&message).unwrap_or(&message), MAX_ERROR_BYTES),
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

/// An error page is mostly markup and styles.
fn page_title(text: &str) -> Option<&str> {
    let (_, rest) = text.trim_start().strip_prefix('<')?.split_once("<title>")?;
    Some(rest.split_once("</title>")?.0)
}

/// Cubby knows which secrets are granted, but not which of them an operation takes.
fn login_advice(Exchange { api, operation, .. }: &Exchange) -> Option<String> {
    let first = api.secrets.iter().find(|secret| operation.secrets.contains(&secret.name))?;
    let verb = if matches!(first.kind, SecretKind::OAuth(_)) { "login" } else { "grant" };
    Some(format!(
        "The API's document says that this operation signs in with: {}. Of {name} it says: {:?} The user can give or \
         replace it with: cubby {verb} {} --secret {name}",
        operation.secrets.join(", "),
        first.reason,
        api.name,
        name = first.name
    ))
}

#[cfg(test)]
mod tests;
