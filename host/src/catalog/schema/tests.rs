use serde_json::{Value, json};

use super::{Object, Schema};

fn schema(value: Value) -> Schema {
    Schema::new(&value).unwrap()
}

fn with_property(property: Value) -> Value {
    json!({"type": "object", "properties": {"x": property}})
}

fn accept(schema: &Schema, arguments: Value) -> Result<Value, String> {
    schema.accept(serde_json::from_value(arguments).unwrap()).map(Value::Object).map_err(|error| error.to_string())
}

fn nested(levels: usize, innermost: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..levels).fold(innermost, |inner, _| wrap(inner))
}

#[test]
fn unsafe_and_invalid_schemas_are_refused_with_the_reason() {
    let fan_out: Object = (0..30)
        .map(|level| {
            let next = json!({"$ref": format!("#/$defs/d{}", level + 1)});
            (format!("d{level}"), json!({"properties": {"a": next, "b": next}}))
        })
        .chain([("d30".into(), json!({}))])
        .collect();
    let cases = [
        (json!({"type": "objekt"}), "invalid at `#/type`"),
        (json!({"properties": null}), "invalid at `#/properties`"),
        (json!(3), "invalid"),
        (json!({"$schema": "https://example.com/mine"}), "invalid"),
        (with_property(json!({"$ref": "https://example.com/a.json"})), "remote `$ref`"),
        (json!({"$defs": {"unused": {"$ref": "file:///a.json"}}}), "invalid"),
        (with_property(json!({"$ref": "#/$defs/gone"})), "does not resolve"),
        (json!({"$ref": "#"}), "loop"),
        (json!({"$ref": "#/$defs/a", "$defs": {"a": {"not": {"$ref": "#/$defs/a"}}}}), "loop"),
        (json!({"$dynamicRef": "#a"}), "not supported"),
        (json!({"$ref": "#/$defs/d0", "$defs": fan_out}), "expand to more than"),
        (with_property(json!({"pattern": "^(a+)+\\1$"})), "back-references"),
        (
            json!({"$defs": (0..17).map(|n| (n.to_string(), json!({"$anchor": format!("a{n}")}))).collect::<Value>()}),
            "16 anchors",
        ),
        (with_property(json!({"pattern": "a{30000}"})), "must be small"),
        (with_property(json!({"pattern": "((a{999}){999}){999}"})), "must be small"),
        (json!({"description": "a".repeat(300_000)}), "larger than 256 KiB"),
        (nested(70, json!({}), |inner| json!({"items": inner})), "nested more than 64"),
    ];
    for (original, reason) in cases {
        let error = Schema::new(&original).map(drop).unwrap_err().to_string();
        assert!(error.contains(reason), "{reason}: {error}");
    }
}

#[test]
fn properties_are_published_in_the_form_that_clients_take() {
    let any = json!({"anyOf": [
        {"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "object"}, {"type": "array", "items": {}},
    ]});
    let cases = [
        (json!(true), any.clone()),
        (json!({}), any),
        (json!({"type": ["null", "string"], "default": null}), json!({"type": "string"})),
        (json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}), json!({"type": "integer"})),
        (json!({"type": ["string", "null"], "enum": ["a", null]}), json!({"type": "string", "enum": ["a"]})),
        (json!({"enum": ["a", "b"]}), json!({"type": "string", "enum": ["a", "b"]})),
        (json!({"type": "integer", "format": "uint32"}), json!({"type": "integer"})),
        (json!({"type": "string", "format": "date"}), json!({"type": "string", "format": "date"})),
        (json!({"type": "array"}), json!({"type": "array", "items": {}})),
        (json!({"type": ["string", "integer"]}), json!({"anyOf": [{"type": "string"}, {"type": "integer"}]})),
        (json!({"$ref": "#", "description": "more"}), json!({"type": "object", "description": "more"})),
    ];
    for (original, published) in cases {
        let plain = Value::Object(schema(with_property(original.clone())).plain().unwrap());
        assert_eq!(plain, with_property(published), "{original}");
    }
}

#[test]
fn references_are_inlined_and_a_root_of_alternatives_is_flattened() {
    let original = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"id": {"$anchor": "id", "type": "integer"}},
        "oneOf": [
            {"properties": {"id": {"$ref": "#id"}, "format": {"type": "string"}}, "required": ["id", "format"]},
            {"properties": {"id": {"$ref": "#/$defs/id"}}, "required": ["id"]},
        ],
    });
    let published = json!({
        "type": "object",
        "properties": {"id": {"type": "integer"}, "format": {"type": "string"}},
        "required": ["id"],
    });
    assert_eq!(Value::Object(schema(original).plain().unwrap()), published);
    assert!(schema(json!({"type": "array"})).plain().unwrap_err().to_string().contains("`object`"));
}

#[test]
fn a_published_output_schema_still_allows_null() {
    let original =
        json!({"type": "object", "properties": {"a": {"type": ["integer", "null"], "format": "uint"}, "b": true}});
    let published = json!({"type": "object", "properties": {"a": {"type": ["integer", "null"]}, "b": {}}});
    assert_eq!(Value::Object(schema(original).plain_output().unwrap()), published);
    assert!(schema(json!({"type": ["object", "null"]})).plain_output().is_err());
}

fn search() -> Schema {
    schema(json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "minLength": 1},
            "limit": {"type": "integer", "maximum": 1000},
            "ids": {"type": "array", "items": {"type": "integer"}},
            "order": {"oneOf": [{"const": "new"}, {"const": "old"}]},
            "window": {"anyOf": [{"$ref": "#/$defs/window"}, {"type": "null"}]},
            "either": {"type": ["string", "integer"]},
        },
        "$defs": {"window": {"type": "object", "properties": {"hours": {"type": "number"}}, "additionalProperties": false}},
        "required": ["query"],
        "additionalProperties": false,
    }))
}

#[test]
fn mistakes_of_clients_are_corrected_and_valid_values_are_left_alone() {
    let sent =
        json!({"query": "7", "limit": "890", "ids": "[1, \"2\"]", "window": "{\"hours\":\"1.5\"}", "either": "3"});
    let meant = json!({"query": "7", "limit": 890, "ids": [1, 2], "window": {"hours": 1.5}, "either": "3"});
    assert_eq!(accept(&search(), sent), Ok(meant));
    let blanks = json!({"query": "a", "limit": null, "order": "", "window": null, "either": ""});
    assert_eq!(accept(&search(), blanks), Ok(json!({"query": "a", "window": null, "either": ""})));
}

#[test]
fn each_fault_names_its_field() {
    let cases = [
        (json!({}), "`query`: required, but missing"),
        (json!({"query": null}), "`query`: expected string, but got null"),
        (json!({"query": "a", "limit": "many"}), "`limit`: expected integer, but got \"many\""),
        (json!({"query": "a", "limit": "2000"}), "`limit`: 2000 is greater than the maximum of 1000"),
        (json!({"query": "a", "ids": [1, null]}), "`ids.1`: expected integer, but got null"),
        (json!({"query": "a", "order": "up"}), "`order`: expected \"new\" or \"old\", but got \"up\""),
        (json!({"query": "a", "window": {"days": 1}}), "`window.days`: unknown field; the known fields are hours"),
        (
            json!({"query": "a", "lmit": 1}),
            "`lmit`: unknown field; the known fields are query, limit, ids, order, window, either",
        ),
    ];
    for (arguments, fault) in cases {
        let expected = format!("Invalid arguments:\n- {fault}\nCorrect them and call again.");
        assert_eq!(accept(&search(), arguments), Err(expected));
    }
    let takes_nothing = schema(json!({"type": "object", "additionalProperties": false}));
    assert!(accept(&takes_nothing, json!({"a": 1})).unwrap_err().contains("`a`: unknown field"));
}

#[test]
fn many_faults_and_long_values_make_a_short_message() {
    let faults = search().check(&json!({"query": "a", "ids": vec!["x".repeat(5000); 100]})).unwrap_err();
    assert_eq!(faults.len(), 11);
    assert!(faults.iter().all(|fault| fault.message.len() < 100));
    assert_eq!(faults[10].to_string(), "and 90 more");
}

#[test]
fn values_that_would_take_exponential_or_quadratic_work_are_not_worked_through() {
    let branch = json!({"type": "array", "items": {"$ref": "#"}});
    let doubling = schema(json!({"anyOf": [branch, branch]}));
    assert_eq!(doubling.check(&nested(50, json!([]), |inner| json!([inner]))), Ok(()));
    let faults = doubling.check(&nested(50, json!(1), |inner| json!([inner]))).unwrap_err();
    assert_eq!(faults[0].message, "the value does not match the schema");
    let faults = doubling.check(&nested(120, json!([]), |inner| json!([inner]))).unwrap_err();
    assert!(faults[0].message.contains("too deeply nested"));

    let wide = schema(json!({"items": {"allOf": vec![json!({"minimum": 0}); 5000]}}));
    assert!(wide.check(&json!(vec![1; 100_000])).unwrap_err()[0].message.contains("too large"));
    assert_eq!(schema(json!({"items": {"minimum": 0}})).check(&json!(vec![1; 500_000])), Ok(()));
}

#[test]
fn the_deepest_value_that_is_checked_fits_the_stack() {
    let list = schema(json!({"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"type": "null"}]}));
    let faults = list.check(&nested(65, json!(1), |inner| json!([inner]))).unwrap_err();
    assert_eq!(faults[0].path.len(), 65);
}

/// Its DFA has to remember the last 2,000 letters.
const COSTLY: &str = "^[ab]*a[ab]{2000}c$";

fn is_too_costly(original: Value, value: Value) -> bool {
    schema(original).check(&value).is_err_and(|faults| faults[0].message.contains("slow to match"))
}

#[test]
fn a_costly_pattern_is_counted_wherever_it_runs() {
    let long = "ab".repeat(50_000);
    let costly = json!({"pattern": COSTLY});
    assert!(is_too_costly(costly.clone(), json!(long)));
    assert!(is_too_costly(json!({"items": costly}), json!(vec!["ab".repeat(50); 10_000])));
    assert!(is_too_costly(json!({"patternProperties": {COSTLY: {}}}), json!({&long: 1})));
    assert!(is_too_costly(json!({"propertyNames": costly}), json!({&long: 1})));
    assert!(is_too_costly(json!({"allOf": vec![&costly; 200]}), json!("ab".repeat(500))));
    // This one is simple forwards, but the engine reads it backwards from the end.
    assert!(is_too_costly(json!({"pattern": "c[ab]{500}a[ab]*$"}), json!(long.repeat(8))));
    // With a word boundary and other than ASCII, the engine has no DFA.
    assert!(is_too_costly(json!({"pattern": r"\b\w{1,64}@x"}), json!("é".repeat(2_000_000))));
    assert_eq!(schema(costly).check(&json!("a".repeat(2001) + "c")), Ok(()));
}

#[test]
fn the_passes_that_correct_arguments_share_one_budget() {
    let both = schema(json!({"properties": {"text": {"pattern": "^c|a[ab]{2000}c"}, "count": {"type": "integer"}}}));
    let text = "c".repeat(20_000);
    assert!(accept(&both, json!({"text": text, "count": 1})).is_ok());
    assert!(accept(&both, json!({"text": text, "count": "1"})).unwrap_err().contains("slow to match"));
    assert!(accept(&both, json!({"text": "c", "count": "1"})).is_ok());
}

#[test]
fn ordinary_patterns_are_checked_on_any_amount_of_text() {
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    let line = "x".repeat(100);
    let cases = [
        ("^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$", "QUJD".repeat(1 << 20), 1),
        (r"^[\p{L}\p{N} ]+(\.[a-z]{1,20})?$", "é1 ".repeat(1 << 20), 1),
        (r"\b\w{1,64}@\w+\.[a-z]{2,}", "word ".repeat(200_000) + "a@b.cd", 1),
        ("^.{1,1000}$", line.clone(), 10_000),
        (r"^\S[ -~]{0,200}$", line, 10_000),
        ("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", uuid.into(), 50_000),
        (r"^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,63}$", "logs.eu-west.example.com".into(), 20_000),
        (r"^[a-z0-9._%+-]{1,64}@[a-z0-9.-]{1,255}\.[a-z]{2,63}$", "ada.lovelace@example.com".into(), 10_000),
    ];
    for (pattern, text, count) in cases {
        let list = schema(json!({"items": {"pattern": pattern}}));
        let mut items = vec![text; count];
        assert_eq!(list.check(&json!(items)), Ok(()), "{pattern}");
        items.push("\n".into());
        assert_eq!(list.check(&json!(items)).unwrap_err()[0].path, [count.to_string()], "{pattern}");
    }
}

#[test]
fn many_references_to_one_costly_definition_are_refused() {
    let costly_pattern = json!({"properties": {"text": {"pattern": "^[ab]*a[ab]{2000}c$"}}});
    let many_items = json!({"properties": {"lines": {"items": {"minLength": 1}}}});
    let value = json!({"text": "ab".repeat(2500), "lines": vec!["line"; 50_000]});
    let decoys = vec![json!({"$ref": "#/$defs/decoy"}); 20];
    for costly in [costly_pattern, many_items] {
        let behind_a_reference = json!({"$ref": "#/$defs/costly"});
        // The validator stops at the first branch, so it follows too few references to remember its verdict.
        let before_decoys = json!({"anyOf": [costly, {"allOf": decoys}]});
        for (shared, count) in [(&costly, 2000), (&behind_a_reference, 2000), (&before_decoys, 300)] {
            let definitions = json!({"shared": shared, "costly": costly, "decoy": {}});
            let many = schema(json!({"allOf": vec![json!({"$ref": "#/$defs/shared"}); count], "$defs": definitions}));
            let refusal = many.check(&value).unwrap_err()[0].to_string();
            assert!(refusal.contains("too large") || refusal.contains("slow to match"), "{shared}");
        }
    }
}

#[test]
fn a_grammar_whose_branches_share_their_children_is_checked() {
    let child = json!({"$ref": "#/$defs/node"});
    let branch = |name: usize| json!({"properties": {"left": child, "right": child, "op": {"const": name}}});
    let grammar =
        schema(json!({"$ref": "#/$defs/node", "$defs": {"node": {"oneOf": (0..8).map(branch).collect::<Vec<_>>()}}}));
    let tree = (0..8).fold(json!({"op": 0}), |tree, op| json!({"op": op, "left": tree, "right": tree}));
    assert_eq!(grammar.check(&tree), Ok(()));
}

#[test]
fn a_union_whose_branches_share_a_definition_is_checked_on_large_values() {
    let hosts = json!({"items": {"pattern": r"^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,63}$"}});
    let rows = json!({"items": {"$ref": "#/$defs/row"}});
    for (data, item) in [(hosts, json!("logs.eu-west.example.com")), (rows, json!({"x": 1}))] {
        let branch = |kind: usize| json!({"properties": {"kind": {"const": kind}, "data": {"$ref": "#/$defs/data"}}});
        let definitions = json!({"data": data, "row": {"properties": {"x": {"type": "integer"}}}});
        let union = schema(json!({"oneOf": (0..20).map(branch).collect::<Vec<_>>(), "$defs": definitions}));
        assert_eq!(union.check(&json!({"kind": 0, "data": vec![item; 10_000]})), Ok(()));
    }
}

#[test]
fn unevaluated_properties_are_checked_until_their_nesting_multiplies_the_work() {
    let check = |levels: usize| {
        let close = |inner| json!({"anyOf": [inner], "unevaluatedProperties": false});
        let level = |inner| close(close(close(json!({"properties": {"k": inner}}))));
        let original = nested(levels, json!({"items": {"minLength": 1}}), level);
        schema(original).check(&nested(levels, json!(vec!["a"; 2000]), |inner| json!({"k": inner})))
    };
    assert_eq!(check(1), Ok(()));
    assert!(check(7).unwrap_err()[0].message.contains("too deeply nested"));
}
