//! `cubby set`.

use std::fs;

use serde_json::{Value, json};

use crate::support::npm::{Package, Registry};
use crate::support::{Scratch, assert_has};

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap_or_default()
}

fn settings(scratch: &Scratch, plugin: &str) -> Value {
    toml_edit::de::from_str::<Value>(&config(scratch)).unwrap()["plugins"][plugin]["settings"].take()
}

#[test]
fn a_value_gets_the_type_that_the_schema_gives_it_and_comments_stay() {
    let scratch = Scratch::new();
    scratch.install("rogue").config("# Mine\r\n[plugins.rogue.settings]\r\ngreeting = 'hi' # to all\r\n");
    scratch.run(&["set", "rogue", "greeting=12", "retries=3"]).success();
    assert_eq!(config(&scratch), "# Mine\r\n[plugins.rogue.settings]\r\ngreeting = \"12\" # to all\r\nretries = 3\r\n");
    assert_has(&scratch.run(&["set", "rogue"]).success(), &["greeting = \"12\"", "retries = 3", "Any whole number."]);
    assert_has(&scratch.run(&["set", "rogue", "retries=3"]).success(), &["Nothing changed"]);

    scratch.run(&["set", "rogue", "greeting=[a]=\"b\"", "--unset", "retries"]).success();
    assert_eq!(settings(&scratch, "rogue"), json!({"greeting": "[a]=\"b\""}));
}

#[test]
fn a_mistake_changes_nothing() {
    let scratch = Scratch::new();
    let before = "[plugins.rogue]\nsettings.greeting = 'hi'\n";
    scratch.install("rogue").install("echo").config(before);
    for (arguments, cause) in [
        (&["rogue", "greeting=fine", "retries=many"][..], "retries"),
        (&["rogue", "retries=300"], "255"),
        (&["rogue", "retrys=1"], "retrys"),
        (&["rogue", "retries"], "KEY=VALUE"),
        (&["rogue", "=1"], "a key is made of"),
        (&["rogue", "greeting.word=a"], "greeting is not a table"),
        (&["rogue", "--unset", "retries"], "retries is not set"),
        (&["echo", "a=1"], "echo has no settings"),
        (&["nobody", "a=1"], "no plugin named nobody"),
    ] {
        assert_has(&scratch.run(&[&["set"], arguments].concat()).failure(), &[cause]);
        assert_eq!(config(&scratch), before);
    }
}

#[test]
fn required_settings_can_be_given_one_at_a_time() {
    let scratch = Scratch::new();
    scratch.install("tickets");
    let ran = scratch.run(&["set", "tickets", "page_size=5"]);
    assert_has(&ran.stderr, &["cannot run until", "base_url"]);
    ran.success();
    assert_eq!(scratch.run(&["set", "tickets", "base_url=https://tracker.example"]).stderr, "");
    assert_has(&scratch.run(&["set", "tickets", "--unset", "page_size"]).failure(), &["page_size"]);
}

#[test]
fn a_bundled_plugin_takes_keys_within_tables_and_lists() {
    let scratch = Scratch::new();
    let rules = r#"paths=[{"path": "a.log", "timezone": "UTC"}]"#;
    scratch.run(&["set", "logs", "sources.\"a.b\".type=journal", "date_order=day_first", rules]).success();
    let paths = json!([{"path": "a.log", "timezone": "UTC"}]);
    let expected = json!({"sources": {"a.b": {"type": "journal"}}, "date_order": "day_first", "paths": paths});
    assert_eq!(settings(&scratch, "logs"), expected);
    scratch.run(&["set", "logs", "--unset", "sources.\"a.b\".type", "--unset", "paths"]).success();
    assert_eq!(settings(&scratch, "logs"), json!({"date_order": "day_first"}));
}

#[test]
fn a_server_is_started_with_new_settings_before_they_are_saved() {
    let scratch = Scratch::new();
    let tools = r#"(() => {
        if (process.env.MODE === "broken") throw new Error("no such mode");
        const look = () => JSON.stringify([process.argv.slice(2), process.env.PORT]);
        return process.env.MODE === "admin" ? { look, wipe: () => "" } : { look };
    })()"#;
    Registry::start(&scratch).publish(Package::server("shop", "1.0.0", tools));
    scratch.run(&["add", "npm:shop", "--secret", "SHOP_TOKEN", "--yes"]).success();

    assert_has(
        &scratch.run(&["set", "shop", "MODE=admin", "PORT=0080", "args=-v"]).success(),
        &["What changed", "wipe"],
    );
    assert_eq!(scratch.run(&["call", "look"]).success(), "[[\"-v\"],\"0080\"]\n");
    let before = config(&scratch);
    assert_has(&scratch.run(&["set", "shop", "MODE=broken"]).failure(), &["cannot start", "no such mode"]);
    assert_has(&scratch.run(&["set", "shop", "args=[\"a\", b]"]).failure(), &["args"]);
    let error = scratch.run(&["set", "shop", "SHOP_TOKEN=hunter2"]).failure();
    assert!(error.contains("cubby grant shop --secret SHOP_TOKEN") && !error.contains("hunter2"), "{error}");
    assert_eq!(config(&scratch), before);
    assert_has(&scratch.run(&["set", "shop", "OTHER_KEY=a"]).stderr, &["the server will see OTHER_KEY"]);

    scratch.run(&["set", "shop", "FILE=./new.json", "WORD=user", "args=[\"user\", \"~/new\"]"]).success();
    let saved = settings(&scratch, "shop");
    assert_eq!([&saved["FILE"], &saved["WORD"]], [&scratch.arg("new.json"), "user"]);
    assert_eq!(saved["args"], json!([scratch.path("user"), scratch.user().join("new")]));

    scratch.config(&before.replace("admin", "broken"));
    scratch.run(&["set", "shop", "--unset", "MODE"]).success();
    assert_has(&scratch.run(&["call", "look"]).success(), &["0080"]);
}
