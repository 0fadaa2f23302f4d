//! A pod's streams: one for the present run of each container, and one for the run before.

use cubby_sdk::http::escape;
use serde::Deserialize;
use serde_json::json;

use super::workload::Metadata;
use crate::level::Level;
use crate::sources::streams::{BlindSpot, Notice, Stream, id_of};
use crate::time::{self, Nanos, SECOND};

/// Only what is needed is kept, and none of the spec but its node.
#[derive(Deserialize)]
pub struct Pod {
    pub metadata: Metadata,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
    ephemeral_container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    restart_count: u32,
    state: State,
    last_state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    running: Option<Running>,
    terminated: Option<Ending>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Running {
    started_at: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ending {
    exit_code: i64,
    reason: Option<String>,
    message: Option<String>,
    started_at: Option<String>,
    finished_at: Option<String>,
    #[serde(rename = "containerID")]
    container_id: Option<String>,
}

struct Run<'a> {
    /// Counted from 0.
    number: u32,
    is_previous: bool,
    started: Option<Nanos>,
    ending: Option<&'a Ending>,
}

fn parse_time(stamp: &Option<String>) -> Option<Nanos> {
    time::parse(stamp.as_ref()?.as_bytes())
}

impl Pod {
    pub fn workload(&self) -> &str {
        self.metadata.workload(&self.spec.node_name)
    }

    fn containers(&self) -> impl Iterator<Item = &Container> {
        let status = &self.status;
        status
            .init_container_statuses
            .iter()
            .chain(&status.container_statuses)
            .chain(&status.ephemeral_container_statuses)
    }

    pub fn is_troubled(&self) -> bool {
        let has_failed =
            |container: &Container| container.state.terminated.as_ref().is_some_and(|end| end.exit_code != 0);
        self.containers().any(|container| container.last_state.terminated.is_some() || has_failed(container))
    }

    pub fn streams(&self) -> Vec<Stream> {
        let mut streams = Vec::new();
        for container in self.containers() {
            let runs = container.runs();
            streams.extend(runs.iter().map(|run| self.stream(container, run)));
            if let Some((oldest, stream)) = runs.last().filter(|run| run.number > 0).zip(streams.last_mut()) {
                let created = parse_time(&self.metadata.creation_timestamp).unwrap_or(0);
                let end = oldest.started.or(stream.ended).unwrap_or(Nanos::MAX);
                let reason = "its container ran before this, and Kubernetes keeps the logs of only the last two runs.";
                stream.blind_spots.push(BlindSpot {
                    span: (created.min(end), end),
                    notice: None,
                    reason: reason.into(),
                });
            }
        }
        streams
    }

    fn stream(&self, container: &Container, run: &Run) -> Stream {
        let Metadata { namespace, name: pod, uid, .. } = &self.metadata;
        let name = &container.name;
        let address = format!(
            "/api/v1/namespaces/{}/pods/{}/log?container={}&previous={}",
            escape(namespace),
            escape(pod),
            escape(name),
            run.is_previous
        );
        let ended = run.ending.and_then(Ending::time);
        // A container that was lost, as with its node, has no time for its end.
        let time = ended.or(run.started).or_else(|| parse_time(&self.metadata.creation_timestamp));
        let notice = run
            .ending
            .zip(time)
            .map(|(ending, time)| Notice { is_undated: ended.is_none(), ..ending.notice(name, time) });
        let blind_spot = notice.as_ref().filter(|notice| notice.is_undated).map(|notice| BlindSpot {
            span: (notice.time, Nanos::MAX),
            notice: Some(notice.time),
            reason: format!("it ended after {}, and Kubernetes does not know when.", time::show(notice.time)),
        });
        let labels = [("namespace", namespace), ("pod", pod), ("container", name), ("node", &self.spec.node_name)];
        Stream {
            id: id_of(&format!("{uid}/{name}/{}", run.number)),
            name: format!("{namespace}/{pod}/{name}/{}", run.number),
            service: self.workload().into(),
            names: vec![self.workload().into(), pod.clone(), name.clone()],
            labels: labels.into_iter().map(|(key, value)| (key, value.clone())).collect(),
            address: Some(address),
            has_stopped: run.ending.is_some(),
            started: run.started,
            ended,
            notices: notice.into_iter().collect(),
            blind_spots: blind_spot.into_iter().collect(),
        }
    }
}

impl Container {
    fn runs(&self) -> Vec<Run<'_>> {
        let (ending, earlier) = (self.state.terminated.as_ref(), self.last_state.terminated.as_ref());
        let has_started = self.state.running.is_some() || ending.is_some();
        let mut runs = Vec::new();
        // While it waits to be restarted, a kubelet gives the run that ended as both the present and the previous.
        if has_started {
            let stamp = self.state.running.as_ref().map(|running| &running.started_at);
            let started = stamp.or(ending.map(|ending| &ending.started_at)).and_then(parse_time);
            runs.push(Run { number: self.restart_count, is_previous: false, started, ending });
        }
        let number = self.restart_count.checked_sub(has_started.into());
        if let Some((number, earlier)) = number.zip(earlier) {
            let is_same =
                earlier.container_id.is_some() && ending.is_some_and(|end| end.container_id == earlier.container_id);
            if !is_same {
                runs.push(Run {
                    number,
                    is_previous: true,
                    started: parse_time(&earlier.started_at),
                    ending: Some(earlier),
                });
            }
        }
        runs
    }
}

impl Ending {
    /// It is given to the second, and must follow the lines of that second.
    fn time(&self) -> Option<Nanos> {
        Some(parse_time(&self.finished_at)?.saturating_add(SECOND - SECOND / 1000))
    }

    fn notice(&self, container: &str, time: Nanos) -> Notice {
        let code = self.exit_code;
        let (level, meaning) = match self.reason.as_deref() {
            Some("OOMKilled") => (Level::Fatal, " (OOMKilled: it ran out of memory)"),
            _ => Notice::of_exit_code(code),
        };
        let fields = json!({"event": "exit", "exit_code": code, "reason": self.reason, "detail": self.message});
        Notice::new(time, level, &format!("Container {container} exited with code {code}{meaning}"), fields)
    }
}
