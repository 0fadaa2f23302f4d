//! Passes on a `Link` to the next page, as arguments, since a model cannot follow a link.

use cubby_sdk::http::Response;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::{Map, Value};
use url::Url;

use super::Exchange;
use crate::api::{Location, SecretKind};
use crate::request::{self, NEXT_PAGE};
use crate::template;

#[derive(Serialize)]
pub struct NextPage {
    url: String,
    /// All that the next call takes. A link that pages by its path cannot be put that way.
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Map<String, Value>>,
}

pub fn find(exchange: &Exchange, response: &Response) -> Option<NextPage> {
    let mut links = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("link"));
    let target = links.find_map(|(_, header)| next_target(header))?;
    let current = Url::parse(exchange.url).ok()?;
    let url = current.join(target).ok()?;
    let has_new_query = url.query().is_some() && url.query() != current.query();
    let is_usable = has_new_query && exchange.operation.heading.is_reading() && is_same_thing(exchange, &current, &url);
    Some(NextPage { arguments: is_usable.then(|| arguments(exchange, &url)), url: url.into() })
}

/// Whether the link's path names what the request's did. APIs spell that in other ways, such as by an id for a name.
fn is_same_thing(exchange: &Exchange, current: &Url, link: &Url) -> bool {
    let own: Vec<&str> = template::segments(&exchange.operation.heading.path).collect();
    let ending = |url: &Url, count: usize| {
        let segments: Vec<&str> = template::segments(url.path()).collect();
        let ending = &segments[segments.len().saturating_sub(count)..];
        Vec::from_iter(ending.iter().map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()))
    };
    let linked = ending(link, own.len());
    let fits = linked.len() == own.len() && own.iter().zip(&linked).all(|(own, text)| template::fits(own, text));
    let compared = if fits { own.len() } else { 1 };
    ending(link, compared) == ending(current, compared)
}

/// Each link is `<target>; name=value`, and a target can hold commas and semicolons.
fn next_target(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        let Some((name, relations)) = parameter.split_once('=') else { return false };
        let mut relations = relations.split(['"', ' ', ',']);
        name.trim().eq_ignore_ascii_case("rel") && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target)
}

fn arguments(exchange: &Exchange, link: &Url) -> Map<String, Value> {
    let mut arguments = exchange.arguments.values.clone();
    // What the link leaves out, such as an offset that a cursor replaces, must not be sent again.
    for name in exchange.arguments.optional_in_query(exchange.operation) {
        arguments.shift_remove(name);
    }
    let whole_link = || Map::from_iter([(NEXT_PAGE.to_owned(), link.as_str().into())]);
    arguments.extend(query_arguments(exchange, link).unwrap_or_else(whole_link));
    // A range was for this page alone.
    let select = &exchange.arguments.select;
    if !select.is_empty() && !select.iter().any(|path| path.contains(':')) {
        arguments.insert(request::select_name(exchange.operation), select.clone().into());
    }
    arguments
}

/// `None` unless each key is a parameter that takes one value.
fn query_arguments(exchange: &Exchange, link: &Url) -> Option<Map<String, Value>> {
    let mut arguments = Map::new();
    for (key, text) in link.query_pairs() {
        if exchange.api.secrets.iter().any(|secret| secret.kind == SecretKind::Query(key.to_string())) {
            continue;
        }
        let mut parameters = exchange.operation.parameters.iter();
        let argument = &parameters.find(|one| one.location == Location::Query && one.name == key)?.argument;
        let schema = &argument.schema;
        let value = match schema["type"].as_str().or(schema["type"][0].as_str())? {
            "string" => Value::from(text),
            "integer" => text.parse::<i64>().ok()?.into(),
            "boolean" => text.parse::<bool>().ok()?.into(),
            _ => return None,
        };
        if arguments.insert(argument.name.clone(), value).is_some() {
            return None;
        }
    }
    Some(arguments)
}
