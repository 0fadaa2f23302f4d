//! Requests to a cluster, and what its refusals and shortfalls mean.

use std::cell::RefCell;

use cubby_sdk::http::{self, Request, Response};
use cubby_sdk::{Error, Result, call};
use serde_json::Value;

use super::ClusterSettings;
use super::dsl::items;
use crate::mask;

const LONGEST_REASON: usize = 300;
const REPLY_PARTS: &str = "error,timed_out,_shards,_clusters,aggregations,hits.total,\
                           hits.hits._index,hits.hits._id,hits.hits._source,hits.hits.fields,hits.hits.sort";
const LESS_WORK: &str = "Narrow the time window, or raise `timeout` under [plugins.logs] in config.toml.";

pub struct Client {
    pub name: String,
    pub settings: ClusterSettings,
    /// Why replies were incomplete, each a whole sentence.
    shortfalls: RefCell<Vec<String>>,
}

impl Client {
    pub fn new(name: &str, settings: ClusterSettings) -> Result<Self> {
        let url = &settings.url;
        let fault = if url.contains('@') {
            "`url` cannot hold a login. Grant that as a secret"
        } else if !(url.starts_with("https://") || url.starts_with("http://")) || url.contains(['?', '#']) {
            "`url` must be such as \"https://logs.example.com:9200\""
        } else if settings.index.trim_matches([' ', '.', ',']).is_empty() {
            "`index` must name an index or a pattern, such as \"logs-*\""
        } else {
            return Ok(Self { name: name.into(), settings, shortfalls: RefCell::default() });
        };
        Err(Error::failed(format!("The setting sources.{name}: {fault}.")))
    }

    pub fn field_capabilities(&self) -> Result<Value> {
        // The list of indices grows by the day, and is not needed.
        let reply =
            self.send(self.request("GET", "_field_caps").query("fields", "*").query("filter_path", "-indices"))?;
        if reply["fields"].is_object() { Ok(reply) } else { Err(self.not_a_cluster()) }
    }

    /// The indices that do not map a field which others do.
    pub fn indices_without(&self, field: &str) -> Result<Vec<Value>> {
        let request = self.request("GET", "_field_caps").query("fields", field).query("include_unmapped", true);
        let reply = self.send(request.query("filter_path", "-indices"))?;
        Ok(items(&reply["fields"][field]["unmapped"]["indices"]).into())
    }

    /// A reply that lacks some shards' share is returned, and noted among the shortfalls.
    pub fn search(&self, mut body: Value) -> Result<Value> {
        // The cluster stops first, so that it can still send what it has.
        body["timeout"] = format!("{}ms", (call::time_left() / 2).as_millis().max(1)).into();
        let reply = self.send(self.request("POST", "_search").query("filter_path", REPLY_PARTS).json(&body)?)?;
        let count = |part: &str, key: &str| reply[part][key].as_u64().unwrap_or(0);
        if !reply["_shards"].is_object() {
            return Err(self.not_a_cluster());
        }
        if reply["timed_out"] == true {
            self.fall_short(format!("The search timed out in the cluster, so entries are missing. {LESS_WORK}"));
        }
        let shards = count("_shards", "total");
        if let failed @ 1.. = shards.saturating_sub(count("_shards", "successful")).max(count("_shards", "failed")) {
            let why = items(&reply["_shards"]["failures"]).first().map(|failure| reason(&failure["reason"]));
            self.fall_short(format!(
                "{failed} of {shards} shards failed, so their entries are missing ({}). Check the cluster's health.",
                why.as_deref().unwrap_or("they are not available")
            ));
        }
        if count("_clusters", "successful") < count("_clusters", "total") {
            self.fall_short("A remote cluster did not answer in full, so its entries are missing.".into());
        }
        Ok(reply)
    }

    pub fn fall_short(&self, why: String) {
        let mut shortfalls = self.shortfalls.borrow_mut();
        if !shortfalls.contains(&why) {
            shortfalls.push(why);
        }
    }

    pub fn shortfalls(&self) -> Vec<String> {
        self.shortfalls.borrow().clone()
    }

    pub fn error(&self, what: impl std::fmt::Display) -> Error {
        Error::failed(format!("Source {:?}: {what}", self.name))
    }

    fn not_a_cluster(&self) -> Error {
        self.error(format!(
            "{} did not answer as OpenSearch does. `url` must name the cluster's API, not its dashboard.",
            self.settings.url
        ))
    }

    fn request(&self, method: &str, endpoint: &str) -> Request {
        let indices: Vec<String> = self.settings.index.split(',').map(|index| http::escape(index.trim())).collect();
        let url = format!("{}/{}/{endpoint}", self.settings.url.trim_end_matches('/'), indices.join(","));
        Request::new(method, url).query("allow_no_indices", false).timeout(call::time_left() * 4 / 5)
    }

    fn send(&self, request: Request) -> Result<Value> {
        let response = request.send().map_err(|error| match error.message().contains("timed out") {
            true => self.error(format!("{error} {LESS_WORK}")),
            false => self.error(error),
        })?;
        match response.status {
            200 => response.json().map_err(|_| self.not_a_cluster()),
            _ => Err(self.refusal(&response)),
        }
    }

    fn refusal(&self, response: &Response) -> Error {
        let ClusterSettings { url, index, .. } = &self.settings;
        let error = response.json::<Value>().map(|mut reply| reply["error"].take()).unwrap_or_default();
        let (status, why, all) = (response.status, reason(&error), error.to_string());
        self.error(match status {
            401 => format!(
                "{url} refused the login (401). Cubby sends the secret that is granted for this host, so check that \
                 there is one and that it is right. Under [plugins.logs] in config.toml: \
                 secrets.login = {{ host = \"{}\", scheme = \"basic\", env = \"LOGS_LOGIN\" }}, where the variable \
                 holds user:password.",
                url.split('/').take(3).collect::<Vec<_>>().join("/")
            ),
            403 => format!("the login may not read {index:?} (403: {why}). Give it the `read` permission there."),
            404 if all.contains("index_not_found") => {
                format!("no index matches {index:?} at {url} ({why}). Correct `index` in the source's settings.")
            }
            413 => {
                format!("{url} refused a request as too large (413). With `extract` or `pattern`, narrow the filters.")
            }
            429 => format!("the cluster is overloaded (429: {why}). Wait and try again, or narrow the time window."),
            408 | 504 => format!("the request timed out on the way to the cluster ({status}). {LESS_WORK}"),
            _ if all.contains("too_many_buckets") => format!(
                "the counts need more buckets than the cluster's search.max_buckets allows ({why}). Raise it, or \
                 narrow `index`."
            ),
            _ if all.contains("allow_expensive_queries") || all.contains("cannot execute") => format!(
                "the cluster forbids the scripts that `keyword`, `regex`, `where`, some `fields`, log_stats and \
                 list_log_fields need ({why}). Allow inline scripts and expensive queries there, or use query_logs by \
                 service, level and time."
            ),
            300..=399 | 404 | 405 => return self.not_a_cluster(),
            _ if all.contains("all shards failed") => format!("all shards failed ({status}: {why})."),
            _ => format!("{url} answered {status} ({why})."),
        })
    }
}

/// The deepest cause. It may quote a log, so it is treated as log text is.
fn reason(error: &Value) -> String {
    let mut error = error.pointer("/failed_shards/0/reason").unwrap_or(error);
    while error["caused_by"]["reason"].is_string() {
        error = &error["caused_by"];
    }
    let text =
        [&error["reason"], &error["type"], error].into_iter().filter_map(Value::as_str).find(|text| !text.is_empty());
    mask::one_line(&mask::clean(text.unwrap_or("no reason given").as_bytes())).chars().take(LONGEST_REASON).collect()
}
