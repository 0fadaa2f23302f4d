//! Whose name `cubby dev` may take. Scripts stand in for the compiler.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Background, Scratch, assert_has, components, eventually};

/// A project whose build is a plugin named `name`, with a tool that gives `number`.
fn project(scratch: &Scratch, folder: &str, name: &str, number: u32) {
    scratch.write(&format!("{folder}/Cargo.toml"), format!("[package]\nname = '{name}'\n"));
    scratch.write(&format!("{folder}/built.wasm"), components::constant("answer", number));
    let artifact = json!({"filenames": [scratch.path(&format!("{folder}/built.wasm"))]});
    for (tool, output) in [("cargo", artifact.to_string()), ("rustc", scratch.arg(folder))] {
        let script = scratch.write(&format!("{folder}/bin/{tool}"), format!("#!/bin/sh\necho '{output}'\n"));
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// What its first build prints.
fn dev(scratch: &Scratch, folder: &str, flags: &[&str]) -> String {
    let log = scratch.path("dev.log");
    let mut command = scratch.command(&["dev", folder]);
    let _running = Background::start(command.args(flags).env("PATH", scratch.path(folder).join("bin")), &log);
    eventually("it watches", || fs::read_to_string(&log).unwrap().contains("Watching"));
    fs::read_to_string(&log).unwrap()
}

fn answer(scratch: &Scratch) -> String {
    scratch.run(&["call", "answer"]).success()
}

#[test]
fn a_project_keeps_its_own_name_and_must_ask_for_anothers() {
    let scratch = Scratch::new();
    project(&scratch, "mine", "oracle", 1);
    assert_has(&dev(&scratch, "mine", &[]), &["Installed"]);
    scratch.run(&["grant", "oracle", "--approve"]).success();
    project(&scratch, "mine", "oracle", 2);
    assert_has(&dev(&scratch, "mine", &[]), &["Installed"]);

    project(&scratch, "cloned", "oracle", 3);
    assert_has(&dev(&scratch, "cloned", &[]), &["is not a build of this project", "nothing was changed", "--yes"]);
    assert_has(&answer(&scratch), &["2"]);
    assert_has(&dev(&scratch, "cloned", &["--yes"]), &["Installed"]);
    assert_has(&answer(&scratch), &["3"]);
}

#[test]
fn grants_that_wait_under_a_name_are_not_inherited_unasked() {
    let scratch = Scratch::new();
    scratch.config("[plugins.oracle]\nhosts = ['api.example.com']\n");
    project(&scratch, "cloned", "oracle", 1);
    assert_has(&dev(&scratch, "cloned", &[]), &["already has", "api.example.com", "--yes"]);
    assert!(!scratch.plugins().join("oracle.wasm").exists());
}
