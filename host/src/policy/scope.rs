//! The hosts that a request for `http` or for a `secret` speaks of.

use serde_json::{Map, Value};
use url::Url;

use super::{HostPattern, Origin, sockets};
use crate::model::AccessRequest;

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// Whichever the user grants.
    Picked,
    Only(HostPattern),
    /// None, for this reason.
    Invalid(String),
}

impl Scope {
    /// A setting that the user has not set leaves the choice to the request's `host`, or else to the user.
    pub fn of(request: &AccessRequest, settings: &Map<String, Value>) -> Self {
        let setting = request.detail("setting").and_then(|name| Some((name, settings.get(name)?)));
        match (setting, request.detail("host")) {
            (Some((name, value)), _) => match value.as_str().and_then(Self::host_in_setting) {
                Some(origin) => Self::Only(origin.into()),
                None => Self::Invalid(format!("the URL in its setting {name}, which is not a valid URL")),
            },
            (None, Some(host)) => host.parse().map_or_else(|_| Self::Invalid("a malformed host".into()), Self::Only),
            (None, None) => Self::Picked,
        }
    }

    pub fn host_in_setting(text: &str) -> Option<Origin> {
        if let Some(path) = sockets::written_path(text) {
            return Origin::of_socket(path).ok();
        }
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        Origin::of(&url.ok()?)
    }

    pub fn overlaps(&self, pattern: &HostPattern) -> bool {
        match self {
            Self::Picked => true,
            Self::Only(asked) => asked.overlaps(pattern),
            Self::Invalid(_) => false,
        }
    }

    pub(super) fn covers(&self, pattern: &HostPattern) -> bool {
        match self {
            Self::Picked => true,
            Self::Only(asked) => asked.covers(pattern),
            Self::Invalid(_) => false,
        }
    }

    pub(super) fn includes(&self, origin: &Origin) -> bool {
        self.overlaps(&origin.clone().into())
    }
}
