//! Requests to a cluster, and what its refusals and shortfalls mean.

use std::cell::RefCell;

use cubby_sdk::http::{self, Request, Response};
use cubby_sdk::{Error, Result, call};
use serde_json::Value;

use super::SourceSettings;
use super::dsl::{items, text_of};
use crate::mask;

const LONGEST_REASON: usize = 300;
const REPLY_PARTS: &str = "error,timed_out,_shards,_clusters,aggregations,hits.total,\
                           hits.hits._index,hits.hits._id,hits.hits._source,hits.hits.fields,hits.hits.sort,\
                           hits.hits.matched_queries";
const LESS_WORK: &str = "Narrow the time window, or raise `timeout` under [plugins.logs] in config.toml.";
const INDEX_ONLY: &str = "set `index_only = true` in the source's settings.";

pub struct Client {
    pub name: String,
    pub settings: SourceSettings,
    /// Why replies were incomplete, each a whole sentence.
    shortfalls: RefCell<Vec<String>>,
    /// The same for causes that last, so that asking again would give no more.
    limits: RefCell<Vec<String>>,
}

impl Client {
    pub fn new(name: &str, settings: SourceSettings) -> Self {
        Self { name: name.into(), settings, shortfalls: RefCell::default(), limits: RefCell::default() }
    }

    pub fn field_capabilities(&self) -> Result<Value> {
        // The list of indices grows by the day, and is not needed.
        let reply =
            self.send(self.request("GET", "_field_caps").query("fields", "*").query("filter_path", "-indices"))?;
        if reply["fields"].is_object() { Ok(reply) } else { Err(self.not_a_cluster()) }
    }

    pub fn field_mappings(&self, fields: &[&str]) -> Result<Value> {
        self.send(self.request("GET", &format!("_mapping/field/{}", http::escape(&fields.join(",")))))
    }

    /// The indices that do not map a field which others do.
    pub fn indices_without(&self, field: &str) -> Result<Vec<Value>> {
        let request = self.request("GET", "_field_caps").query("fields", field).query("include_unmapped", true);
        let reply = self.send(request.query("filter_path", "-indices"))?;
        Ok(items(&reply["fields"][field]["unmapped"]["indices"]).into())
    }

    /// A reply that lacks some shards' share is returned, and noted among the shortfalls.
    pub fn search(&self, body: Value) -> Result<Value> {
        self.read_search(self.send(self.search_request(body)?)?)
    }

    /// The same, and it notes a closed index in the pattern, which a search passes over unless it is asked not to.
    pub fn search_noting_closed(&self, body: Value) -> Result<Value> {
        let response = self.respond(self.search_request(body.clone())?.query("expand_wildcards", "open,closed"))?;
        if response.status == 200 {
            return self.read_search(self.read(&response)?);
        }
        let reply: Value = response.json().unwrap_or_default();
        if reply["error"]["type"] == "index_closed_exception" {
            let index = mask::one_line(&text_of(&reply["error"]["index"]));
            self.limit(format!(
                "The index {index:?} is closed, as others may be, so its entries are missing. Open it, or leave it out \
                 by adding \",-{index}\" to `index`."
            ));
        }
        self.search(body)
    }

    fn search_request(&self, mut body: Value) -> Result<Request> {
        // The cluster stops first, so that it can still send what it has.
        body["timeout"] = format!("{}ms", (call::time_left() / 2).as_millis().max(1)).into();
        // By default, a cluster of up to 128 shards searches even those that are outside the window.
        self.request("POST", "_search").query("filter_path", REPLY_PARTS).query("pre_filter_shard_size", 1).json(&body)
    }

    fn read_search(&self, reply: Value) -> Result<Value> {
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
        add_once(&self.shortfalls, why);
    }

    pub fn limit(&self, why: String) {
        add_once(&self.limits, why);
    }

    pub fn limits(&self) -> Vec<String> {
        self.limits.borrow().clone()
    }

    /// Refuses what only a script can do, if the source may use none.
    pub fn need_scripts(&self, what: &str) -> Result<()> {
        if !self.settings.index_only {
            return Ok(());
        }
        Err(Error::invalid_input(format!(
            "Source {:?} has `index_only` set, and {what} needs scripts. Use query_logs with `service`, `log_levels`, a \
             window, `keyword`, or `fields` on a mapped field. Its summary has counts by level, service and time.",
            self.name
        )))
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
        let url = format!("{}/{}/{endpoint}", self.settings.base_url(), indices.join(","));
        Request::new(method, url).query("allow_no_indices", false).timeout(call::time_left() * 4 / 5)
    }

    fn send(&self, request: Request) -> Result<Value> {
        self.read(&self.respond(request)?)
    }

    fn respond(&self, request: Request) -> Result<Response> {
        request.send().map_err(|error| match error.message().contains("timed out") {
            true => self.error(format!("{error} {LESS_WORK}")),
            false => self.error(error),
        })
    }

    fn read(&self, response: &Response) -> Result<Value> {
        match response.status {
            200 => response.json().map_err(|_| self.not_a_cluster()),
            _ => Err(self.refusal(response)),
        }
    }

    fn refusal(&self, response: &Response) -> Error {
        let SourceSettings { url, index, .. } = &self.settings;
        let reply: Value = response.json().unwrap_or_default();
        let (status, why, all) = (response.status, reason(&reply["error"]), reply["error"].to_string());
        let host = url.split('/').take(3).collect::<Vec<_>>().join("/");
        self.error(match status {
            401 | 403 if is_from_amazon(response, &reply) => amazon_advice(url, status, &reply),
            401 => format!(
                "{url} refused the login (401). Cubby sends the secret that is granted for this host, so check that \
                 there is one and that it is right. `cubby connect opensearch --scheme basic` asks for one. Or, under \
                 [plugins.logs] in config.toml: secrets.login = {{ host = \"{host}\", scheme = \"basic\", env = \
                 \"LOGS_LOGIN\" }}, where the variable holds user:password."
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
                 list_log_fields need ({why}). Allow inline scripts and expensive queries there, or {INDEX_ONLY}"
            ),
            _ if all.contains("_seq_no") => {
                format!("the cluster has no sequence numbers to page by ({why}). So {INDEX_ONLY}")
            }
            _ if all.contains("index_closed_exception") => {
                format!("{index:?} names a closed index. Open it, or correct `index` in the source's settings.")
            }
            300..=399 | 404 | 405 => return self.not_a_cluster(),
            _ if all.contains("all shards failed") => format!("all shards failed ({status}: {why})."),
            _ => format!("{url} answered {status} ({why})."),
        })
    }
}

fn add_once(list: &RefCell<Vec<String>>, sentence: String) {
    let mut list = list.borrow_mut();
    if !list.contains(&sentence) {
        list.push(sentence);
    }
}

/// Amazon's front end refuses a request in its own words. The cluster behind it gives an `error`.
fn is_from_amazon(response: &Response, reply: &Value) -> bool {
    let has_its_header = response.headers.iter().any(|(name, _)| name.to_ascii_lowercase().starts_with("x-amzn-"));
    let has_its_words = reply["Message"].is_string() || has_its_header && reply["message"].is_string();
    has_its_words || response.header("x-aoss-response-hint").is_some()
}

fn amazon_advice(url: &str, status: u16, reply: &Value) -> String {
    let said = [&reply["Message"], &reply["message"], &reply["error"]].into_iter().find(|said| !said.is_null());
    // The sentences after the first repeat the request, with its session token.
    let said = said.map(reason).unwrap_or_default();
    let said = said.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let remedy = if said.contains("expired") {
        "The key or the signature has expired. Renew the key, and check this machine's clock."
    } else if said.contains("arn:aws") && !said.contains("anonymous") {
        "The signature is good. Allow that user es:ESHttpGet and es:ESHttpPost in the access policy."
    } else {
        "It needs requests that are signed with a valid key, which Cubby does with: cubby connect opensearch --url URL \
         --index INDEX --scheme aws --key REGION/es --from-command 'aws configure export-credentials'. For a \
         serverless collection, the key is REGION/aoss."
    };
    format!("Amazon refused the request to {url} ({status}: {said}). {remedy}")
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
