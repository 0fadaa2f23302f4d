//! Picks the source of a call: the granted files, or a cluster from the setting `sources`.

use cubby_sdk::{Error, Result, call, output};

use crate::entries::Sizes;
use crate::settings::Settings;
use crate::sources::Source;
use crate::sources::files::Files;
use crate::sources::opensearch::OpenSearch;

const FILES: &str = "files";

// Which source a call searches, and which it does not. A doc comment would be published.
#[output]
#[derive(Clone)]
pub struct Choice {
    pub source: String,
    pub other_sources: Vec<String>,
}

impl Choice {
    /// With no name, it is the files, unless none are granted or the call `needs_cluster`.
    pub fn new(name: Option<&str>, needs_cluster: bool) -> Result<Self> {
        let mut names: Vec<String> = call::settings::<Settings>()?.sources.into_keys().collect();
        if names.iter().any(|name| name.eq_ignore_ascii_case(FILES)) {
            return Err(Error::failed("The setting `sources`: \"files\" names the granted files. Pick another name."));
        }
        let has_files = names.is_empty() || !call::granted_paths().is_empty();
        let default = usize::from(!names.is_empty() && (needs_cluster || !has_files));
        names.insert(0, FILES.into());
        let find = |wanted: &str| {
            let exact = names.iter().position(|name| name == wanted);
            exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted))).ok_or_else(|| {
                Error::invalid_input(format!("source: there is no {wanted:?}. The sources are: {}.", names.join(", ")))
            })
        };
        let source = names.remove(name.map_or(Ok(default), find)?);
        names.retain(|name| has_files || name != FILES);
        Ok(Self { source, other_sources: names })
    }

    pub fn is_files(&self) -> bool {
        self.source == FILES
    }

    pub fn open(&self, timezone: Option<&str>) -> Result<Box<dyn Source>> {
        Ok(match call::settings::<Settings>()?.sources.remove(&self.source) {
            Some(cluster) => Box::new(OpenSearch::open(&self.source, cluster)?),
            None => Box::new(Files::open(timezone.map(Into::into), Sizes::default())?),
        })
    }
}
