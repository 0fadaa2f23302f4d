//! The parts of Node's API that Cubby adds to the engine, changes or refuses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::npm_runtime::{add_demo, call_json, connect, demo};
use crate::support::npm::{Package, Registry};
use crate::support::{Scratch, Site, assert_has};

#[test]
fn what_the_sandbox_lacks_imports_harmlessly_and_fails_by_name() {
    let scratch = add_demo(
        r#"
        import { exec, execSync, spawnSync } from "node:child_process";
        import { lookup } from "node:dns/promises";
        import { once } from "node:events";
        import { globSync } from "node:fs";
        import net from "node:net";
        import { promisify } from "node:util";
        import { WASI } from "node:wasi";
        import { Worker } from "node:worker_threads";
        const uses = {
            "child_process.exec": () => promisify(exec)("echo hi"),
            "child_process.execSync": () => execSync("echo hi"),
            "child_process.spawn": () => once(require("child_process").spawn("node"), "exit"),
            "dgram.createSocket": () => require("dgram").createSocket("udp4"),
            "dns.lookup": () => lookup("localhost"),
            "fs.globSync": () => globSync("*"),
            "http2.connect": () => require("http2").connect("http://localhost:9"),
            "net.connect": () => once(net.connect(9), "connect"),
            "net.Server.listen": () => once(net.createServer().listen(0), "listening"),
            "tls.connect": () => once(require("tls").connect(9), "connect"),
            "wasi.WASI": () => new WASI(),
            "worker_threads.Worker": () => new Worker("./peer.mjs"),
        };
        serve({
            names: () => JSON.stringify(Object.keys(uses)),
            use: ({ name }) => uses[name](),
            swallow: () => spawnSync("git", ["status"]).stdout ?? "nothing changed",
        });"#,
    );
    let mut client = connect(&scratch);
    for name in call_json(&mut client, "names", json!({})).as_array().unwrap() {
        let error = client.call_error("use", json!({"name": name}));
        assert_has(&error, &[name.as_str().unwrap(), "is not available in Cubby's sandbox"]);
    }
    let swallowed = client.call_ok("swallow", json!({}));
    assert_has(&swallowed, &["nothing changed", r#"tried to use child_process.spawnSync of "git""#]);
}

#[test]
fn the_language_and_its_globals_behave_as_under_node() {
    let scratch = add_demo(
        r#"
        import { AsyncLocalStorage } from "node:async_hooks";
        import { setTimeout } from "node:timers/promises";
        const storage = new AsyncLocalStorage();
        const later = (name, delay) => storage.run(name, async () => (await setTimeout(delay), storage.getStore()));
        const depth = (left) => (left === 0 ? 0 : depth(left - 1) + 1);
        serve({
            context: async () => JSON.stringify([await Promise.all([later("a", 20), later("b", 1)]), storage.getStore()]),
            deep: () => depth(4000),
            weak: () => new WeakRef({ held: "for this turn" }).deref()?.held,
            bytes: () => [Buffer.from("w6k-", "base64").hexSlice(), Buffer.from("w6k=", "base64").toString("latin1")],
            english: () => [["b", "Z", "é", "a", "A", "1", "_"].sort((a, b) => a.localeCompare(b)), (1e4).toLocaleString()],
            german: () => (1e4).toLocaleString("de-DE"),
        });"#,
    );
    let mut client = connect(&scratch);
    assert_eq!(call_json(&mut client, "context", json!({})), json!([["a", "b"], null]));
    assert_eq!(client.call_ok("deep", json!({})), "4000");
    assert_eq!(client.call_ok("weak", json!({})), "for this turn");
    assert_eq!(client.call_ok("bytes", json!({})), "c3a93e,Ã©");
    assert_eq!(client.call_ok("english", json!({})), "_,1,a,A,b,é,Z,10,000");
    assert_has(&client.call_ok("german", json!({})), &["10,000", "the locale de-DE"]);
}

#[test]
fn a_dependency_wins_over_the_engines_module_of_the_same_name() {
    let scratch = Scratch::new();
    let server = demo("import { own } from 'formdata-node'; serve({ [own]: () => '' });").needs("formdata-node", "1");
    let dependency = Package::new("formdata-node", "1.0.0").file("index.js", "exports.own = 'from_npm';");
    Registry::start(&scratch).publish(dependency).publish(server);
    assert_has(&scratch.run(&["add", "npm:demo", "--yes"]).success(), &["Tools: from_npm"]);
}

const FETCHING: &str = r#"
    import { once } from "node:events";
    import http from "node:http";
    const failure = (error) => error.cause?.code ?? error.name;
    serve({
        async fetch({ url, init, timeout }) {
            const request = new Request(url, { headers: { "x-replaced": "1" } });
            const signal = timeout && AbortSignal.timeout(timeout);
            const summary = async (reply) => [reply.status, reply.redirected, await reply.clone().text()];
            return JSON.stringify(await fetch(request, { ...init, signal }).then(summary).catch(failure));
        },
        async upload({ url }) {
            const body = new FormData();
            body.append("file", new Blob([new Uint8Array([0, 255])]), "two.bin");
            return (await fetch(url, { method: "POST", body })).text();
        },
        leave: ({ url }) => (fetch(url).catch(() => {}), new Promise((resolve) => setTimeout(resolve, 50, "left"))),
        async wait({ url }) {
            const request = http.get(url, { timeout: 50, headers: { "keep-alive": "timeout=5" } });
            await once(request, "timeout");
            request.on("error", () => {}).destroy();
            return "timed out";
        },
    });"#;

#[test]
fn fetch_behaves_as_under_node() {
    let scratch = add_demo(FETCHING);
    let (site, other, denied, zipped) = (Site::start(), Site::start(), Site::start(), serve_gzip_once("unpacked"));
    scratch.run(&["grant", "demo", "--host", &site.origin(), "--host", &other.origin(), "--host", &zipped]).success();
    let mut client = connect(&scratch);
    let mut fetch = |arguments| call_json(&mut client, "fetch", arguments);

    let init = json!({"method": "post", "body": "é", "headers": {"authorization": "a", "x-note": "b"}});
    let redirect = site.url(&format!("/redirect?{}", other.url("/end")));
    assert_eq!(fetch(json!({"url": redirect, "init": init})), json!([200, true, "hello"]));
    let (first, second) = (site.last(), other.last());
    assert_eq!((first.body.as_slice(), first.header("authorization")), ("é".as_bytes(), vec!["a"]));
    assert_eq!((first.header("content-type"), first.header("x-replaced")), (vec!["text/plain;charset=UTF-8"], vec![]));
    assert_eq!(second.line, "GET /end HTTP/1.1");
    assert_eq!((second.header("authorization"), second.header("x-note")), (vec![], vec!["b"]));

    assert_eq!(fetch(json!({"url": redirect, "init": {"redirect": "manual"}}))[0], 302);
    assert_eq!(fetch(json!({"url": zipped})), json!([200, false, "unpacked"]));
    for path in ["/silent", "/stalled"] {
        assert_eq!(fetch(json!({"url": site.url(path), "timeout": 200})), "TimeoutError", "{path}");
    }

    let refused = client.call_ok("fetch", json!({"url": denied.url("/")}));
    assert_has(&refused, &["EACCES", &format!("cubby grant demo --host {}", denied.origin())]);
    assert_eq!(client.call_ok("upload", json!({"url": site.url("/")})), "hello");
    let upload = site.last().body;
    assert!(
        memchr::memmem::find(&upload, b"two.bin\"\r\nContent-Type: application/octet-stream\r\n\r\n\0\xff\r\n")
            .is_some()
    );
}

#[test]
fn a_request_that_gets_no_answer_holds_no_call_back() {
    let scratch = add_demo(FETCHING);
    let site = Site::start();
    scratch.run(&["grant", "demo", "--host", &site.origin()]).success();
    let mut client = connect(&scratch);
    assert_has(&client.call_ok("leave", json!({"url": site.url("/silent")})), &["left", "an HTTP request pending"]);
    assert_eq!(client.call_ok("wait", json!({"url": site.url("/silent")})), "timed out");
    assert_eq!(call_json(&mut client, "fetch", json!({"url": site.url("/")})), json!([200, false, "hello"]));
}

/// Gives the origin of a server that answers one request with this text, compressed.
fn serve_gzip_once(text: &str) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    let body = encoder.finish().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        let head = format!("HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: {}\r\n\r\n", body.len());
        socket.write_all(&[head.as_bytes(), &body].concat()).unwrap();
    });
    origin
}
