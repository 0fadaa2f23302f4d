//! `cubby add oci://…` against stand-ins on loopback: TLS, token services, redirects and stale logins.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Ran, Scratch, Site, assert_has, components, forget_proxies, with_tls};

const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone, Copy, PartialEq)]
enum Speaks {
    Http,
    /// It hangs up on plain HTTP.
    Tls,
    /// It answers plain HTTP with 400, as Go's servers and nginx do.
    TlsOr400,
}

#[derive(Clone, Debug)]
struct Request {
    target: String,
    authorization: Option<String>,
    is_encrypted: bool,
}

struct Response {
    status: u16,
    header: Option<String>,
    body: Vec<u8>,
}

impl Response {
    fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, header: None, body: body.into() }
    }

    fn with_header(status: u16, header: String) -> Self {
        Self { status, header: Some(header), body: Vec::new() }
    }
}

/// It can also be a proxy, which answers in place of the host that is asked for.
struct Server {
    address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    fn start(speaks: Speaks, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("localhost:{}", listener.local_addr().unwrap().port());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = requests.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                _ = accept(&socket, speaks, &|request| {
                    log.lock().unwrap().push(request.clone());
                    answer(request)
                });
            }
        });
        Self { address, requests }
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn accept(mut socket: &TcpStream, speaks: Speaks, answer: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    let mut first = [0];
    socket.peek(&mut first)?;
    if first[0] == TLS_HANDSHAKE {
        if speaks == Speaks::Http {
            return socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
        }
        let mut stream = with_tls(socket);
        let request = receive(&mut stream, true)?;
        return send(stream, answer(&request));
    }
    let request = receive(socket, false)?;
    if first[0] == b'C' {
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return accept(socket, speaks, answer);
    }
    let response = answer(&request);
    match speaks {
        Speaks::Http => send(socket, response),
        Speaks::Tls => Ok(()),
        Speaks::TlsOr400 => send(socket, Response::new(400, "This is an HTTPS server.")),
    }
}

fn receive(stream: impl Read, is_encrypted: bool) -> io::Result<Request> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::UnexpectedEof)?;
    let authorization = head.iter().find_map(|line| line.strip_prefix("authorization: "));
    Ok(Request { target: target.into(), authorization: authorization.map(Into::into), is_encrypted })
}

fn send(mut stream: impl Write, Response { status, header, body }: Response) -> io::Result<()> {
    let header = header.map(|header| header + "\r\n").unwrap_or_default();
    write!(stream, "HTTP/1.1 {status} -\r\n{header}connection: close\r\ncontent-length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)?;
    stream.flush()
}

fn plugin() -> Vec<u8> {
    components::constant("answer", 42)
}

/// A registry that asks for no login.
fn public(request: &Request) -> Response {
    if request.target.contains("/blobs/") {
        return Response::new(200, plugin());
    }
    let descriptor = |media_type: &str, bytes: &[u8]| {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(bytes)));
        json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
    };
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": descriptor("application/vnd.wasm.config.v0+json", b"{}"),
        "layers": [descriptor("application/wasm", &plugin())],
    });
    Response::new(200, manifest.to_string())
}

/// A registry that serves only those who bring the token "good" from the service at `origin`.
fn with_tokens_from(origin: String) -> impl Fn(&Request) -> Response {
    move |request| match request.authorization.as_deref() {
        Some("Bearer good") => public(request),
        _ => Response::with_header(401, format!(r#"www-authenticate: Bearer realm="{origin}/token",service="test""#)),
    }
}

fn token(value: &str) -> Response {
    Response::new(200, json!({"token": value}).to_string())
}

fn basic_challenge() -> Response {
    Response::with_header(401, r#"www-authenticate: Basic realm="test""#.into())
}

fn registry_error(status: u16, code: &str) -> Response {
    Response::new(status, json!({"errors": [{"code": code}]}).to_string())
}

/// A user who is about to add the plugin from one registry.
struct User {
    scratch: Scratch,
    registry: String,
    variables: Vec<(&'static str, String)>,
}

impl User {
    fn of(registry: &str) -> Self {
        Self { scratch: Scratch::new(), registry: registry.into(), variables: Vec::new() }
    }

    fn trusting_the_ca(mut self) -> Self {
        self.variables.push(("CUBBY_CA_FILE", Site::ca_file().display().to_string()));
        self
    }

    fn behind(mut self, proxy: &Server) -> Self {
        self.variables.push(("ALL_PROXY", format!("http://{}", proxy.address)));
        self
    }

    fn logged_in(self) -> Self {
        let logins = json!({"auths": {&self.registry: {"auth": BASE64_STANDARD.encode("ann:sesame")}}});
        self.scratch.write("user/.docker/config.json", logins.to_string());
        self
    }

    fn add_from(&self, source: &str) -> Ran {
        let mut command = self.scratch.command(&["add", source, "--name", "answer"]);
        forget_proxies(&mut command);
        command.env_remove("DOCKER_CONFIG");
        Ran::of(command.envs(self.variables.clone()))
    }

    fn add(&self) -> Ran {
        self.add_from(&format!("oci://{}/acme/answer:1", self.registry))
    }

    /// Returns what was printed to stderr.
    #[track_caller]
    fn gets_the_plugin(&self) -> String {
        let ran = self.add();
        assert!(ran.ok, "{}", ran.stderr);
        assert_eq!(fs::read(self.scratch.plugins().join("answer.wasm")).unwrap(), plugin());
        ran.stderr
    }

    #[track_caller]
    fn is_told(&self, parts: &[&str]) {
        assert_has(&self.add().failure(), parts);
        assert!(!self.scratch.plugins().join("answer.wasm").exists());
    }
}

#[test]
fn a_loopback_registry_may_speak_tls_and_gets_no_login_in_the_clear() {
    for speaks in [Speaks::Tls, Speaks::TlsOr400] {
        let registry =
            Server::start(
                speaks,
                |request| if request.authorization.is_some() { public(request) } else { basic_challenge() },
            );
        User::of(&registry.address).logged_in().is_told(&["unknown CA", &registry.address, "set CUBBY_CA_FILE"]);
        User::of(&registry.address).logged_in().trusting_the_ca().gets_the_plugin();
        for request in registry.requests() {
            assert!(request.is_encrypted || request.authorization.is_none(), "{request:?}");
        }
    }
}

#[test]
fn the_ca_file_is_used_for_any_registry_and_only_loopback_is_reached_without_tls() {
    let proxy = Server::start(Speaks::Tls, public);
    User::of("api.example.test").behind(&proxy).trusting_the_ca().gets_the_plugin();
    User::of("api.example.test").behind(&proxy).is_told(&["api.example.test", "set CUBBY_CA_FILE"]);
    User::of("other.example.test").behind(&proxy).trusting_the_ca().is_told(&["not valid for name"]);
    assert!(proxy.requests().iter().all(|request| request.is_encrypted));

    let plain = Server::start(Speaks::Http, public);
    User::of("api.example.test").behind(&plain).is_told(&["https://api.example.test"]);
    assert!(plain.requests().is_empty(), "{:?}", plain.requests());
}

#[test]
fn the_ca_file_is_used_for_a_token_service() {
    let service = Server::start(Speaks::Tls, |_| token("good"));
    let registry = Server::start(Speaks::Http, with_tokens_from(format!("https://{}", service.address)));
    User::of(&registry.address).is_told(&[&service.address, "set CUBBY_CA_FILE"]);
    User::of(&registry.address).trusting_the_ca().gets_the_plugin();
}

#[test]
fn the_ca_file_is_used_where_a_blob_is_redirected_and_the_login_stays_behind() {
    let storage = Server::start(Speaks::Tls, public);
    let location = format!("location: https://{}/blobs/1", storage.address);
    let registry = Server::start(Speaks::Http, move |request| match request.authorization {
        None => basic_challenge(),
        Some(_) if request.target.contains("/blobs/") => Response::with_header(307, location.clone()),
        Some(_) => public(request),
    });
    User::of(&registry.address).logged_in().is_told(&["set CUBBY_CA_FILE"]);
    User::of(&registry.address).logged_in().trusting_the_ca().gets_the_plugin();
    assert!(storage.requests().iter().all(|request| request.authorization.is_none()));
}

#[test]
fn the_ca_file_is_used_for_a_url() {
    let site = Server::start(Speaks::Tls, public);
    let url = format!("https://{}/blobs/answer.wasm", site.address);
    User::of(&site.address).add_from(&url).failure();
    User::of(&site.address).trusting_the_ca().add_from(&url).success();
}

#[test]
fn a_login_that_the_token_service_refuses_or_answers_with_a_useless_token_is_left_out() {
    let answers: [fn() -> Response; 3] = [|| Response::new(401, ""), || Response::new(403, ""), || token("useless")];
    for answer in answers {
        let service = Server::start(Speaks::Http, move |request| match request.authorization {
            Some(_) => answer(),
            None => token("good"),
        });
        let registry = Server::start(Speaks::Http, with_tokens_from(format!("http://{}", service.address)));
        assert_has(&User::of(&registry.address).logged_in().gets_the_plugin(), &["refused your stored login"]);
        // More tries could lock the account.
        assert_eq!(service.requests().iter().filter(|request| request.authorization.is_some()).count(), 1);
    }
}

#[test]
fn a_login_that_is_refused_at_the_manifest_or_the_blob_is_left_out() {
    let refusals: [fn() -> Response; 4] = [
        basic_challenge,
        || Response::new(403, "Forbidden"),
        || registry_error(403, "DENIED"),
        || registry_error(403, "FORBIDDEN"),
    ];
    for part in ["/manifests/", "/blobs/"] {
        for refusal in refusals {
            let registry = Server::start(Speaks::Http, move |request| match request.authorization {
                None if request.target == "/v2/" => basic_challenge(),
                Some(_) if request.target.contains(part) => refusal(),
                _ => public(request),
            });
            assert_has(&User::of(&registry.address).logged_in().gets_the_plugin(), &["refused your stored login"]);
        }
    }
}

#[test]
fn a_private_plugin_needs_a_login_that_works() {
    let service =
        Server::start(Speaks::Http, |request| token(if request.authorization.is_some() { "good" } else { "useless" }));
    let registry = Server::start(Speaks::Http, with_tokens_from(format!("http://{}", service.address)));
    User::of(&registry.address).is_told(&["requires a login", "docker login"]);
    assert!(!User::of(&registry.address).logged_in().gets_the_plugin().contains("refused"));

    let refusing = Server::start(Speaks::Http, |_| basic_challenge());
    let hiding = Server::start(Speaks::Http, |request| match request.authorization {
        None if request.target != "/v2/" => registry_error(404, "NAME_UNKNOWN"),
        _ => basic_challenge(),
    });
    for registry in [refusing, hiding] {
        User::of(&registry.address).logged_in().is_told(&["refused your stored login", "docker login"]);
    }
}

#[test]
fn a_broken_token_service_is_named_and_matters_only_if_a_token_is_needed() {
    let service = Server::start(Speaks::Http, |_| token("two\nlines"));
    let registry = Server::start(Speaks::Http, with_tokens_from(format!("http://{}", service.address)));
    User::of(&registry.address).is_told(&["a token that is not valid"]);

    let service = Server::start(Speaks::Http, |_| Response::new(200, "not JSON"));
    let guarded = with_tokens_from(format!("http://{}", service.address));
    let registry =
        Server::start(
            Speaks::Http,
            move |request| if request.target == "/v2/" { guarded(request) } else { public(request) },
        );
    User::of(&registry.address).gets_the_plugin();
}
