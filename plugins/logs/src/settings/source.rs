//! One entry of the setting `sources`.

use cubby_sdk::{Error, Result, arguments};

#[arguments]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Opensearch,
    Docker,
    Journal,
    Kubernetes,
}

#[arguments]
#[derive(Clone, Debug)]
pub struct SourceSettings {
    /// By default opensearch.
    #[serde(default)]
    pub r#type: Kind,
    /// The server, such as "https://logs.example.com:9200" or "unix:///var/run/docker.sock".
    #[serde(default)]
    pub url: String,
    /// For journal: the folders that hold its files.
    #[serde(default)]
    pub paths: Vec<String>,
    /// For kubernetes. With none, it is every namespace.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// For opensearch, as are the rest: an index, alias, data stream or pattern, such as "logs-*". Commas join several.
    #[serde(default)]
    pub index: String,
    /// Use no script, no costly query and no sequence numbers, which hosted clusters may forbid.
    #[serde(default)]
    pub index_only: bool,
    /// By default @timestamp, or another usual name.
    pub time_field: Option<String>,
    /// By default log.level, level, severityText, or another usual name.
    pub level_field: Option<String>,
    /// By default service.name, service, kubernetes.container_name, or another usual name.
    pub service_field: Option<String>,
    /// By default message, msg, body or log.
    pub message_field: Option<String>,
}

impl SourceSettings {
    /// The socket's path, if `url` names one.
    pub fn socket(&self) -> Option<&str> {
        let rest = self.url.strip_prefix("unix:")?;
        Some(rest.strip_prefix("//").unwrap_or(rest)).filter(|path| path.starts_with('/'))
    }

    /// What a request's path is added to.
    pub fn base_url(&self) -> String {
        self.socket().map_or_else(|| self.url.trim_end_matches('/').into(), cubby_sdk::http::socket)
    }

    pub fn check(&self, name: &str) -> Result<()> {
        let url = &self.url;
        let is_web = (url.starts_with("https://") || url.starts_with("http://")) && !url.contains(['?', '#']);
        let is_url = is_web || self.socket().is_some();
        let fault = match self.r#type {
            Kind::Journal if self.paths.is_empty() => "`paths` must name a folder, such as \"/var/log/journal\"",
            Kind::Journal => return Ok(()),
            _ if is_web && url.contains('@') => "`url` cannot hold a login. Grant that as a secret",
            Kind::Docker if !is_url => "`url` must be such as \"unix:///var/run/docker.sock\"",
            Kind::Kubernetes if !is_url => "`url` must be such as \"https://k8s.example.com:6443\"",
            Kind::Opensearch if !is_url => "`url` must be such as \"https://logs.example.com:9200\"",
            Kind::Opensearch if self.index.trim_matches([' ', '.', ',']).is_empty() => {
                "`index` must name an index or a pattern, such as \"logs-*\""
            }
            _ => return Ok(()),
        };
        Err(Error::failed(format!("The setting sources.{name}: {fault}.")))
    }
}
