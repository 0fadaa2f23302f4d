//! Events as notices, in one stream for each object that they are about.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::pods::Pod;
use super::workload::{self, Metadata};
use crate::level::Level;
use crate::sources::streams::{BlindSpot, Notice, Stream, id_of, quote};
use crate::time::{self, Nanos};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    metadata: Metadata,
    involved_object: Object,
    r#type: String,
    reason: String,
    message: String,
    count: Option<u64>,
    series: Option<Series>,
    last_timestamp: Option<String>,
    event_time: Option<String>,
    first_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Object {
    kind: String,
    name: String,
    /// Such as `spec.containers{app}`.
    field_path: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    count: Option<u64>,
    last_observed_time: Option<String>,
}

impl Event {
    /// Kubernetes has only Normal and Warning, but a search for errors should find what stops a pod from running.
    fn level(&self) -> Level {
        let reason = self.reason.as_str();
        if self.r#type != "Warning" {
            Level::Info
        } else if reason.contains("OOM") {
            Level::Fatal
        } else if reason.contains("Failed") || reason.starts_with("BackOff") || reason == "Evicted" {
            Level::Error
        } else {
            Level::Warn
        }
    }

    /// One that was repeated is one entry, at its last time.
    fn notice(&self) -> Option<Notice> {
        let in_series = self.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
        let others = [&self.last_timestamp, &self.event_time, &self.first_timestamp, &self.metadata.creation_timestamp];
        let time = time::parse(in_series.or_else(|| others.into_iter().flatten().next())?.as_bytes())?;
        let count = self.series.as_ref().and_then(|series| series.count).or(self.count).filter(|count| *count > 1);
        let container = self.involved_object.field_path.split(['{', '}']).nth(1);
        let first_seen = self.first_seen().filter(|first| *first < time).map(time::show);
        let fields = json!({"event": self.reason, "count": count, "first_seen": first_seen, "container": container});
        Some(Notice::new(time, self.level(), &format!("{}: {}", self.reason, self.message), fields))
    }

    fn first_seen(&self) -> Option<Nanos> {
        time::parse(self.first_timestamp.as_ref().or(self.event_time.as_ref())?.as_bytes())
    }

    /// Its earlier occurrences, of which the last was at `last`.
    fn repeats(&self, last: Nanos) -> Option<BlindSpot> {
        let first = self.first_seen().filter(|first| *first < last)?;
        let reason = format!(
            "the Event {} was repeated from {} to {}, and has an entry only at its last time.",
            quote(self.reason.as_bytes()),
            time::show(first),
            time::show(last)
        );
        Some(BlindSpot { span: (first, last), notice: Some(last), reason })
    }
}

pub fn streams(mut events: Vec<Event>, pods: &[Pod]) -> Vec<Stream> {
    let pods: BTreeMap<_, _> = pods.iter().map(|pod| ((&pod.metadata.namespace, &pod.metadata.name), pod)).collect();
    // An Event's name ends in the time when it was made, which orders those of one second.
    events.sort_by(|left, right| left.metadata.name.cmp(&right.metadata.name));
    let mut streams = BTreeMap::<String, Stream>::new();
    for event in &events {
        let (namespace, Object { kind, name, .. }) = (&event.metadata.namespace, &event.involved_object);
        let path = format!("{namespace}/{}/{name}", kind.to_lowercase());
        let stream = streams.entry(path).or_insert_with_key(|path| {
            let pod = pods.get(&(namespace, name)).filter(|_| kind == "Pod");
            let service = pod.map_or_else(|| workload::guess(kind, name), |pod| pod.workload());
            let mut labels = vec![("namespace", namespace.clone())];
            if kind == "Pod" {
                labels.push(("pod", name.clone()));
            }
            let names = vec![service.into(), name.clone()];
            Stream { id: id_of(path), name: path.clone(), service: service.into(), names, labels, ..Stream::default() }
        });
        if let Some(notice) = event.notice() {
            stream.blind_spots.extend(event.repeats(notice.time));
            stream.notices.push(notice);
        }
    }
    for stream in streams.values_mut() {
        stream.notices.sort_by_key(|notice| notice.time);
    }
    streams.into_values().collect()
}
