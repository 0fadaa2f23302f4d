//! The workload that a pod belongs to. Its owner's owner is told from the name, which spares a wider grant.

use serde::Deserialize;

/// Kubernetes makes the random parts of names from these.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub creation_timestamp: Option<String>,
    labels: Labels,
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
struct Labels {
    #[serde(rename = "pod-template-hash")]
    template_hash: Option<String>,
    #[serde(rename = "rollouts-pod-template-hash")]
    rollout_hash: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: bool,
}

impl Metadata {
    pub fn workload(&self, node: &str) -> &str {
        let controller = self.owner_references.iter().find(|owner| owner.controller);
        let Some(Owner { kind, name, .. }) = controller.or(self.owner_references.first()) else { return &self.name };
        match (kind.as_str(), self.labels.rollout_hash.as_ref().or(self.labels.template_hash.as_ref())) {
            ("ReplicaSet", Some(hash)) => without_suffix(name, |suffix| suffix == hash),
            // A static pod.
            ("Node", _) => self.name.strip_suffix(node).and_then(|name| name.strip_suffix('-')).unwrap_or(&self.name),
            _ => guess(kind, name),
        }
    }
}

/// For an object of which only the kind and the name are known.
pub fn guess<'a>(kind: &str, name: &'a str) -> &'a str {
    let is_generated = |suffix: &str| suffix.chars().all(|character| GENERATED.contains(character));
    let is_number = |suffix: &str| suffix.bytes().all(|byte| byte.is_ascii_digit());
    match kind {
        "ReplicaSet" => without_suffix(name, |suffix| (8..=10).contains(&suffix.len()) && is_generated(suffix)),
        // A CronJob adds the minute.
        "Job" => without_suffix(name, |suffix| suffix.len() == 8 && is_number(suffix)),
        "Pod" => match without_suffix(name, |suffix| suffix.len() == 5 && is_generated(suffix)) {
            owner if owner != name => guess("Job", guess("ReplicaSet", owner)),
            // A StatefulSet's.
            _ => without_suffix(name, is_number),
        },
        _ => name,
    }
}

fn without_suffix(name: &str, fits: impl Fn(&str) -> bool) -> &str {
    name.rsplit_once('-').filter(|(_, suffix)| fits(suffix)).map_or(name, |(rest, _)| rest)
}
