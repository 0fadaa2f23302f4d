//! The `.mcpb` bundle for Claude Desktop. `mcpb pack` validates its manifest.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::Tool;
use super::platform::System;
use super::release::{AUTHOR, Release};
use super::stage::{EXECUTABLE, Stage};

/// Some versions of Claude Desktop drop the executable bit when they unpack a bundle.
const MAKE_EXECUTABLE_AND_RUN: &str = r#"[ -x "$0" ] || chmod u+x "$0"; exec "$0" "$@""#;

pub fn pack(release: &Release, mcpb: &Tool, out: &Path) -> Result<()> {
    let binary = format!("server/{}", release.platform.binary_name());
    let stage = Stage::new()?;
    stage.copy(&binary, &release.binary, EXECUTABLE)?;
    stage.write_json("manifest.json", &manifest(release, &binary))?;
    stage.add_readme_and_licenses()?;
    let file = out.join(format!("{}-{}-{}.mcpb", release.name, release.platform.node_name(), release.version));
    mcpb.run(|mcpb| mcpb.arg("pack").arg(stage.path()).arg(file))
}

fn manifest(release: &Release, binary: &str) -> Value {
    json!({
        "manifest_version": "0.3",
        "name": release.name,
        "display_name": "Cubby",
        "version": release.version,
        "description": release.description,
        "author": { "name": AUTHOR },
        "license": release.license,
        "keywords": release.keywords,
        "compatibility": { "platforms": [release.platform.node_os()] },
        "server": { "type": "binary", "entry_point": binary, "mcp_config": command(release, binary) },
        "tools_generated": true,
        "prompts_generated": true,
        "user_config": {
            "log_folders": {
                "type": "directory",
                "title": "Log folders",
                "description": "Cubby's log tools can read the files in these folders. They cannot change them.",
                "multiple": true,
                "required": false,
                // With no default, an unset value would reach Cubby as the text `${user_config.log_folders}`.
                "default": [],
            },
        },
    })
}

fn command(release: &Release, binary: &str) -> Value {
    let binary = format!("${{__dirname}}/{binary}");
    // The list is replaced by its items, of which there may be none.
    let serve = ["serve", "--logs-list", "${user_config.log_folders}"];
    if release.platform.system == System::Windows {
        return json!({ "command": binary, "args": serve });
    }
    let args = [["-c", MAKE_EXECUTABLE_AND_RUN, &binary], serve].concat();
    json!({ "command": "/bin/sh", "args": args })
}
