//! Passes on a `Link` to the next page, as arguments, since a model cannot follow a link.

use cubby_sdk::http::Response;
use serde::Serialize;
use serde_json::{Map, Value};
use url::Url;

use super::Exchange;
use crate::api::{Location, SecretKind};
use crate::request::NEXT_PAGE;

#[derive(Serialize)]
pub struct NextPage {
    url: String,
    /// All that the next call takes. A link that differs in its path alone cannot be put that way.
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Map<String, Value>>,
}

pub fn find(exchange: &Exchange, response: &Response) -> Option<NextPage> {
    let mut links = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("link"));
    let target = links.find_map(|(_, header)| next_target(header))?;
    let current = Url::parse(exchange.url).ok()?;
    let url = current.join(target).ok()?;
    let has_new_query = url.query().is_some() && url.query() != current.query();
    let is_usable = has_new_query && exchange.operation.heading.is_reading();
    Some(NextPage { arguments: is_usable.then(|| arguments(exchange, &url)), url: url.into() })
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
    match query_arguments(exchange, link) {
        Some(query) => {
            // What the link leaves out, such as an offset that a cursor replaces, must not be sent again.
            for (parameter, _) in exchange.arguments.at(exchange.operation, Location::Query) {
                if !parameter.argument.is_required {
                    arguments.shift_remove(&parameter.argument.name);
                }
            }
            arguments.extend(query);
        }
        None => _ = arguments.insert(NEXT_PAGE.into(), link.as_str().into()),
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
