//! Shares the process's file descriptors among calls.

use std::sync::LazyLock;

const MAX_OPEN_FILES: usize = 256;
#[cfg(unix)]
/// Left for connections, plugins' stores and the host's own files.
const SPARE_DESCRIPTORS: usize = 2048;

/// Raises the process's descriptor limit, once, and returns the share of it that one call may hold.
pub fn claim_descriptors() -> usize {
    static SHARE: LazyLock<usize> = LazyLock::new(raise_limit);
    *SHARE
}

#[cfg(unix)]
fn raise_limit() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    use crate::sandbox::limits::{MAX_CALLS, MAX_IDLE_INSTANCES};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    // An instance with state may keep files open between calls. Few do, so the share is not cut for them.
    let wanted = ((MAX_CALLS + MAX_IDLE_INSTANCES) * MAX_OPEN_FILES + SPARE_DESCRIPTORS) as u64;
    // macOS reports no maximum, yet may refuse more than 10,240.
    let raised = [wanted, 10_240].map(|limit| limit.min(maximum.unwrap_or(u64::MAX))).into_iter().find(|&limit| {
        current.is_none_or(|current| current >= limit)
            || setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum }).is_ok()
    });
    let limit = raised.or(current).unwrap_or(wanted) as usize;
    (limit.saturating_sub(SPARE_DESCRIPTORS.min(limit / 2)) / MAX_CALLS).clamp(4, MAX_OPEN_FILES)
}

#[cfg(not(unix))]
fn raise_limit() -> usize {
    MAX_OPEN_FILES
}
