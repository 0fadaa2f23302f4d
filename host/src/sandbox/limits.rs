//! The limits that no config changes.

use crate::config::Limits;

/// Twice what one plugin can be allowed, so that none takes every slot.
pub const MAX_CALLS: usize = 2 * Limits::MAX_CONCURRENCY;
/// For each plugin.
pub const MAX_WAITING: usize = 256;
/// Each call can run one piece at a time. Pieces beyond that share these.
pub const MAX_EXTRA_PIECES: usize = 15;
/// Instances with state that wait for their next call.
pub const MAX_IDLE_INSTANCES: usize = 64;
pub const MAX_INSTANCES: usize = 2 * MAX_CALLS + MAX_EXTRA_PIECES + MAX_IDLE_INSTANCES;

pub const MAX_CORE_INSTANCES: u32 = 256;
pub const MAX_MEMORIES: u32 = 8;
pub const MAX_TABLES: u32 = 16;
pub const MAX_TABLE_ELEMENTS: usize = 250_000;
/// Streams, files, timers and the like that one instance may hold.
pub const MAX_HANDLES: usize = 4096;
/// Of a guest's backtrace.
pub const MAX_FRAMES: usize = 48;
