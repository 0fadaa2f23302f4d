//! Lists the paths that no grant may reach.

use std::path::Path;

use crate::config::{Config, Options};
use crate::editors::clients::{self, Client};
use crate::policy::Protected;

pub fn protected_paths(options: &Options, config: &Config) -> Protected {
    let mut protected = Protected::default();
    protected.guard(options.home.root(), "Cubby's own folder");
    protected.guard(&options.home.data(), "plugins' data");
    protected.guard(&options.home.cache(), "Cubby's cache");
    protected.guard(&options.home.config(), "Cubby's config");
    protected.guard(&options.config_file, "Cubby's config");
    for source in config.secret_sources() {
        protected.guard_secret(source);
    }
    let hosts = config.plugins.values().flat_map(|plugin| &plugin.hosts);
    for file in hosts.filter_map(|grant| grant.ca_file.as_ref()) {
        protected.guard_ca(file);
    }
    for file in &options.secret_files {
        protected.guard(file, "a secret's file");
    }
    if cfg!(unix) {
        protected.guard(Path::new("/proc"), "the system's processes");
        protected.guard(Path::new("/dev"), "the system's devices");
    }
    if cfg!(target_os = "macos") {
        for prefix in ["/.nofollow", "/.resolve", "/.vol"] {
            protected.guard(Path::new(prefix), "a system folder that leads to every file");
        }
    }
    if let Ok(binary) = std::env::current_exe() {
        protected.guard_writes(&binary, "Cubby's binary");
    }
    for folder in &options.plugin_folders {
        protected.guard_writes(folder, "a plugins folder");
    }
    guard_clients(&mut protected);
    protected
}

/// A client runs whatever command these files name, so a plugin must never be able to write one.
fn guard_clients(protected: &mut Protected) {
    for client in Client::all() {
        for file in client.possible_user_files() {
            protected.guard_client_config(&file);
        }
        if let Some(file) = client.setup().project_file {
            protected.guard_project_config(file);
        }
    }
    for file in clients::other_user_files() {
        protected.guard_client_file(file);
    }
    for file in clients::other_project_files() {
        protected.guard_project_file(file);
    }
}
