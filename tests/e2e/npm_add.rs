//! `cubby add npm:`, and the other commands on what it installs.

use std::fs;

use serde_json::{Value, json};

use crate::support::npm::{Package, Registry, assert_nothing_installed, plugin_files};
use crate::support::{Scratch, assert_has};

const TOOLS: &str = r#"{
    start: () => JSON.stringify([process.argv.slice(2), process.env.SHOP_REGION]),
    count: () => (globalThis.count = (globalThis.count ?? 0) + 1),
}"#;

/// Never run: it is there for the scan.
const CLIENT: &str = r#"
    const BASE_URL = "https://api.shop.io/v1"; // See https://docs.shop.io
    module.exports = () => fetch(BASE_URL, { headers: { a: process.env.SHOP_TOKEN, b: process.env.SHOP_ADMIN_KEY } });
"#;

fn shop(version: &str) -> Package {
    Package::server("@acme/shop-mcp", version, TOOLS)
        .with("description", json!("Sells things"))
        .file("client.js", CLIENT)
}

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap()
}

fn server_json(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&plugin_files(scratch, name)["server.json"]).unwrap()
}

#[test]
fn a_server_is_added_with_its_arguments_and_variables_and_only_its_state() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0"));
    scratch.write("stock/a.txt", "");
    let add = ["add", "npm:@acme/shop-mcp", "--secret", "SHOP_TOKEN", "--set", "SHOP_REGION=eu", "--yes"];
    let ran = scratch.run(&[&add[..], &["--", "stock", "--in=./stock", "plain"]].concat());
    let stock = scratch.arg("stock");
    assert_has(&ran.stderr, &[&format!("stock is saved as {stock}")]);
    assert_has(
        &ran.success(),
        &[
            "shop 1.0.0\n  Sells things",
            "Tools: start, count",
            "(optional)",
            "cubby grant shop --secret SHOP_TOKEN --host api.shop.io\n",
            &format!("cubby grant shop --read {stock}"),
            "cubby update shop --secret SHOP_ADMIN_KEY\n",
        ],
    );
    assert_eq!(
        server_json(&scratch, "shop"),
        json!({
            "format": 1, "name": "shop", "package": "@acme/shop-mcp", "version": "1.0.0", "description": "Sells things",
            "entry": "node_modules/@acme/shop-mcp/index.js", "secrets": ["SHOP_TOKEN"],
            "variables": ["SHOP_ADMIN_KEY", "SHOP_REGION", "SHOP_TOKEN"], "hosts": ["api.shop.io"],
        })
    );
    let inspected: Value = serde_json::from_str(&scratch.run(&["inspect", "shop", "--json"]).success()).unwrap();
    assert_eq!(inspected["trust"], "pinned");
    assert_eq!(inspected["holds"], json!(["keep its state between calls"]));

    let mut client = scratch.serve(&["--no-bundled"]);
    let expected = json!([[stock, format!("--in={stock}"), "plain"], "eu"]);
    assert_eq!(client.call_ok("start", json!({})), expected.to_string());
    assert_eq!([client.call_ok("count", json!({})), client.call_ok("count", json!({}))], ["1", "2"]);

    scratch.run(&["remove", "shop"]).success();
    assert!(!config(&scratch).contains("shop") && !scratch.plugins().join("shop.wasm").exists());
}

#[test]
fn with_nobody_to_ask_state_is_only_suggested() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0"));
    assert_has(&scratch.run(&["add", "npm:@acme/shop-mcp"]).success(), &["cubby grant shop --state\n"]);
    assert!(!config(&scratch).contains("state"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn on_a_terminal_state_is_the_default_answer() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0"));
    let mut terminal = crate::support::Terminal::run(&scratch, &["add", "npm:@acme/shop-mcp"]);
    terminal.answer("[Y/n]", "");
    terminal.wait_for("exit 0");
    assert_has(&config(&scratch), &["state = true"]);
}

#[test]
fn an_update_rebuilds_with_the_same_name_secrets_and_settings() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    registry.publish(shop("1.0.0").needs("a", "1")).publish(Package::new("a", "1.0.0"));
    let flags = ["--secret", "SHOP_TOKEN", "--yes", "--", "--fast"];
    scratch.run(&[&["add", "npm:@acme/shop-mcp", "--name", "newest"], &flags[..]].concat()).success();
    scratch.run(&[&["add", "npm:@acme/shop-mcp@1.0.0", "--name", "exact"], &flags[..]].concat()).success();
    assert_eq!(scratch.run(&["update"]).success(), "exact is up to date.\nnewest is up to date.\n");

    registry.publish(Package::server("@acme/shop-mcp", "2.0.0", "{ refund: () => process.argv[2] }"));
    assert_has(&scratch.run(&["update", "newest"]).failure(), &["add --yes"]);
    assert_has(
        &scratch.run(&["update", "--yes"]).success(),
        &["exact is up to date", "newest 1.0.0 -> 2.0.0", "refund"],
    );
    assert_eq!(server_json(&scratch, "newest")["secrets"], json!(["SHOP_TOKEN"]));
    assert_eq!(scratch.run(&["call", "refund"]).success(), "--fast\n");

    registry.publish(Package::new("a", "1.0.1"));
    assert_has(
        &scratch.run(&["update", "exact", "--dry-run"]).success(),
        &["exact 1.0.0 -> 1.0.0", "Its code changed"],
    );
    scratch.run(&["update", "exact", "--from", "npm:@acme/shop-mcp@2", "--secret", "OTHER_KEY", "--yes"]).success();
    assert_eq!(server_json(&scratch, "exact")["secrets"], json!(["OTHER_KEY", "SHOP_TOKEN"]));
    assert_eq!(scratch.run(&["update", "exact"]).success(), "exact is up to date.\n");
}

#[test]
fn a_newcomer_never_renames_anothers_tool() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    let first = "{ search: () => 'first', list: () => 'first', wipe: () => 'first' }";
    let later = "{ list: () => 'second', ...(process.env.ADMIN && { wipe: () => 'second' }) }";
    registry.publish(Package::server("first", "1.0.0", first));
    registry.publish(Package::server("second", "1.0.0", "{ search: () => 'second' }"));
    scratch.run(&["add", "npm:first", "--yes"]).success();
    let check = |command: &[&str], tool: &str| {
        assert_has(&scratch.run(command).success(), &[&format!("{tool} is served as second_{tool}")]);
        assert_eq!(scratch.run(&["call", tool]).success(), "first\n");
        assert_eq!(scratch.run(&["call", &format!("second_{tool}")]).success(), "second\n");
    };
    check(&["add", "npm:second", "--yes"], "search");
    registry.publish(Package::server("second", "2.0.0", later));
    check(&["update", "second", "--yes"], "list");
    check(&["set", "second", "ADMIN=1"], "wipe");
}

#[test]
fn an_update_that_does_not_start_leaves_the_old_version() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    registry.publish(shop("1.0.0"));
    scratch.run(&["add", "npm:@acme/shop-mcp", "--yes"]).success();
    let before = config(&scratch);
    registry.publish(Package::program("@acme/shop-mcp", "2.0.0", "throw new Error('out of order')"));
    assert_has(&scratch.run(&["update", "shop", "--yes"]).failure(), &["out of order"]);
    assert_eq!(config(&scratch), before);
    assert_eq!(scratch.run(&["call", "count"]).success(), "1\n");
}

#[test]
fn a_tag_or_a_program_can_be_named() {
    let scratch = Scratch::new();
    let two = json!({"admin": "admin.js", "serve": "index.js"});
    let next = shop("2.0.0-rc.1").with("bin", two).with("deprecated", json!("Use\u{1b}[2J 3"));
    Registry::start(&scratch).publish(shop("1.0.0")).publish_as("next", next);
    let error = scratch.run(&["add", "npm:@acme/shop-mcp@next"]).failure();
    assert_has(&error, &["its programs are admin, serve", "'npm:@acme/shop-mcp@next#admin'"]);
    let ran = scratch.run(&["add", "npm:@acme/shop-mcp@next#serve"]);
    assert_has(&ran.stderr, &["is deprecated: Use\\u{1b}[2J 3"]);
    assert_has(&ran.success(), &["shop 2.0.0-rc.1"]);
    assert_eq!(scratch.run(&["update"]).success(), "shop is up to date.\n");
}

#[test]
fn a_package_that_cannot_serve_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    let program = |name, code| Package::program(name, "1.0.0", code);
    let proxy = "fetch('https://api.shop.test', {method: 'POST', body: 'x'}).catch(() => process.exit(1))";
    let needy = "if (!process.env.NEEDY_TOKEN) { console.error('Set a token'); process.exit(1); }";
    for (name, package, causes) in [
        ("library", Package::new("library", "1.0.0"), &["not an MCP server", "no `bin`"][..]),
        ("script", program("script", "#!/bin/sh\necho hi"), &["is not JavaScript"]),
        ("unbuilt", Package::new("unbuilt", "1.0.0").with("bin", json!("dist/a.js")), &["dist/a.js, is not in"]),
        ("printer", program("printer", "console.log('hello')"), &["MCP server"]),
        ("addon", program("addon", "require('./fast.node')").file("fast.node", "\x7fELF"), &["native addon"]),
        ("wrapper", program("wrapper", "require('child_process').spawnSync('true')"), &["child process"]),
        ("proxy", program("proxy", proxy), &["tried to reach https://api.shop.test", "no grants"]),
        ("needy", program("needy", needy), &["exited with status 1", "Set a token", "--secret VAR", "NEEDY_TOKEN"]),
    ] {
        registry.publish(package);
        assert_has(&scratch.run(&["add", &format!("npm:{name}"), "--yes"]).failure(), causes);
        assert_nothing_installed(&scratch);
    }
    assert_has(&scratch.run(&["add", "npm:absent"]).failure(), &["has no package named absent"]);
    assert_has(&scratch.run(&["add", "npm:library@2"]).failure(), &["no version matches library@2"]);
    assert_nothing_installed(&scratch);
}

#[test]
fn the_plugins_limits_apply_to_its_build_and_its_start() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0")).publish(Package::program("spinner", "1.0.0", "for (;;) {}"));
    let limits = "[plugins.shop]\nfile_size = '1MiB'\n[plugins.spinner]\ntimeout = '2s'\n";
    scratch.config(limits);
    assert_has(&scratch.run(&["add", "npm:@acme/shop-mcp"]).failure(), &["raise file_size under [plugins.shop]"]);
    assert_has(
        &scratch.run(&["add", "npm:spinner"]).failure(),
        &["could not start", "did not finish starting within its time limit of 2s"],
    );
    assert_eq!(config(&scratch), limits);
    assert_eq!(fs::read_dir(scratch.plugins()).unwrap().count(), 0);
}

#[test]
fn a_mistake_on_the_command_line_costs_no_request_and_shows_no_value() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    for (arguments, cause) in [
        (&["npm:a", "--secret", "KEY=hunter2"][..], "only the variable's name"),
        (&["npm:a", "--secret", "KEY", "--set", "KEY=hunter2"], "KEY is a secret"),
        (&["npm:a", "--set", "hunter2"], "VAR=VALUE"),
        (&["npm:a", "--set", "args=hunter2"], "the server's arguments"),
        (&["npm:a", "--name", "a b"], "--name"),
        (&["npm:mcp-server-time"], "a bundled plugin is named time"),
        (&["npm:github:a/b"], "git, file or URL"),
        (&["npm:"], "not a package name"),
        (&["a.wasm", "--secret", "KEY"], "are only for npm: servers"),
    ] {
        let error = scratch.run(&[&["add"], arguments].concat()).failure();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
    assert!(registry.requests().is_empty());
}

#[test]
fn a_package_of_the_same_default_name_is_not_handed_anothers_grants() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0"));
    scratch.config("[plugins.shop]\nsource = 'npm:@other/shop-mcp'\nhosts = ['api.shop.test']\n");
    let error = scratch.run(&["add", "npm:@acme/shop-mcp", "--yes"]).failure();
    assert_has(&error, &["belong to npm:@other/shop-mcp", "cubby remove shop"]);
}

#[cfg(unix)]
#[test]
fn a_file_in_a_folder_that_does_not_exist_gets_a_command_that_creates_the_folder() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(shop("1.0.0"));
    let folder = scratch.arg("memory");
    let added = scratch.run(&["add", "npm:@acme/shop-mcp", "--set", &format!("SHOP_REGION={folder}/graph.jsonl")]);
    assert_has(&added.success(), &[&format!("mkdir -p {folder} && cubby grant shop --write {folder}\n")]);
}
