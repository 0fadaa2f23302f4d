use crate::support::{Scratch, assert_has};

#[test]
fn call_types_its_arguments_by_the_schema() {
    let scratch = Scratch::new();
    scratch.install("echo");
    let printed =
        scratch.run(&["call", "echo_typed", "--no-bundled", "count=3", "words=a,b", "loud=true", "note=12"]).success();
    assert_eq!(printed, "{\"count\":3,\"words\":[\"a\",\"b\"],\"loud\":true,\"note\":\"12\"}\n");
    assert_eq!(scratch.run(&["call", "echo", "--no-bundled", r#"{"text": "hi"}"#]).success(), "hi\n");
}

#[test]
fn call_fails_with_the_field_or_the_nearest_tool() {
    let scratch = Scratch::new();
    scratch.install("echo");
    assert_has(&scratch.run(&["call", "echo_typed", "--no-bundled", "count=many"]).failure(), &["count"]);
    assert_has(&scratch.run(&["call", "ecko_typed", "--no-bundled"]).failure(), &["Did you mean echo_typed?"]);
    assert_has(&scratch.run(&["call", "echo", "--no-bundled", "text"]).failure(), &["KEY=VALUE"]);
    assert_has(&scratch.run(&["call", "echo", "--logs", "nowhere"]).failure(), &["nowhere does not exist"]);
    assert_has(&scratch.run(&["list", "--logs", "${workspaceFolder}/logs"]).failure(), &["was not expanded"]);
}

#[test]
fn read_prints_a_resource_or_why_not() {
    let scratch = Scratch::new();
    scratch.install("echo");
    assert_eq!(scratch.run(&["read", "echo://hello", "--no-bundled"]).success(), "hello\n");
    assert_has(&scratch.run(&["read", "echo://broken", "--no-bundled"]).failure(), &["the disk is on fire"]);
    assert_has(&scratch.run(&["read", "echo://none", "--no-bundled"]).failure(), &["Unknown resource"]);
}

#[test]
fn the_first_run_makes_the_plugins_folder_and_list_shows_it() {
    let scratch = Scratch::with_own_cache();
    std::fs::remove_dir_all(scratch.home()).unwrap();
    assert_has(
        &scratch.run(&["list", "--no-bundled"]).success(),
        &[scratch.plugins().to_str().unwrap(), "cubby_status"],
    );
    assert!(scratch.plugins().is_dir());
}

#[test]
fn a_broken_config_stops_a_start_with_the_line_at_fault() {
    let scratch = Scratch::new();
    for (config, parts) in [
        ("[plugins.echo]\n\ntimeot = \"1s\"", ["line 3", "timeot"]),
        ("[plugins.echo]\ntimeout = 30", ["line 2", "\"30s\""]),
        ("\u{feff}[plugins.echo]\r\nmemory = \"lots\"\r\n", ["line 2", "256MiB"]),
        ("[plugins.echo]\nconcurrency = 0", ["line 2", "from 1 to"]),
        ("# a\n[plugins.echo]\nsha256 = \"abc\"", ["line 3", "64 hex digits"]),
        ("[plugins.echo", ["line 1", "config.toml"]),
        ("version = 2\nnew_key = 1", ["version 2", "upgrade"]),
    ] {
        assert_has(&scratch.config(config).run(&["serve"]).failure(), &parts);
    }
}
