//! The pods of a Kubernetes cluster as a source. It asks only for pods, their logs and Events.

mod events;
mod pods;
mod workload;

use std::io::BufRead;
use std::rc::Rc;

use cubby_sdk::http::{self, Request};
use cubby_sdk::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Skipped;
use super::scan::Deadline;
use super::streams::{
    Api, ApiError, Download, Endpoint, Fault, Line, Lines, Listing, Provider, Streams, read_text_line,
};
use crate::format::Format;
use crate::query::Window;
use crate::settings::SourceSettings;
use crate::time;

const PAGE: usize = 500;
/// Of pods, and of Events, in all namespaces together.
const MOST_LISTED: usize = 20_000;
const ENDPOINT: Endpoint = Endpoint { request: log_request, read, has_tail: true, lasting: &[400, 403, 404], explain };

#[derive(Deserialize)]
struct Page<T> {
    items: Option<Vec<T>>,
    metadata: PageMetadata,
}

#[derive(Deserialize)]
struct PageMetadata {
    #[serde(default)]
    r#continue: String,
}

struct Cluster {
    api: Rc<Api>,
    /// `None` stands for all of them.
    namespaces: Vec<Option<String>>,
}

/// A list, as far as it could be read.
struct Listed<T> {
    items: Vec<T>,
    /// What is missing, and why.
    faults: Vec<(String, ListFault)>,
}

enum ListFault {
    Api(ApiError),
    TooMany,
}

pub fn open(name: &str, settings: &SourceSettings, timezone: Option<String>) -> Result<Streams> {
    let mut namespaces: Vec<_> = settings.namespaces.iter().cloned().map(Some).collect();
    namespaces.sort();
    namespaces.dedup();
    if namespaces.is_empty() {
        namespaces.push(None);
    }
    Streams::open(name, timezone, Cluster { api: Rc::new(Api::new(settings)), namespaces }, Cluster::streams)
}

impl Provider for Cluster {
    fn open(&self, address: &str, window: Window) -> Box<dyn Lines> {
        Box::new(Download::start(&self.api, ENDPOINT, address, window))
    }

    fn format(&self) -> Format {
        Format::Cri
    }
}

impl Cluster {
    fn streams(&self, deadline: Deadline) -> Result<Listing> {
        let mut pods = self.list::<pods::Pod>("pods", deadline);
        if let Some((what, fault)) = pods.faults.first()
            && pods.items.is_empty()
            && pods.faults.len() == self.namespaces.len()
        {
            return Err(Error::failed(format!("{what}: {}", fault.reason())));
        }
        let events = self.list::<events::Event>("events", deadline);
        let places: Vec<String> = self.namespaces.iter().map(place).collect();
        let mut listing = Listing {
            advice_if_empty: format!(
                "No pod in {} has logs. The user can pick others with `cubby connect kubernetes --namespace NAME`.",
                places.join(" or ")
            ),
            ..Listing::default()
        };
        for (what, fault) in pods.faults.iter().chain(&events.faults) {
            listing.skipped.push(Skipped { file: what.clone(), reason: fault.reason() });
        }
        // If not all can be read, these are the likeliest to be asked about.
        pods.items.sort_by_key(|pod| !pod.is_troubled());
        listing.streams = events::streams(events.items, &pods.items);
        listing.streams.extend(pods.items.iter().flat_map(pods::Pod::streams));
        Ok(listing)
    }

    fn list<T: DeserializeOwned>(&self, resource: &str, deadline: Deadline) -> Listed<T> {
        let mut listed = Listed { items: Vec::new(), faults: Vec::new() };
        for namespace in &self.namespaces {
            let scope = namespace.as_ref().map(|name| format!("/namespaces/{}", http::escape(name)));
            let path = format!("/api/v1{}/{resource}", scope.unwrap_or_default());
            let before = listed.items.len();
            if let Err(fault) = self.read_pages(&path, deadline, &mut listed.items) {
                let which = if listed.items.len() > before { "some" } else { "the" };
                listed.faults.push((format!("{which} {resource} of {}", place(namespace)), fault));
            }
        }
        listed
    }

    fn read_pages<T: DeserializeOwned>(
        &self,
        path: &str,
        deadline: Deadline,
        items: &mut Vec<T>,
    ) -> Result<(), ListFault> {
        let first = self.api.get(path).query("limit", PAGE);
        let mut request = first.clone();
        while items.len() < MOST_LISTED {
            let response = self.api.send(&request, deadline.time_left()).map_err(ListFault::Api)?;
            let page: Page<T> = Api::parse(&response).map_err(ListFault::Api)?;
            items.extend(page.items.into_iter().flatten());
            if page.metadata.r#continue.is_empty() {
                return Ok(());
            }
            request = first.clone().query("continue", page.metadata.r#continue);
        }
        Err(ListFault::TooMany)
    }
}

impl ListFault {
    fn reason(&self) -> String {
        match self {
            Self::TooMany => format!("not listed past {MOST_LISTED}. The user can connect fewer namespaces."),
            Self::Api(error @ ApiError::Refused { status: status @ (401 | 403), .. }) => {
                format!("{} {error}", explain(*status))
            }
            Self::Api(error) => format!("not listed. {error}"),
        }
    }
}

fn place(namespace: &Option<String>) -> String {
    namespace.as_ref().map_or("the cluster".into(), |name| format!("the namespace {name}"))
}

/// The address is the path, with the query that picks the container and its run.
fn log_request(api: &Api, address: &str, window: Window, tail: Option<u64>) -> Request {
    let mut request = api.get(address).query("timestamps", true);
    if let Some(start) = window.start {
        request = request.query("sinceTime", time::show(start));
    }
    if let Some(lines) = tail {
        request = request.query("tailLines", lines);
    }
    request
}

/// A kubelet that fails once it has begun its answer writes why as a line with no stamp.
fn read(body: &mut dyn BufRead, line: &mut Line) -> Result<bool, Fault> {
    Ok(read_text_line(body, line)?.is_some())
}

fn explain(status: u16) -> &'static str {
    match status {
        401 => {
            "the login was refused, and its token or certificate may have expired. The user can log in again, as for kubectl."
        }
        403 => "RBAC hides it. The context's user needs `list` on pods and events, and `get` on pods/log.",
        404 => "the pod vanished after it was listed.",
        400 => "the kubelet has no log of it.",
        _ => "its node did not give its log.",
    }
}
