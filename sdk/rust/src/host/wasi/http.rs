use std::time::Instant;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use wasip2::clocks::monotonic_clock;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, FutureIncomingResponse, IncomingBody, Method, OutgoingBody, OutgoingRequest, RequestOptions,
    Scheme,
};
use wasip2::io::poll::{Pollable, poll};
use wasip2::io::streams::{InputStream, StreamError};

use crate::http::{Request, Response, SOCKET_DOMAIN};
use crate::{Error, Result};

/// The most that `blocking-write-and-flush` takes.
const WRITE_CHUNK: usize = 4096;
const READ_CHUNK: u64 = 64 * 1024;
const NEVER_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub fn start(request: &Request) -> Result<Sent> {
    let (outgoing, authority) = head(request)?;
    let failed = |code: ErrorCode| explain(authority, code);
    let body = outgoing.body().map_err(|()| Error::failed("the request's body is taken"))?;
    let options = RequestOptions::new();
    if let Some(timeout) = request.timeout {
        let nanoseconds = Some(u64::try_from(timeout.as_nanos()).unwrap_or(u64::MAX));
        options.set_first_byte_timeout(nanoseconds).ok();
        options.set_between_bytes_timeout(nanoseconds).ok();
    }
    let pending = outgoing_handler::handle(outgoing, Some(options)).map_err(failed)?;
    let write_fault = write_body(body, &request.body).err().flatten();
    Ok(Sent { pending, authority: authority.into(), write_fault })
}

pub struct Sent {
    pending: FutureIncomingResponse,
    authority: String,
    write_fault: Option<ErrorCode>,
}

impl Sent {
    /// The response without its body, and the body.
    pub fn wait(self, deadline: Option<Instant>) -> Result<(Response, Incoming)> {
        let Self { pending, authority, write_fault } = self;
        wait_for(&pending.subscribe(), deadline).map_err(|code| explain(&authority, code))?;
        let Some(Ok(response)) = pending.get() else {
            return Err(Error::failed(format!("{} gave no response", server_name(&authority))));
        };
        // A refusal can come before the body is sent, and says more than the broken write does.
        let response = response.map_err(|code| explain(&authority, write_fault.unwrap_or(code)))?;
        let headers = response.headers().entries().into_iter();
        let headers = headers.map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned())).collect();
        let cut_short = |()| explain(&authority, ErrorCode::HttpResponseIncomplete);
        let body = response.consume().map_err(cut_short)?;
        let stream = body.stream().map_err(cut_short)?;
        let head = Response { status: response.status(), headers, body: Vec::new() };
        Ok((head, Incoming { stream, _body: body, authority, deadline }))
    }
}

pub struct Incoming {
    /// It must be dropped before the body that it came from.
    stream: InputStream,
    _body: IncomingBody,
    authority: String,
    deadline: Option<Instant>,
}

impl Incoming {
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        if self.deadline.is_some() {
            wait_for(&self.stream.subscribe(), self.deadline).map_err(|code| explain(&self.authority, code))?;
        }
        match self.stream.blocking_read(READ_CHUNK) {
            Ok(chunk) => Ok(Some(chunk)),
            Err(StreamError::Closed) => Ok(None),
            Err(StreamError::LastOperationFailed(error)) => {
                let code = wasip2::http::types::http_error_code(&error);
                Err(explain(&self.authority, code.unwrap_or(ErrorCode::HttpResponseIncomplete)))
            }
        }
    }
}

fn wait_for(ready: &Pollable, deadline: Option<Instant>) -> Result<(), ErrorCode> {
    let Some(deadline) = deadline else {
        ready.block();
        return Ok(());
    };
    let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorCode::HttpResponseTimeout)?;
    let timer = monotonic_clock::subscribe_duration(left.as_nanos().try_into().unwrap_or(u64::MAX));
    if poll(&[ready, &timer]).contains(&0) { Ok(()) } else { Err(ErrorCode::HttpResponseTimeout) }
}

fn head(request: &Request) -> Result<(OutgoingRequest, &str)> {
    let invalid = |part: &str| Error::failed(format!("the request to {} has an invalid {part}", request.url));
    let (scheme, rest) = match request.url.split_once("://") {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => (Scheme::Https, rest),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => (Scheme::Http, rest),
        _ => return Err(invalid("scheme: start it with https://")),
    };
    let rest = rest.split('#').next().unwrap_or(rest);
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let path = format!("/{}", utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), NEVER_IN_URL));

    let headers = Fields::new();
    // Some servers refuse an empty POST that does not state its length.
    let has_body = !request.body.is_empty() || matches!(request.method.as_str(), "POST" | "PUT" | "PATCH");
    let length = has_body.then(|| ("content-length".to_owned(), request.body.len().to_string()));
    let others = request.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("content-length"));
    for (name, value) in others.chain(&length) {
        headers.append(name, value.as_bytes()).map_err(|_| invalid(&format!("header {name}")))?;
    }
    let outgoing = OutgoingRequest::new(headers);
    outgoing.set_method(&Method::Other(request.method.clone())).map_err(|()| invalid("method"))?;
    outgoing.set_scheme(Some(&scheme)).map_err(|()| invalid("scheme"))?;
    outgoing.set_authority(Some(authority)).map_err(|()| invalid("host"))?;
    outgoing.set_path_with_query(Some(&path)).map_err(|()| invalid("path"))?;
    Ok((outgoing, authority))
}

fn write_body(body: OutgoingBody, bytes: &[u8]) -> Result<(), Option<ErrorCode>> {
    let stream = body.write().map_err(|()| None)?;
    for chunk in bytes.chunks(WRITE_CHUNK) {
        stream.blocking_write_and_flush(chunk).map_err(|_| None)?;
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(Some)
}

/// A socket is known by its path.
fn server_name(authority: &str) -> String {
    let Some(digits) = authority.strip_suffix(SOCKET_DOMAIN) else { return authority.into() };
    let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let path: Vec<u8> = (0..digits.len()).step_by(2).map_while(byte).collect();
    String::from_utf8_lossy(&path).into_owned()
}

fn explain(authority: &str, code: ErrorCode) -> Error {
    let cause = match code {
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => "Cubby did not allow it".into(),
        ErrorCode::ConnectionTimeout | ErrorCode::ConnectionReadTimeout | ErrorCode::HttpResponseTimeout => {
            "it timed out".into()
        }
        ErrorCode::ConnectionRefused => "the connection was refused".into(),
        ErrorCode::DnsError(_) => "the name was not found".into(),
        ErrorCode::TlsCertificateError => "its certificate is not trusted".into(),
        ErrorCode::HttpResponseBodySize(_) => "the response is too large".into(),
        ErrorCode::HttpRequestBodySize(_) => "the request is too large".into(),
        ErrorCode::ConnectionLimitReached => "the call has made too many requests".into(),
        ErrorCode::HttpRequestUriInvalid => "the URL is invalid".into(),
        ErrorCode::HttpRequestMethodInvalid => "Cubby does not send that method".into(),
        ErrorCode::ConfigurationError => "Cubby's settings for it are at fault".into(),
        ErrorCode::HttpResponseIncomplete => "the response was cut short".into(),
        ErrorCode::InternalError(Some(message)) => message,
        other => other.to_string(),
    };
    Error::failed(format!("The request to {} failed: {cause}.", server_name(authority)))
}
