//! One request, from the checks on it to the last byte of its response.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures::{TryStreamExt, stream};
use http::header::{CONTENT_LENGTH, USER_AGENT};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, Limited, StreamBody};
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::clients::CONNECT_TIMEOUT;
use super::credentials::{Credentials, Login, Mask};
use super::oauth::Carried;
use super::traffic::{RequestPermit, Traffic, over_limit};
use super::{canned, errors};
use crate::policy::{Admission, Denial, Origin, Reach};
use crate::sandbox::context::CallContext;
use crate::text::size;
use crate::tls;

/// For a request's body, and for a response's. Both stream, so the host holds little of either.
const MAX_BODY_BYTES: u64 = 64 << 20;
const MAX_SIGNED_BODY_BYTES: usize = 10 << 20;
const MAX_RESPONSE_HEAD_BYTES: usize = 64 << 10;
/// A tunnel would lead anywhere, and the other two repeat a request's secrets.
const REFUSED_METHODS: [&str; 3] = ["CONNECT", "TRACE", "TRACK"];

pub struct Exchange {
    permit: RequestPermit,
    admission: Admission,
    request: reqwest::Request,
    options: RequestOptions,
}

impl Exchange {
    pub fn admit(traffic: &Arc<Traffic>, request: Request<WasiBody>, options: RequestOptions) -> Result<Self, Error> {
        let call = &traffic.call;
        let (head, body) = request.into_parts();
        if let Some(method) = REFUSED_METHODS.iter().find(|name| head.method.as_str().eq_ignore_ascii_case(name)) {
            call.deny(Denial::absolute(format!("send a {method} request"), "Cubby never allows that method"));
            return Err(Error::HttpRequestMethodInvalid);
        }
        // The URL that is checked is the very value that is sent.
        let mut url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let origin = Origin::of(&url).ok_or(Error::HttpRequestUriInvalid)?;
        if !url.username().is_empty() || url.password().is_some() {
            call.deny(Denial::absolute(
                format!("put credentials in a URL for {origin}"),
                "grant the credentials as a secret",
            ));
            return Err(Error::HttpRequestUriInvalid);
        }
        let admission = call.plugin.permissions.network().admit(&origin, &head.method, &url, &head.headers);
        let admission = admission.map_err(|denial| {
            call.deny(denial);
            Error::HttpRequestDenied
        })?;
        for denial in &admission.unswapped {
            call.deny(denial.clone());
        }
        if origin.socket().is_some() {
            // Servers on sockets expect this name.
            url.set_host(Some("localhost")).map_err(|_| Error::HttpRequestUriInvalid)?;
        }
        let permit = RequestPermit::take(traffic, origin)?;

        let bodiless = matches!(head.method, Method::GET | Method::HEAD) && !head.headers.contains_key(CONTENT_LENGTH);
        let mut request = reqwest::Request::new(head.method, url);
        *request.headers_mut() = head.headers;
        request.headers_mut().entry(USER_AGENT).or_insert(HeaderValue::from_static(tls::USER_AGENT));
        *request.body_mut() = (!bodiless && !body.is_end_stream()).then(|| upload(call.clone(), body));
        Ok(Self { permit, admission, request, options })
    }

    pub async fn run(self) -> Result<Response<WasiBody>, Error> {
        let Self { permit, admission, request, options } = self;
        let sent = async {
            let Attempt { mut response, credentials, .. } =
                send_with_renewal(&permit, &admission, request, &options).await?;
            check_size(&permit, &response)?;
            credentials.scrub_headers(response.headers_mut());
            Ok::<_, Error>((response, credentials.mask()))
        };
        let (response, mask) = sent.await.inspect_err(|error| permit.answered(errors::outcome(error).into()))?;
        permit.answered(response.status().as_str().into());
        let network = permit.call().plugin.permissions.network();
        if response.status() == StatusCode::UNAUTHORIZED {
            for (name, grant) in &admission.secrets {
                permit.traffic.clients.command_outputs.forget(name);
                if let Some(denial) = network.refused_secret(name, grant) {
                    permit.call().deny(denial);
                }
            }
        }
        if admission.secrets.is_empty()
            && admission.unswapped.is_empty()
            && let Some(denial) = network.missing_secret(&permit.origin, response.status().as_u16())
        {
            permit.call().deny(denial);
        }
        Ok(response.map(|body| download(permit, body, mask, options.between_bytes_timeout)))
    }
}

struct Attempt<'a> {
    response: Response<reqwest::Body>,
    credentials: Credentials,
    tokens: Vec<Carried<'a>>,
}

/// After a 401, refreshes the logins that the request carried, and sends it once more if it only reads.
async fn send_with_renewal<'a>(
    permit: &'a RequestPermit,
    admission: &'a Admission,
    request: reqwest::Request,
    options: &RequestOptions,
) -> Result<Attempt<'a>, Error> {
    let has_login = admission.secrets.iter().any(|(_, grant)| grant.source.login_file().is_some());
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    // A request with a body cannot be cloned.
    let spare = if has_login && only_reads { request.try_clone() } else { None };
    let first = attempt(permit, admission, request, options).await?;
    if !has_login || first.response.status() != StatusCode::UNAUTHORIZED {
        return Ok(first);
    }
    for token in &first.tokens {
        if let Err(denial) = token.renew(permit).await {
            permit.call().deny(denial);
            return Ok(first);
        }
    }
    let Some(request) = spare else {
        let origin = &permit.origin;
        permit
            .call()
            .warn(format!("{origin} answered 401, so the login was refreshed. The request was not sent again."));
        return Ok(first);
    };
    drop(first);
    let second = attempt(permit, admission, request, options).await?;
    if second.response.status() == StatusCode::UNAUTHORIZED {
        for token in &second.tokens {
            permit.call().deny(token.refusal());
        }
    }
    Ok(second)
}

async fn attempt<'a>(
    permit: &'a RequestPermit,
    admission: &'a Admission,
    mut request: reqwest::Request,
    options: &RequestOptions,
) -> Result<Attempt<'a>, Error> {
    let (credentials, tokens) = add_secrets(permit, admission, &mut request).await?;
    // The guest's limits can only shorten the call's own.
    let wait = options.first_byte_timeout.map(|wait| wait.saturating_add(connect_time(options)));
    let response = within(wait, send(permit, admission.reach, request, &credentials)).await?;
    Ok(Attempt { response, credentials, tokens })
}

/// The client does not tell when it has connected, so the wait for a response includes this.
fn connect_time(options: &RequestOptions) -> Duration {
    options.connect_timeout.map_or(Duration::ZERO, |time| time.min(CONNECT_TIMEOUT))
}

/// The cause goes to the user, and not to the guest.
fn misconfigured(permit: &RequestPermit, action: String, cause: impl std::fmt::Display) -> Error {
    permit.call().deny(Denial::absolute(action, format!("{cause:#}")));
    Error::ConfigurationError
}

async fn add_secrets<'a>(
    permit: &'a RequestPermit,
    admission: &'a Admission,
    request: &mut reqwest::Request,
) -> Result<(Credentials, Vec<Carried<'a>>), Error> {
    let mut credentials = Credentials::default();
    let mut tokens = Vec::new();
    for (name, grant) in &admission.secrets {
        let action = || format!("use the secret {name}");
        let login = if let Some(file) = grant.source.login_file() {
            let carried = Carried::get(permit, name, grant, file).await.map_err(|denial| {
                permit.call().deny(denial);
                Error::HttpRequestDenied
            })?;
            let login = Login::with_value(name, grant, carried.token.value.clone());
            tokens.push(carried);
            login.map(Arc::new).map_err(Arc::new)
        } else {
            permit.traffic.login(name, grant).await
        };
        let login = login.map_err(|cause| misconfigured(permit, action(), cause))?;
        credentials.add(&login, request).map_err(|cause| misconfigured(permit, action(), cause))?;
    }
    if let Some(file) = &admission.ca_file {
        let unreadable = |cause| misconfigured(permit, format!("use the CA in {}", file.display()), cause);
        credentials.ca = Some(tokio::fs::read(file).await.map_err(unreadable)?);
    }
    Ok((credentials, tokens))
}

async fn send(
    permit: &RequestPermit,
    reach: Reach,
    mut request: reqwest::Request,
    credentials: &Credentials,
) -> Result<Response<reqwest::Body>, Error> {
    let clients = &permit.traffic.clients;
    let unusable = |cause| misconfigured(permit, format!("reach {}", permit.origin), cause);
    let mut _turn = None;
    if let Some(signer) = &credentials.signer {
        _turn = clients.signing.acquire().await.ok();
        let body = whole_body(permit, &mut request).await?;
        signer.sign(&mut request, body, SystemTime::now()).map_err(unusable)?;
    }
    if let Some(responder) = &clients.responder {
        return canned::answer(responder, request).await;
    }
    let client = clients.get(&permit.origin, reach, credentials).await.map_err(unusable)?;
    client.execute(request).await.map(Response::from).map_err(|error| errors::translate(permit, error, credentials))
}

async fn whole_body(permit: &RequestPermit, request: &mut reqwest::Request) -> Result<Bytes, Error> {
    let Some(body) = request.body_mut().take() else { return Ok(Bytes::new()) };
    match Limited::new(body, MAX_SIGNED_BODY_BYTES).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<http_body_util::LengthLimitError>() => {
            let limit = MAX_SIGNED_BODY_BYTES as u64;
            permit.call().deny(over_limit(format!("send more than {} in a signed request", size(limit))));
            Err(Error::HttpRequestBodySize(Some(limit)))
        }
        Err(_) => Err(Error::HttpProtocolError),
    }
}

fn check_size(permit: &RequestPermit, response: &Response<reqwest::Body>) -> Result<(), Error> {
    let head: usize = response.headers().iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
    if head > MAX_RESPONSE_HEAD_BYTES {
        permit
            .call()
            .deny(over_limit(format!("receive more than {} of headers", size(MAX_RESPONSE_HEAD_BYTES as u64))));
        return Err(Error::HttpResponseHeaderSectionSize(None));
    }
    check_received(permit, response.body().size_hint().lower())
}

fn check_received(permit: &RequestPermit, bytes: u64) -> Result<(), Error> {
    if bytes > MAX_BODY_BYTES {
        permit.call().deny(over_limit(format!("receive more than {} in one response", size(MAX_BODY_BYTES))));
        return Err(Error::HttpResponseBodySize(Some(MAX_BODY_BYTES)));
    }
    Ok(())
}

/// Trailers are left out, in both directions.
fn upload(call: Arc<CallContext>, body: WasiBody) -> reqwest::Body {
    let mut sent = 0;
    reqwest::Body::wrap_stream(body.into_data_stream().and_then(move |chunk| {
        sent += chunk.len() as u64;
        if sent > MAX_BODY_BYTES {
            call.deny(over_limit(format!("send more than {} in one request", size(MAX_BODY_BYTES))));
            return std::future::ready(Err(Error::HttpRequestBodySize(Some(MAX_BODY_BYTES))));
        }
        std::future::ready(Ok(chunk))
    }))
}

fn download(permit: RequestPermit, body: reqwest::Body, mask: Mask, wait: Option<Duration>) -> WasiBody {
    let call = permit.traffic.call.clone();
    let note = format!(
        "A response from {} contained a secret that was sent in the request, so Cubby replaced the secret with \
         asterisks.",
        permit.origin
    );
    let chunks =
        stream::try_unfold((permit, body.into_data_stream(), 0), move |(permit, mut body, received)| async move {
            let next = async { body.try_next().await.map_err(|_| Error::HttpResponseIncomplete) };
            let Some(chunk): Option<Bytes> = within(wait, next).await? else { return Ok(None) };
            let received = received + chunk.len() as u64;
            check_received(&permit, received)?;
            Ok(Some((chunk, (permit, body, received))))
        });
    StreamBody::new(mask.apply(chunks, move || call.warn(note.clone())).map_ok(Frame::data)).boxed_unsync()
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.unwrap_or(Err(Error::ConnectionReadTimeout)),
        None => work.await,
    }
}
