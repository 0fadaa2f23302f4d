//! What every package says about Cubby, taken from Cargo.toml.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::platform::Platform;
use crate::{root, sources};

pub const AUTHOR: &str = "The Cubby authors";

pub struct Release {
    pub name: String,
    pub version: &'static str,
    pub license: &'static str,
    pub description: String,
    pub keywords: Vec<String>,
    pub platform: &'static Platform,
    pub binary: PathBuf,
}

impl Release {
    pub fn new(platform: &'static Platform, binary: PathBuf) -> Result<Self> {
        ensure!(binary.is_file(), "there is no binary at {}", binary.display());
        let manifest = sources::read_toml(&root().join("Cargo.toml"))?;
        let package = &manifest["package"];
        let text = |key: &str| package[key].as_str().map(str::to_owned).with_context(|| format!("{key} is no string"));
        let keywords = package["keywords"].as_array().into_iter().flatten().filter_map(|word| word.as_str());
        Ok(Self {
            name: text("name")?,
            // xtask inherits these two from the workspace, as Cubby does.
            version: env!("CARGO_PKG_VERSION"),
            license: env!("CARGO_PKG_LICENSE"),
            description: text("description")?,
            keywords: keywords.map(str::to_owned).collect(),
            platform,
            binary,
        })
    }
}
