//! Picks the source of a call: the granted files, or an entry of the setting `sources`.

use std::path::Path;

use cubby_sdk::{Error, Result, call, command, output};

use crate::entries::Sizes;
use crate::settings::{Kind, Settings};
use crate::sources::files::{self, Files};
use crate::sources::opensearch::OpenSearch;
use crate::sources::{Source, docker, journal, kubernetes};

const FILES: &str = "files";

// Which source a call searches, and which it does not. A doc comment would be published.
#[output]
#[derive(Clone)]
pub struct Choice {
    pub source: String,
    pub other_sources: Vec<String>,
}

impl Choice {
    /// With no name, it is the files, unless none are granted.
    pub fn new(name: Option<&str>) -> Result<Self> {
        let Settings { sources, fallback_source, .. } = call::settings()?;
        let has_typed_paths = command::invocation().is_some_and(|invocation| invocation.has_paths);
        let granted = call::granted_paths();
        let is_granted = |path: &String| granted.iter().any(|granted| Path::new(&granted.path) == Path::new(path));
        let owner =
            sources.iter().find(|(_, source)| source.paths.iter().any(is_granted)).map(|(name, _)| name.clone());
        let mut names: Vec<String> = sources.into_keys().collect();
        if names.iter().any(|name| name.eq_ignore_ascii_case(FILES)) {
            return Err(Error::failed("The setting `sources`: \"files\" names the granted files. Pick another name."));
        }
        let has_files = names.is_empty() || !files::granted_paths().is_empty();
        names.insert(0, FILES.into());
        // A journal's folder that was typed stands for its source.
        let fallback = if has_typed_paths { &owner } else { &fallback_source };
        let fallback = names.iter().position(|name| Some(name) == fallback.as_ref());
        let default = if has_files { 0 } else { fallback.unwrap_or(1) };
        let find = |wanted: &str| {
            let exact = names.iter().position(|name| name == wanted);
            exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted))).ok_or_else(|| {
                Error::invalid_input(format!(
                    "source: there is no {wanted:?}. The sources are: {}. The user can add one with `cubby connect`.",
                    names.join(", ")
                ))
            })
        };
        let source = names.remove(name.map_or(Ok(default), find)?);
        if has_typed_paths && source != FILES && Some(&source) != owner.as_ref() {
            return Err(Error::invalid_input(format!(
                "source: {source:?} does not read the paths. Pass one or the other."
            )));
        }
        names.retain(|name| has_files || name != FILES);
        Ok(Self { source, other_sources: names })
    }

    /// The source that an entry's `index` is from: the one that starts it, or else a cluster.
    pub fn of_index(index: &str) -> Result<Self> {
        let Settings { sources, fallback_source, .. } = call::settings()?;
        let named = index.split_once('/').map(|(name, _)| name).filter(|name| sources.contains_key(*name));
        let is_cluster = |name: &&String| sources.get(*name).is_some_and(|source| source.r#type == Kind::Opensearch);
        let cluster = fallback_source.iter().chain(sources.keys()).find(is_cluster);
        Self::new(named.or(cluster.map(String::as_str)))
    }

    pub fn is_files(&self) -> bool {
        self.source == FILES
    }

    pub fn open(&self, timezone: Option<&str>) -> Result<Box<dyn Source>> {
        let (name, timezone) = (&self.source, timezone.map(String::from));
        let Some(source) = call::settings::<Settings>()?.sources.remove(name) else {
            return Ok(Box::new(Files::open(timezone, Sizes::default())?));
        };
        source.check(name)?;
        Ok(match source.r#type {
            Kind::Opensearch => Box::new(OpenSearch::open(name, source)?),
            Kind::Docker => Box::new(docker::open(name, &source, timezone)?),
            Kind::Journal => Box::new(journal::open(name, &source, timezone)?),
            Kind::Kubernetes => Box::new(kubernetes::open(name, &source, timezone)?),
        })
    }
}
