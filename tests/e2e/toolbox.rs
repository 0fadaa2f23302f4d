//! The bundled everyday tools. `tests/toolbox/compare.py` checks their answers against other programs.

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has};

const PLUGINS: [&str; 12] =
    ["ai", "color", "cron", "crypto", "diff", "encode", "json", "markdown", "qrcode", "regex", "text", "time"];

/// Each tool that needs no model: its main argument, and the other arguments that it requires.
fn tools() -> Vec<(&'static str, &'static str, Value)> {
    let decode = json!({"mode": "decode"});
    let plain = ["json_format", "json_compress", "crypto_hash", "time_convert", "text_stats", "qrcode_generate"];
    let plain = plain.into_iter().chain(["markdown_render", "cron_parse", "color_convert"]);
    let mut tools: Vec<_> = plain.map(|tool| (tool, "input", json!({}))).collect();
    tools.extend(["encode_base64", "encode_url", "encode_unicode"].map(|tool| (tool, "input", decode.clone())));
    tools.extend([
        ("text_transform", "input", json!({"operation": "title"})),
        ("regex_test", "pattern", json!({"input": "a"})),
        ("diff_compare", "original", json!({"modified": "a"})),
    ]);
    tools
}

fn serve(scratch: &Scratch) -> Client {
    scratch.serve(&PLUGINS.iter().flat_map(|plugin| ["--only", plugin]).collect::<Vec<_>>())
}

fn with(mut arguments: Value, name: &str, value: &str) -> Value {
    arguments[name] = value.into();
    arguments
}

#[test]
fn each_tool_answers_from_the_shell() {
    let scratch = Scratch::new();
    let call = |plugin, words: &[&str]| scratch.run(&[&["call", "--only", plugin], words].concat()).success();
    for (plugin, words, expected) in [
        ("json", &["json_format", r#"input={"name":"test"}"#, "indent="][..], "{\n  \"name\": \"test\"\n}"),
        ("json", &["json_compress", "input=[ 1.0 , {} ]"], "[1.0,{}]"),
        ("encode", &["encode_base64", "input=5L2g5aW9", "mode=decode"], "你好"),
        ("encode", &["encode_url", "input=a b&c", "mode=encode"], "a%20b%26c"),
        ("encode", &["encode_unicode", "input=😀", "mode=encode"], r"\ud83d\ude00"),
        ("crypto", &["crypto_hash", "input=abc", "algorithm=md5"], "900150983cd24fb0d6963f7d28e17f72"),
        ("text", &["text_transform", "input=userID", "operation=snake"], "user_id"),
        ("markdown", &["markdown_render", "input=*a*"], "<p><em>a</em></p>"),
    ] {
        assert_eq!(call(plugin, words).trim_end(), expected);
    }
    for (plugin, words, part) in [
        ("time", &["time_convert", "input=0", "timezone=Asia/Shanghai"][..], "local: 1970-01-01T08:00:00+08:00"),
        ("text", &["text_stats", "input=你好 ok"], "chinese_characters: 2"),
        ("qrcode", &["qrcode_generate", "input=hello", "--json"], "iVBORw0KGgo"),
        ("regex", &["regex_test", r"pattern=(?<=a)\d", "input=1a2"], r#"{"text":"2","start":2,"end":3}"#),
        ("diff", &["diff_compare", "original=a", "modified=b"], "@@ -1 +1 @@\n-a\n"),
        ("cron", &["cron_parse", "input=@monthly", "from=2024-01-15", "count=1"], "2024-02-01T00:00:00+00:00 Thu"),
        ("color", &["color_convert", "input=hsl(180 100% 25.1%)"], "name: teal"),
    ] {
        assert_has(&call(plugin, words), &[part]);
    }
}

#[test]
fn the_default_list_is_small() {
    let scratch = Scratch::new();
    let list = scratch.serve(&[]).result("tools/list", json!({}));
    assert!(list["tools"].as_array().unwrap().len() <= 25);
    assert!(list.to_string().len() < 19_000, "the list is {} bytes", list.to_string().len());
    let read_by_a_model = |tool: &Value| json!([tool["name"], tool["description"], tool["inputSchema"]]).to_string();
    let size: usize = list["tools"].as_array().unwrap().iter().map(|tool| read_by_a_model(tool).len()).sum();
    assert!(size < 12_500, "a model reads {size} bytes");
}

#[test]
fn every_argument_is_described_and_the_annotations_are_true() {
    let scratch = Scratch::new();
    let list = serve(&scratch).result("tools/list", json!({}));
    let tools: Vec<_> =
        list["tools"].as_array().unwrap().iter().filter(|tool| tool["name"] != "cubby_status").collect();
    assert_eq!(tools.len(), 18);
    for tool in tools {
        let asks_a_model = tool["name"].as_str().unwrap().starts_with("ai_");
        assert_eq!(tool["annotations"], json!({"readOnlyHint": true, "openWorldHint": asks_a_model}));
        let schema = &tool["inputSchema"];
        for (name, property) in schema["properties"].as_object().unwrap() {
            let is_required = schema["required"].as_array().unwrap().contains(&json!(name));
            assert!(property["description"].is_string(), "{name} in {tool}");
            assert!(property["enum"].is_null() || is_required || property["default"].is_string(), "{name} in {tool}");
        }
    }
}

#[test]
fn oversized_input_is_refused_by_name() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch);
    let huge = "a".repeat((8 << 20) + 1);
    for (tool, name, others) in tools() {
        assert_has(&client.call_error(tool, with(others, name, &huge)), &[&format!("`{name}`"), "over the limit"]);
    }
}

#[test]
fn empty_input_is_refused_unless_it_has_an_answer() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch);
    for (tool, name, others) in tools() {
        let arguments = with(others, name, "");
        match tool {
            "crypto_hash" => assert_has(&client.call_ok(tool, arguments), &["e3b0c44298fc1c149afbf4c8996fb924"]),
            "text_stats" => assert_has(&client.call_ok(tool, arguments), &["characters: 0"]),
            "diff_compare" => assert_has(&client.call_ok(tool, arguments), &["@@ -0,0 +1 @@"]),
            _ => assert_has(&client.call_error(tool, arguments), &[&format!("`{name}` is empty")]),
        }
    }
}

#[test]
fn malformed_and_nested_input_is_answered_or_refused_by_name() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch);
    let pieces =
        ["[", "(", "{\"a\":", "> ", "*a ", "[![", "(?:a|", "rgb(", "\\u", "%", "é", "\0", "9", "-", "* ", "\r"];
    for (tool, name, others) in tools() {
        for input in pieces.iter().flat_map(|piece| [1, 5, 40, 1500, 30_000].map(|times| piece.repeat(times))) {
            let result = client.call(tool, with(others.clone(), name, &input));
            let text = result["content"][0]["text"].as_str().unwrap_or_default();
            assert!(result["isError"] != true || text.contains(&format!("`{name}`")), "{tool} on {input:.20}: {text}");
        }
    }
}

#[test]
fn runaway_work_is_ended_by_the_tool_itself() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch);
    let endless = json!({"pattern": r"^(a+)+\1b", "input": "a".repeat(50)});
    assert_has(&client.call_error("regex_test", endless), &["backtracks too much"]);
    let growing = json!({"pattern": "a", "input": "a".repeat(60_000), "replacement": "b".repeat(8000)});
    assert_has(&client.call_error("regex_test", growing), &["over the limit"]);
    let wide = json!({"pattern": "()".repeat(4000), "input": "a".repeat(200)});
    assert_has(&client.call_error("regex_test", wide), &["over the limit"]);
    let noise = |seed: u64| (1..100_000).map(|n: u64| format!("{}\n", n * n * seed % 99_991 % 50)).collect::<String>();
    assert_has(&client.call_ok("diff_compare", json!({"original": noise(7), "modified": noise(11)})), &["@@ -1,"]);
    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    assert_has(&client.call_error("json_compress", json!({"input": nested})), &["nested more than 512"]);
}

#[test]
fn a_slow_call_is_stopped_at_its_time_limit_and_the_next_is_served() {
    let scratch = Scratch::new();
    let mut client = serve(scratch.config("[plugins.diff]\ntimeout = '30ms'"));
    let noise = |seed: u64| (1..100_000).map(|n: u64| format!("{}\n", n * n * seed % 99_991 % 50)).collect::<String>();
    let slow = json!({"original": noise(7), "modified": noise(11)});
    assert_has(&client.call_error("diff_compare", slow), &["plugin diff timed out"]);
    assert_eq!(client.call_ok("encode_base64", json!({"input": "a", "mode": "encode"})), "YQ==");
}
