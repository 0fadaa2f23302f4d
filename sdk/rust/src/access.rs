use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::bindings::about::exports::cubby::plugin::about::AccessRequest;

/// Something that the plugin asks the user for. It gets what it asked for and was also granted.
///
/// Each constructor takes the reason, which is shown to the person who decides.
///
/// ```
/// # use cubby_sdk::Access;
/// Access::http("Looks up issues").host("api.github.com");
/// Access::secret("token", "Signs in to GitHub").bearer().host("api.github.com");
/// ```
#[derive(Clone, Debug)]
pub struct Access {
    kind: &'static str,
    reason: String,
    details: Map<String, Value>,
}

impl Access {
    /// Reading folders or files. Without [`path`](Self::path), the user picks them.
    pub fn read(reason: &str) -> Self {
        Self::new("read", reason)
    }

    /// Reading and writing folders or files. Without [`path`](Self::path), the user picks them.
    pub fn write(reason: &str) -> Self {
        Self::new("write", reason)
    }

    /// HTTP requests. Without [`host`](Self::host) or [`setting`](Self::setting), the user picks
    /// the hosts.
    pub fn http(reason: &str) -> Self {
        Self::new("http", reason)
    }

    /// One environment variable.
    pub fn env(name: &str, reason: &str) -> Self {
        Self::new("env", reason).with("name", name)
    }

    /// A secret that Cubby adds to requests. The plugin never sees it. A name that ends in `*`
    /// stands for any number of secrets. With no placement, the user picks one.
    pub fn secret(name: &str, reason: &str) -> Self {
        Self::new("secret", reason).with("name", name)
    }

    /// Asking a language model.
    pub fn model(reason: &str) -> Self {
        Self::new("model", reason)
    }

    /// Keeping one instance between a client's calls, so that what it holds in memory lasts.
    pub fn state(reason: &str) -> Self {
        Self::new("state", reason)
    }

    /// Only this path, and what is below it. It may start with `~`.
    pub fn path(self, path: &str) -> Self {
        self.with("path", path)
    }

    /// Only this host: `api.example.com`, `*.example.com` or `http://localhost:9200`.
    pub fn host(self, host: &str) -> Self {
        self.with("host", host)
    }

    /// Only the host of the URL in this setting.
    pub fn setting(self, name: &str) -> Self {
        self.with("setting", name)
    }

    /// Only requests with these methods, whatever the user grants.
    pub fn methods(self, methods: &[&str]) -> Self {
        self.with("methods", methods)
    }

    /// Only the requests that a grant lists with `--allow`. A grant of the whole host does not count.
    pub fn by_path(self) -> Self {
        self.with("by_path", true)
    }

    /// The user gets the secret with `cubby login`, and Cubby refreshes it. It is sent as a Bearer token.
    pub fn oauth(self, provider: &OAuth) -> Self {
        self.bearer().with("oauth", json!(provider))
    }

    /// Sends the secret as `Authorization: Bearer`.
    pub fn bearer(self) -> Self {
        self.with("scheme", "bearer")
    }

    /// Sends the secret, a `user:password`, as `Authorization: Basic`.
    pub fn basic(self) -> Self {
        self.with("scheme", "basic")
    }

    /// Sends the secret in this header.
    pub fn header(self, name: &str) -> Self {
        self.with("scheme", "header").with("key", name)
    }

    /// Sends the secret under this query key.
    pub fn query(self, key: &str) -> Self {
        self.with("scheme", "query").with("key", key)
    }

    /// The plugin sends the secret itself, as a placeholder that it finds in the environment variable
    /// of the secret's name. Cubby swaps in the value, in the one header or query key that the user grants.
    /// Call it after [`header`](Self::header) or [`query`](Self::query) to suggest that one.
    pub fn placeholder(self) -> Self {
        let is_in_query = self.details.get("scheme").is_some_and(|scheme| scheme == "query");
        self.with("scheme", if is_in_query { "query-placeholder" } else { "placeholder" })
    }

    /// The page where a user gets the secret.
    pub fn obtain_at(self, url: &str) -> Self {
        self.with("url", url)
    }

    /// The plugin is useful without it.
    pub fn optional(self) -> Self {
        self.with("optional", true)
    }

    fn new(kind: &'static str, reason: &str) -> Self {
        Self { kind, reason: reason.into(), details: Map::new() }
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.into(), value.into());
        self
    }
}

/// What `cubby login` offers the user, who sees it all and can change any of it. An address that is only a path is
/// on the secret's host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OAuth {
    /// For the authorization code flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorization_url: Option<String>,
    /// For the device flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_authorization_url: Option<String>,
    /// For every flow. With neither of the two above, the flow is client credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    /// Where tokens are refreshed, if not at `token_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_url: Option<String>,
    /// An OpenID Connect discovery document, which gives the addresses in their place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discovery_url: Option<String>,
    /// A public client that the plugin's author registered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// The scopes to ask for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

impl From<Access> for AccessRequest {
    fn from(access: Access) -> Self {
        Self { kind: access.kind.into(), reason: access.reason, details: Value::Object(access.details).to_string() }
    }
}
