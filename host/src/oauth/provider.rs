//! The three flows and the refresh, on the `oauth2` crate.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use anyhow::{Context, Result};
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, DeviceAuthorizationUrl, EndpointNotSet,
    EndpointSet, ErrorResponseType, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, StandardDeviceAuthorizationResponse, StandardErrorResponse, TokenResponse,
    TokenUrl,
};
use url::{Url, form_urlencoded};

use super::{Callback, ClientAuth, Flow, LoginError, Registration, Tokens, Transport, parse_address, reply};
use crate::text::{one_line, shorten};

const MAX_TOKEN_BYTES: usize = 16 << 10;
/// The fields of a request that an error must not repeat.
const SECRET_FIELDS: [&str; 4] = ["code", "code_verifier", "device_code", "refresh_token"];
/// What providers answer when they look for the client's secret in the other place.
const CLIENT_REFUSALS: [&str; 7] =
    ["invalid_client", "invalid_request", "unauthorized_client", "incorrect_client_credentials", "400", "401", "403"];

type Client = BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;
type Failure<T> = RequestTokenError<LoginError, StandardErrorResponse<T>>;

pub struct Provider<'a> {
    registration: &'a Registration,
    client_auth: Cell<Option<ClientAuth>>,
    /// Each secret that the provider has been sent, or has issued.
    hidden: RefCell<Vec<String>>,
    last_request: Cell<Timestamp>,
    /// The last failure that the device flow went on after.
    poll_failure: RefCell<Option<LoginError>>,
}

impl<'a> Provider<'a> {
    pub fn new(registration: &'a Registration) -> Self {
        Self {
            registration,
            client_auth: Cell::new(registration.client_auth),
            hidden: RefCell::new(registration.client_secret.iter().cloned().collect()),
            last_request: Cell::new(Timestamp::now()),
            poll_failure: RefCell::default(),
        }
    }

    /// The way of sending the client's secret that has worked.
    pub fn client_auth(&self) -> Option<ClientAuth> {
        self.client_auth.get()
    }

    pub fn poll_failure(&self) -> Option<LoginError> {
        self.poll_failure.borrow().clone()
    }

    /// `show` gets the page that the user must open.
    pub async fn authorization_code(&self, callback: &Callback, show: impl FnOnce(&Url)) -> Result<Tokens> {
        let Registration { token_url, parameters, .. } = self.registration;
        let redirect = RedirectUrl::from_url(callback.redirect_uri.clone());
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let client = self.client(token_url, ClientAuth::Basic).set_auth_uri(AuthUrl::from_url(self.start_url()?));
        let client = client.set_redirect_uri(redirect.clone());
        let mut request = client.authorize_url(CsrfToken::new_random).add_scopes(self.scopes());
        for (key, value) in parameters {
            request = request.add_extra_param(key, value);
        }
        let (page, state) = request.set_pkce_challenge(challenge).url();
        show(&page);

        let code = callback.code(state.secret()).await?;
        let exchange = async |client: Client| {
            let client = client.set_redirect_uri(redirect.clone());
            let request = client.exchange_code(AuthorizationCode::new(code.clone()));
            let request = request.set_pkce_verifier(PkceCodeVerifier::new(verifier.secret().clone()));
            request.request_async(&|request| self.send(request)).await
        };
        Ok(self.tokens(&self.authenticated(token_url, exchange).await?)?)
    }

    /// `show` gets the page that the user must open, and the code to enter there. `warn` gets the first failed poll.
    pub async fn device(&self, show: impl FnOnce(&Url, &str), warn: impl Fn(&LoginError)) -> Result<Tokens> {
        let device_url = self.start_url()?;
        let start = async |client: Client| {
            let client = client.set_device_authorization_url(DeviceAuthorizationUrl::from_url(device_url.clone()));
            let mut request = client.exchange_device_code().add_scopes(self.scopes());
            for (key, value) in &self.registration.parameters {
                request = request.add_extra_param(key, value);
            }
            request.request_async(&|request| self.send(self.with_client_id(request))).await
        };
        let started: StandardDeviceAuthorizationResponse = self.authenticated(&device_url, start).await?;
        // Some providers check the client's secret only at the token address.
        self.client_auth.set(self.registration.client_auth);
        let complete = started.verification_uri_complete().map(|page| page.secret().as_str());
        let page = parse_address(complete.unwrap_or(started.verification_uri().as_str()));
        show(
            &page.context("cannot use the verification URL that the provider returned")?,
            started.user_code().secret(),
        );

        // The crate polls on after a failed request, and says nothing.
        let warn = &warn;
        let send = |request: HttpRequest| async move {
            self.send(request).await.inspect_err(|error| {
                if self.poll_failure.replace(Some(error.clone())).is_none() {
                    warn(error);
                }
            })
        };
        let poll = async |client: Client| {
            let request = client.exchange_device_access_token(&started);
            request.request_async(&send, tokio::time::sleep, None).await
        };
        Ok(self.tokens(&self.authenticated(&self.registration.token_url, poll).await?)?)
    }

    pub async fn client_credentials(&self) -> Result<Tokens, LoginError> {
        let exchange = async |client: Client| {
            let mut request = client.exchange_client_credentials().add_scopes(self.scopes());
            for (key, value) in &self.registration.parameters {
                request = request.add_extra_param(key, value);
            }
            request.request_async(&|request| self.send(request)).await
        };
        self.tokens(&self.authenticated(&self.registration.token_url, exchange).await?)
    }

    pub(super) async fn refresh(&self, old: &Tokens) -> Result<Tokens, LoginError> {
        let Registration { flow, token_url, refresh_url, .. } = self.registration;
        self.hidden.borrow_mut().push(old.access_token.clone());
        if *flow == Flow::ClientCredentials {
            return self.client_credentials().await;
        }
        let token = RefreshToken::new(old.refresh_token.clone().ok_or(LoginError::Expired)?);
        let exchange = async |client: Client| {
            client.exchange_refresh_token(&token).request_async(&|request| self.send(request)).await
        };
        let new = self.tokens(&self.authenticated(refresh_url.as_ref().unwrap_or(token_url), exchange).await?)?;
        Ok(Tokens { refresh_token: new.refresh_token.or_else(|| old.refresh_token.clone()), ..new })
    }

    /// Until one way of sending the client's secret has worked, tries Basic and then the body.
    async fn authenticated<T, E: ErrorResponseType + Display + 'static>(
        &self,
        url: &Url,
        exchange: impl AsyncFn(Client) -> Result<T, Failure<E>>,
    ) -> Result<T, LoginError> {
        let attempt = async |way| {
            let reply = exchange(self.client(url, way)).await.map_err(|failure| self.explain(url, failure))?;
            self.client_auth.set(Some(way));
            Ok::<_, LoginError>(reply)
        };
        let refuses_client = |error: &LoginError| error.code().is_some_and(|code| CLIENT_REFUSALS.contains(&code));
        let has_other_way = self.client_auth.get().is_none() && self.registration.client_secret.is_some();
        match attempt(self.client_auth.get().unwrap_or(ClientAuth::Basic)).await {
            Err(error) if has_other_way && refuses_client(&error) => {
                attempt(ClientAuth::Body).await.map_err(|second| LoginError::of_both_ways(error, second))
            }
            outcome => outcome,
        }
    }

    fn client(&self, token_url: &Url, way: ClientAuth) -> Client {
        let mut client = BasicClient::new(ClientId::new(self.registration.client_id.clone()));
        if let Some(secret) = &self.registration.client_secret {
            client = client.set_client_secret(ClientSecret::new(secret.clone()));
        }
        let auth_type = if way == ClientAuth::Basic { AuthType::BasicAuth } else { AuthType::RequestBody };
        client.set_auth_type(auth_type).set_token_uri(TokenUrl::from_url(token_url.clone()))
    }

    /// Many device addresses look for the id in the body, even beside a Basic login.
    fn with_client_id(&self, mut request: HttpRequest) -> HttpRequest {
        if form_urlencoded::parse(request.body()).all(|(key, _)| key != "client_id") {
            let mut form = form_urlencoded::Serializer::new(String::new());
            form.extend_pairs(form_urlencoded::parse(request.body()));
            *request.body_mut() = form.append_pair("client_id", &self.registration.client_id).finish().into_bytes();
        }
        request
    }

    fn start_url(&self) -> Result<Url> {
        self.registration.start_url.clone().context("the login flow has no start URL")
    }

    fn scopes(&self) -> impl Iterator<Item = Scope> {
        self.registration.scopes.iter().cloned().map(Scope::new)
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, LoginError> {
        self.remember_secrets(&request);
        self.last_request.set(Timestamp::now());
        let request = reqwest::Request::try_from(request).map_err(LoginError::unavailable)?;
        let server = request.url().origin().ascii_serialization();
        let (status, body) = Transport { ca_files: &self.registration.ca_files }.send(request).await?;
        let out_of_order = || LoginError::Unavailable(format!("{server} is temporarily unavailable (status {status})"));
        reply::normalize(status, &body).ok_or_else(out_of_order)
    }

    fn remember_secrets(&self, request: &HttpRequest) {
        let mut hidden = self.hidden.borrow_mut();
        let fields = form_urlencoded::parse(request.body()).filter(|(key, _)| SECRET_FIELDS.contains(&key.as_ref()));
        hidden.extend(fields.map(|(_, value)| value.into_owned()));
        let login =
            request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.strip_prefix("Basic "));
        hidden.extend(login.map(str::to_owned));
    }

    fn explain<E: ErrorResponseType + Display + 'static>(&self, url: &Url, failure: Failure<E>) -> LoginError {
        let server = url.origin().ascii_serialization();
        match failure {
            RequestTokenError::Request(error) => error,
            RequestTokenError::ServerResponse(error) => {
                LoginError::Refused { server, code: error.error().to_string(), text: self.scrub(&error.to_string()) }
            }
            // Their texts may quote the reply.
            RequestTokenError::Parse(..) | RequestTokenError::Other(_) => {
                LoginError::Unavailable(format!("{url} did not return a valid OAuth response"))
            }
        }
    }

    fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in self.hidden.borrow().iter().filter(|secret| !secret.is_empty()) {
            let encoded: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            text = text.replace(secret, "REDACTED").replace(&encoded, "REDACTED");
        }
        shorten(&one_line(&text), 300).into_owned()
    }

    fn tokens(&self, reply: &BasicTokenResponse) -> Result<Tokens, LoginError> {
        let access_token = reply.access_token().secret().clone();
        if access_token.len() > MAX_TOKEN_BYTES || access_token.contains(char::is_control) {
            return Err(LoginError::unavailable("the provider's token is too long, or is not one line of text"));
        }
        // Its life began at some time after the request was sent.
        let requested_at = self.last_request.get();
        Ok(Tokens {
            access_token,
            refresh_token: reply.refresh_token().map(|token| token.secret().clone()),
            expires_at: reply.expires_in().and_then(|life| requested_at.checked_add(life).ok()),
            requested_at,
        })
    }
}
