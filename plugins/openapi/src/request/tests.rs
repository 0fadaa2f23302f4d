use cubby_sdk::Result;
use cubby_sdk::http::Request;
use serde_json::{Value, json};

use super::{Arguments, build};
use crate::api::Operation;
use crate::convert::testing::operation;

fn request_among(operation: &Operation, arguments: Value, others: &[&str]) -> Result<Request> {
    let arguments = Arguments::check(operation, serde_json::from_value(arguments).unwrap())?;
    let routes: Vec<_> = others.iter().map(|path| (format!("<{path}>"), (*path).to_owned())).collect();
    build(operation, &arguments, "", &routes)
}

fn request(operation: &Operation, arguments: Value) -> Result<Request> {
    request_among(operation, arguments, &[])
}

fn header(request: &Request, name: &str) -> String {
    request.headers.iter().find(|(other, _)| other == name).unwrap().1.clone()
}

fn with_parameter(location: &str, mut parameter: Value) -> Operation {
    parameter["name"] = "c".into();
    parameter["in"] = location.into();
    let route = if location == "path" { "GET /{c}" } else { "GET /" };
    operation("3.1.0", route, json!({"parameters": [parameter]}))
}

fn with_body(media_type: &str, content: Value) -> Operation {
    operation("3.0.3", "POST /", json!({"requestBody": {"content": {media_type: content}}}))
}

#[test]
fn each_style_is_written_as_the_specification_has_it() {
    let values = [json!("a b"), json!([1, "b"]), json!({"R": 1, "G": 2})];
    let schema = json!({"type": ["string", "array", "object"]});
    for (location, style, explode, expected) in [
        ("path", "simple", false, ["/a%20b", "/1,b", "/R,1,G,2"]),
        ("path", "simple", true, ["/a%20b", "/1,b", "/R=1,G=2"]),
        ("path", "label", false, ["/.a%20b", "/.1,b", "/.R,1,G,2"]),
        ("path", "label", true, ["/.a%20b", "/.1.b", "/.R=1.G=2"]),
        ("path", "matrix", false, ["/;c=a%20b", "/;c=1,b", "/;c=R,1,G,2"]),
        ("path", "matrix", true, ["/;c=a%20b", "/;c=1;c=b", "/;R=1;G=2"]),
        ("query", "form", false, ["/?c=a%20b", "/?c=1,b", "/?c=R,1,G,2"]),
        ("query", "form", true, ["/?c=a%20b", "/?c=1&c=b", "/?R=1&G=2"]),
        ("query", "spaceDelimited", false, ["/?c=a%20b", "/?c=1%20b", "/?c=R%201%20G%202"]),
        ("query", "pipeDelimited", false, ["/?c=a%20b", "/?c=1%7Cb", "/?c=R%7C1%7CG%7C2"]),
        ("query", "deepObject", true, ["/?c=a%20b", "/?c%5B%5D=1&c%5B%5D=b", "/?c%5BR%5D=1&c%5BG%5D=2"]),
        ("header", "simple", false, ["a b", "1,b", "R,1,G,2"]),
        ("header", "simple", true, ["a b", "1,b", "R=1,G=2"]),
        ("cookie", "form", false, ["c=a%20b", "c=1,b", "c=R,1,G,2"]),
        ("cookie", "form", true, ["c=a%20b", "c=1; c=b", "R=1; G=2"]),
    ] {
        let operation = with_parameter(location, json!({"style": style, "explode": explode, "schema": schema}));
        for (value, expected) in values.iter().zip(expected) {
            let request = request(&operation, json!({"c": value})).unwrap();
            let written = match location {
                "header" => header(&request, "c"),
                "cookie" => header(&request, "cookie"),
                _ => request.url,
            };
            assert_eq!(written, expected, "{location} {style} {explode}");
        }
    }
}

#[test]
fn swaggers_collection_formats() {
    for (format, expected) in
        [("csv", "c=a,b"), ("ssv", "c=a%20b"), ("tsv", "c=a%09b"), ("pipes", "c=a%7Cb"), ("multi", "c=a&c=b")]
    {
        let parameter = json!({"name": "c", "in": "query", "type": "array", "collectionFormat": format});
        let operation = operation("2.0", "GET /", json!({"parameters": [parameter]}));
        assert_eq!(request(&operation, json!({"c": ["a", "b"]})).unwrap().url, format!("/?{expected}"));
    }
}

#[test]
fn an_argument_stays_text() {
    let sent = |location, parameter, value: Value| request(&with_parameter(location, parameter), json!({"c": value}));
    assert_eq!(sent("path", json!({}), json!("a/b c?#%2e")).unwrap().url, "/a%2Fb%20c%3F%23%252e");
    assert_eq!(sent("query", json!({}), json!("1&x=+#")).unwrap().url, "/?c=1%26x%3D%2B%23");
    assert_eq!(
        sent("query", json!({"allowReserved": true}), json!("a/:?&=#%2F%")).unwrap().url,
        "/?c=a/:?%26%3D%23%2F%25"
    );
    assert_eq!(header(&sent("cookie", json!({}), json!("a; b=c")).unwrap(), "cookie"), "c=a%3B%20b=c");
    for value in ["", ".", "..", "/", "a/../b", "..\\a", "..;", ".. "] {
        for parameter in [json!({}), json!({"x-multi-segment": true})] {
            assert!(
                sent("path", parameter, json!(value)).unwrap_err().message().contains("another operation"),
                "{value}"
            );
        }
    }
    assert!(sent("path", json!({"style": "label"}), json!(".")).is_err());
    for value in ["a\r\nb: c", "é", "\0"] {
        assert!(sent("header", json!({}), json!(value)).unwrap_err().message().contains("printable ASCII"));
    }
    let piped = json!({"style": "pipeDelimited", "schema": {"type": "array"}});
    assert!(sent("query", piped, json!(["a|b"])).unwrap_err().message().contains("cannot hold"));
}

#[test]
fn an_argument_cannot_spell_another_operations_path() {
    let operation = operation("3.0.0", "GET /users/{id}", json!({}));
    let routes =
        ["/users/{id}", "/users/me", "/users/{id}/keys", "/users/{id}:stop", "/users/{id}.{kind}", "/{a}/{b}/{c}"];
    let sent = |id: &str| request_among(&operation, json!({"id": id}), &routes);
    for (id, other) in [
        ("me", "/users/me"),
        ("me/", "/users/me"),
        ("me;x", "/users/me"),
        ("team/ann", "/{a}/{b}/{c}"),
        ("7/keys", "/users/{id}/keys"),
        ("7:stop", "/users/{id}:stop"),
    ] {
        assert!(sent(id).unwrap_err().message().contains(&format!("<{other}>")), "{id}");
    }
    for (id, path) in [("ann.lee", "/users/ann.lee"), ("a/b/c", "/users/a%2Fb%2Fc"), ("keys", "/users/keys")] {
        assert_eq!(sent(id).unwrap().url, path);
    }
}

#[test]
fn arguments_are_checked_by_name_and_shape() {
    let parameters = json!([
        {"name": "ids[]", "in": "query", "schema": {"type": "array"}},
        {"name": "select", "in": "query", "required": true, "schema": {"type": "string"}},
        {"name": "v", "in": "query", "required": true, "schema": {"type": "integer", "default": 2}},
    ]);
    let operation = operation("3.0.0", "GET /a?fixed", json!({"parameters": parameters}));
    let url =
        |arguments| request(&operation, arguments).map(|request| request.url).unwrap_or_else(|error| error.to_string());
    assert_eq!(
        url(json!({"ids[]": "[1,2]", "select": "x", "_select": ["a"]})),
        "/a?fixed&ids%5B%5D=1&ids%5B%5D=2&select=x&v=2"
    );
    assert_eq!(url(json!({"ids__": 1, "select": "", "v": null})), "/a?fixed&ids%5B%5D=1&select=&v=2");
    assert_eq!(url(json!({"select": "x", "_next_page": "https://other.example/b?after=1"})), "/a?fixed&after=1");
    assert_eq!(url(json!({})), "it needs select. It takes: ids__, select, v.");
    assert_eq!(url(json!({"id": 1})), "it has no argument \"id\". It takes: ids__, select, v.");
    assert_eq!(url(json!({"select": {}})), "select must be of the type string.");
}

#[test]
fn values_are_checked_and_slips_are_corrected() {
    let kinds = json!([{"properties": {"id": {"type": "integer"}}, "required": ["id"]}, {"properties": {"id": {"type": "string"}}}]);
    let properties = json!({
        "state": {"type": "string", "enum": ["open", "1"]},
        "counts": {"type": "array", "items": {"type": "integer", "maximum": 9}},
        "owner": {"oneOf": kinds},
    });
    let operation = with_body("application/json", json!({"schema": {"properties": properties, "required": ["state"]}}));
    let sent = |body| match request(&operation, json!({"body": body})) {
        Ok(request) => String::from_utf8(request.body).unwrap(),
        Err(error) => error.to_string(),
    };
    assert_eq!(sent(json!({"state": 1, "counts": "2"})), r#"{"state":"1","counts":[2]}"#);
    assert_eq!(
        sent(json!({"state": null, "owner": {"id": "7"}, "x": 1})),
        r#"{"state":null,"owner":{"id":"7"},"x":1}"#
    );
    assert_eq!(sent(json!({"state": "opne"})), r#"body.state must be one of "open", "1"."#);
    assert_eq!(sent(json!({})), "body.state must be given.");
    assert_eq!(sent(json!({"state": "open", "counts": [1, "many"]})), "body.counts[1] must be of the type integer.");
    assert_eq!(sent(json!({"state": "open", "counts": [10]})), "body.counts[0] must be at most 9.");
}

#[test]
fn bodies_are_json_forms_or_raw() {
    let sent = |media_type, content, body: Value| {
        let request = request(&with_body(media_type, content), json!({"body": body})).unwrap();
        (header(&request, "content-type"), String::from_utf8(request.body).unwrap())
    };
    let object = json!({"schema": {"type": "object"}});
    assert_eq!(
        sent("*/*", object.clone(), json!("{\"a\": null}")),
        ("application/json".into(), r#"{"a":null}"#.into())
    );
    assert_eq!(sent("text/plain", json!({}), json!("a\nb")), ("text/plain".into(), "a\nb".into()));
    assert_eq!(sent("application/xml", object, json!("<a/>")).1, "<a/>");
    assert_eq!(
        sent("image/*", json!({}), json!({"base64": "aGk", "content_type": "image/png"})),
        ("image/png".into(), "hi".into())
    );

    let form = json!({"encoding": {"d": {"style": "deepObject"}, "e": {"explode": false}}});
    let fields = json!({"a": "x y", "b": [1, 2], "c": {"k": 1}, "d": {"k": [{"n": 1}]}, "e": [1, 2], "f": null});
    let expected = "a=x%20y&b=1&b=2&c=%7B%22k%22%3A1%7D&d%5Bk%5D%5B0%5D%5Bn%5D=1&e=1,2";
    assert_eq!(sent("application/x-www-form-urlencoded", form, fields).1, expected);
}

#[test]
fn a_multipart_body_has_files_fields_and_json() {
    let files = json!({"type": "array", "items": {"type": "string", "format": "binary"}});
    let operation = with_body("multipart/form-data", json!({"schema": {"properties": {"files": files}}}));
    let body = json!({"files": ["hi", {"base64": "AAE=", "filename": "a\"\r\n.bin"}], "n": 1, "meta": {"a": 1}});
    let request = request(&operation, json!({"body": body})).unwrap();
    let content_type = header(&request, "content-type");
    let boundary = content_type.strip_prefix("multipart/form-data; boundary=").unwrap();
    let text = String::from_utf8(request.body).unwrap().replace(boundary, "B").replace("\r\n", "|");
    let expected = [
        "--B|Content-Disposition: form-data; name=\"files\"; filename=\"files\"|Content-Type: application/octet-stream||hi|",
        "--B|Content-Disposition: form-data; name=\"files\"; filename=\"a%22%0D%0A.bin\"|",
        "Content-Type: application/octet-stream||\0\u{1}|",
        "--B|Content-Disposition: form-data; name=\"n\"||1|",
        "--B|Content-Disposition: form-data; name=\"meta\"|Content-Type: application/json||{\"a\":1}|--B--|",
    ];
    assert_eq!(text, expected.concat());
}

#[test]
fn swaggers_form_parameters_are_arguments_of_their_own() {
    let form = |second: &str| {
        let fields =
            json!([{"name": "a", "in": "formData", "type": "string"}, {"name": "b", "in": "formData", "type": second}]);
        request(&operation("2.0", "POST /", json!({"parameters": fields})), json!({"a": "1", "b": "2"})).unwrap()
    };
    assert_eq!(form("string").body, b"a=1&b=2");
    assert!(String::from_utf8(form("file").body).unwrap().contains("name=\"b\"; filename=\"b\""));
}

#[test]
fn a_query_keeps_what_names_the_operation_and_loses_no_argument() {
    let query = |name: &str, kind: &str| json!({"name": name, "in": "query", "schema": {"type": kind}});
    let parameters = json!({"parameters": [query("f", "object"), query("ids", "array"), query("n", "integer")]});
    let url = |method: &str, arguments: Value| {
        let operation = operation("3.0.0", &format!("{method} /?Action=Tag"), parameters.clone());
        request(&operation, arguments).map(|request| request.url).unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(url("GET", json!({"f": {"Action": "Tag"}, "ids": [], "n": 7.0})), "/?Action=Tag&n=7");
    for (method, arguments, cause) in [
        ("GET", json!({"f": {"action": "Purge"}}), "says which operation"),
        ("GET", json!({"_next_page": "http://a/?%41ction=Purge"}), "says which operation"),
        ("GET", json!({"_next_page": "http://a/?page=2", "n": 1}), "leave out either that or n"),
        ("POST", json!({"_next_page": "http://a/?page=2"}), "has no argument"),
        ("DELETE", json!({"ids": []}), "ids is empty"),
        ("GET", json!({"n": "12345678901234567890123"}), "sent exactly"),
    ] {
        assert!(url(method, arguments.clone()).contains(cause), "{arguments}");
    }
}
