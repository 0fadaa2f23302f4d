//! `cubby add SCHEME:LOCATION`: which documents are fetched, what is pinned, and `update`.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, Site, StandIn, Terminal, assert_has, forget_proxies, respond};

/// Its one operation takes the parameter that is at `reference`.
fn document(reference: &str) -> Value {
    let operation = json!({
        "operationId": "getShelf",
        "parameters": [{"$ref": reference}],
        "responses": {"200": {"description": "A shelf"}},
    });
    json!({
        "openapi": "3.0.3",
        "info": {"title": "Depot", "version": "1"},
        "servers": [{"url": "https://depot.example/v1"}],
        "paths": {"/shelves": {"get": operation}},
        "components": {"parameters": {"own": parameter("aisle")}},
    })
}

fn whole_document() -> Value {
    document("#/components/parameters/own")
}

fn parameter(name: &str) -> Value {
    json!({"name": name, "in": "query", "schema": {"type": "string"}})
}

fn run(scratch: &Scratch, arguments: &[&str]) -> Ran {
    let mut command = scratch.command(arguments);
    forget_proxies(&mut command);
    Ran::of(command.env("CUBBY_CA_FILE", Site::ca_file()))
}

fn add(scratch: &Scratch, location: &str, flags: &[&str]) -> Ran {
    run(scratch, &[&["add", &format!("openapi:{location}"), "--name", "depot"], flags].concat())
}

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap_or_default()
}

/// Gives its origin too. `/api?REFERENCE` is a document with that reference, and `/moved?URL` redirects.
fn server() -> (StandIn, String) {
    let (server, port) = StandIn::on_tls(|request, out| {
        let query = request.line.split(' ').nth(1).unwrap().split_once('?').map_or("", |(_, query)| query);
        match request.path() {
            "/api" | "/v2/api" => respond(out, 200, document(query).to_string()),
            "/aisle" | "/v2/row" => respond(out, 200, parameter("remote").to_string()),
            "/onward" | "/v2/onward" => respond(out, 200, json!({"$ref": query}).to_string()),
            "/moved" => {
                write!(out, "HTTP/1.1 302 -\r\nlocation: {query}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
            }
            "/private" => respond(out, 401, ""),
            "/huge" => write!(out, "HTTP/1.1 200 -\r\ncontent-length: {}\r\n\r\n", 129 << 20),
            _ => respond(out, 404, ""),
        }
    });
    (server, format!("https://localhost:{port}"))
}

#[test]
fn a_document_becomes_a_pinned_plugin_and_add_names_the_next_steps() {
    let scratch = Scratch::with_own_cache();
    let mut api = whole_document();
    let flow = json!({"authorizationUrl": "/authorize", "tokenUrl": "/token", "scopes": {}});
    api["components"]["securitySchemes"] = json!({
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "account": {"type": "oauth2", "flows": {"authorizationCode": flow}},
    });
    scratch.write("api/depot.json", api.to_string());
    assert_has(&scratch.run(&["add", "openapi:api/depot.json"]).failure(), &["name the plugin with --name"]);
    let steps = ["cubby grant depot --host depot.example\n", "cubby grant depot --secret key\n", "cubby login depot\n"];
    assert_has(&add(&scratch, "api/depot.json", &[]).success(), &steps);
    assert_has(&config(&scratch), &[&format!("source = \"openapi:{}\"", scratch.arg("api/depot.json")), "sha256 = "]);
    let cached = fs::read_dir(scratch.home().join("cache")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(cached.filter(|file| file.extension().is_some_and(|kind| kind == "code")).count(), 1);

    let elsewhere = Scratch::new();
    elsewhere.write("other.json", api.to_string());
    add(&elsewhere, "other.json", &[]).success();
    let [first, second] = [&scratch, &elsewhere].map(|scratch| fs::read(scratch.plugins().join("depot.wasm")).unwrap());
    assert!(first == second, "the plugin depends on where its document was");
}

#[test]
fn update_shows_what_changed_in_the_documents() {
    let scratch = Scratch::new();
    let mut api = whole_document();
    scratch.write("depot.json", api.to_string());
    add(&scratch, "depot.json", &[]).success();
    assert_has(&scratch.run(&["update"]).success(), &["depot is up to date"]);

    scratch.write("depot.json", format!("{api:#}"));
    let shown = scratch.run(&["update", "depot", "--dry-run"]).success();
    assert_has(&shown, &["The text of its documents changed. Its tools and requests did not."]);

    api["paths"]["/shelves"]["delete"] = json!({"operationId": "clear", "responses": {"204": {"description": "Gone"}}});
    scratch.write("depot.json", api.to_string());
    let before = config(&scratch);
    assert_has(&scratch.run(&["update", "depot"]).failure(), &["add --yes"]);
    assert_eq!(config(&scratch), before);
    let shown = scratch.run(&["update", "depot", "--yes"]).success();
    assert_has(&shown, &["+ now asks to reach", "on the paths that you allow", "+ new operation DELETE /v1/shelves"]);
    assert_ne!(config(&scratch), before);
}

#[test]
fn yes_agrees_to_the_documents_own_folder_and_update_remembers() {
    let scratch = Scratch::new();
    scratch.write("api/depot.json", document("parts/aisle.json").to_string());
    scratch.write("api/parts/aisle.json", parameter("aisle").to_string());
    let flags = format!("add --yes, or --follow {}\n", scratch.arg("api"));
    assert_has(&add(&scratch, "api/depot.json", &[]).failure(), &["the reference at ", "shelves", &flags]);
    assert_eq!(config(&scratch), "");
    add(&scratch, "api/depot.json", &["--yes"]).success();

    scratch.write("api/parts/aisle.json", parameter("row").to_string());
    assert_has(&scratch.run(&["update", "depot", "--dry-run"]).success(), &["argument row"]);
    scratch.write("copy.json", document("api/parts/aisle.json").to_string());
    let from_another = scratch.run(&["update", "depot", "--from", "openapi:copy.json", "--dry-run"]);
    assert_has(&from_another.failure(), &["To allow fetching from there"]);
}

#[test]
fn another_folder_needs_follow_even_through_a_link() {
    let scratch = Scratch::new();
    let outside = scratch.write("api-shared/aisle.json", parameter("aisle").to_string());
    fs::create_dir(scratch.path("api")).unwrap();
    symlink(&outside, scratch.path("api/link.json")).unwrap();
    for reference in ["../api-shared/aisle.json", "link.json", &format!("file://{}", outside.display())] {
        scratch.write("api/depot.json", document(reference).to_string());
        let flag = format!("add --follow {}\n", scratch.arg("api-shared"));
        assert_has(&add(&scratch, "api/depot.json", &["--yes"]).failure(), &[&flag]);
    }
    add(&scratch, "api/depot.json", &["--follow", "api-shared"]).success();
    assert_has(&config(&scratch), &[&format!("follow = [{:?}]", scratch.arg("api-shared"))]);
    assert_has(&scratch.run(&["update", "depot"]).success(), &["up to date"]);

    // The folder that was agreed to now leads elsewhere.
    fs::rename(scratch.path("api-shared"), scratch.path("private")).unwrap();
    symlink(scratch.path("private"), scratch.path("api-shared")).unwrap();
    assert_has(&scratch.run(&["update", "depot"]).failure(), &[&format!("--follow {}", scratch.arg("private"))]);
    scratch.run(&["update", "depot", "--follow", "private"]).success();
    scratch.run(&["update", "depot"]).success();
}

#[test]
fn only_regular_files_outside_cubbys_folder_are_read() {
    let scratch = Scratch::new();
    scratch.write("user/.cubby/aisle.json", parameter("aisle").to_string());
    Ran::of(std::process::Command::new("mkfifo").arg(scratch.path("pipe"))).success();
    for (reference, cause) in [
        ("user/.cubby/aisle.json", "Cubby's own folder"),
        ("pipe", "not a regular file"),
        ("gone.json", "no such file"),
    ] {
        scratch.write("depot.json", document(reference).to_string());
        assert_has(&add(&scratch, "depot.json", &["--yes"]).failure(), &["the reference at ", cause]);
    }
}

#[test]
fn nothing_is_fetched_from_an_origin_before_the_user_agrees() {
    let (scratch, (own, origin), (other, other_origin)) = (Scratch::new(), server(), server());
    assert_has(&add(&scratch, &format!("{origin}/api?aisle"), &[]).failure(), &["add --yes"]);
    assert_eq!(own.take_requests().len(), 1);
    let flag = format!("--follow {other_origin}");
    for reference in [format!("{other_origin}/aisle"), format!("moved?{other_origin}/aisle")] {
        assert_has(&add(&scratch, &format!("{origin}/api?{reference}"), &["--yes"]).failure(), &[&flag]);
    }
    assert!(other.take_requests().is_empty());
    let root = format!("{origin}/api?moved?{other_origin}/aisle");
    add(&scratch, &root, &["--yes", "--follow", &other_origin]).success();
    assert_has(&run(&scratch, &["inspect", "depot"]).success(), &["depot_get_shelf(remote?"]);
    assert_has(&run(&scratch, &["update", "depot"]).success(), &["up to date"]);
}

#[test]
fn references_start_from_where_a_redirect_led() {
    let (scratch, (_server, origin)) = (Scratch::new(), server());
    add(&scratch, &format!("{origin}/moved?/v2/api?row"), &["--yes"]).success();
    add(&Scratch::new(), &format!("{origin}/api?/moved?/v2/onward?row"), &["--yes"]).success();
}

#[test]
fn a_document_from_a_url_never_gets_a_local_file() {
    let (scratch, (_server, origin)) = (Scratch::new(), server());
    let local = format!("file://{}", scratch.write("aisle.json", parameter("aisle").to_string()).display());
    scratch.write("depot.json", document(&format!("{origin}/onward?{local}")).to_string());
    for root in [&format!("{origin}/api?{local}"), "depot.json"] {
        let refusal = add(&scratch, root, &["--yes", "--follow", ".", "--follow", &origin]).failure();
        assert_has(&refusal, &["local file"]);
    }
    assert_has(
        &add(&scratch, &format!("{origin}/moved?{local}"), &["--yes"]).failure(),
        &["it redirects to something"],
    );
}

#[test]
fn a_document_that_cannot_be_had_is_named_with_the_remedy() {
    let (scratch, (_server, origin)) = (Scratch::new(), server());
    scratch.write("notes.txt", "Not a document");
    for (location, remedy) in [
        ("gone.json".to_owned(), "there is no such file"),
        (String::new(), "give the document too"),
        ("notes.txt".to_owned(), "OpenAPI"),
        (format!("{origin}/gone"), "404 Not Found; check that this is the URL of the document"),
        (format!("{origin}/private"), "401 Unauthorized; Cubby sends no credentials"),
        (format!("{origin}/huge"), "at most 128 MiB"),
    ] {
        let error = add(&scratch, &location, &[]).failure();
        assert!(error.contains(remedy) && !error.contains(".wasm"), "{error}");
    }
}

#[test]
fn a_file_whose_name_starts_like_a_scheme_is_a_file() {
    let scratch = Scratch::new();
    fs::copy(crate::support::fixture("echo"), scratch.path("openapi:echo.wasm")).unwrap();
    scratch.run(&["add", "openapi:echo.wasm"]).success();
    assert_has(&scratch.run(&["update", "echo"]).success(), &["up to date"]);
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn a_terminal_shows_each_place_and_asks() {
    for (answer, ending) in [("", "exit 1"), ("y", "exit 0")] {
        let scratch = Scratch::new();
        scratch.write("api/depot.json", document("../shared/aisle.json").to_string());
        scratch.write("shared/aisle.json", parameter("aisle").to_string());
        let mut terminal = Terminal::run(&scratch, &["add", "openapi:api/depot.json", "--name", "depot"]);
        terminal.answer("Fetch them from there", answer);
        assert_has(&terminal.wait_for(ending), &[&format!("\n  {}\n", scratch.arg("shared"))]);
    }
}
