use serde_json::{Value, json};

use crate::support::{Ran, Scratch, assert_has};

const CUBBY: &str = env!("CARGO_BIN_EXE_cubby");

fn doctor(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch.run(&[&["doctor", "--timeout", "2m"], arguments].concat())
}

fn set_entry(scratch: &Scratch, entry: Value) {
    scratch.write("user/.cursor/mcp.json", json!({"mcpServers": {"cubby": entry}}).to_string());
}

#[track_caller]
fn assert_finds(ran: Ran, parts: &[&str]) {
    assert!(!ran.ok, "it found nothing:\n{}", ran.stdout);
    assert_has(&ran.stdout, parts);
}

#[test]
fn every_client_that_install_set_up_is_healthy() {
    let scratch = Scratch::new();
    assert_finds(doctor(&scratch, &[]), &["cubby install cursor"]);
    for client in ["cursor", "claude-code", "claude-desktop", "vscode", "codex", "windsurf"] {
        scratch.run(&["install", client, "--", "--no-bundled"]).success();
    }
    let report = doctor(&scratch, &[]).success();
    assert_eq!(report.matches("answered, with 1 tool").count(), 6, "{report}");
    assert!(!report.contains("warning"), "{report}");
    assert_eq!(doctor(&scratch, &["codex"]).success().matches("answered").count(), 1);
}

#[test]
fn a_faulty_entry_is_named_with_its_remedy() {
    let scratch = Scratch::new();
    let moved = scratch.arg("gone/cubby");
    for (entry, parts) in [
        (json!({"command": moved, "args": ["serve", "--only", "logs"]}), ["is missing", "install cursor --only logs"]),
        (json!({"command": CUBBY}), ["do not include `serve`", "cubby install cursor"]),
        (json!({"command": CUBBY, "args": ["serve", "--lgos"]}), ["exited before", "unexpected argument '--lgos'"]),
        (json!({"command": CUBBY, "args": "serve"}), ["malformed", "cubby install cursor"]),
        (json!({"command": CUBBY, "args": ["serve"], "disabled": true}), ["disabled in this client", "`disabled`"]),
        (json!({"command": CUBBY, "args": ["serve", "--logs", "${HOME}/x"]}), ["${HOME}", "write the value out"]),
    ] {
        set_entry(&scratch, entry);
        assert_finds(doctor(&scratch, &[]), &parts);
    }
    scratch.write("user/.cursor/mcp.json", json!({"servers": {"cubby": {"command": CUBBY}}}).to_string());
    assert_finds(doctor(&scratch, &[]), &["wrong key", "\"mcpServers\""]);
    scratch.write("user/.cursor/mcp.json", "{\n\n  oops\n}");
    assert_finds(doctor(&scratch, &[]), &["line 3"]);
}

#[test]
fn what_the_server_finds_wrong_is_passed_on() {
    let scratch = Scratch::new();
    scratch.run(&["install", "cursor", "--", "--no-bundled"]).success();
    scratch.write("user/.cubby/plugins/torn.wasm", "not wasm");
    scratch.write("user/.cubby/plugins/void.wasm", "");
    assert_finds(doctor(&scratch, &[]), &["torn", "not WebAssembly", "void", "Found 2 problems"]);
    scratch.config("[plugins.logs]\ntimeot = '1s'");
    assert_finds(doctor(&scratch, &[]), &["line 2", "timeot"]);
}

#[cfg(unix)]
#[test]
fn a_desktop_client_does_not_see_the_shells_variables() {
    let scratch = Scratch::new();
    set_entry(&scratch, json!({"command": CUBBY, "args": ["serve", "--no-bundled"]}));
    let report = Ran::of(scratch.command(&["doctor"]).env("CUBBY_HOME", scratch.path("elsewhere"))).success();
    assert_has(&report, &[&format!("It reads {}", scratch.home().join("config.toml").display()), "elsewhere"]);
}

#[test]
fn a_project_is_read_only_when_named_and_its_variables_are_filled_in() {
    let scratch = Scratch::new();
    let entry = json!({"command": CUBBY, "args": ["serve", "--no-bundled", "--plugins", "${workspaceFolder}/tools"]});
    scratch.write(".vscode/mcp.json", json!({"servers": {"tools": entry, "other": {"command": "absent"}}}).to_string());
    scratch.write("tools/torn.wasm", "not wasm");
    assert_finds(doctor(&scratch, &[]), &["not in the config of any client"]);
    assert_finds(doctor(&scratch, &["--project", "."]), &["VS Code", "torn.wasm", "Found 1 problem."]);
}

#[cfg(unix)]
#[test]
fn a_wrapper_that_prints_or_hangs_is_caught() {
    let scratch = Scratch::new();
    set_entry(
        &scratch,
        json!({"command": "/bin/sh", "args": ["-c", "echo Welcome; exec \"$0\" \"$1\"", CUBBY, "serve"]}),
    );
    assert_finds(doctor(&scratch, &[]), &["printed \"Welcome\" on stdout"]);
    set_entry(&scratch, json!({"command": "/bin/sh", "args": ["-c", "cat >/dev/null", "serve"]}));
    assert_finds(scratch.run(&["doctor", "--timeout", "200ms"]), &["did not answer `initialize` within 200ms"]);
}

/// A server that answers the doctor's three requests, the last with this result of `cubby_status`.
#[cfg(unix)]
fn set_canned_server(scratch: &Scratch, status: Value) {
    let hello = json!({"serverInfo": {"name": "cubby", "version": env!("CARGO_PKG_VERSION")}});
    let results = [hello, json!({"tools": [{"name": "cubby_status"}]}), status];
    let replies = (1..).zip(results).map(|(id, result)| json!({"jsonrpc": "2.0", "id": id, "result": result}));
    let file = scratch.write("replies", replies.map(|reply| format!("{reply}\n")).collect::<String>());
    set_entry(scratch, json!({"command": "/bin/sh", "args": ["-c", "cat \"$0\"; cat >/dev/null", file, "serve"]}));
}

#[cfg(unix)]
#[test]
fn only_the_structured_status_is_read_and_a_server_without_one_is_not_called_healthy() {
    let scratch = Scratch::new();
    let prose = json!([{"type": "text", "text": "Cubby 0.1.0\n\nProblems:\n- in the prose\n"}]);
    set_canned_server(&scratch, json!({"content": prose}));
    assert_finds(doctor(&scratch, &[]), &["were not checked", "older", "cubby install cursor"]);

    let status = json!({
        "version": "0.1.0",
        "config": scratch.home().join("config.toml"),
        "plugin_folders": [],
        "plugins": [],
        "loading": ["slow"],
        "problems": [{"message": "in the data"}],
        "denials": [],
    });
    set_canned_server(&scratch, json!({"content": prose, "structuredContent": status}));
    let parts = ["in the data", "slow is still compiling", "variables were not checked", "Found 2 problems."];
    assert_finds(doctor(&scratch, &[]), &parts);
}
