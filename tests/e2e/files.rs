//! What a file grant allows. `walls` has what it does not.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, eventually};

fn granted(scratch: &Scratch, grants: &str) -> Client {
    let root = scratch.arg("");
    scratch
        .install("rogue")
        .config(&format!("[plugins.rogue]\n{}", grants.replace('@', &root)))
        .serve(&["--no-bundled"])
}

fn act(scratch: &Scratch, action: &str, path: &str, with: &str) -> Value {
    json!({ "action": action, "path": scratch.path(path), "with": with })
}

#[test]
fn a_read_grant_shows_its_folder_at_the_hosts_path() {
    let scratch = Scratch::new();
    let long = "0123456789".repeat(20_000);
    scratch.write("shared/深 处/long.txt", &long);
    scratch.write("shared/a.txt", "alpha");
    let mut client = granted(&scratch, "read = ['@shared']");
    for action in ["read", "fast_read"] {
        assert_eq!(client.call_ok("files", act(&scratch, action, "shared/深 处/long.txt", "")), long);
        assert_eq!(client.call_ok("files", act(&scratch, action, "shared/深 处/../a.txt", "")), "alpha");
    }
    assert_eq!(client.call_ok("files", act(&scratch, "list", "shared", "")), "a.txt 深 处");
    assert!(client.call_ok("files", act(&scratch, "list", "", "")).starts_with("shared\nNote from Cubby:"));
}

#[test]
fn a_file_grant_shows_no_sibling() {
    let scratch = Scratch::new();
    scratch.write("notes/mine.txt", "mine");
    scratch.write("notes/yours.txt", "yours");
    let mut client = granted(&scratch, "read = ['@notes/mine.txt']\nwrite = ['@notes/new.txt']");
    assert_eq!(client.call_ok("files", act(&scratch, "read", "notes/mine.txt", "")), "mine");
    client.call_ok("files", act(&scratch, "write", "notes/new.txt", "made"));
    assert_eq!(fs::read_to_string(scratch.path("notes/new.txt")).unwrap(), "made");
    assert!(
        client.call_ok("files", act(&scratch, "list", "notes", "")).starts_with("mine.txt new.txt\nNote from Cubby:")
    );
    assert_has(&client.call_error("files", act(&scratch, "read", "notes/yours.txt", "")), &["may not read"]);
    client.call_error("files", act(&scratch, "rename", "notes/new.txt", &scratch.arg("notes/yours.txt")));
    assert_eq!(fs::read_to_string(scratch.path("notes/yours.txt")).unwrap(), "yours");
}

#[test]
fn a_write_grant_inside_a_read_grant_writes_only_there() {
    let scratch = Scratch::new();
    scratch.write("project/out/old.txt", "old");
    let mut client = granted(&scratch, "read = ['@project']\nwrite = ['@project/out']");
    client.call_ok("files", act(&scratch, "make_folders", "project/out/a/b", ""));
    client.call_ok("files", act(&scratch, "write", "project/out/a/b/new.txt", "new"));
    client.call_ok("files", act(&scratch, "rename", "project/out/a/b/new.txt", &scratch.arg("project/out/new.txt")));
    client.call_ok("files", act(&scratch, "remove", "project/out/old.txt", ""));
    assert_eq!(client.call_ok("files", act(&scratch, "list", "project/out", "")), "a new.txt");
    assert_eq!(fs::read_to_string(scratch.path("project/out/new.txt")).unwrap(), "new");
    client.call_error("files", act(&scratch, "write", "project/out/../escaped.txt", "new"));
    assert!(!scratch.path("project/escaped.txt").exists());
}

#[cfg(unix)]
#[test]
fn links_work_where_they_lead_to_something_granted() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    let pod_log = scratch.write("pods/web/0.log", "started");
    fs::create_dir(scratch.path("containers")).unwrap();
    symlink(&pod_log, scratch.path("containers/web.log")).unwrap();
    symlink("web/0.log", scratch.path("pods/current")).unwrap();
    symlink("pods", scratch.path("alias")).unwrap();
    let mut client = granted(&scratch, "read = ['@containers', '@alias']");
    for path in ["containers/web.log", "pods/current", "alias/web/0.log"] {
        assert_eq!(client.call_ok("files", act(&scratch, "read", path, "")), "started");
    }
}

#[test]
fn a_grant_of_a_path_that_is_not_there_says_so_and_starts_to_work_when_it_is() {
    let scratch = Scratch::new();
    let mut client = granted(&scratch, "read = ['@later']");
    assert_has(&client.call_ok("marker", json!({})), &["later has no effect: it does not exist"]);
    scratch.write("later/a.txt", "alpha");
    eventually("the grant works", || client.call("files", act(&scratch, "read", "later/a.txt", ""))["isError"] != true);
}

#[cfg(target_os = "linux")]
#[test]
fn a_grant_that_could_be_used_to_gain_more_is_refused_with_the_reason() {
    let scratch = Scratch::new();
    scratch.write("project/.cursor/mcp.json", "{}");
    scratch.write("keys/token", "secret");
    scratch.write("more-plugins/readme", "");
    scratch.write("user/.codex/config.toml", "");
    std::os::unix::fs::symlink(scratch.home(), scratch.path("innocent")).unwrap();
    let secret = "[plugins.other.secrets.token]\nhost = 'example.com'\nscheme = 'bearer'\nfile = '../../keys/token'";
    let binary = format!("write = ['{}']", env!("CARGO_BIN_EXE_cubby"));
    for (grant, reason) in [
        ("read = ['~']", "Cubby's own folder"),
        ("read = ['/']", "Cubby's own folder"),
        ("read = ['data']", "Cubby's own folder"),
        ("read = ['../../innocent']", "Cubby's own folder"),
        ("read = ['../../keys']", "a secret's file"),
        ("read = ['/proc/self/environ']", "the system's processes"),
        ("read = ['/dev/null']", "the system's devices"),
        (&binary, "Cubby's binary"),
        ("write = ['../../more-plugins']", "a plugins folder"),
        ("write = ['../../project']", "an MCP client's config"),
        ("write = ['~/.codex']", "an MCP client's config"),
    ] {
        scratch.install("rogue").config(&format!("[plugins.rogue]\n{grant}\n{secret}"));
        let seen = scratch.run(&["call", "surroundings", "--no-bundled", "--plugins", "more-plugins"]).success();
        assert_has(&seen, &[r#""paths":[]"#, "has no effect", reason]);
    }
}

#[test]
fn a_grant_that_the_plugin_did_not_ask_for_has_no_effect() {
    let scratch = Scratch::new();
    scratch.write("shared/a.txt", "alpha");
    let printed = scratch.install("echo").run(&["list", "--no-bundled", "--read", "echo=shared"]).success();
    assert_has(&printed, &["shared has no effect: the plugin does not ask for it"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_saved_by_a_rename_stays_private_or_executable() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    scratch.write("out/first", "");
    let mut client = granted(&scratch, "write = ['@out']");
    for (new, old, after) in [(0o644, 0o600, 0o600), (0o644, 0o4755, 0o755), (0o600, 0o644, 0o600)] {
        for (name, mode) in [("out/new", new), ("out/old", old)] {
            fs::set_permissions(scratch.write(name, name), fs::Permissions::from_mode(mode)).unwrap();
        }
        client.call_ok("files", act(&scratch, "rename", "out/new", &scratch.arg("out/old")));
        assert_eq!(fs::metadata(scratch.path("out/old")).unwrap().permissions().mode() & 0o7777, after);
    }

    // Only root can give a file to any group.
    fs::set_permissions(scratch.path("out/old"), fs::Permissions::from_mode(0o640)).unwrap();
    if std::os::unix::fs::chown(scratch.path("out/old"), None, Some(4321)).is_ok() {
        scratch.write("out/new", "");
        client.call_ok("files", act(&scratch, "rename", "out/new", &scratch.arg("out/old")));
        assert_eq!(fs::metadata(scratch.path("out/old")).unwrap().permissions().mode() & 0o7777, 0o600);
    }
}
