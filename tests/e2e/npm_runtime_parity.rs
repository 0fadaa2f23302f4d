//! Where the engine differs from Node, a server gets Node's value or the result gets a note.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::npm_runtime::{call_json, connect, demo};
use crate::support::npm::Registry;
use crate::support::{Scratch, Site, assert_has, repo};

#[test]
fn each_case_gives_nodes_value_or_a_note() {
    let scratch = Scratch::new();
    let cases = fs::read(repo("tests/fixtures/npm/parity.mjs")).unwrap();
    Registry::start(&scratch).publish(demo("import './parity.mjs';").file("parity.mjs", cases));
    scratch.run(&["add", "npm:demo", "--yes", "--set", "TZ=America/New_York"]).success();
    scratch.write("files/a.txt", "");
    let (site, odd, folder) = (Site::start(), serve_odd_reply_once(), scratch.arg("files"));
    scratch.run(&["grant", "demo", "--host", &site.origin(), "--host", &odd, "--write", &folder]).success();

    let mut client = connect(&scratch);
    for case in call_json(&mut client, "cases", json!({})).as_array().unwrap() {
        let result =
            client.call("run", json!({"name": case["name"], "site": site.origin(), "odd": odd, "folder": folder}));
        let texts: Vec<_> = result["content"].as_array().unwrap().iter().map(|c| c["text"].as_str().unwrap()).collect();
        assert_eq!(serde_json::from_str::<Value>(texts[0]).ok().as_ref(), Some(&case["value"]), "{case}: {result}");
        let notes: Vec<_> = case["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap()).collect();
        assert_eq!(texts.len() > 1, !notes.is_empty(), "{case}: {result}");
        assert_has(&texts[1..].join("\n"), &notes);
    }
    assert_has(&client.call_error("garble", json!({})), &["Parse error"]);
}

/// Gives the origin of a server whose one reply has a header in Latin-1, and "hello" in deflate with no zlib header.
fn serve_odd_reply_once() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        let head = b"HTTP/1.1 200 OK\r\nx-name: caf\xe9\r\ncontent-encoding: deflate\r\ncontent-length: 7\r\n\r\n";
        socket.write_all(&[&head[..], b"\xcb\x48\xcd\xc9\xc9\x07\x00"].concat()).unwrap();
    });
    origin
}
