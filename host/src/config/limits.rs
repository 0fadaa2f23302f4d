//! What one plugin may use.

use std::time::Duration;

use super::PluginConfig;

const MIB: u64 = 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// For one call, waiting in host calls included.
    pub timeout: Duration,
    /// How long an instance with state is kept without a call.
    pub idle_timeout: Duration,
    /// For all of one call's memories and tables, its pieces' too.
    pub memory: u64,
    pub result_size: u64,
    /// For the plugin's own file.
    pub file_size: u64,
    /// For what one call writes to files.
    pub write_size: u64,
    /// For the plugin's key-value store.
    pub store_size: u64,
    /// How many of its calls run at once.
    pub concurrency: usize,
}

impl Limits {
    /// The most that `concurrency` can be set to.
    pub const MAX_CONCURRENCY: usize = 32;

    pub fn of(config: &PluginConfig) -> Self {
        Self {
            timeout: config.timeout.unwrap_or(Duration::from_secs(30)),
            idle_timeout: config.idle_timeout.unwrap_or(Duration::from_mins(30)),
            memory: config.memory.unwrap_or(256 * MIB),
            result_size: config.result_size.unwrap_or(MIB),
            file_size: config.file_size.unwrap_or(128 * MIB),
            write_size: config.write_size.unwrap_or(256 * MIB),
            store_size: config.store_size.unwrap_or(64 * MIB),
            concurrency: config.concurrency.unwrap_or(8),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::of(&PluginConfig::default())
    }
}
