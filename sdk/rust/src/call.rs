//! What the running call can learn and report. None of it needs a grant.

use std::time::Duration;

use serde::de::DeserializeOwned;

pub use crate::bindings::imports::cubby::plugin::call::{GrantedPath, LogLevel};
pub use crate::bindings::imports::cubby::plugin::hosts::GrantedHost;
use crate::host::call as host;
use crate::{Error, Result};

/// How long until Cubby stops this call. Check it in long loops, and return what you have.
pub fn time_left() -> Duration {
    Duration::from_millis(host::time_left())
}

/// The largest result that Cubby accepts, in bytes.
pub fn result_limit() -> usize {
    usize::try_from(host::result_limit()).unwrap_or(usize::MAX)
}

/// The folders and files that this call may open.
pub fn granted_paths() -> Vec<GrantedPath> {
    host::granted_paths()
}

/// The hosts that the user granted. `configure` may ask too, and then runs again when they change.
pub fn granted_hosts() -> Vec<GrantedHost> {
    crate::host::hosts::granted()
}

/// The machine's IANA time zone, such as `Asia/Shanghai`.
pub fn time_zone() -> String {
    host::time_zone()
}

/// The width in columns, if the result is printed to a terminal for a person.
pub fn terminal_width() -> Option<usize> {
    host::terminal_width().map(|width| width as usize)
}

/// Whether this instance lives on after the call. See [`Access::state`](crate::Access::state).
pub fn has_state() -> bool {
    host::has_state()
}

/// The plugin's settings from the user's config. `T` is the type exported as `settings`.
pub fn settings<T: DeserializeOwned>() -> Result<T> {
    serde_json::from_str(&host::settings())
        .map_err(|error| Error::failed(format!("The plugin's settings in config.toml are not valid: {error}")))
}

/// Reports progress. `done` must grow from one report to the next.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    host::progress(done, total, message);
}

/// Logs to the client.
pub fn log(level: LogLevel, message: &str) {
    host::log(level, message);
}

/// Tells clients to list the tools again.
pub fn tools_changed() {
    host::list_changed("tools");
}

/// Tells clients to list the prompts again.
pub fn prompts_changed() {
    host::list_changed("prompts");
}

/// Tells clients to list the resources again.
pub fn resources_changed() {
    host::list_changed("resources");
}

/// Tells the subscribers of one of this plugin's resources that it changed.
pub fn resource_changed(uri: &str) {
    host::resource_changed(uri);
}
