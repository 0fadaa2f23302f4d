//! Pulls a plugin from an OCI registry, where it is the one Wasm layer of an artifact.

use std::env;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use http::{HeaderValue, StatusCode};
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{ImageIndexEntry, OciDescriptor, WASM_LAYER_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::redirect::Policy;
use url::Url;

use super::{SILENCE_TIMEOUT, SizeLimit, USER_AGENT, is_loopback, receive};
use crate::tls;

/// The type in the CNCF's Wasm artifact layout, and the one that came before it.
const LAYER_TYPES: [&str; 2] = ["application/wasm", WASM_LAYER_MEDIA_TYPE];

#[derive(Debug, thiserror::Error)]
enum PullError {
    #[error("the registry refused access")]
    Refused,
    #[error("the registry has no such name, tag or digest")]
    NotFound,
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

pub async fn pull(reference: &Reference, limit: &SizeLimit) -> Result<Vec<u8>> {
    let registry = reference.registry();
    let protocol = protocol_of(reference.resolve_registry()).await?;
    let refusal =
        |cause: &str| anyhow!("{cause}; check the name, or run `docker login {registry}` or `oras login {registry}`");

    // A public plugin needs no login, so a stale or broken one matters only if the registry refuses without it.
    let login = stored_login(reference);
    let Ok(auth @ RegistryAuth::Basic(..)) = &login else {
        return match (pull_as(&RegistryAuth::Anonymous, &protocol, reference, limit).await, login) {
            (Err(PullError::Refused), Ok(_)) => Err(refusal("the registry requires a login")),
            (Err(PullError::Refused), Err(error)) => {
                Err(refusal(&format!("the registry requires a login, and the stored login cannot be used ({error:#})")))
            }
            (pulled, _) => Ok(pulled?),
        };
    };
    match pull_as(auth, &protocol, reference, limit).await {
        Err(PullError::Refused) => {}
        pulled => return Ok(pulled?),
    }
    match pull_as(&RegistryAuth::Anonymous, &protocol, reference, limit).await {
        Ok(bytes) => {
            tracing::warn!("{registry} refused your stored login, so the plugin was fetched without one");
            Ok(bytes)
        }
        // Some registries tell an anonymous user that a private name does not exist.
        Err(PullError::Refused | PullError::NotFound) => Err(refusal("the registry refused your stored login")),
        Err(PullError::Other(error)) => Err(error),
    }
}

/// One whole attempt. It has a client of its own, because a client keeps the first login that it is given.
async fn pull_as(
    auth: &RegistryAuth,
    protocol: &ClientProtocol,
    reference: &Reference,
    limit: &SizeLimit,
) -> Result<Vec<u8>, PullError> {
    let client = client(protocol)?;
    // Left to itself, the client hides why it got no token, and panics on one that cannot be a header.
    let token_error = match client.auth(reference, auth, RegistryOperation::Pull).await {
        Ok(Some(token)) if HeaderValue::from_str(&token).is_err() => {
            return Err(anyhow!("the registry's token service sent a token that is not valid").into());
        }
        Ok(_) => None,
        Err(OciDistributionError::AuthenticationFailure(_)) if *auth != RegistryAuth::Anonymous => {
            return Err(PullError::Refused);
        }
        Err(OciDistributionError::RequestError(error)) if error.is_timeout() => return Err(tls::explain(error).into()),
        Err(error) => Some(PullError::from(error)),
    };
    // A registry may serve a public plugin with no token, so the lack of one matters only if it refuses.
    let blame = |error: OciDistributionError| match PullError::from(error) {
        PullError::Refused => token_error.unwrap_or(PullError::Refused),
        error => error,
    };
    let manifest = match client.pull_image_manifest(reference, auth).await {
        Ok((manifest, _)) => manifest,
        Err(error) => return Err(blame(error)),
    };
    let layer = wasm_layer(&manifest.layers)?;
    let size = u64::try_from(layer.size).context("the registry reported a negative size for the layer")?;
    // The stream fails at its end if the bytes do not match the layer's digest.
    let blob = client.pull_blob_stream(reference, layer.digest.as_str()).await.map_err(blame)?;
    Ok(receive(blob, Some(size), |found| limit.check(found)).await?)
}

/// This one client reaches the registry, its token service and wherever a blob is redirected to.
fn client(protocol: &ClientProtocol) -> Result<Client> {
    let roots = tls::prepare()?;
    let roots = roots.iter().map(|root| Certificate { encoding: CertificateEncoding::Der, data: root.to_vec() });
    Ok(Client::try_from(ClientConfig {
        protocol: protocol.clone(),
        extra_root_certificates: roots.collect(),
        platform_resolver: Some(Box::new(wasm_entry)),
        connect_timeout: Some(SILENCE_TIMEOUT),
        read_timeout: Some(SILENCE_TIMEOUT),
        user_agent: USER_AGENT,
        ..ClientConfig::default()
    })?)
}

/// Always HTTPS, except on loopback, where requests that carry no login find out what the registry speaks.
async fn protocol_of(registry: &str) -> Result<ClientProtocol> {
    let plain_url = format!("http://{registry}/v2/");
    if !Url::parse(&plain_url).is_ok_and(|url| is_loopback(&url)) {
        return Ok(ClientProtocol::Https);
    }
    let client = tls::client()?.user_agent(USER_AGENT).redirect(Policy::none()).timeout(SILENCE_TIMEOUT).build()?;
    // HTTP goes first: a TLS server rejects it at once, while a plain server may wait for the rest of a handshake.
    match client.get(plain_url).send().await {
        Ok(response) if response.status() != StatusCode::BAD_REQUEST => return Ok(ClientProtocol::Http),
        Err(error) if error.is_timeout() => return Err(error.into()),
        _ => {}
    }
    match client.get(format!("https://{registry}/v2/")).send().await {
        Ok(_) => Ok(ClientProtocol::Https),
        Err(error) if tls::certificate_error(&error).is_some() => Err(tls::explain(error)),
        Err(_) => Ok(ClientProtocol::Http),
    }
}

fn wasm_entry(entries: &[ImageIndexEntry]) -> Option<String> {
    let is_wasm = |entry: &&ImageIndexEntry| {
        entry.platform.as_ref().is_none_or(|platform| platform.architecture.to_string() == "wasm")
    };
    entries.iter().find(is_wasm).map(|entry| entry.digest.clone())
}

fn wasm_layer(layers: &[OciDescriptor]) -> Result<&OciDescriptor> {
    let wasm: Vec<_> = layers.iter().filter(|layer| LAYER_TYPES.contains(&layer.media_type.as_str())).collect();
    match wasm[..] {
        [layer] => Ok(layer),
        _ => bail!(
            "a plugin must have one layer of the type application/wasm, but this artifact has {:?}; push it as \
             FILE.wasm:application/wasm",
            layers.iter().map(|layer| &layer.media_type).take(10).collect::<Vec<_>>()
        ),
    }
}

/// What `docker login` or `oras login` stored for the registry.
fn stored_login(reference: &Reference) -> Result<RegistryAuth> {
    // The library's own search goes by HOME, which Windows does not set.
    let folder = env::var_os("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.is_file()) else {
        return Ok(RegistryAuth::Anonymous);
    };
    let server = match reference.registry() {
        "docker.io" => "https://index.docker.io/v1/",
        registry => registry,
    };
    match docker_credential::get_credential_from_reader(BufReader::new(File::open(&path)?), server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(_)) => {
            bail!("it is an identity token, but Cubby needs a password or access token")
        }
        Err(CredentialRetrievalError::NoCredentialConfigured) => Ok(RegistryAuth::Anonymous),
        Err(error) => Err(error).with_context(|| path.display().to_string()),
    }
}

impl From<OciDistributionError> for PullError {
    fn from(error: OciDistributionError) -> Self {
        use OciDistributionError::{
            AuthenticationFailure, RegistryError, RequestError, ServerError, UnauthorizedError,
        };
        match error {
            UnauthorizedError { .. } | AuthenticationFailure(_) | ServerError { code: 403, .. } => Self::Refused,
            RegistryError { ref envelope, .. } => match envelope.errors.first().map(|first| &first.code) {
                Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => Self::Refused,
                Some(OciErrorCode::Other(code)) if code == "FORBIDDEN" => Self::Refused,
                Some(OciErrorCode::ManifestUnknown | OciErrorCode::NameUnknown | OciErrorCode::NotFound) => {
                    Self::NotFound
                }
                _ => Self::Other(error.into()),
            },
            RequestError(error) => Self::Other(tls::explain(error)),
            error => Self::Other(error.into()),
        }
    }
}
