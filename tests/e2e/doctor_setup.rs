//! `doctor` tries what the user set up, in the environment that the client would give the server.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, Site, assert_has, forget_proxies};

const CUBBY: &str = env!("CARGO_BIN_EXE_cubby");
const SECRET: &str = "hunter$2\\new";
/// `tickets` declares no check, so nothing connects to this.
const HOST: &str = "https://tracker.test";

fn doctor(scratch: &Scratch, client: &str) -> Command {
    let mut command = scratch.command(&["doctor", client, "--timeout", "2m"]);
    forget_proxies(&mut command);
    command.env_remove("SSL_CERT_FILE").env_remove("SSL_CERT_DIR");
    command
}

#[track_caller]
fn problems(command: &mut Command) -> String {
    let ran = Ran::of(command);
    assert!(!ran.ok && !ran.stdout.contains("hunter"), "{}", ran.stdout);
    ran.stdout
}

#[track_caller]
fn assert_healthy(command: &mut Command) -> String {
    let report = Ran::of(command).success();
    assert!(report.contains("No problems found.") && !report.contains("hunter"), "{report}");
    report
}

/// `tickets` with its settings and host, and these lines in its table.
fn tickets(more: &str) -> Scratch {
    let scratch = Scratch::new();
    configure(scratch.install("tickets"), more);
    scratch
}

fn configure(scratch: &Scratch, more: &str) {
    let settings = format!("settings = {{ base_url = '{HOST}', page_size = 1 }}");
    scratch.config(&format!("[plugins.tickets]\n{settings}\nhosts = ['{HOST}']\n{more}"));
}

fn token_from(source: &str) -> String {
    format!("secrets.token = {{ host = '{HOST}', scheme = 'bearer', {source} }}\n")
}

fn install(scratch: &Scratch, client: &str) {
    scratch.run(&["install", client, "--no-bundled"]).success();
}

fn set_entry(scratch: &Scratch, file: &str, servers_key: &str, mut entry: Value) {
    entry["command"] = CUBBY.into();
    entry["args"] = json!(["serve", "--no-bundled"]);
    scratch.write(file, json!({servers_key: {"cubby": entry}}).to_string());
}

fn set_cursor(scratch: &Scratch, entry: Value) {
    set_entry(scratch, "user/.cursor/mcp.json", "mcpServers", entry);
}

#[test]
fn the_logs_plugin_judges_its_own_grants_and_an_unused_plugin_is_not_mentioned() {
    let scratch = Scratch::new();
    scratch.run(&["install", "cursor"]).success();
    assert_has(&problems(&mut doctor(&scratch, "cursor")), &["cubby grant logs --read", "Found 1 problem."]);

    scratch.write("shop/app.log", "2025-03-12T10:00:00Z ERROR out of stock\n");
    scratch.run(&["grant", "logs", "--read", "shop"]).success();
    assert!(!assert_healthy(&mut doctor(&scratch, "cursor")).contains("ai:"));
}

#[test]
fn a_disabled_plugin_is_a_problem_only_if_a_flag_names_it() {
    let scratch = Scratch::new();
    scratch.run(&["disable", "logs"]).success();
    scratch.run(&["install", "cursor", "--only", "logs"]).success();
    assert_has(&problems(&mut doctor(&scratch, "cursor")), &["cubby enable logs", "Found 1 problem."]);
    scratch.run(&["install", "cursor"]).success();
    assert_has(&assert_healthy(&mut doctor(&scratch, "cursor")), &["disabled: logs"]);
}

#[test]
fn a_secrets_variable_that_stays_in_the_shell_gets_each_clients_remedy() {
    let scratch = tickets(&token_from("env = 'TRACKER_TOKEN'"));
    let in_shell = |client| {
        let mut command = doctor(&scratch, client);
        command.env("TRACKER_TOKEN", SECRET);
        command
    };
    let mut remedies = vec![("codex", r#"env_vars = ["TRACKER_TOKEN"]"#), ("claude-desktop", "under `env`")];
    if cfg!(unix) {
        remedies.extend([("cursor", "`envFile`"), ("vscode", "`envFile`"), ("windsurf", "under `env`")]);
    }
    for (client, remedy) in remedies {
        install(&scratch, client);
        let cause = "TRACKER_TOKEN is set in your shell, but it will not reach Cubby";
        assert_has(&problems(&mut in_shell(client)), &[cause, remedy, "cubby grant tickets --secret token"]);
    }

    install(&scratch, "claude-code");
    assert_has(&assert_healthy(&mut in_shell("claude-code")), &["token is available from the variable TRACKER_TOKEN"]);
    assert_has(&problems(&mut doctor(&scratch, "claude-code")), &["export TRACKER_TOKEN before you start Claude Code"]);

    let codex = std::fs::read_to_string(scratch.path("user/.codex/config.toml")).unwrap();
    scratch.write("user/.codex/config.toml", codex + "env_vars = ['TRACKER_TOKEN']\n");
    assert_healthy(&mut in_shell("codex"));
}

#[test]
fn the_entrys_env_and_env_file_are_used_as_the_client_would() {
    let scratch = tickets(&token_from("env = 'TRACKER_TOKEN'"));
    set_cursor(&scratch, json!({"envFile": "${userHome}/.env"}));
    assert_has(&problems(&mut doctor(&scratch, "cursor")), &["envFile", ".env cannot be read"]);
    scratch.write("user/.env", "\u{feff}# Tokens\r\nexport TRACKER_TOKEN=$hunter\\2\r\n");
    assert_healthy(&mut doctor(&scratch, "cursor"));

    set_cursor(&scratch, json!({"envFile": "${userHome}/.env", "env": {"TRACKER_TOKEN": "${env:OTHER}"}}));
    assert_has(&problems(&mut doctor(&scratch, "cursor")), &["takes it from OTHER, which is not set"]);
    if cfg!(target_os = "linux") {
        let report = Ran::of(doctor(&scratch, "cursor").env("OTHER", SECRET)).success();
        assert_has(&report, &["refers to OTHER", "started from the desktop", "see the warning"]);
    }

    set_entry(&scratch, ".vscode/mcp.json", "servers", json!({"env": {"TRACKER_TOKEN": "${input:token}"}}));
    let report = Ran::of(doctor(&scratch, "vscode").args(["--project", "."])).success();
    assert_has(&report, &["VS Code asks you for TRACKER_TOKEN"]);
}

#[cfg(unix)]
#[test]
fn a_secrets_file_and_command_are_tried() {
    let scratch = tickets("");
    install(&scratch, "cursor");
    for (source, cause) in [
        ("file = '/no/such/file'", "/no/such/file"),
        ("command = ['no-such-program']", "--from-command"),
        ("command = ['/bin/sh', '-c', 'echo session expired >&2; exit 3']", "3): session expired"),
    ] {
        configure(&scratch, &token_from(source));
        assert_has(&problems(&mut doctor(&scratch, "cursor")), &["secret token is not available", cause]);
    }
    scratch.write("user/token", SECRET);
    configure(&scratch, &token_from("command = ['/bin/cat', 'token']"));
    assert_healthy(&mut doctor(&scratch, "cursor"));
}

#[cfg(unix)]
#[test]
fn only_doctor_can_run_a_token_command_and_it_never_shows_the_arguments() {
    let scratch = tickets(&token_from("command = ['/bin/sh', '-c', 'touch ran; echo token', 'hunter2']"));
    let status = scratch.serve(&["--no-bundled"]).call("cubby_status", json!({"check": true}));
    assert!(status["structuredContent"].get("setup").is_none());
    assert!(!scratch.path("user/ran").exists());

    scratch.run(&["install", "cursor", "--no-bundled"]).success();
    let report = doctor(&scratch, "cursor").output().unwrap();
    let report = String::from_utf8_lossy(&report.stdout);
    assert_has(&report, &["available from the output of /bin/sh"]);
    assert!(scratch.path("user/ran").exists() && !report.contains("hunter2"), "{report}");

    configure(&scratch, &token_from("command = ['/bin/sh', '-c', 'exit 3', 'hunter2']"));
    assert!(!problems(&mut doctor(&scratch, "cursor")).contains("hunter2"));
}

#[cfg(unix)]
#[test]
fn a_check_that_hangs_is_named_and_the_others_still_report() {
    let scratch = tickets(&token_from("command = ['/bin/sleep', '60']"));
    let mut serve = scratch.install("fetch").command(&["serve", "--no-bundled"]);
    let mut client = crate::support::Client::connect(serve.env("CUBBY_DOCTOR", "1"));
    let result = client.call("cubby_status", json!({"check": true, "check_timeout_ms": 200}));
    let findings = result["structuredContent"]["setup"]["findings"].to_string();
    assert_has(&findings, &["did not finish within 200ms", "cubby grant fetch --host HOST"]);

    assert!(client.call("cubby_status", json!({}))["structuredContent"].get("setup").is_none());
    let listing = client.result("tools/list", json!({}));
    let status = listing["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "cubby_status").unwrap();
    assert_eq!(status["inputSchema"]["properties"], json!({}));
}

#[cfg(unix)]
#[test]
fn a_login_is_refreshed_and_one_that_the_provider_refuses_is_a_problem() {
    use crate::login_support::{User, assert_no_secret};

    let user = User::logged_in();
    install(&user.scratch, "cursor");
    user.age_token(-10);
    assert_no_secret(&assert_healthy(&mut doctor(&user.scratch, "cursor")));
    assert_eq!(user.provider.state().refreshes(), 1);

    user.age_token(-10);
    user.provider.state().scripted.push_back((400, json!({"error": "invalid_grant"}).to_string()));
    let report = problems(&mut doctor(&user.scratch, "cursor"));
    assert_has(&report, &["invalid_grant", "cubby login account --secret oauth"]);
}

#[test]
fn the_commands_for_missing_access_fix_it() {
    let scratch = Scratch::new();
    install(scratch.install("tickets"), "claude-code");
    scratch.run(&["set", "tickets", &format!("base_url={HOST}"), "page_size=1"]).success();
    let report = problems(&mut doctor(&scratch, "claude-code"));
    assert_has(&report, &["Found 2 problems."]);
    let input = scratch.write("input", SECRET);
    for command in report.lines().filter_map(|line| Some(line.split_once("Grant it with: cubby ")?.1)) {
        let words: Vec<&str> = command.split(' ').collect();
        Ran::of(scratch.command(&words).stdin(std::fs::File::open(&input).unwrap())).success();
    }
    assert_healthy(&mut doctor(&scratch, "claude-code"));
}

#[test]
fn a_granted_variable_and_an_empty_folder_are_reported() {
    let scratch = Scratch::new();
    install(scratch.install("rogue"), "codex");
    std::fs::create_dir(scratch.path("empty")).unwrap();
    scratch.run(&["grant", "rogue", "--env", "ASKED", "--read", "empty", "--write", "new.txt"]).success();
    let report = problems(doctor(&scratch, "codex").env("ASKED", "1"));
    assert_has(&report, &["ASKED is set in your shell", "empty is empty", "Found 1 problem."]);
}

#[test]
fn a_grant_that_needs_the_clients_help_is_checked_against_the_client() {
    let scratch = Scratch::new();
    scratch.config("[plugins.logs]\nroots = true\n[plugins.ai]\nmodel = true");
    for client in ["codex", "vscode"] {
        scratch.run(&["install", client, "--only", "logs", "--only", "ai"]).success();
    }
    assert_healthy(&mut doctor(&scratch, "vscode"));
    let report = problems(&mut doctor(&scratch, "codex"));
    assert_has(&report, &["MCP roots", "cubby grant logs --read DIR", "MCP sampling", "[model]", "Found 2 problems."]);

    scratch.config(
        "[plugins.logs]\nroots = true\n[plugins.ai]\nmodel = true\n\
                    [model]\nbase_url = 'http://localhost/v1'\nmodel = 'm'\nkey_env = 'MODEL_KEY'",
    );
    let report = problems(doctor(&scratch, "codex").env("MODEL_KEY", SECRET));
    assert_has(&report, &["MODEL_KEY is set in your shell", "`key_file`"]);
    assert!(!report.contains("sampling"), "{report}");
}

#[test]
fn a_proxy_or_a_ca_that_only_the_shell_has_is_a_warning_if_a_host_is_granted() {
    let scratch = tickets(&token_from("env = 'TRACKER_TOKEN'"));
    let entry = "command = COMMAND\nargs = ['serve', '--no-bundled']\nenv.TRACKER_TOKEN = 'hunter2'\n";
    let entry = format!("[mcp_servers.cubby]\n{}", entry.replace("COMMAND", &json!(CUBBY).to_string()));
    scratch.write("user/.codex/config.toml", &entry);
    let mut command = doctor(&scratch, "codex");
    command.env("HTTPS_PROXY", "http://me:hunter2@proxy.test").env("CUBBY_CA_FILE", Site::ca_file());
    let report = Ran::of(&mut command).success();
    assert_has(&report, &["warning", r#"env_vars = ["HTTPS_PROXY""#, "CUBBY_CA_FILE"]);
    assert!(!report.contains("hunter"), "{report}");

    scratch.write("user/.codex/config.toml", format!("{entry}env.CUBBY_CA_FILE = 'gone.pem'"));
    assert_has(&problems(&mut command), &["CUBBY_CA_FILE", "gone.pem"]);

    scratch.run(&["disable", "tickets"]).success();
    assert_healthy(&mut command);
}

#[test]
fn a_write_grant_for_a_folder_that_does_not_exist_says_to_create_it() {
    let scratch = Scratch::new();
    let folder = scratch.arg("memory");
    let granted = scratch.install("rogue").run(&["grant", "rogue", "--write", &folder]);
    assert_has(&granted.stderr, &["granted as a single file", "mkdir"]);
    install(&scratch, "cursor");
    assert_has(&Ran::of(&mut doctor(&scratch, "cursor")).stdout, &["granted as a single file"]);

    let path = format!("path={folder}/graph.jsonl");
    let write = || scratch.run(&["call", "files", "action=write", &path, "with=a", "--no-bundled"]);
    let refused = write();
    assert_has(&(refused.stdout + &refused.stderr), &["granted as a single file", "mkdir"]);
    std::fs::create_dir(&folder).unwrap();
    write().success();
}

#[test]
fn install_says_what_it_replaced_and_doctor_where_a_misspelled_path_is() {
    let scratch = Scratch::new();
    let first = scratch.run(&["install", "cursor", "--only", "logs", "--logs", "lgos"]).success();
    assert_has(&first, &["Added Cubby", "Only Cursor gets", "cubby grant logs --read"]);
    assert_has(&problems(&mut doctor(&scratch, "cursor")), &["lgos comes from a flag in the client's entry"]);
    let second = scratch.run(&["install", "cursor", "--only", "logs"]);
    assert_has(&second.stdout, &["Updated Cubby"]);
    assert_has(&second.stderr, &["replaces the earlier arguments", "lgos"]);
}
