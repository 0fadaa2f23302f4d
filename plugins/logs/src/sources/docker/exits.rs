//! Containers' exits and OOM kills, from the engine's events. Docker keeps only its last few, so the list stands in.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::Labels;
use crate::level::Level;
use crate::sources::scan::Deadline;
use crate::sources::streams::{Api, ApiError, BlindSpot, Notice};
use crate::time::{self, DAY, HOUR, MINUTE, Nanos, SECOND};

/// Podman 4 knows `die` only by its own name.
const FILTERS: &str = r#"{"type":["container"],"event":["die","died","oom"]}"#;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    actor: Actor,
    #[serde(rename = "timeNano")]
    time: Nanos,
}

#[derive(Deserialize)]
struct Actor {
    #[serde(rename = "ID")]
    id: String,
    #[serde(rename = "Attributes")]
    attributes: Option<Labels>,
}

/// What the events say of one container.
#[derive(Default)]
pub struct History {
    /// Its labels, and its `name`.
    pub attributes: Labels,
    pub notices: Vec<Notice>,
    pub has_exit: bool,
}

/// By the container's id.
type Histories = BTreeMap<String, History>;

/// Docker waits for `until` by its own clock, which in a virtual machine may be behind. `date` is its header's.
pub fn from_docker(api: &Api, date: Option<&str>, deadline: Deadline) -> Result<Histories, ApiError> {
    let date = date.and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
    let latest = date.map_or(Nanos::MAX, |date| time::from_timestamp(date.timestamp()).saturating_add(SECOND));
    let until = time::now().min(latest);
    fetch(api, ("until", &format!("{}.{:09}", until / SECOND, until % SECOND)), deadline)
}

/// With an `until` that has passed, Podman stops before it has sent anything.
pub fn from_podman(api: &Api, deadline: Deadline) -> Result<Histories, ApiError> {
    fetch(api, ("stream", "false"), deadline)
}

/// `ending` is the parameter that makes the engine stop at the present.
fn fetch(api: &Api, ending: (&str, &str), deadline: Deadline) -> Result<Histories, ApiError> {
    let request = api.get("/events").query("since", 1).query("filters", FILTERS).query(ending.0, ending.1);
    let response = api.send(&request, deadline.time_left() / 2)?;
    let mut histories = Histories::new();
    for event in serde_json::Deserializer::from_slice(&response.body).into_iter::<Event>() {
        let Event { action, actor, time } = event.map_err(|_| ApiError::Foreign)?;
        let attributes = actor.attributes.unwrap_or_default();
        let code = ["exitCode", "containerExitCode"].iter().find_map(|key| attributes.get(*key)?.parse().ok());
        let notice = match action.as_str() {
            "oom" => Notice::new(time, Level::Fatal, "Container ran out of memory (OOM kill)", json!({"event": "oom"})),
            "die" | "died" => exit_notice(time, code.unwrap_or(0), ""),
            _ => continue,
        };
        let history = histories.entry(actor.id).or_default();
        history.has_exit |= action != "oom";
        history.notices.insert(history.notices.partition_point(|other| other.time <= time), notice);
        history.attributes = attributes;
    }
    Ok(histories)
}

fn exit_notice(time: Nanos, code: i64, remark: &str) -> Notice {
    let (level, meaning) = Notice::of_exit_code(code);
    let message = format!("Container exited with code {code}{meaning}{remark}");
    Notice::new(time, level, &message, json!({"event": "exit", "exit_code": code}))
}

/// An exit as the list gives it.
pub struct Listed {
    code: i64,
    /// It is rounded down, so that it seldom changes from call to call.
    earliest: Nanos,
    latest: Nanos,
}

impl Listed {
    /// Reads such as "Exited (3) 2 hours ago" and "Restarting (1) About a minute ago".
    pub fn parse(status: &str, now: Nanos) -> Option<Self> {
        let rest = status.strip_prefix("Exited (").or_else(|| status.strip_prefix("Restarting ("))?;
        let (code, age) = rest.split_once(')')?;
        let units = [("second", SECOND), ("minute", MINUTE), ("hour", HOUR), ("day", DAY), ("week", 7 * DAY)];
        let mut units = units.into_iter().chain([("month", 30 * DAY), ("year", 365 * DAY)]);
        let (_, unit) = units.find(|(name, _)| age.contains(name))?;
        let count: u32 = age.split_whitespace().next()?.parse().unwrap_or(1);
        let earliest = now.saturating_sub((Nanos::from(count) + 1).saturating_mul(unit)).max(0);
        // The engine rounds hours, and cuts the other units short.
        let latest = now.saturating_sub(Nanos::from(count).saturating_mul(unit)).saturating_add(unit.min(HOUR) / 2);
        Some(Self { code: code.parse().ok()?, earliest: earliest - earliest % unit.min(DAY), latest })
    }

    pub fn notice(&self, last_line: Option<Nanos>) -> (Notice, BlindSpot) {
        let time = last_line.map_or(self.earliest, |last| last.max(self.earliest));
        let (first, last) = (time::show(time), time::show(self.latest.max(time)));
        let reason =
            format!("it exited with code {} between {first} and {last}. The engine has forgotten when.", self.code);
        let blind_spot = BlindSpot { span: (time, self.latest.max(time)), notice: Some(time), reason };
        (Notice { is_undated: true, ..exit_notice(time, self.code, ", at this time or later") }, blind_spot)
    }
}
