//! An OAuth provider and its API on one loopback port, and a user who logs in there.
#![cfg(unix)]

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Position, Url, form_urlencoded};

use crate::support::{Background, Ran, Received, Scratch, StandIn, eventually, forget_proxies, respond};

pub const CLIENT_SECRET: &str = "client/secret+7f3a9c";
/// Every token starts with one of these.
pub const ACCESS: &str = "access-5d1e8b/";
pub const REFRESH: &str = "refresh-90c4aa/";

type Form = HashMap<String, String>;

#[derive(Default)]
pub struct State {
    /// What it says of each token's life.
    pub expires_in: Value,
    /// Where it takes the client's secret, if it wants one: "basic" or "body".
    pub secret_in: Option<&'static str>,
    pub keeps_refresh_token: bool,
    /// Sent by the token address in place of its next answers.
    pub scripted: VecDeque<(u16, String)>,
    /// While set, a refresh has happened but is not answered.
    pub holds_refresh: bool,
    /// Each request to the token address, with the client's id from wherever that was.
    pub grants: Vec<Form>,
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    pub refuses_every_token: bool,
    authorization: Form,
    issued: u32,
}

impl State {
    pub fn refreshes(&self) -> usize {
        self.grants.iter().filter(|form| form["grant_type"] == "refresh_token").count()
    }

    fn token(&mut self, request: &Received, mut form: Form) -> (u16, String) {
        let basic = request.header("authorization").first().and_then(|value| value.strip_prefix("Basic ")).map(decode);
        let secret = match self.secret_in {
            Some("basic") => basic.as_ref().map(|(_, secret)| secret.clone()),
            _ => form.get("client_secret").cloned(),
        };
        form.extend(basic.map(|(id, _)| ("client_id".into(), id)));
        self.grants.push(form.clone());
        if let Some(reply) = self.scripted.pop_front() {
            return reply;
        }
        if self.secret_in.is_some() && secret.as_deref() != Some(CLIENT_SECRET) {
            return (401, json!({"error": "invalid_client"}).to_string());
        }
        let grant = form["grant_type"].as_str();
        let is_valid = match grant {
            "authorization_code" => self.is_authorized(&form),
            "refresh_token" => self.refresh_token.as_ref() == Some(&form["refresh_token"]),
            "urn:ietf:params:oauth:grant-type:device_code" => form["device_code"] == "the-device-code",
            _ => grant == "client_credentials" && self.secret_in.is_some(),
        };
        if !is_valid {
            // Reusing a refresh token ends the whole login.
            self.access_token = None;
            self.refresh_token = None;
            let description = format!("\u{1b}[31mcannot accept {form:?} {:?}", request.header("authorization"));
            return (400, json!({"error": "invalid_grant", "error_description": description}).to_string());
        }
        self.issued += 1;
        self.access_token = Some(format!("{ACCESS}{}", self.issued));
        let mut reply = json!({"access_token": self.access_token, "expires_in": self.expires_in});
        let is_kept = grant == "refresh_token" && self.keeps_refresh_token;
        if grant != "client_credentials" && !is_kept {
            self.refresh_token = Some(format!("{REFRESH}{}", self.issued));
            reply["refresh_token"] = json!(self.refresh_token);
        }
        (200, reply.to_string())
    }

    fn is_authorized(&mut self, form: &Form) -> bool {
        let asked = std::mem::take(&mut self.authorization);
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
        asked.get("code_challenge") == Some(&challenge)
            && asked["code_challenge_method"] == "S256"
            && ["redirect_uri", "client_id"].iter().all(|key| asked[*key] == form[*key])
            && form["code"] == "the-code"
    }
}

fn decode(basic: &str) -> (String, String) {
    let login = String::from_utf8(BASE64_STANDARD.decode(basic).unwrap()).unwrap().replacen(':', "=", 1);
    form_urlencoded::parse(login.as_bytes()).into_owned().next().unwrap()
}

pub struct Provider {
    pub origin: String,
    pub server: StandIn,
    state: Arc<Mutex<State>>,
}

impl Provider {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State { expires_in: 3600.into(), ..State::default() }));
        let shared = state.clone();
        let (server, port) =
            StandIn::on_port(move |request: &Received, out: &mut dyn Write| answer(&shared, request, out));
        Self { origin: format!("http://127.0.0.1:{port}"), server, state }
    }

    /// With a certificate that `Site::ca_file` signed.
    pub fn start_tls() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let (server, port) =
            StandIn::on_tls(move |request: &Received, out: &mut dyn Write| answer(&shared, request, out));
        Self { origin: format!("https://localhost:{port}"), server, state }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The method and path of each request since it was last asked.
    pub fn take_lines(&self) -> Vec<String> {
        let line = |request: &Received| format!("{} {}", request.line.split(' ').next().unwrap(), request.path());
        self.server.take_requests().iter().map(line).collect()
    }
}

fn answer(shared: &Mutex<State>, request: &Received, out: &mut dyn Write) -> io::Result<()> {
    let origin = format!("http://{}", request.header("host")[0]);
    let mut state = shared.lock().unwrap();
    match request.path() {
        "/.well-known/oauth-authorization-server" => {
            let document = json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "device_authorization_endpoint": format!("{origin}/device"),
                "token_endpoint": format!("{origin}/token"),
            });
            respond(out, 200, document.to_string())
        }
        "/authorize" => {
            let url = Url::parse(&format!("{origin}{}", request.line.split(' ').nth(1).unwrap())).unwrap();
            state.authorization = url.query_pairs().into_owned().collect();
            let back = [("code", "the-code"), ("state", &state.authorization["state"])];
            respond(out, 200, Url::parse_with_params(&state.authorization["redirect_uri"], back).unwrap().as_str())
        }
        "/device" => {
            if form_urlencoded::parse(&request.body).filter(|(key, _)| key == "client_id").count() != 1 {
                return respond(out, 400, json!({"error": "missing_client_id"}).to_string());
            }
            let started = json!({
                "device_code": "the-device-code",
                "user_code": "WDJB-MJHT",
                "verification_uri": format!("{origin}/activate"),
                "verification_url": format!("{origin}/activate"),
                "expires_in": "900",
                "interval": 1,
            });
            respond(out, 200, started.to_string())
        }
        "/token" => {
            let (status, body) = state.token(request, form_urlencoded::parse(&request.body).into_owned().collect());
            drop(state);
            eventually("the test lets the refresh be answered", || !shared.lock().unwrap().holds_refresh);
            respond(out, status, body)
        }
        "/moved" => write!(out, "HTTP/1.1 307 -\r\nlocation: /token\r\ncontent-length: 0\r\n\r\n"),
        "/api" | "/echo" => {
            let sent = request.header("authorization").concat();
            let is_current = state.access_token.as_ref().is_some_and(|token| sent == format!("Bearer {token}"));
            if !is_current || state.refuses_every_token {
                return respond(out, 401, format!("bad credentials: {sent}"));
            }
            if request.path() == "/api" {
                return respond(out, 200, "welcome");
            }
            let body = format!("marker-from-the-api {sent} {}", sent.replace('/', r"\/"));
            write!(out, "HTTP/1.1 200 -\r\nx-seen: {sent}\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n")?;
            for chunk in body.as_bytes().chunks(5) {
                write!(out, "{:x}\r\n{}\r\n", chunk.len(), str::from_utf8(chunk).unwrap())?;
            }
            write!(out, "0\r\n\r\n")
        }
        _ => respond(out, 404, "not found"),
    }
}

/// Gives the status and the body.
pub fn browse(url: &str) -> (u16, String) {
    let url = Url::parse(url).unwrap();
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    write!(stream, "GET {} HTTP/1.1\r\nhost: {}\r\n\r\n", &url[Position::BeforePath..], url.authority()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// A user with the plugin `account`, which may reach the provider.
pub struct User {
    pub scratch: Scratch,
    pub provider: Provider,
}

impl User {
    /// The plugin names no provider.
    pub fn plain() -> Self {
        let user = Self { scratch: Scratch::new(), provider: Provider::start() };
        user.scratch.install("account");
        user.run(&["grant", "account", "--host", &user.provider.origin]).success();
        user
    }

    /// The plugin names the provider, by paths alone.
    pub fn new() -> Self {
        let user = Self::plain();
        user.run(&["set", "account", "authorization_url=/authorize", "token_url=/token"]).success();
        user
    }

    pub fn logged_in() -> Self {
        let user = Self::new();
        user.sign_in(&["--yes"]).success();
        user.provider.take_lines();
        user
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.scratch.command(arguments);
        forget_proxies(&mut command);
        command.env("CUBBY_LOG", "trace");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn login(&self, flags: &[&str]) -> Ran {
        Ran::of(self.command(&["login", "account"]).args(flags).env("SECRET", CLIENT_SECRET))
    }

    /// Starts a login, and waits until it has printed its page.
    pub fn begin(&self, flags: &[&str]) -> Pending {
        let log = self.scratch.path("login.log");
        let process =
            Background::start(self.command(&["login", "account"]).args(flags).env("SECRET", CLIENT_SECRET), &log);
        let page = || {
            let printed = fs::read_to_string(&log).unwrap();
            assert!(!printed.contains("error:"), "{printed}");
            Url::parse(printed.split_once("to sign in:\n")?.1.split_once('\n')?.0).ok()
        };
        eventually("the login prints its page", || page().is_some());
        Pending { page: page().unwrap(), process, log }
    }

    /// The whole code flow.
    pub fn sign_in(&self, flags: &[&str]) -> Ran {
        self.begin(flags).finish()
    }

    pub fn request(&self, arguments: Value) -> Command {
        let mut command = self.command(&["call", "--no-bundled", "request", &arguments.to_string()]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// All that a call to the API prints.
    pub fn get(&self) -> String {
        printed(Ran::of(&mut self.request(json!({"url": self.provider.url("/api")}))))
    }

    pub fn stored_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.scratch.home().join("data/secrets")).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    pub fn stored(&self) -> String {
        fs::read_to_string(&self.stored_files()[0]).unwrap()
    }

    /// Makes the stored token an hour old, with this many seconds left.
    pub fn age_token(&self, seconds_left: i64) {
        let mut login: Value = serde_json::from_str(&self.stored()).unwrap();
        let from_now = |seconds| json!(jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds));
        login["tokens"]["requested_at"] = from_now(-3600);
        login["tokens"]["expires_at"] = from_now(seconds_left);
        fs::write(&self.stored_files()[0], format!("{login:#}")).unwrap();
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.scratch.home().join("config.toml")).unwrap()
    }
}

/// A login that waits for the browser.
pub struct Pending {
    pub page: Url,
    process: Background,
    log: PathBuf,
}

impl Pending {
    pub fn parameter(&self, name: &str) -> String {
        self.page.query_pairs().find(|(key, _)| key == name).unwrap().1.into()
    }

    pub fn finish(self) -> Ran {
        let (_, redirect) = browse(self.page.as_str());
        assert_eq!(browse(&redirect).0, 200);
        self.wait()
    }

    /// Both streams hold all that it printed.
    pub fn wait(mut self) -> Ran {
        let ok = self.process.0.wait().unwrap().success();
        let printed = fs::read_to_string(&self.log).unwrap();
        Ran { ok, stdout: printed.clone(), stderr: printed }
    }
}

pub fn printed(ran: Ran) -> String {
    ran.stdout + &ran.stderr
}

#[track_caller]
pub fn assert_no_secret(text: &str) {
    for secret in ["5d1e8b", "90c4aa", "7f3a9c"] {
        assert!(!text.contains(secret), "{secret} is in:\n{text}");
    }
}
