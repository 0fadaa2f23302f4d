//! Reads one context of the user's kubeconfig. No plugin sees any of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use url::Url;

use super::TokenCommand;

const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Document {
    current_context: Option<String>,
    contexts: Option<Vec<Named<ContextEntry>>>,
    clusters: Option<Vec<Named<Cluster>>>,
    users: Option<Vec<Named<User>>>,
}

#[derive(Deserialize)]
struct Named<T> {
    name: String,
    #[serde(alias = "context", alias = "cluster", alias = "user")]
    value: Option<T>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct ContextEntry {
    cluster: String,
    user: Option<String>,
    namespace: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Cluster {
    server: String,
    certificate_authority: Option<PathBuf>,
    certificate_authority_data: Option<String>,
    insecure_skip_tls_verify: bool,
    tls_server_name: Option<String>,
    proxy_url: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct User {
    client_certificate: Option<PathBuf>,
    client_certificate_data: Option<String>,
    client_key: Option<PathBuf>,
    client_key_data: Option<String>,
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<PathBuf>,
    username: Option<String>,
    password: Option<String>,
    auth_provider: Option<AuthProvider>,
    exec: Option<Exec>,
    r#as: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct AuthProvider {
    config: Option<ProviderConfig>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct ProviderConfig {
    id_token: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Exec {
    api_version: String,
    command: PathBuf,
    args: Option<Vec<String>>,
    env: Option<Vec<Variable>>,
}

#[derive(Clone, Deserialize)]
struct Variable {
    name: String,
    value: String,
}

/// A context, with its cluster and its user. Its paths are absolute.
pub struct KubeContext {
    pub name: String,
    pub server: Url,
    pub namespace: String,
    cluster: Cluster,
    user: User,
}

impl KubeContext {
    /// With no name, it is the current context. As for kubectl, the first file that has a name wins, and a file that
    /// is missing is passed over.
    pub fn read(files: &[PathBuf], name: Option<&str>) -> Result<Self> {
        let mut documents = Vec::new();
        for file in files.iter().filter(|file| file.exists()) {
            documents.push((file.parent().unwrap_or(file), Document::read(file)?));
        }
        let listed = files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ");
        ensure!(!documents.is_empty(), "there is no kubeconfig at {listed}. Name one with --kubeconfig or KUBECONFIG");
        let current = documents.iter().find_map(|(_, document)| filled(&document.current_context));
        let unknown = |what: String| {
            let contexts = documents.iter().flat_map(|(_, document)| document.contexts.iter().flatten());
            let names: Vec<&str> = contexts.map(|context| context.name.as_str()).collect();
            anyhow!("{listed} has no {what}. Pick a context with --context, from: {}", names.join(", "))
        };
        let name = name.or(current).ok_or_else(|| unknown("current context".into()))?;
        let (_, context) = find(&documents, |document| &document.contexts, name)
            .ok_or_else(|| unknown(format!("context {name:?}")))?;
        let (folder, mut cluster) = find(&documents, |document| &document.clusters, &context.cluster)
            .ok_or_else(|| unknown(format!("cluster {:?}", context.cluster)))?;
        anchor(&mut cluster.certificate_authority, folder);
        let mut user = User::default();
        if let Some(name) = filled(&context.user) {
            let (folder, found) =
                find(&documents, |document| &document.users, name).ok_or_else(|| unknown(format!("user {name:?}")))?;
            user = found.anchored(folder);
        }
        let server =
            Url::parse(&cluster.server).map_err(|_| anyhow!("the server of the context {name} is not a URL"))?;
        let namespace = filled(&context.namespace).unwrap_or("default").into();
        let this = Self { name: name.into(), server, namespace, cluster, user };
        this.check_support()?;
        Ok(this)
    }

    /// To ignore one of these would be to connect in another way, or as someone else, than kubectl does.
    fn check_support(&self) -> Result<()> {
        let Cluster { insecure_skip_tls_verify, tls_server_name, proxy_url, .. } = &self.cluster;
        let has_other_name = filled(tls_server_name).is_some_and(|name| Some(name) != self.server.host_str());
        let lacks_token =
            |provider: &AuthProvider| provider.config.as_ref().and_then(|config| filled(&config.id_token)).is_none();
        let unsupported = [
            (self.user.auth_provider.as_ref().is_some_and(lacks_token), "auth-provider"),
            (*insecure_skip_tls_verify, "insecure-skip-tls-verify"),
            (has_other_name, "tls-server-name"),
            (filled(proxy_url).is_some(), "proxy-url"),
            (filled(&self.user.r#as).is_some(), "as"),
        ];
        if let Some((_, key)) = unsupported.iter().find(|(is_used, _)| *is_used) {
            bail!(
                "the context {} uses `{key}`, which Cubby does not support. Use a context without it, such as one \
                 whose server is a `kubectl proxy`",
                self.name
            );
        }
        Ok(())
    }

    /// The other files that hold its login.
    pub fn secret_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.user.client_key.iter().chain(&self.user.token_file)
    }

    pub fn ca_file(&self) -> Option<&PathBuf> {
        self.cluster.certificate_authority.as_ref()
    }

    /// As PEM.
    pub fn ca(&self) -> Result<Option<Vec<u8>>> {
        pem(&self.cluster.certificate_authority_data, &self.cluster.certificate_authority)
    }

    /// The client's certificate and its key, as PEM.
    pub fn identity(&self) -> Result<Option<Vec<u8>>> {
        let certificate = pem(&self.user.client_certificate_data, &self.user.client_certificate)?;
        let key = pem(&self.user.client_key_data, &self.user.client_key)?;
        ensure!(
            certificate.is_some() == key.is_some(),
            "the context {} needs both a certificate and its key",
            self.name
        );
        Ok(certificate.zip(key).map(|(certificate, key)| [certificate, key].join(&b'\n')))
    }

    pub fn token(&self) -> Result<Option<String>> {
        if let Some(file) = &self.user.token_file {
            let token = String::from_utf8_lossy(&read(file)?).trim().to_owned();
            ensure!(!token.is_empty(), "{} is empty", file.display());
            return Ok(Some(token));
        }
        let provider = self.user.auth_provider.as_ref().and_then(|provider| provider.config.as_ref());
        Ok(filled(&self.user.token).or_else(|| filled(&provider?.id_token)).map(Into::into))
    }

    /// As `user:password`.
    pub fn basic_login(&self) -> Option<String> {
        Some(format!("{}:{}", filled(&self.user.username)?, filled(&self.user.password)?))
    }

    /// The command that it takes its login from. Nothing runs it unless the user has approved it.
    pub fn command(&self) -> Option<TokenCommand> {
        let Exec { command, args, env, .. } = self.user.exec.clone()?;
        let variables = env.into_iter().flatten().map(|variable| (variable.name, variable.value)).collect();
        Some(TokenCommand { program: command, arguments: args.unwrap_or_default(), variables })
    }

    /// The value of KUBERNETES_EXEC_INFO for that command.
    pub fn exec_info(&self) -> Result<String> {
        let version = self.user.exec.as_ref().map(|exec| &exec.api_version);
        let ca = self.ca()?.map(|pem| BASE64_STANDARD.encode(pem));
        let cluster = serde_json::json!({"server": self.cluster.server, "certificate-authority-data": ca});
        let spec = serde_json::json!({"interactive": false, "cluster": cluster});
        Ok(serde_json::json!({"apiVersion": version, "kind": "ExecCredential", "spec": spec}).to_string())
    }
}

impl Document {
    fn read(file: &Path) -> Result<Self> {
        // The parser's own message may quote a token.
        let parsed: Option<Self> = serde_saphyr::from_reader(&read(file)?[..]).map_err(|error| {
            let line = error.location().map(|at| format!(", line {}", at.line())).unwrap_or_default();
            anyhow!("{}{line} is not a valid kubeconfig. Run `kubectl config view` to see the error", file.display())
        })?;
        Ok(parsed.unwrap_or_default())
    }
}

impl User {
    fn anchored(mut self, folder: &Path) -> Self {
        for path in [&mut self.client_certificate, &mut self.client_key, &mut self.token_file] {
            anchor(path, folder);
        }
        // A bare name is looked up on the PATH.
        if let Some(exec) = self.exec.as_mut().filter(|exec| exec.command.components().count() > 1) {
            exec.command = folder.join(&exec.command);
        }
        self
    }
}

/// The entry of that name, with the folder of its file.
fn find<'a, T: Clone + Default>(
    documents: &[(&'a Path, Document)],
    list: fn(&Document) -> &Option<Vec<Named<T>>>,
    name: &str,
) -> Option<(&'a Path, T)> {
    documents.iter().find_map(|(folder, document)| {
        let entry = list(document).iter().flatten().find(|entry| entry.name == name)?;
        Some((*folder, entry.value.clone().unwrap_or_default()))
    })
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn anchor(path: &mut Option<PathBuf>, folder: &Path) {
    *path = path.take().filter(|path| !path.as_os_str().is_empty()).map(|path| folder.join(path));
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let cannot = || format!("cannot read {}", file.display());
    let found = fs::metadata(file).with_context(cannot)?;
    ensure!(found.is_file() && found.len() <= MAX_FILE_BYTES, "{} is not a file of at most 16 MiB", file.display());
    fs::read(file).with_context(cannot)
}

fn pem(data: &Option<String>, file: &Option<PathBuf>) -> Result<Option<Vec<u8>>> {
    let Some(data) = filled(data) else { return file.as_deref().map(read).transpose() };
    let decoded = BASE64_STANDARD.decode(data.replace(char::is_whitespace, ""));
    decoded.map(Some).map_err(|_| anyhow!("a certificate or a key in the kubeconfig is not base64"))
}

#[cfg(test)]
mod tests;
