//! The containers of a Docker or Podman engine as a source.
//!
//! It asks only for the list, the logs and the events. Inspecting a container would show its environment. The paths
//! name no API version, since no one version is taken by both old and new engines.

mod exits;
mod frames;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use cubby_sdk::http::{self, Request};
use cubby_sdk::{Error, Result};
use serde::Deserialize;

use super::Skipped;
use super::scan::Deadline;
use super::streams::{Api, ApiError, Download, Endpoint, Line, Lines, Listing, Provider, Stream, Streams, id_of};
use crate::format::Format;
use crate::query::Window;
use crate::settings::SourceSettings;
use crate::time::{self, Nanos, SECOND};

const SERVICE_LABEL: &str = "com.docker.compose.service";
const PROJECT_LABEL: &str = "com.docker.compose.project";
/// How many containers that exited with no event on record are asked for their last line.
const MOST_DATED: usize = 200;

type Labels = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Container {
    id: String,
    names: Option<Vec<String>>,
    labels: Option<Labels>,
    #[serde(default)]
    state: String,
    /// For a person, such as "Exited (3) 2 hours ago".
    #[serde(default)]
    status: String,
}

struct Engine {
    api: Rc<Api>,
    /// Known once it has listed its containers.
    is_podman: Cell<bool>,
}

pub fn open(name: &str, settings: &SourceSettings, timezone: Option<String>) -> Result<Streams> {
    let engine = Engine { api: Rc::new(Api::new(settings)), is_podman: Cell::new(false) };
    Streams::open(name, timezone, engine, |engine, deadline| {
        engine.list(deadline).map_err(|error| {
            Error::failed(format!(
                "{error} Check that the engine is running at {}. If it has moved, or its grant is gone, the user can \
                 run `cubby connect docker --name {name}`.",
                settings.url
            ))
        })
    })
}

impl Provider for Engine {
    fn open(&self, id: &str, window: Window) -> Box<dyn Lines> {
        // Podman 4's `tail` loses and misplaces the parts of lines that were stored in several.
        let has_tail = !self.is_podman.get();
        let lasting = if self.is_podman.get() { &[404, 409, 500] } else { &[404, 409, 501] };
        let endpoint = Endpoint { request: logs_request, read: frames::read, has_tail, lasting, explain };
        Box::new(Download::start(&self.api, endpoint, id, window))
    }

    fn format(&self) -> Format {
        Format::Docker
    }
}

impl Engine {
    fn list(&self, deadline: Deadline) -> Result<Listing, ApiError> {
        let response = self.api.send(&self.api.get("/containers/json").query("all", true), deadline.time_left())?;
        let containers: Vec<Container> = Api::parse(&response)?;
        let mut listing =
            Listing { advice_if_empty: "The engine has no container with logs.".into(), ..Listing::default() };
        self.is_podman.set(response.header("libpod-api-version").is_some());
        let histories = if self.is_podman.get() {
            exits::from_podman(&self.api, deadline)
        } else {
            exits::from_docker(&self.api, response.header("date"), deadline)
        };
        let mut histories = histories.unwrap_or_else(|error| {
            let reason = format!("not read, so OOM kills and earlier exits are missing. {error}");
            listing.skipped.push(Skipped { file: "the engine's events".into(), reason });
            BTreeMap::new()
        });
        let mut dated = 0;
        for container in containers {
            // Legacy links add names such as `/web/db`.
            let mut names = container.names.iter().flatten().map(|name| name.trim_start_matches('/'));
            let name = names.find(|name| !name.contains('/')).unwrap_or(&container.id);
            let mut stream = stream(&container.id, name, &container.labels.unwrap_or_default());
            stream.address = (container.state != "created").then(|| container.id.clone());
            let history = histories.remove(&container.id).unwrap_or_default();
            let exit = exits::Listed::parse(&container.status, time::now());
            stream.has_stopped = exit.is_some();
            if let Some(exit) = exit.filter(|_| !history.has_exit) {
                dated += 1;
                let last_line = (dated <= MOST_DATED).then(|| self.last_line_time(&container.id, deadline)).flatten();
                let (notice, blind_spot) = exit.notice(last_line);
                stream.notices.push(notice);
                stream.blind_spots.push(blind_spot);
            }
            stream.notices.extend(history.notices);
            stream.notices.sort_by_key(|notice| notice.time);
            listing.streams.push(stream);
        }
        // `docker run --rm` and `compose up` remove a container, and its name is then used again.
        for (id, history) in histories {
            let name = history.attributes.get("name").unwrap_or(&id);
            let mut removed = Stream { notices: history.notices, ..stream(&id, name, &history.attributes) };
            removed.name = format!("{name}@{}", id.chars().take(12).collect::<String>());
            listing.streams.push(removed);
        }
        Ok(listing)
    }

    fn last_line_time(&self, id: &str, deadline: Deadline) -> Option<Nanos> {
        let response =
            self.api.send(&logs_request(&self.api, id, Window::default(), Some(1)), deadline.time_left()).ok()?;
        let (mut body, mut line, mut last) = (&response.body[..], Line::default(), None);
        while frames::read(&mut body, &mut line).unwrap_or(false) {
            last = last.max(Some(line.time));
        }
        last
    }
}

fn stream(id: &str, name: &str, labels: &Labels) -> Stream {
    let service = labels.get(SERVICE_LABEL).filter(|service| !service.is_empty()).map_or(name, String::as_str);
    let project = labels.get(PROJECT_LABEL).map(|project| ("project", project.clone()));
    Stream {
        id: id_of(id),
        name: name.into(),
        service: service.into(),
        names: vec![service.into(), name.into()],
        labels: [("container", name.into())].into_iter().chain(project).collect(),
        ..Stream::default()
    }
}

fn logs_request(api: &Api, id: &str, window: Window, tail: Option<u64>) -> Request {
    let mut request = api.get(&format!("/containers/{}/logs", http::escape(id)));
    for flag in ["stdout", "stderr", "timestamps"] {
        request = request.query(flag, true);
    }
    let seconds = |time: Option<Nanos>| time.map(|time| (time / SECOND) as u64);
    for (key, value) in [("since", seconds(window.start)), ("until", seconds(window.end)), ("tail", tail)] {
        if let Some(value) = value {
            request = request.query(key, value);
        }
    }
    request
}

fn explain(status: u16) -> &'static str {
    match status {
        404 | 409 => "it was removed, or is being removed.",
        // Podman has no status of its own for this.
        500 | 501 => "the engine cannot read its logs. It can with the logging drivers json-file, local and journald.",
        _ => "the engine refused its logs.",
    }
}
