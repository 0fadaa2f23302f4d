use serde_json::{Value, json};

use super::parse;
use super::testing::{convert, document, operation, operation_in, stored};
use crate::api::{Api, IndexEntry, Operation, SecretKind, Skipped};
use crate::request;

fn refusal(text: &str) -> String {
    convert(&[("api.yaml", text)]).unwrap_err().to_string()
}

fn with_body(schema: Value, schemas: Value) -> Value {
    let body = json!({"requestBody": {"content": {"application/json": {"schema": schema}}}});
    document("3.0.3", "POST /a", body, json!({"components": {"schemas": schemas}}))
}

fn body_schema(schema: Value, schemas: Value) -> Value {
    request::schema(&operation_in(&with_body(schema, schemas)))["properties"]["body"].take()
}

fn reference(name: impl std::fmt::Display) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

#[test]
fn yaml_is_read_as_people_save_it() {
    let text = "swagger: 2.0\ninfo: {version: 1.5}\npaths:\n  /a:\n    get:\n      responses: {200: {description: ok}}\n      \
                parameters:\n      - {name: on, in: query, type: string, enum: [NO, yes, 007, 2024-01-01, 1_0, 3]}\n";
    let clean = parse::document(text.as_bytes(), "a").unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), text.replace('\n', "\r\n").into_bytes(), utf16] {
        assert_eq!(parse::document(&bytes, "a").unwrap(), clean);
    }
    let result = convert(&[("api.yaml", text)]).unwrap();
    let schema = request::schema(&stored(&result, "operations/get_a.json"));
    assert_eq!(schema["properties"]["on"]["enum"], json!(["NO", "yes", "007", "2024-01-01", "1_0", "3"]));
    assert_eq!(stored::<Api>(&result, "api.json").version, "1.5");
}

#[test]
fn any_number_in_yaml_is_read() {
    let parsed = parse::document(b"a: [-9223372036854776000, 100000000000000000000, .inf, 1e999, ~]", "a").unwrap();
    assert_eq!(parsed["a"].as_array().unwrap()[..2], [json!(-9.223372036854776e18), json!(1e20)]);
}

#[test]
fn what_is_not_openapi_is_refused_with_the_cause() {
    for (text, cause) in [
        (" \n", "api.yaml is empty"),
        ("<!doctype html>", "is a web page"),
        ("{\"openapi\": \"3.0.0\",\n \"paths\": {", "not valid JSON: EOF while parsing an object at line 2"),
        ("openapi: 3.0.0\npaths:\n  a: [\n", "not valid YAML"),
        ("asyncapi: 2.0.0\nchannels: {}", "It has asyncapi, channels"),
        ("swaggerVersion: '1.2'", "has the version 1.2"),
        ("openapi: 3.1.0\nwebhooks: {}", "no usable operation"),
    ] {
        assert!(refusal(text).contains(cause), "{text}: {}", refusal(text));
    }
}

#[test]
fn a_broken_reference_is_refused_with_its_place() {
    let dangling = with_body(reference("A"), json!({"A": {"properties": {"default": reference("Gone")}}}));
    let message = refusal(&dangling.to_string());
    assert!(message.contains("at api.yaml#/components/schemas/A/properties/default leads nowhere"), "{message}");
    assert!(message.contains("#/components/schemas/Gone"), "{message}");

    let circle = with_body(reference("A"), json!({"A": reference("B"), "B": reference("A")}));
    let message = refusal(&circle.to_string());
    assert!(message.contains("#/paths/~1a/post/requestBody/content/application~1json/schema expands"), "{message}");
}

#[test]
fn data_that_looks_like_a_reference_is_not_one() {
    let schema =
        json!({"example": reference("Gone"), "x-a": reference("Gone"), "properties": {"$ref": {"type": "string"}}});
    assert_eq!(body_schema(schema, json!({})), json!({"type": "object", "properties": {"$ref": {"type": "string"}}}));
}

#[test]
fn what_expands_without_bound_is_refused_with_its_place() {
    let mut schemas = json!({"S0": {"type": "string"}});
    let mut yaml = "openapi: 3.0.0\na0: &a0 [x]\n".to_owned();
    for level in 1..40 {
        schemas[format!("S{level}")] = json!({"allOf": vec![reference(format!("S{}", level - 1)); 9]});
        yaml += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(","));
    }
    let message = refusal(&with_body(reference("S39"), schemas).to_string());
    assert!(message.contains("api.yaml#/components/schemas/S8 expands without bound"), "{message}");
    let message = refusal(&yaml);
    assert!(message.contains("expand without bound") && message.contains("line"), "{message}");
}

#[test]
fn a_dense_or_long_web_of_references_is_cut_and_not_refused() {
    let every: serde_json::Map<_, _> = (0..40).map(|n| (format!("f{n}"), reference(format!("S{n}")))).collect();
    let dense: serde_json::Map<_, _> = (0..40).map(|n| (format!("S{n}"), json!({"properties": every}))).collect();
    let schema = body_schema(reference("S0"), dense.into());
    assert_eq!(schema["properties"].as_object().unwrap().len(), 40);
    assert!(schema.to_string().len() < 20_000);

    let mut long: serde_json::Map<_, _> =
        (0..20_000).map(|n| (format!("S{n}"), json!({"allOf": [reference(format!("S{}", n + 1))]}))).collect();
    long.insert("S20000".into(), json!({}));
    assert_eq!(body_schema(reference("S0"), long.into()), json!({}));
}

#[test]
fn other_files_are_asked_for_and_then_read_from_their_own_folder() {
    let root = "openapi: 3.0.0\npaths:\n  /a: {$ref: 'paths/a.yaml'}";
    let path = "get: {parameters: [{$ref: '../shared%20parts.yaml#/page'}]}";
    let shared = "page: {name: page, in: query, schema: {$ref: '#/number'}}\nnumber: {type: integer}";
    let needs = json!([{"url": "file:///api/shared%20parts.yaml", "place": "a.yaml#/get/parameters/0"}]);
    assert_eq!(convert(&[("api.yaml", root), ("paths/a.yaml", path)]).unwrap(), json!({"needs": needs}));
    let result = convert(&[("api.yaml", root), ("paths/a.yaml", path), ("shared parts.yaml", shared)]).unwrap();
    assert_eq!(
        request::schema(&stored(&result, "operations/get_a.json"))["properties"],
        json!({"page": {"type": "integer"}})
    );
    assert!(!result.to_string().contains("file://"));
}

#[test]
fn a_download_gets_nothing_from_a_local_file() {
    let root = "openapi: 3.0.0\nx-own: {}\npaths:\n  /a: {$ref: 'https://a.example/a'}";
    let download = "get: {$ref: 'file:///api/api.yaml#/x-own'}";
    let refusal = convert(&[("api.yaml", root), ("https://a.example/a", download)]).unwrap_err();
    assert!(refusal.message().contains("at a#/get leads nowhere"), "{refusal}");
}

#[test]
fn schemas_become_plain() {
    let schemas = json!({
        "Id": {"type": "integer", "readOnly": true},
        "Base": {"type": "object", "properties": {"id": reference("Id"), "name": {"type": "string"}}},
        "Tree": {"type": "object", "properties": {"child": reference("Tree")}, "additionalProperties": false},
    });
    let recurring = json!({"type": "object", "description": "Of the same form as one that encloses it."});
    for (written, plain) in [
        (
            json!({"allOf": [reference("Base"), {"required": ["id", "name"], "properties": {"name": {"maxLength": 3}}}]}),
            json!({"type": "object", "properties": {"name": {"type": "string", "maxLength": 3}}, "required": ["name"]}),
        ),
        (json!({"$ref": "#/components/schemas/Id", "type": "object"}), json!({"type": "integer"})),
        (
            json!({"required": ["id"], "oneOf": [reference("Base"), {"type": "object"}]}),
            json!({"anyOf": [{"type": "object", "properties": {"name": {"type": "string"}}}, {"type": "object"}]}),
        ),
        (reference("Tree"), json!({"type": "object", "properties": {"child": recurring}})),
        (
            json!({"type": "string", "enum": ["a"], "nullable": true}),
            json!({"type": ["string", "null"], "enum": ["a", null]}),
        ),
        (json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}), json!({"type": ["integer", "null"]})),
        (
            json!({"oneOf": [{"type": "integer"}, {"const": "all"}]}),
            json!({"anyOf": [{"type": "integer"}, {"enum": ["all"]}]}),
        ),
        (
            json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}),
            json!({"type": "number", "exclusiveMinimum": 0}),
        ),
        (
            json!({"type": "Integer", "enum": ["1", 2], "required": true, "maximum": "9"}),
            json!({"type": "integer", "enum": [1, 2]}),
        ),
        (json!({"type": "string", "pattern": "(?<!a)b"}), json!({"type": "string", "description": "Matches (?<!a)b"})),
    ] {
        assert_eq!(body_schema(written, schemas.clone()), plain);
    }
}

#[test]
fn names_come_from_ids_or_routes_and_never_clash() {
    let paths = json!({
        "/shelves/{id}": {"get": {"operationId": "getShelf"}, "put": {"operationId": "get-shelf"}, "delete": {}},
        "/x": {"get": {"operationId": "issues/list-for-HTTPRepo"}, "put": {"operationId": "查询"}},
        "/y": {"get": {"operationId": "callOperation"}},
    });
    let result = convert(&[("api.json", &json!({"openapi": "3.1.0", "paths": paths}).to_string())]).unwrap();
    let names: Vec<_> =
        stored::<Vec<IndexEntry>>(&result, "index.json").into_iter().map(|one| one.heading.name).collect();
    let expected =
        ["get_shelf", "get_shelf_2", "delete_shelves_id", "issues_list_for_http_repo", "put_x", "call_operation_2"];
    assert_eq!(names, expected);
}

#[test]
fn parameters_are_inherited_overridden_and_told_apart() {
    let query = |name: &str, kind: &str| json!({"name": name, "in": "query", "schema": {"type": kind}});
    let version = json!({"name": "v", "in": "query", "required": true, "schema": {"type": "string", "enum": ["1"]}});
    let key = json!({"name": "x-key", "in": "header", "required": true});
    let own =
        json!({"parameters": [query("page", "integer"), query("id", "string"), query("a[b]", "string"), version, key]});
    let rest = json!({
        "paths": {"/a/{id}": {"parameters": [query("page", "string"), query("sort", "string")]}},
        "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
    });
    let schema = request::schema(&operation_in(&document("3.0.0", "GET /a/{id}", own, rest)));
    let names: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["id", "sort", "page", "id_query", "a_b_", "v"]);
    assert_eq!(schema["properties"]["page"]["type"], "integer");
    assert_eq!(schema["required"], json!(["id"]));
}

#[test]
fn a_bad_operation_is_left_out_alone() {
    let paths = json!({
        "/good": {"get": {}, "trace": {}, "post": 1, "put": {"parameters": [{"name": "a", "in": "air"}]}},
        "/a/../b": {"get": {}},
    });
    let result = convert(&[("api.json", &json!({"openapi": "3.0.0", "paths": paths}).to_string())]).unwrap();
    assert_eq!(stored::<Vec<IndexEntry>>(&result, "index.json").len(), 1);
    let skipped: Vec<Skipped> = stored(&result, "skipped.json");
    let names: Vec<_> = skipped.iter().map(|one| one.name.as_str()).collect();
    assert_eq!(names, ["TRACE /good", "POST /good", "PUT /good", "GET /a/../b"]);
    assert!(skipped[2].reason.contains("its parameter a is in \"air\""));
}

#[test]
fn security_schemes_become_secrets_with_the_scopes_that_reading_needs() {
    let flows = json!({"authorizationCode": {"authorizationUrl": "https://id.example/a", "tokenUrl": "token"}});
    let schemes = json!({
        "api key*": {"type": "apiKey", "in": "query", "name": "k"},
        "basic": {"type": "http", "scheme": "Basic"},
        "sso": {"type": "oauth2", "flows": flows},
        "old": {"type": "http", "scheme": "digest"},
    });
    let rest = json!({
        "servers": [{"url": "https://a.example/v1"}],
        "paths": {"/b": {"post": {"security": [{"sso": ["write"]}]}}},
        "components": {"securitySchemes": schemes},
    });
    let text = document("3.0.0", "GET /a", json!({"security": [{"sso": ["all"]}, {"sso": ["a.readonly"]}]}), rest);
    let result = convert(&[("api.json", &text.to_string())]).unwrap();
    let secrets = stored::<Api>(&result, "api.json").secrets;
    assert_eq!(Vec::from_iter(secrets.iter().map(|secret| &secret.name)), ["sso", "api_key_", "basic"]);
    let SecretKind::OAuth(provider) = &secrets[0].kind else { panic!("{secrets:?}") };
    assert_eq!(provider.token_url.as_deref(), Some("/v1/token"));
    assert_eq!(provider.scopes, ["a.readonly"]);
    assert_eq!([&secrets[1].kind, &secrets[2].kind], [&SecretKind::Query("k".into()), &SecretKind::Basic]);
    assert_eq!(stored::<Vec<Skipped>>(&result, "skipped.json")[0].name, "The security scheme old");
}

#[test]
fn a_replys_fields_are_outlined() {
    let user = json!({"properties": {"login": {}, "team": {"properties": {"id": {}}}}});
    let schema =
        json!({"type": "array", "items": {"allOf": [{"properties": {"id": {}}}, {"properties": {"user": user}}]}});
    let Operation { reply, .. } = operation("2.0", "GET /a", json!({"responses": {"200": {"schema": schema}}}));
    assert_eq!(reply.outline, "[{id, user: {login, team}}]");
}

#[test]
fn a_recursive_union_is_cut_and_its_operation_kept() {
    let choices: Vec<_> = (0..7).map(|n| json!({"type": "array", "items": reference(format!("E{n}"))})).collect();
    let schemas: serde_json::Map<_, _> = (0..7).map(|n| (format!("E{n}"), json!({"oneOf": choices}))).collect();
    assert_eq!(body_schema(reference("E0"), schemas.into())["anyOf"][0]["type"], "array");
}

#[test]
fn operations_beside_a_reference_or_under_azures_key_are_loaded() {
    let document = json!({
        "swagger": "2.0",
        "paths": {"/a": {"get": {}}, "/b": {"$ref": "#/paths/~1a", "head": {}}},
        "x-ms-paths": {"/c?op=x": {"put": {}}},
    });
    let index: Vec<IndexEntry> = stored(&convert(&[("api.json", &document.to_string())]).unwrap(), "index.json");
    assert_eq!(Vec::from_iter(index.iter().map(|one| &one.heading.name)), ["get_a", "head_b", "get_b", "put_c"]);
}
