//! The plugins that the config disables. They are not loaded, so only records say what their tools are.

use super::naming::plain;
use crate::audit;
use crate::config::{Config, Options};
use crate::install::bundled::Bundled;
use crate::install::is_bundled;
use crate::model::{DisabledPlugin, Manifest};

/// Those that would load if they were enabled.
pub fn list(options: &Options, config: &Config) -> Vec<DisabledPlugin> {
    let mut disabled = Vec::new();
    for (name, table) in &config.plugins {
        let is_selected = options.only.is_empty() || options.only.contains(name);
        let is_excluded = !options.bundled && is_bundled(name) && !table.replace;
        if table.enabled == Some(false) && is_selected && !is_excluded {
            let enable_command = options.command(&["enable", name], None);
            disabled.push(DisabledPlugin { name: name.clone(), enable_command });
        }
    }
    disabled
}

/// The error for a call to a tool that a disabled plugin is known to have.
pub fn explain_tool(tool: &str, options: &Options, config: &Config) -> Option<String> {
    let has_tool = |plugin: &DisabledPlugin| {
        let table = config.plugin(&plugin.name);
        let tools = last_manifest(&plugin.name, options, config).map(|manifest| manifest.tools).unwrap_or_default();
        tools.iter().any(|own| {
            let served = format!("{}{}", table.prefix, own.name);
            plain(&served) == tool || plain(&format!("{}_{served}", plugin.name)) == tool
        })
    };
    let DisabledPlugin { name, enable_command } = list(options, config).into_iter().find(has_tool)?;
    Some(format!(
        "The tool {tool} belongs to the plugin {name}, which is disabled. The user can enable it with: {enable_command}"
    ))
}

fn last_manifest(name: &str, options: &Options, config: &Config) -> Option<Manifest> {
    match Bundled::find(name).filter(|_| !config.plugin(name).replace) {
        Some(bundled) => bundled.recorded_manifest(),
        None => audit::latest_manifest(&options.home.audit(), name),
    }
}
