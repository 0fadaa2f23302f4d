//! Requests to a registry, made as the user's npm settings say.

use std::io::Read;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::GzDecoder;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy, Response, StatusCode};
use tokio::sync::Semaphore;
use url::Url;

use super::limits::MAX_DOWNLOAD;
use super::settings::Settings;
use crate::install::http::{SILENCE_TIMEOUT, is_loopback};
use crate::text::size;
use crate::tls;
use crate::tls::USER_AGENT;

const MAX_REQUESTS: usize = 16;
const MAX_REDIRECTS: usize = 10;
/// The waits before each further attempt.
const RETRIES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];

enum Answer {
    Body(Vec<u8>),
    NotFound,
    Redirect(Url),
}

pub struct Client {
    pub settings: Settings,
    http: reqwest::Client,
    requests: Semaphore,
}

impl Client {
    pub fn new(settings: Settings) -> Result<Self> {
        let http = with_proxy(with_roots(&settings)?, &settings)?
            .user_agent(USER_AGENT)
            .connect_timeout(SILENCE_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT)
            .redirect(Policy::none())
            .build()?;
        Ok(Self { settings, http, requests: Semaphore::new(MAX_REQUESTS) })
    }

    /// Gives nothing if the server has no such thing. `registry` is the one that has the package.
    pub async fn get(&self, url: &Url, registry: &Url, accept: &str) -> Result<Option<Vec<u8>>> {
        let _permit = self.requests.acquire().await?;
        let mut url = url.clone();
        // reqwest's own redirects bring a login back at the second step on another host.
        for _ in 0..=MAX_REDIRECTS {
            match self.get_with_retries(&url, registry, accept).await? {
                Answer::Body(body) => return Ok(Some(body)),
                Answer::NotFound => return Ok(None),
                Answer::Redirect(next) => {
                    ensure!(
                        next.scheme() == "https" || url.scheme() != "https",
                        "it redirects to a URL that is not https://"
                    );
                    url = next;
                }
            }
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    async fn get_with_retries(&self, url: &Url, registry: &Url, accept: &str) -> Result<Answer> {
        let mut login = self.settings.login(url)?;
        // A registry may keep its files under another path than its lists.
        if login.is_none() && url.origin() == registry.origin() {
            login = self.settings.login(registry)?;
        }
        let mut waits = RETRIES.into_iter();
        loop {
            let outcome = self.attempt(url, login.as_deref(), accept).await;
            match (outcome, waits.next()) {
                (Err(error), Some(wait)) if may_pass(&error) => tokio::time::sleep(wait).await,
                (outcome, _) => return outcome.map_err(|error| explain(error, url, login.as_deref())),
            }
        }
    }

    async fn attempt(&self, url: &Url, login: Option<&str>, accept: &str) -> Result<Answer> {
        let mut request = self.http.get(url.clone()).header(ACCEPT, accept);
        if accept.contains("json") {
            request = request.header(ACCEPT_ENCODING, "gzip");
        }
        if let Some(login) = login {
            request = request.header(AUTHORIZATION, login);
        }
        let response = request.send().await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(Answer::NotFound);
        }
        if response.status().is_redirection() {
            let location = response.headers().get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
            return location.map(Answer::Redirect).context("it redirects without a valid Location header");
        }
        // Some servers call a .tgz file's own compression an encoding, and its hash is of the compressed bytes.
        let is_gzip = response.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip");
        let body = receive(response.error_for_status()?).await?;
        if is_gzip && accept.contains("json") { inflate(&body).map(Answer::Body) } else { Ok(Answer::Body(body)) }
    }
}

async fn receive(mut response: Response) -> Result<Vec<u8>> {
    check_size(response.content_length().unwrap_or_default())?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        check_size(body.len() as u64)?;
    }
    Ok(body)
}

fn inflate(body: &[u8]) -> Result<Vec<u8>> {
    let mut inflated = Vec::new();
    GzDecoder::new(body).take(MAX_DOWNLOAD + 1).read_to_end(&mut inflated).context("the response is damaged")?;
    check_size(inflated.len() as u64)?;
    Ok(inflated)
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_DOWNLOAD, "it is larger than {}, the most that Cubby downloads at once", size(MAX_DOWNLOAD));
    Ok(())
}

/// Whether another attempt may succeed.
fn may_pass(error: &anyhow::Error) -> bool {
    let Some(error) = error.downcast_ref::<reqwest::Error>() else { return false };
    match error.status() {
        Some(status) => status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
        None => !(error.is_timeout() || tls::certificate_error(error).is_some()),
    }
}

/// Names the server by its origin alone, since a URL may hold a login.
fn explain(error: anyhow::Error, url: &Url, login: Option<&str>) -> anyhow::Error {
    let server = url.origin().ascii_serialization();
    let error = match error.downcast::<reqwest::Error>() {
        Ok(error) => error,
        Err(other) => return other,
    };
    if let Some(fault) = tls::certificate_error(&error) {
        return anyhow!("the certificate of {server} was refused ({fault}); to trust its CA, set cafile in ~/.npmrc");
    }
    let Some(status) = error.status() else {
        let advice =
            format!("the request to {server} failed; check the network, and the registry and proxy in ~/.npmrc");
        return anyhow::Error::from(error.without_url()).context(advice);
    };
    let advice = match login {
        _ if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => "try again later",
        None => "your npm settings have no login for it, so run `npm login` or add its _authToken to ~/.npmrc",
        Some(login) if login.contains("${") => "its login in your npm settings uses a variable that is not set",
        Some(_) => "its login in your npm settings may have expired, or may not cover this package",
    };
    anyhow!("{server} answered {status}; {advice}")
}

/// As in npm, `cafile` and `ca` take the place of the system's CAs, and Node's variable adds to them.
fn with_roots(settings: &Settings) -> Result<ClientBuilder> {
    if let Some(file) = settings.path("cafile")? {
        let client = fs::read(&file).map_err(anyhow::Error::from).and_then(|pem| tls::client_trusting(&pem));
        return client.with_context(|| format!("cannot use the npm setting cafile, {}", file.display()));
    }
    if let Some(pem) = settings.get("ca") {
        return tls::client_trusting(pem.replace("\\n", "\n").as_bytes()).context("cannot use the npm setting ca");
    }
    let extra = env::var_os("NODE_EXTRA_CA_CERTS").and_then(|file| tls::read_roots(Path::new(&file)).ok());
    let extra = extra.iter().flatten().filter_map(|root| Certificate::from_der(root).ok());
    Ok(tls::client()?.tls_certs_merge(extra))
}

/// Without one in the settings, the usual variables apply.
fn with_proxy(client: ClientBuilder, settings: &Settings) -> Result<ClientBuilder> {
    let variable = |name: &str| env::var(name).or_else(|_| env::var(name.to_lowercase())).ok();
    let configured = settings.get("https-proxy").or(settings.get("proxy")).map(str::to_owned);
    if configured.is_none() && settings.registry("").is_ok_and(|registry| is_loopback(&registry)) {
        return Ok(client.no_proxy());
    }
    let exceptions = settings.get("noproxy").map(|list| list.replace('\n', ","));
    // reqwest reads the variables itself, but then takes no exceptions from elsewhere.
    let Some(address) = configured.or_else(|| exceptions.as_ref().and(variable("HTTPS_PROXY"))) else {
        return Ok(client);
    };
    let proxy = Proxy::all(address).ok().context("the proxy in your npm settings is not a URL")?;
    let exceptions = exceptions.or_else(|| variable("NO_PROXY"));
    Ok(client.proxy(proxy.no_proxy(exceptions.as_deref().and_then(NoProxy::from_string))))
}
