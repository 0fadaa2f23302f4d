use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has};

pub const CURSOR: &str = "user/.cursor/mcp.json";
const CODEX: &str = "user/.codex/config.toml";

pub fn text(scratch: &Scratch, file: &str) -> String {
    fs::read_to_string(scratch.path(file)).unwrap()
}

pub fn data(scratch: &Scratch, file: &str) -> Value {
    let text = text(scratch, file);
    let text = text.trim_start_matches('\u{feff}');
    if file.ends_with(".toml") {
        return toml_edit::de::from_str(text).unwrap();
    }
    jsonc_parser::cst::CstRootNode::parse(text, &Default::default()).unwrap().to_serde_value().unwrap()
}

fn backups(scratch: &Scratch) -> Vec<String> {
    let files = fs::read_dir(scratch.home().join("backups")).into_iter().flatten();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn each_client_gets_an_entry_in_its_own_file_and_form() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("shop")).unwrap();
    let applications = match std::env::consts::OS {
        "macos" => "user/Library/Application Support",
        "windows" => "user/AppData/Roaming",
        _ => "user/.config",
    };
    let stdio = json!("stdio");
    for (target, file, key, transport) in [
        ("cursor", CURSOR, "mcpServers", &stdio),
        ("claude-code", "user/.claude.json", "mcpServers", &stdio),
        ("claude-desktop", &format!("{applications}/Claude/claude_desktop_config.json"), "mcpServers", &Value::Null),
        ("vscode", &format!("{applications}/Code/User/mcp.json"), "servers", &stdio),
        ("codex", CODEX, "mcp_servers", &Value::Null),
        ("windsurf", "user/.codeium/windsurf/mcp_config.json", "mcpServers", &Value::Null),
        ("cursor --project shop", "shop/.cursor/mcp.json", "mcpServers", &stdio),
        ("claude-code --project shop", "shop/.mcp.json", "mcpServers", &stdio),
        ("vscode --project shop", "shop/.vscode/mcp.json", "servers", &stdio),
        ("codex --project shop", "shop/.codex/config.toml", "mcp_servers", &Value::Null),
    ] {
        let run = |command| scratch.run(&[command].into_iter().chain(target.split(' ')).collect::<Vec<_>>()).success();
        run("install");
        let entry = &data(&scratch, file)[key]["cubby"];
        let binary = dunce::canonicalize(env!("CARGO_BIN_EXE_cubby")).unwrap();
        assert_eq!((&entry["command"], &entry["args"]), (&json!(binary), &json!(["serve"])), "{target}");
        assert_eq!((&entry["type"], &entry["env"]["CUBBY_HOME"]), (transport, &json!(scratch.home())), "{target}");
        assert_has(&run("install"), &["Nothing changed"]);
        run("uninstall");
        assert_eq!(data(&scratch, file)[key]["cubby"], Value::Null, "{target}");
        assert_has(&run("uninstall"), &["Nothing changed"]);
    }
    assert_has(&scratch.run(&["install", "windsurf", "--project", "shop"]).failure(), &["omit --project"]);
    assert_has(&scratch.run(&["install", "cursor", "--project", "shp"]).failure(), &["shp is not a folder"]);
}

#[test]
fn a_file_as_people_save_it_is_backed_up_and_comes_back_byte_for_byte() {
    let json = "// mine\n{\n\t\"mcpServers\": {\n\t\t/* first */\n\t\t\"other\": { \"command\": \"caf\\u00e9\" }COMMA // kept\n\t\t// \"old\": {}\n\t},\n\t\"n\": 1.50\n}\n";
    let toml = "# mine\nmodel = 'o'\n\n[mcp_servers.other] # kept\ncommand = \"café\"\n\n[tui]\nn = 1.50\n# end\n";
    for (client, file, key, clean) in [
        ("cursor", CURSOR, "mcpServers", json.replace("COMMA", "")),
        ("cursor", CURSOR, "mcpServers", json.replace("COMMA", ",")),
        ("codex", CODEX, "mcp_servers", toml.to_owned()),
    ] {
        for original in [clean.clone(), clean.replace('\n', "\r\n"), format!("\u{feff}{clean}")] {
            let scratch = Scratch::new();
            scratch.write(file, &original);
            scratch.run(&["install", client]).success();
            let (edited, servers) = (text(&scratch, file), &data(&scratch, file)[key]);
            assert_eq!((&servers["other"]["command"], &servers["cubby"]["args"]), (&json!("café"), &json!(["serve"])));
            assert_eq!(edited.lines().count() == edited.matches("\r\n").count(), original.contains('\r'), "{edited:?}");
            scratch.run(&["install", client]).success();
            assert_eq!((text(&scratch, file), backups(&scratch)), (edited, vec![original.clone()]));
            scratch.run(&["uninstall", client]).success();
            assert_eq!(text(&scratch, file), original);
        }
    }
}

#[test]
fn an_empty_file_or_list_is_filled_in() {
    let scratch = Scratch::new();
    for original in ["", " \r\n", "\u{feff}", "// soon", "{}", r#"{"mcpServers":null}"#, r#"{"mcpServers":{}}"#] {
        scratch.write(CURSOR, original);
        scratch.run(&["install", "cursor"]).success();
        assert_eq!(data(&scratch, CURSOR)["mcpServers"]["cubby"]["args"], json!(["serve"]), "{original:?}");
    }
    for original in ["", "# soon", "mcp_servers = {}", "mcp_servers.other.command = 'x'", "[mcp_servers]"] {
        scratch.write(CODEX, original);
        scratch.run(&["install", "codex"]).success();
        assert_eq!(data(&scratch, CODEX)["mcp_servers"]["cubby"]["args"], json!(["serve"]), "{original:?}");
    }
}

#[test]
fn a_broken_file_is_left_alone_with_the_cause() {
    let scratch = Scratch::new();
    let deep = "[".repeat(100_000);
    for (client, file, original, cause) in [
        ("cursor", CURSOR, &b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2"),
        ("cursor", CURSOR, b"{\n\n  'a': 1\n}", "line 3"),
        ("cursor", CURSOR, b"[]", "one object"),
        ("cursor", CURSOR, br#"{"mcpServers": []}"#, "must be an object"),
        ("cursor", CURSOR, br#"{"mcpServers": {}, "mcpServers": {}}"#, "appears twice"),
        ("cursor", CURSOR, b"\xff\xfe{\0}\0", "Save it as UTF-8"),
        ("cursor", CURSOR, deep.as_bytes(), "nesting"),
        ("codex", CODEX, b"a = 1\n[mcp_servers\n", "line 2"),
        ("codex", CODEX, b"mcp_servers = 1", "must be a table"),
    ] {
        let path = scratch.write(file, original);
        assert_has(&scratch.run(&["install", client]).failure(), &[cause]);
        assert_eq!(fs::read(path).unwrap(), original);
    }
    assert_eq!(backups(&scratch), [""; 0]);
}

#[test]
fn serve_flags_are_checked_and_their_paths_made_absolute() {
    let scratch = Scratch::new();
    let flags =
        ["--no-bundled", "--only", "logs", "--read=a=~/b", "--logs", "my logs", "--logs", "${workspaceFolder}/x"];
    let ran = scratch.run(&[&["install", "cursor", "--"], &flags[..]].concat());
    assert_has(&ran.stderr, &["my logs does not exist yet"]);
    ran.success();
    let read = format!("a={}", scratch.user().join("b").display());
    let logs = scratch.arg("my logs");
    let expected =
        json!(["serve", "--no-bundled", "--only", "logs", "--read", read, "--logs", logs, "--logs", flags[7]]);
    for (flag, cause) in [("--log", "--logs"), ("--http", "--http")] {
        assert_has(&scratch.run(&["install", "cursor", "--", flag]).failure(), &[cause]);
    }
    assert_eq!(data(&scratch, CURSOR)["mcpServers"]["cubby"]["args"], expected);
}

#[test]
fn serve_flags_work_without_the_separator_and_on_both_sides_of_it() {
    let scratch = Scratch::new();
    let expected = json!(["serve", "--no-bundled", "--logs", scratch.arg("a"), "--logs", scratch.arg("b")]);
    for line in [
        "install cursor --logs a --no-bundled --logs=b",
        "install --logs a cursor --logs b --no-bundled",
        "install cursor --logs a -- --no-bundled --logs b",
        "install cursor --no-bundled -- serve --logs a --logs b",
    ] {
        scratch.write(CURSOR, "{}");
        scratch.run(&line.split(' ').collect::<Vec<_>>()).success();
        assert_eq!(data(&scratch, CURSOR)["mcpServers"]["cubby"]["args"], expected, "{line}");
    }
    for (line, cause) in [
        ("install cursor --log a", "--logs"),
        ("install cursor --http", "over stdio"),
        ("install cursor --question-timeout soon", "--question-timeout"),
        ("install cursor --config a -- --config b", "multiple times"),
    ] {
        assert_has(&scratch.run(&line.split(' ').collect::<Vec<_>>()).failure(), &[cause]);
    }
    assert_eq!(data(&scratch, CURSOR)["mcpServers"]["cubby"]["args"], expected);

    let help = scratch.run(&["install", "--help"]).success();
    assert!(help.contains("--logs <PATH>") && !help.contains("--token-file"), "{help}");
}

#[test]
fn an_older_entry_keeps_its_other_keys_unless_it_was_a_url() {
    let scratch = Scratch::new();
    scratch.write(CURSOR, r#"{"mcpServers": {"cubby": {"command": "old", "env": {"TOKEN": "t"}, "envFile": "e"}}}"#);
    scratch.write(CODEX, "[mcp_servers.cubby]\nurl = 'http://localhost:8000'\nbearer_token_env_var = 'T'\n");
    scratch.run(&["install", "cursor"]).success();
    scratch.run(&["install", "codex"]).success();
    let entry = &data(&scratch, CURSOR)["mcpServers"]["cubby"];
    assert_eq!((&entry["env"]["TOKEN"], &entry["envFile"]), (&json!("t"), &json!("e")));
    assert_ne!(entry["command"], "old");
    let entry = &data(&scratch, CODEX)["mcp_servers"]["cubby"];
    assert_eq!(entry.as_object().unwrap().keys().collect::<Vec<_>>(), ["command", "args", "env"]);
}

#[test]
fn uninstall_keeps_the_comments_above_the_entry() {
    let scratch = Scratch::new();
    scratch.write(CODEX, "# [mcp_servers.resting]\n[mcp_servers.cubby]\ncommand = 'x'\n");
    scratch.write(CURSOR, "{\"mcpServers\": {\n  // \"resting\": {},\n  \"cubby\": {}\n}}");
    for (client, file) in [("codex", CODEX), ("cursor", CURSOR)] {
        scratch.run(&["uninstall", client]).success();
        assert!(text(&scratch, file).contains("resting") && !text(&scratch, file).contains("cubby"), "{client}");
    }
}

#[test]
fn a_dry_run_shows_the_change_and_writes_nothing() {
    let scratch = Scratch::new();
    assert_has(&scratch.run(&["install", "cursor", "--dry-run"]).success(), &["+    \"cubby\": {"]);
    assert!(!scratch.path("user/.cursor").exists());
    scratch.run(&["install", "cursor"]).success();
    let installed = text(&scratch, CURSOR);
    assert_has(&scratch.run(&["uninstall", "cursor", "--dry-run"]).success(), &["-    \"cubby\": {"]);
    assert_eq!((text(&scratch, CURSOR), backups(&scratch).len()), (installed, 0));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let real = scratch.write("dotfiles/claude.json", "{}");
    symlink(&real, scratch.path("user/.claude.json")).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    scratch.run(&["install", "claude-code"]).success();
    assert!(scratch.path("user/.claude.json").is_symlink());
    assert_has(&text(&scratch, "dotfiles/claude.json"), &["cubby"]);
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    assert_has(&scratch.run(&["uninstall", "claude-code"]).failure(), &["read-only"]);
    fs::remove_file(real).unwrap();
    assert_has(&scratch.run(&["install", "claude-code"]).failure(), &["link to a file that does not exist"]);
}

#[test]
fn completions_offer_the_public_commands() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = scratch.run(&["completions", shell]).success();
        assert_has(&script, &["uninstall", "delete-data"]);
        assert!(!script.contains("__compile"), "{shell}");
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let scratch = Scratch::new();
    let help = scratch.run(&["--help"]).success();
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|command| !["", "help"].contains(command)).collect();
    assert!(commands.contains(&"doctor"));
    for command in commands {
        assert_has(&scratch.run(&[command, "--help"]).success(), &["Examples:", &format!("  cubby {command}")]);
    }
}
