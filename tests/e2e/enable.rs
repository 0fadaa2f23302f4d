//! `cubby enable` and `cubby disable`, and the note on clients that need a restart.

use std::fs;

use serde_json::json;

use crate::support::{Scratch, assert_has, fixture};

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap()
}

#[test]
fn only_the_enabled_key_changes_and_a_bad_name_changes_nothing() {
    let scratch = Scratch::new();
    let before = "# Mine.\n[plugins.logs]\nenabled = true # For now.\nread = ['/var/log']\n";
    scratch.config(before);
    assert_has(&scratch.run(&["disable", "logs", "qrcod"]).failure(), &["nothing was changed", "Did you mean qrcode?"]);
    assert_has(&scratch.run(&["enable", "zzz"]).failure(), &["no plugin named zzz", "color, cron"]);
    assert_has(
        &scratch.run(&["enable", "logs", "ai"]).success(),
        &["ai is already enabled", "logs is already enabled"],
    );
    assert_eq!(config(&scratch), before);

    assert_has(&scratch.run(&["disable", "logs", "ai", "ai"]).success(), &["cubby enable ai logs"]);
    assert_eq!(config(&scratch), before.replace("true", "false") + "\n[plugins.ai]\nenabled = false\n");
    scratch.run(&["enable", "logs", "ai"]).success();
    assert_eq!(config(&scratch), format!("{before}\n[plugins.ai]\nenabled = true\n"));
}

#[test]
fn a_running_server_follows_and_the_plugin_keeps_its_data() {
    let scratch = Scratch::new();
    let mut client = scratch.install("rogue").serve(&["--no-bundled"]);
    client.call_ok("store", json!({"action": "set", "key": "a", "value": "kept"}));
    crate::support::eventually("the load is on record", || scratch.home().join("data/audit/seen-rogue.json").exists());

    scratch.run(&["disable", "rogue"]).success();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.tool_names(), ["cubby_status"]);
    let refused = client.request("tools/call", json!({"name": "store", "arguments": {}}));
    assert_has(&refused.to_string(), &["which is disabled", "cubby enable rogue"]);
    assert_has(&client.status(), &["Disabled:\n- rogue. To enable it: cubby enable rogue"]);

    scratch.run(&["enable", "rogue"]).success();
    client.notification("notifications/tools/list_changed");
    client.settle();
    assert_eq!(client.call_ok("store", json!({"action": "get", "key": "a"})), "kept");
}

#[test]
fn every_way_to_reach_a_disabled_plugin_names_the_command() {
    let scratch = Scratch::new();
    scratch.run(&["disable", "logs"]).success();
    assert_has(&scratch.run(&["list", "--only", "logs"]).success(), &["Disabled:", "cubby enable logs"]);
    for arguments in [&["call", "query_logs"][..], &["logs"], &["grant", "logs", "--roots"]] {
        assert_has(&scratch.run(arguments).failure(), &["disabled", "cubby enable logs"]);
    }
}

#[test]
fn another_config_and_plugins_folder_can_be_named() {
    let scratch = Scratch::new();
    let other = scratch.write("team.toml", "");
    scratch.write("tools/echo.wasm", fs::read(fixture("echo")).unwrap());
    assert_has(&scratch.run(&["disable", "echo"]).failure(), &["no plugin named echo"]);
    let report = scratch.run(&["disable", "echo", "--config", "team.toml", "--plugins", "tools"]).success();
    assert_has(&report, &["cubby enable echo --config"]);
    assert_has(&fs::read_to_string(&other).unwrap(), &["[plugins.echo]\nenabled = false"]);
    scratch.run(&["enable", "echo", "--config", "team.toml"]).success();
    assert!(!scratch.home().join("config.toml").exists());
}

#[test]
fn a_change_to_the_tools_names_the_clients_that_need_a_restart() {
    let scratch = Scratch::new();
    scratch.write("plugin.wasm", fs::read(fixture("depot")).unwrap());
    let run = |arguments: &[&str]| scratch.run(arguments).success();
    run(&["install", "cursor", "--no-bundled"]);
    assert!(!run(&["add", "plugin.wasm"]).contains("Restart"));

    run(&["install", "codex", "--no-bundled"]);
    assert_has(&run(&["disable", "depot"]), &["Restart Codex to see"]);
    assert!(!run(&["disable", "depot"]).contains("Restart"));

    run(&["install", "claude-desktop", "--no-bundled"]);
    let both = ["Restart Claude Desktop and Codex to see"];
    assert_has(&run(&["enable", "depot"]), &both);
    assert_has(&run(&["grant", "depot", "--host", "a.test", "--allow", "POST /a"]), &both);
    assert!(!run(&["grant", "logs", "--roots"]).contains("Restart"));
    scratch.write("plugin.wasm", fs::read(fixture("echo")).unwrap());
    assert_has(&run(&["update", "depot", "--yes"]), &both);
    assert_has(&run(&["remove", "depot"]), &both);
    assert_has(&run(&["add", "plugin.wasm"]), &both);
}
