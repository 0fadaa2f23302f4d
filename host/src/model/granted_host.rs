//! A grant of a host, as the WIT's `hosts` tells it to the plugin.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct GrantedHost {
    pub origin: String,
    pub allow: Vec<String>,
}
