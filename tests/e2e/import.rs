//! `cubby import`.

use std::fs;

use serde_json::{Value, json};

use crate::install::{CURSOR, data, text};
use crate::support::npm::{Package, Registry, assert_nothing_installed};
use crate::support::{Ran, Scratch, Site, assert_has, forget_proxies};

const TOKEN: &str = "tok-77e1d0";

const SHOP: &str = r#"{
    order: async () => (await fetch(process.env.SHOP_URL, { headers: { "x-key": process.env.SHOP_TOKEN } })).text(),
}"#;

fn with_registry() -> (Scratch, Registry) {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    registry.publish(Package::server("notes", "1.0.0", "{ look: () => process.argv.slice(2), wipe: () => '' }"));
    registry.publish(Package::server("@acme/shop", "1.0.0", SHOP));
    (scratch, registry)
}

fn names(servers: &Value) -> Vec<&str> {
    servers.as_object().unwrap().keys().map(String::as_str).collect()
}

fn npx(arguments: &[&str]) -> Value {
    json!({"command": "npx", "args": arguments})
}

fn cursor(scratch: &Scratch, servers: Value) -> String {
    let text = format!("{:#}", json!({"mcpServers": servers}));
    scratch.write(CURSOR, &text);
    text
}

/// Its stdout, given that it succeeded and showed no secret.
#[track_caller]
fn import(scratch: &Scratch, arguments: &[&str]) -> String {
    let ran = scratch.run(&[&["import"], arguments].concat());
    assert!(!ran.stdout.contains(TOKEN) && !ran.stderr.contains(TOKEN), "{}{}", ran.stdout, ran.stderr);
    ran.success()
}

fn order(scratch: &Scratch, variables: &[(&str, &str)]) {
    let mut command = scratch.command(&["call", "order"]);
    forget_proxies(&mut command);
    assert_has(&Ran::of(command.envs(variables.iter().copied())).success(), &["hello"]);
}

#[cfg(target_os = "linux")]
#[test]
fn each_clients_server_is_moved_and_the_rest_of_its_file_is_kept() {
    let in_json = |key: &str| {
        let entry = r#""notes": { "command": "npx", "args": ["-y", "notes@latest", "--fast"] }"#;
        format!(
            "\u{feff}{{\r\n  // Mine\r\n  \"{key}\": {{\r\n    {entry},\r\n    \"py\": {{ \"command\": \"uvx\" }}\r\n  }}\r\n}}\r\n"
        )
    };
    let in_toml = "# Mine\r\n[mcp_servers.notes]\r\ncommand = 'npx'\r\nargs = ['notes', '--fast']\r\n\
                   [mcp_servers.notes.env]\r\nPATH = '/bin'\r\n[mcp_servers.py]\r\ncommand = 'uvx'\r\n";
    for (client, file, key) in [
        ("cursor", CURSOR, "mcpServers"),
        ("claude-code", "user/.claude.json", "mcpServers"),
        ("claude-desktop", "user/.config/Claude/claude_desktop_config.json", "mcpServers"),
        ("vscode", "user/.config/Code/User/mcp.json", "servers"),
        ("codex", "user/.codex/config.toml", "mcp_servers"),
        ("windsurf", "user/.codeium/windsurf/mcp_config.json", "mcpServers"),
    ] {
        let (scratch, _registry) = with_registry();
        let before = if client == "codex" { in_toml.to_owned() } else { in_json(key) };
        scratch.write(file, &before);
        assert_has(&import(&scratch, &[client, "--yes"]), &["notes: moved", "py: not moved, because it runs uvx"]);

        assert_eq!(names(&data(&scratch, file)[key]), ["py", "cubby"], "{client}");
        let after = text(&scratch, file);
        assert!(after.contains(" Mine\r\n") && !after.replace("\r\n", "").contains('\n'), "{after:?}");
        let backups = fs::read_dir(scratch.home().join("backups")).unwrap();
        assert_eq!(backups.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect::<Vec<_>>(), [before]);
        assert_eq!(scratch.run(&["call", "look"]).success(), "--fast\n");
    }
}

#[test]
fn an_entry_stays_until_its_server_has_its_grants() {
    let (scratch, _registry) = with_registry();
    let site = Site::start();
    let stock = scratch.write("stock/list.txt", "").to_str().unwrap().to_owned();
    let env = json!({"SHOP_TOKEN": TOKEN, "SHOP_URL": site.url("/orders")});
    let before = cursor(&scratch, json!({"My Shop": {"command": "npx", "args": ["@acme/shop", stock], "env": env}}));

    let first = import(&scratch, &["cursor", "--yes"]);
    assert_has(&first, &["added to Cubby, but not moved yet", "--secret SHOP_TOKEN=HOST", "--plain SHOP_URL"]);
    let second = import(&scratch, &["cursor", "--yes", "--plain", "SHOP_URL"]);
    assert_has(&second, &[&format!("cubby grant my-shop --host {}", site.origin())]);
    let held = &data(&scratch, "user/.cubby/config.toml")["plugins"]["my-shop"];
    assert_eq!(names(held), ["source", "sha256", "secret_variables", "state", "settings"]);

    let destination = format!("SHOP_TOKEN={},header=x-key", site.origin());
    let third = import(&scratch, &["cursor", "--yes", "--secret", &destination]);
    assert_has(&third, &[&format!("cubby grant my-shop --read {stock}")]);
    assert_eq!(text(&scratch, CURSOR), before);
    assert!(site.requests().is_empty());

    scratch.run(&["grant", "my-shop", "--read", &scratch.arg("stock")]).success();
    assert_has(&import(&scratch, &["cursor", "--yes"]), &["My Shop: moved"]);
    assert_eq!(names(&data(&scratch, CURSOR)["mcpServers"]), ["cubby"]);
    assert!(!text(&scratch, "user/.cubby/config.toml").contains(TOKEN) && !text(&scratch, CURSOR).contains(TOKEN));
    order(&scratch, &[]);
    assert_eq!(site.last().header("x-key"), [TOKEN]);
    assert_has(&import(&scratch, &["cursor"]), &["no server to move"]);

    scratch.write(CURSOR, before.replace(TOKEN, "another-account"));
    assert_has(&import(&scratch, &["cursor", "--yes"]), &["not moved yet", "Cubby already has a different value"]);
}

#[test]
fn a_secret_that_the_client_fills_in_is_passed_to_cubby_instead() {
    let site = Site::start();
    let destination = format!("SHOP_TOKEN={},header=x-key", site.origin());
    let flags = ["--project", "app", "--yes", "--plain", "SHOP_URL", "--secret", &destination];
    for (client, file, key, reference, carrier) in [
        ("vscode", "app/.vscode/mcp.json", "servers", "${input:token}", "CUBBY_SECRET_SHOP_SHOP_TOKEN"),
        ("cursor", "app/.cursor/mcp.json", "mcpServers", "${env:MY_TOKEN}", "MY_TOKEN"),
        ("claude-code", "app/.mcp.json", "mcpServers", "${MY_TOKEN}", "MY_TOKEN"),
    ] {
        let (scratch, _registry) = with_registry();
        let env = json!({"SHOP_TOKEN": reference, "SHOP_URL": site.origin()});
        scratch.write(file, json!({key: {"shop": {"command": "npx", "args": ["@acme/shop"], "env": env}}}).to_string());
        assert_has(&import(&scratch, &[&[client], &flags[..]].concat()), &["shop: moved"]);
        assert_eq!(data(&scratch, file)[key]["cubby"]["env"][carrier], reference);
        order(&scratch, &[(carrier, client)]);
        assert_eq!(site.last().header("x-key"), [client]);
    }

    let (scratch, _registry) = with_registry();
    let entry = format!(
        "command = 'npx'\nargs = ['@acme/shop']\nenv_vars = ['SHOP_TOKEN']\nenv.SHOP_URL = '{}'",
        site.origin()
    );
    scratch.write("app/.codex/config.toml", format!("[mcp_servers.shop]\n{entry}\n"));
    import(&scratch, &[&["codex"], &flags[..]].concat());
    assert_eq!(data(&scratch, "app/.codex/config.toml")["mcp_servers"]["cubby"]["env_vars"], json!(["SHOP_TOKEN"]));
}

#[test]
fn each_entry_that_is_left_has_its_reason() {
    let (scratch, registry) = with_registry();
    let with = |key: &str, value: Value| json!({"command": "npx", "args": ["notes"], key: value});
    let cases = [
        ("remote", json!({"url": format!("https://mcp.example/?key={TOKEN}")}), "it is a remote server"),
        ("docker", json!({"command": "docker", "args": ["run", TOKEN]}), "it runs docker"),
        ("off", with("disabled", json!(true)), "it is disabled"),
        ("dotenv", with("envFile", json!(".env")), "it has an envFile"),
        ("mirror", with("env", json!({"NPM_CONFIG_REGISTRY": registry.url})), "it sets a custom npm registry"),
        ("scoped", with("env", json!({"npm_config_@acme:registry": registry.url})), "it sets a custom npm registry"),
        ("git", npx(&[&format!("git+https://{TOKEN}@git.example/a.git")]), "its package comes from git"),
        ("here", npx(&["notes", "."]), "one of its arguments is a relative path"),
        ("open", npx(&["notes", "${workspaceFolder}"]), "cannot expand ${workspaceFolder}"),
        ("passed", npx(&["notes", "${env:TZ}"]), "cannot expand ${env:TZ}: it may be a secret"),
        ("odd", json!({"command": "npx", "args": "notes"}), "its args are not a list"),
        ("null", Value::Null, "it has no command"),
    ];
    let before = cursor(&scratch, cases.iter().map(|(name, entry, _)| (*name, entry.clone())).collect());
    let report = import(&scratch, &["cursor", "--yes"]);
    for (name, _, reason) in cases {
        assert_has(&report, &[&format!("{name}: not moved, because {reason}")]);
    }
    assert_eq!(text(&scratch, CURSOR), before);
    assert!(registry.requests().is_empty());
}

#[test]
fn a_server_that_fails_stays_and_does_not_hold_up_the_others() {
    let (scratch, registry) = with_registry();
    registry.publish(Package::program("crash", "1.0.0", "throw new Error('out of order')"));
    cursor(&scratch, json!({"crash": npx(&["crash"]), "gone": npx(&["gone"]), "time": npx(&["-p", "notes", "run"])}));
    let ran = scratch.run(&["import", "cursor", "--yes"]);
    assert_has(&ran.stdout, &["out of order", "has no package named gone", "time: moved"]);
    ran.failure();
    assert_eq!(names(&data(&scratch, CURSOR)["mcpServers"]), ["crash", "gone", "cubby"]);
    assert_eq!(names(&data(&scratch, "user/.cubby/config.toml")["plugins"]), ["time-npm"]);
}

#[test]
fn nothing_is_done_without_consent() {
    let (scratch, registry) = with_registry();
    let entry =
        json!({"command": "npx", "args": ["notes", "--api-key", TOKEN], "env": {"A": TOKEN, "B": "", "PORT": 80}});
    let before = cursor(&scratch, json!({"notes": entry, "again": entry}));
    let plan = import(&scratch, &["cursor", "--dry-run", "--plain", "PORT"]);
    assert_has(
        &plan,
        &[
            "would be added from npm:notes",
            "Secrets: A\n",
            "Plain variables: B, PORT",
            "`cubby import`: --plain A\n",
            "argument 2 looks like",
        ],
    );
    for (flags, cause) in [
        (&[][..], "confirm it with --yes"),
        (&["--yes", "--only", "nodes"], "no entry is named nodes"),
        (&["--yes", "--secret", "A=api.example.com"], "several entries have A"),
        (&["--yes", "--secret", &format!("A={TOKEN}")], "VAR=HOST"),
    ] {
        let error = scratch.run(&[&["import", "cursor"], flags].concat()).failure();
        assert!(error.contains(cause) && !error.contains(TOKEN), "{error}");
    }
    assert_eq!(text(&scratch, CURSOR), before);
    assert_nothing_installed(&scratch);
    assert!(registry.requests().is_empty());
}

#[test]
fn a_config_that_does_not_parse_is_named_by_its_line_and_not_quoted() {
    let scratch = Scratch::new();
    scratch.write("user/.codex/config.toml", format!("[mcp_servers.a]\nenv.KEY = {TOKEN}\n"));
    scratch.write(CURSOR, format!("{{\n\"KEY\": {TOKEN}\n}}"));
    for client in ["codex", "cursor"] {
        let error = scratch.run(&["import", client, "--yes"]).failure();
        assert!(error.contains("line 2") && !error.contains(TOKEN), "{error}");
    }
}

#[test]
fn an_entry_stays_if_cubbys_own_would_not_serve_it() {
    let (scratch, _registry) = with_registry();
    let home = json!({"CUBBY_HOME": scratch.home()});
    for (cubby, cause) in [
        (json!({"command": "cubby", "args": ["serve"], "env": home, "disabled": true}), "config is disabled"),
        (json!({"command": "cubby", "args": ["serve", "--only=logs"], "env": home}), "--only notes"),
        (
            json!({"command": "cubby", "args": ["serve"], "env": {"CUBBY_HOME": scratch.path("other")}}),
            "Set CUBBY_HOME",
        ),
    ] {
        let before = cursor(&scratch, json!({"sandbox": cubby, "notes": npx(&["notes"])}));
        let ran = scratch.run(&["import", "cursor", "--yes"]);
        assert_has(&ran.stdout, &[cause]);
        ran.failure();
        assert_eq!(text(&scratch, CURSOR), before);
    }
    let cubby = json!({"command": "cubby", "args": ["serve", "--logs", "/var/log"]});
    cursor(&scratch, json!({"sandbox": cubby, "notes": npx(&["notes"])}));
    import(&scratch, &["cursor", "--yes"]);
    assert_eq!(data(&scratch, CURSOR)["mcpServers"], json!({"sandbox": cubby}));
}

#[test]
fn a_projects_section_of_the_users_file_is_moved_with_its_paths_and_hidden_tools() {
    let (scratch, _registry) = with_registry();
    scratch.write("app/docs/a.md", "");
    let (root, file) = (scratch.arg("app"), "user/.claude.json");
    let entry = json!({"command": "npx", "args": ["notes", "./docs"], "disabledTools": ["wipe"]});
    scratch.write(file, json!({"projects": {&root: {"mcpServers": {"notes": entry}}}}).to_string());
    assert_has(&import(&scratch, &["claude-code"]), &[&format!("cubby import claude-code --project {root}")]);

    import(&scratch, &["claude-code", "--project", "app", "--yes", "--as-is", "notes"]);
    assert_eq!(data(&scratch, file)["projects"][&root]["mcpServers"], json!({}));
    assert_eq!(names(&data(&scratch, file)["mcpServers"]), ["cubby"]);
    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("look", json!({})), scratch.arg("app/docs"));
    assert!(!client.tool_names().contains(&"wipe".to_owned()));
}

#[test]
fn an_entry_never_takes_over_another_plugins_name_or_settings() {
    let (scratch, _registry) = with_registry();
    scratch.config("[plugins.notes]\nhosts = ['api.example.com']\n");
    cursor(&scratch, json!({"notes": npx(&["notes", "one"])}));
    import(&scratch, &["cursor", "--yes"]);
    let plugins = data(&scratch, "user/.cubby/config.toml")["plugins"].take();
    assert_eq!(plugins["notes"], json!({"hosts": ["api.example.com"]}));
    assert_eq!(plugins["notes-npm"]["settings"]["args"], json!(["one"]));

    cursor(&scratch, json!({"notes": npx(&["notes", "two"])}));
    assert_has(&scratch.run(&["import", "cursor", "--yes"]).stdout, &["a different value for args"]);
    assert_eq!(data(&scratch, "user/.cubby/config.toml")["plugins"], plugins);
}

#[test]
fn an_entry_shares_a_plugin_only_if_it_would_run_the_same() {
    let (scratch, _registry) = with_registry();
    let site = Site::start();
    let shop = |token: &str, more: Value| {
        let mut entry = json!({"command": "npx", "args": ["@acme/shop"], "env": {"SHOP_TOKEN": token, "MODE": "rw"}});
        entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        cursor(&scratch, json!({"shop": entry}))
    };
    shop("${env:MY_TOKEN}", json!({}));
    let destination = format!("SHOP_TOKEN={}", site.origin());
    assert_has(&import(&scratch, &["cursor", "--yes", "--plain", "MODE", "--secret", &destination]), &["shop: moved"]);
    let first = data(&scratch, "user/.cubby/config.toml")["plugins"]["shop"].take();

    shop(TOKEN, json!({}));
    assert_has(
        &scratch.run(&["import", "cursor", "--yes", "--secret", &destination]).stdout,
        &["cubby revoke shop --secret"],
    );
    for (token, more, reason) in [
        (TOKEN, json!({}), "Cubby already has a different value"),
        ("${env:OTHER_TOKEN}", json!({}), "Cubby already has a different value"),
        ("", json!({}), "a different value for SHOP_TOKEN"),
        ("", json!({"env": {"SHOP_TOKEN": "${env:MY_TOKEN}"}}), "The plugin has the variable MODE"),
        ("${env:MY_TOKEN}", json!({"args": ["@acme/shop", "--read-only"]}), "a different value for args"),
        ("${env:MY_TOKEN}", json!({"args": ["@acme/shop@1.0.0"]}), "shop-npm.wasm"),
    ] {
        let before = shop(token, more);
        assert_has(&scratch.run(&["import", "cursor", "--yes"]).stdout, &[reason]);
        assert_eq!(text(&scratch, CURSOR), before);
        assert_eq!(data(&scratch, "user/.cubby/config.toml")["plugins"]["shop"], first);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn on_a_terminal_one_run_asks_for_all_that_it_needs() {
    let (scratch, _registry) = with_registry();
    let site = Site::start();
    scratch.write("stock/list.txt", "");
    let env = json!({"SHOP_TOKEN": TOKEN, "SHOP_URL": site.origin()});
    cursor(&scratch, json!({"shop": {"command": "npx", "args": ["@acme/shop", scratch.path("stock")], "env": env}}));

    let mut terminal = crate::support::Terminal::run(&scratch, &["import", "cursor"]);
    terminal.answer("Add it to Cubby as shop?", "y");
    terminal.answer("Is SHOP_TOKEN a secret", "");
    terminal.answer("Is SHOP_URL a secret", "n");
    terminal.answer("keep its state between calls, as it would under Node?", "");
    terminal.answer("host to send SHOP_TOKEN to", &format!("{},header=x-key", site.origin()));
    terminal.answer("[r/w/N]", "r");
    terminal.answer("Remove shop from", "y");
    let screen = terminal.wait_for("exit 0");
    assert!(screen.contains("shop: moved") && !screen.contains(TOKEN), "{screen}");
    order(&scratch, &[]);
    assert_eq!(site.last().header("x-key"), [TOKEN]);
}
