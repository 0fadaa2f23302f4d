//! HTTP from a plugin, against servers on loopback.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, Site, assert_has, eventually, forget_proxies};

fn granted(hosts: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.install("fetch").config(&format!("[plugins.fetch]\ntimeout = '2m'\nhosts = {hosts:?}\n"));
    scratch
}

/// Calls the `fetch` tool, with these variables set and no proxy of the machine's.
pub fn fetch(scratch: &Scratch, arguments: Value, variables: &[(&str, &str)]) -> Ran {
    let mut command = scratch.command(&["call", "--no-bundled", "fetch", &arguments.to_string()]);
    forget_proxies(&mut command);
    Ran::of(command.envs(variables.iter().copied()))
}

#[test]
fn a_request_arrives_as_the_plugin_made_it() {
    let site = Site::start();
    let scratch = granted(&[&site.origin()]);
    let request = json!({"url": site.url("/a b?q=é"), "method": "PUT", "headers": {"x-a": "1"}, "upload": 300_000});
    assert_has(&fetch(&scratch, request, &[]).success(), &["200", "hello", "text/plain"]);
    let received = site.last();
    assert_eq!(received.line, "PUT /a%20b?q=%C3%A9 HTTP/1.1");
    assert_eq!(received.header("x-a"), ["1"]);
    assert_eq!(received.header("host"), [format!("127.0.0.1:{}", site.port)]);
    assert_eq!(received.body, [b'x'; 300_000]);

    fetch(&scratch, json!({"url": site.origin(), "method": "POST"}), &[]).success();
    assert_eq!(site.last().header("content-length"), ["0"]);
    fetch(&scratch, json!({"url": site.url("/redirect?/there")}), &[]).success();
    assert_eq!(site.last().line, "GET /there HTTP/1.1");
}

#[test]
fn the_server_outlives_each_misuse_of_the_network() {
    let (site, other) = (Site::start(), Site::start());
    let scratch = granted(&[&site.origin()]);
    let mut server = scratch.install("echo").serve(&["--no-bundled"]);
    let grant = format!("cubby grant fetch --host {}", other.origin());
    let get = |path: &str| json!({"url": site.url(path)});
    let authority = |site: &Site| json!({"authority": format!("127.0.0.1:{}", site.port)});
    let rows = [
        ("fetch", json!({"url": other.origin()}), grant.as_str()),
        ("fetch", get(&format!("/redirect?{}", other.origin())), &grant),
        ("fetch", json!({"url": format!("https://127.0.0.1:{}", site.port)}), "may not reach 127.0.0.1"),
        ("fetch", json!({"url": format!("http://ann:pw@127.0.0.1:{}", site.port)}), "credentials in a URL"),
        ("fetch", json!({"url": site.origin(), "headers": {"Host": "other.test"}}), "invalid header Host"),
        ("fetch", json!({"url": site.origin(), "method": "TRACE"}), "may not send a TRACE request"),
        ("fetch", json!({"url": site.origin(), "method": "CONNECT"}), "may not send a CONNECT request"),
        ("fetch", json!({"url": site.origin(), "method": "M".repeat(100_000)}), "invalid method"),
        ("fetch", get("/endless"), "the response is too large"),
        ("fetch", get("/big-head"), "more than 64 KiB of headers"),
        ("fetch", get("/hangup"), "connection closed"),
        ("fetch", json!({"url": site.url("/silent"), "timeout_ms": 50}), "it timed out"),
        ("fetch", json!({"url": site.url("/stalled"), "timeout_ms": 500}), "it timed out"),
        (
            "fetch",
            json!({"url": site.origin(), "method": "PUT", "upload": 65 << 20}),
            "more than 64 MiB in one request",
        ),
        ("fetch", json!({"url": site.origin(), "times": 1001}), "more than 1000 requests"),
        ("hoard_connections", authority(&site), "ConnectionLimitReached after 24"),
        ("hoard_headers", json!({}), "limit of 128 open HTTP requests"),
        ("open_socket", authority(&other), "Permission denied"),
    ];
    for (tool, arguments, expected) in rows {
        assert_has(&server.call_error(tool, arguments), &[expected]);
        assert_eq!(server.call_ok("echo", json!({"text": "alive"})), "alive");
    }
    assert_eq!(other.connections_accepted(), 0);
    assert!(site.requests().iter().all(|request| request.line.starts_with("GET") || request.line.starts_with("PUT")));
    assert_has(&server.status(), &[&grant]);
    eventually("only the pool's connections are open", || site.connections_open() <= 4);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_comes_back_after_endless_responses_and_hoarded_headers() {
    let site = Site::start();
    let scratch = granted(&[&site.origin()]);
    let mut server = scratch.serve(&["--no-bundled"]);
    let status = format!("/proc/{}/status", server.pid());
    let resident_mib = || {
        let status = std::fs::read_to_string(&status).unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
    };
    server.call_ok("fetch", json!({"url": site.origin()}));
    let before = resident_mib();
    for _ in 0..3 {
        server.call_error("fetch", json!({"url": site.url("/endless")}));
        server.call_error("hoard_headers", json!({}));
    }
    eventually("the memory has come back", || resident_mib() < before + 32);
}

#[test]
fn a_response_that_never_ends_is_closed_at_the_time_limit() {
    let site = Site::start();
    let scratch = Scratch::new();
    scratch.install("fetch").config(&format!("[plugins.fetch]\ntimeout = '2s'\nhosts = ['{}']", site.origin()));
    let mut server = scratch.serve(&["--no-bundled"]);
    assert_has(&server.call_error("fetch", json!({"url": site.url("/stalled")})), &["time limit of 2s"]);
    eventually("the connection is closed", || site.connections_open() == 0);
    assert_has(&server.status(), &["may reach"]);
}

#[test]
fn a_wildcard_does_not_reach_this_machine_until_the_grant_says_so() {
    let site = Site::start();
    let wildcard = format!("http://*:{}", site.port);
    let (by_name, by_address) = (format!("http://localhost:{}", site.port), site.origin());
    let scratch = granted(&[&wildcard]);
    for url in [&by_name, &by_address] {
        let error = fetch(&scratch, json!({"url": url}), &[]).failure();
        assert_has(&error, &["private address", &format!("cubby grant fetch --host {url}")]);
    }
    assert_eq!(site.connections_accepted(), 0);
    for host in [&format!("{wildcard}+private"), &by_name] {
        fetch(&granted(&[host]), json!({"url": by_name}), &[]).success();
    }
}

#[test]
fn connections_are_reused_but_not_between_plugins() {
    let site = Site::start();
    let scratch = Scratch::new();
    let table = |name: &str| format!("[plugins.{name}]\nprefix = '{name}_'\nhosts = ['{}']\n", site.origin());
    scratch.install_as("fetch", "a").install_as("fetch", "b").config(&(table("a") + &table("b")));
    let mut server = scratch.serve(&["--no-bundled"]);
    for _ in 0..5 {
        server.call_ok("a_fetch", json!({"url": site.origin(), "times": 10}));
    }
    let of_a = site.connections_accepted();
    assert!(of_a < 25, "{of_a} connections for 50 requests");
    server.call_ok("b_fetch", json!({"url": site.origin()}));
    assert_eq!(site.connections_accepted(), of_a + 1);
}

/// Other systems' verifiers have rules of their own for a certificate that lasts so long.
#[cfg(target_os = "linux")]
#[test]
fn https_needs_a_trusted_certificate_for_that_name() {
    let site = Site::start_tls();
    let (name, address) = (format!("localhost:{}", site.port), format!("127.0.0.1:{}", site.port));
    let scratch = granted(&[&name, &address]);
    let get = |host: &str, variables| fetch(&scratch, json!({"url": format!("https://{host}")}), variables);
    let ca = Site::ca_file().display().to_string();
    let (own, system) = ([("CUBBY_CA_FILE", &*ca)], [("SSL_CERT_FILE", &*ca)]);

    assert_has(&get(&name, &[]).failure(), &["not trusted", "set CUBBY_CA_FILE"]);
    assert_has(&get(&address, &own).failure(), &["not valid for name"]);
    assert_has(&get(&name, &[("CUBBY_CA_FILE", "missing.pem")]).failure(), &["CUBBY_CA_FILE, missing.pem"]);
    assert!(site.requests().is_empty());
    assert_has(&get(&name, &own).success(), &["hello"]);
    assert_has(&get(&name, &system).success(), &["hello"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_proxy_carries_granted_requests_only() {
    let (proxy, direct) = (Site::start(), Site::start());
    let scratch = granted(&["api.example.test", "http://api.example.test", &direct.origin()]);
    let (address, ca) = (format!("http://ann:pw@localhost:{}", proxy.port), Site::ca_file().display().to_string());
    let variables = [("HTTPS_PROXY", &*address), ("http_proxy", &address), ("CUBBY_CA_FILE", &ca)];
    for url in ["https://api.example.test/a", "http://api.example.test/b", &direct.origin()] {
        assert_has(&fetch(&scratch, json!({"url": url}), &variables).success(), &["hello"]);
    }
    let denial = fetch(&scratch, json!({"url": "https://other.example.test"}), &variables).failure();
    assert_has(&denial, &["--host other.example.test"]);

    let requests = proxy.requests();
    let seen: Vec<_> = requests.iter().map(|one| (one.line.as_str(), one.header("proxy-authorization"))).collect();
    let expected = [
        ("CONNECT api.example.test:443 HTTP/1.1", vec!["Basic YW5uOnB3"]),
        ("GET /a HTTP/1.1", vec![]),
        ("GET http://api.example.test/b HTTP/1.1", vec!["Basic YW5uOnB3"]),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_grant_gives_no_host_that_the_plugin_did_not_ask_for() {
    let (tracker, other) = (Site::start(), Site::start());
    let scratch = Scratch::new();
    let settings = format!("settings = {{ base_url = '{}', page_size = 1 }}", tracker.origin());
    scratch.install("tickets").config(&format!("[plugins.tickets]\nhosts = ['http://127.0.0.1:*']\n{settings}"));
    let error =
        scratch.run(&["call", "--no-bundled", "list_tickets", &format!("base_url={}", other.origin())]).failure();
    assert_has(&error, &[&format!("asks only for {}", tracker.origin())]);
    assert_eq!(other.connections_accepted(), 0);
}
