use cubby_sdk::http::Response;
use cubby_sdk::{Content, Result};
use serde_json::{Value, json};

use super::{Exchange, render, shorten};
use crate::api::Api;
use crate::convert::testing::{convert, document, stored};
use crate::request::Arguments;

fn reply(arguments: Value, status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Result<Vec<Content>> {
    let query = |name: &str, kind: &str| json!({"name": name, "in": "query", "type": kind});
    let parameters = json!({"parameters": [query("page", "integer"), query("after", "string")]});
    let security = json!({"securityDefinitions": {"key": {"type": "apiKey", "in": "query", "name": "key"}}, "security": [{"key": []}]});
    let files = convert(&[("api.json", &document("2.0", "GET /a/{id}", parameters, security).to_string())]).unwrap();
    let api: Api = stored(&files, "api.json");
    let operation = stored(&files, "operations/it.json");
    let mut given = json!({"id": "7"}).as_object().unwrap().clone();
    given.extend(arguments.as_object().unwrap().clone());
    let arguments = Arguments::check(&operation, given).unwrap();
    let mut response = Response::new(status, body);
    response.headers = headers.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
    let url = "https://a.example/a/7?page=1";
    render(&Exchange { api: &api, operation: &operation, arguments: &arguments, url }, response, 1000)
}

fn envelope(arguments: Value, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Value {
    serde_json::from_str(reply(arguments, 200, headers, body).unwrap()[0].as_text().unwrap()).unwrap()
}

#[test]
fn numbers_and_strings_come_back_as_they_were_sent() {
    let body =
        "\u{feff}{ \"wei\": 123456789012345678901234567890, \"price\": 1.10,\n \"a\": \"x \\\" \\\\\", \"b\": 1 }";
    let result = reply(json!({"select": ["wei", "price", "a"]}), 200, &[], body).unwrap();
    let expected = r#"{"status":200,"body":{"wei":123456789012345678901234567890,"price":1.10,"a":"x \" \\"}}"#;
    assert_eq!(result[0].as_text(), Some(expected));
}

#[test]
fn select_keeps_the_shape() {
    let body = json!({"items": [{"id": 1, "u": {"n": "a", "x": 0}}, {"id": 2, "u": null}, {"id": 3}], "a.b": "hello"});
    for (paths, expected) in [
        (json!(["items.id"]), json!({"items": [{"id": 1}, {"id": 2}, {"id": 3}]})),
        (json!(["$.items[*].u.n"]), json!({"items": [{"u": {"n": "a"}}, {"u": null}, {}]})),
        (json!(["items[1:].id", "items[0].u.x"]), json!({"items": [{"u": {"x": 0}}, {"id": 2}, {"id": 3}]})),
        (json!(["body.items[-1]"]), json!({"items": [{"id": 3}]})),
        (json!(["a.b[1:3]"]), json!({"a.b": "el"})),
        (json!(["[1:]"]), json!({"a.b": "hello"})),
    ] {
        assert_eq!(envelope(json!({"select": paths}), &[], body.to_string()), json!({"status": 200, "body": expected}));
    }
    let result = envelope(json!({"select": ["item"]}), &[], body.to_string());
    assert_eq!(result["body"], body);
    assert!(result["notes"][0].as_str().unwrap().contains("nothing at item, so"), "{result}");
    let result = envelope(json!({"select": ["items.id", "items.name"]}), &[], body.to_string());
    assert!(result["notes"][0].as_str().unwrap().contains("nothing at items.name."), "{result}");
    let result = envelope(json!({"select": ["items.id", "items.u.m", "items[-9]"]}), &[], body.to_string());
    assert_eq!(result["notes"][0], "The body has nothing at items.u.m, items[-9]. The fields there are: n, x.");
}

#[test]
fn a_long_body_keeps_whole_items_and_small_fields() {
    let items: Vec<_> = (0..100).map(|id| json!({"id": id, "text": "x".repeat(80)})).collect();
    let result = envelope(json!({}), &[], json!({"items": items, "total": 100}).to_string());
    assert_eq!(result["body"], json!({"items": items[..9], "total": 100}));
    assert_eq!(result["left_out"], json!([{"at": "items", "kept": 9, "of": 100, "unit": "items"}]));
    assert!(result["notes"][0].as_str().unwrap().contains("incomplete"));
}

/// Whether `part` is `whole` with the ends of some lists, objects and strings cut off.
fn is_start_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Array(part), Value::Array(whole)) => part.iter().zip(whole).all(|(a, b)| is_start_of(a, b)),
        (Value::Object(part), Value::Object(whole)) => part.iter().all(|(name, a)| is_start_of(a, &whole[name])),
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        _ => part == whole,
    }
}

fn random_value(seed: &mut u64, depth: u32) -> Value {
    let mut next = |below: u64| {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (*seed >> 33) % below
    };
    let (kind, length) = (next(if depth == 0 { 2 } else { 4 }), next(12));
    match kind {
        0 => length.into(),
        1 => "é\"\n\u{1}a".repeat((length * length) as usize).into(),
        2 => (0..length).map(|_| random_value(seed, depth - 1)).collect(),
        _ => Value::Object((0..length).map(|n| (format!("k\"{n}"), random_value(seed, depth - 1))).collect()),
    }
}

#[test]
fn shortened_json_is_valid_fits_and_admits_it() {
    for mut seed in 0..500 {
        let whole = random_value(&mut seed, 4);
        let size = 100 + seed as usize % 3000;
        let shortened = shorten::fit(&whole.to_string(), size);
        let part: Value = serde_json::from_str(&shortened.json).unwrap();
        assert!(shortened.json.len() <= size, "{size}: {}", shortened.json);
        assert!(is_start_of(&part, &whole), "{part}");
        assert_eq!(shortened.omissions.is_empty(), part == whole);
    }
}

#[test]
fn a_body_of_any_depth_is_answered() {
    let body = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    for arguments in [json!({}), json!({"select": ["a"]})] {
        assert_eq!(envelope(arguments, &[], body.clone())["left_out"][0]["unit"], "bytes");
    }
}

#[test]
fn the_next_page_comes_as_arguments() {
    let next = |link: &str| envelope(json!({"page": 1}), &[("Link", link)], "[]")["next"].take();
    let link =
        r#"<https://a.example/x?page=9>; rel="last", <https://a.example/by-id/7?page=2&key=REDACTED>; rel="next""#;
    assert_eq!(next(link)["arguments"], json!({"id": "7", "page": 2}));
    assert_eq!(next("<?after=a,b%20c>; REL=next")["arguments"], json!({"id": "7", "after": "a,b c"}));
    assert_eq!(next("<?cursor=1>; rel=next")["arguments"]["_next_page"], "https://a.example/a/7?cursor=1");
    assert_eq!(next("</a/8>; rel=next"), json!({"url": "https://a.example/a/8"}));
    assert_eq!(next("</a/8?page=2>; rel=next")["arguments"], Value::Null);
    let selected = envelope(json!({"select": ["id"]}), &[("link", "<?page=2>; rel=next")], "[]");
    assert_eq!(selected["next"]["arguments"], json!({"id": "7", "page": 2, "select": ["id"]}));
    assert_eq!(next("<?page=0>; rel=prev"), Value::Null);
}

#[test]
fn text_is_decoded_and_bytes_are_attached() {
    assert_eq!(envelope(json!({}), &[("content-type", "text/plain; charset=latin1")], b"\xe9")["body"], "é");
    assert_eq!(envelope(json!({}), &[("content-type", "application/json")], "{oops")["body"], "{oops");
    assert_eq!(envelope(json!({}), &[], ""), json!({"status": 200}));
    let attached =
        |media_type, bytes: &[u8]| reply(json!({}), 200, &[("content-type", media_type)], bytes).unwrap().pop();
    assert_eq!(attached("image/gif", b"GIF89a"), Some(Content::image(*b"GIF89a", "image/gif")));
    assert!(matches!(attached("application/zip", b"PK\x03\x04"), Some(Content::Embedded(_))));
    assert!(attached("image/png", &vec![0; 1 << 20]).unwrap().as_text().unwrap().contains("too large for a result"));
}

#[test]
fn an_error_has_the_status_and_the_apis_words() {
    let error = reply(json!({}), 429, &[("retry-after", "30")], r#"{"message": "Slow down"}"#).unwrap_err();
    assert_eq!(
        error.message(),
        "The API answered 429 to GET https://a.example/a/7.\nRetry-After: 30\n{\"message\":\"Slow down\"}"
    );
    assert!(reply(json!({}), 401, &[], "").unwrap_err().message().ends_with("cubby grant shop --secret key"));
}
