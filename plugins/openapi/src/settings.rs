//! What the user can set.

use std::collections::BTreeMap;

use cubby_sdk::arguments;

pub const BASE_URL: &str = "base_url";

#[arguments]
pub struct Settings {
    /// The API's address, with its base path. By default it is the granted host with the document's base path.
    pub base_url: Option<String>,
    /// Values for the variables in the document's server addresses.
    #[serde(default)]
    pub server_variables: BTreeMap<String, String>,
    /// Offer only the operations with these tags, and those that `paths` names.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Offer only the operations at or below these paths, and those that `tags` names. A * is one segment.
    #[serde(default)]
    pub paths: Vec<String>,
    /// With more operations than this, three tools search, describe and call them.
    #[serde(default = "default_max_tools")]
    #[schemars(range(max = 200))]
    pub max_tools: usize,
    /// A reply of more bytes than this is shortened.
    #[serde(default = "default_reply_size")]
    #[schemars(range(min = 1000))]
    pub reply_size: usize,
}

fn default_max_tools() -> usize {
    30
}

fn default_reply_size() -> usize {
    20_000
}
