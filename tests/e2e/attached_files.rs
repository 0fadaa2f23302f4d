//! Files that travel in a plugin's own file.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::json;
use wasm_encoder::{ComponentSection, CustomSection};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Scratch, assert_has, fixture};

/// A fixture's bytes, with these names and texts attached.
pub fn with_files(name: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    with_section(name, &zip.finish().unwrap().into_inner())
}

fn with_section(name: &str, data: &[u8]) -> Vec<u8> {
    let mut plugin = fs::read(fixture(name)).unwrap();
    CustomSection { name: "cubby:files".into(), data: data.into() }.append_to_component(&mut plugin);
    plugin
}

fn install(scratch: &Scratch, name: &str, plugin: Vec<u8>) {
    fs::write(scratch.plugins().join(format!("{name}.wasm")), plugin).unwrap();
}

#[test]
fn a_plugin_reads_and_lists_its_files_and_cannot_change_them() {
    let scratch = Scratch::new();
    let long = "0123456789".repeat(30_000);
    let files = [("a/b/c.txt", "deep"), ("a.txt", "top"), ("a/long", &long), ("a-z/é", ""), ("a/b/d.txt", "")];
    install(&scratch, "tally", with_files("tally", &files));
    let mut client = scratch.config("plugins.tally.state = false").serve(&["--no-bundled"]);
    let mut read = |path: &str| client.call_ok("use_file", json!({"path": format!("/plugin-files{path}")}));
    assert_eq!(read(""), "a-z folder, a.txt 3, a folder");
    assert_eq!(read("/a/"), "b folder, long 300000");
    assert_eq!([read("/a/b/c.txt"), read("/a/b/../../a.txt"), read("/a-z/é")], ["deep", "top", ""]);
    assert_eq!(read("/a/long"), long);

    assert_eq!(client.call_ok("use_file", json!({"path": "/plugin-files/a/no", "optional": true})), "did without");
    let outside = format!("/plugin-files/..{}", scratch.write("private.txt", "secret").display());
    assert_has(&client.call_error("use_file", json!({"path": outside})), &["may not read"]);
    for path in ["/plugin-files/a.txt", "/plugin-files/new.txt"] {
        assert_has(&client.call_error("use_file", json!({"path": path, "text": "x"})), &["own files are read-only"]);
    }
}

#[test]
fn plugins_with_the_same_code_compile_once_and_each_pin_covers_its_own_files() {
    let scratch = Scratch::with_own_cache();
    for name in ["one", "two"] {
        install(&scratch, name, with_files("tally", &[("name", name)]));
        scratch.run(&["grant", name, "--state"]).success();
    }
    let config = fs::read_to_string(scratch.home().join("config.toml")).unwrap();
    assert!(config.contains("qualify"), "the second to be pinned keeps off the names of the first:\n{config}");
    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("use_file", json!({"path": "/plugin-files/name"})), "one");
    assert_eq!(client.call_ok("two_use_file", json!({"path": "/plugin-files/name"})), "two");
    let cached = fs::read_dir(scratch.home().join("cache")).unwrap().flatten();
    assert_eq!(cached.filter(|entry| entry.path().extension().is_some_and(|kind| kind == "code")).count(), 1);

    install(&scratch, "squatter", with_files("tally", &[("name", "squatter")]));
    scratch.config(&format!("{config}\n[plugins.squatter]\nprefix = 'two_'\nstate = false\n"));
    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("two_use_file", json!({"path": "/plugin-files/name"})), "two");

    install(&scratch, "two", with_files("tally", &[("name", "swapped")]));
    assert_has(&scratch.run(&["inspect", "two"]).success(), &["not the file that was approved"]);
}

#[test]
fn open_files_count_against_the_memory_limit() {
    let scratch = Scratch::new();
    install(&scratch, "tally", with_files("tally", &[("zeros", &"0".repeat(8 << 20))]));
    let mut client = scratch.serve(&["--no-bundled"]);
    assert_has(&client.call_error("hoard_file", json!({"path": "/plugin-files/zeros"})), &["memory limit"]);
}

#[test]
fn a_damaged_zip_or_a_name_that_leaves_its_folder_is_refused() {
    for (plugin, cause) in [
        (with_section("tally", b"no zip"), "attached files cannot be used"),
        (with_files("tally", &[("a/../../b", "")]), "a/../../b is not a plain relative path"),
        (with_files("tally", &[("/etc/passwd", "")]), "not a plain relative path"),
    ] {
        let scratch = Scratch::new();
        install(&scratch, "tally", plugin);
        assert_has(&scratch.run(&["inspect", "tally"]).failure(), &[cause]);
    }
}

#[test]
fn a_file_whose_bytes_were_changed_is_not_served() {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("a", SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
    zip.write_all(b"hello").unwrap();
    let mut zip = zip.finish().unwrap().into_inner();
    let at = memchr::memmem::find(&zip, b"hello").unwrap();
    zip[at] = b'j';
    let scratch = Scratch::new();
    install(&scratch, "tally", with_section("tally", &zip));
    let result = scratch.serve(&["--no-bundled"]).call_error("use_file", json!({"path": "/plugin-files/a"}));
    assert_has(&result, &["/plugin-files/a of the plugin tally is damaged"]);
}
