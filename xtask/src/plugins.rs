//! Builds the plugins that are kept in git, and records what each was built from.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::{node_runtime, root, sources};

pub(crate) const TARGET: &str = "wasm32-wasip2";

/// Each folder of plugin crates, and where their built files go.
const FAMILIES: [(&str, &str); 2] = [("plugins", "plugins/dist"), ("tests/fixtures/plugins", "tests/fixtures")];

pub struct Plugin {
    pub name: String,
    package: String,
    output: PathBuf,
    sources_digest: String,
}

impl Plugin {
    /// Reads a crate's manifest. Only a `cdylib` is a plugin.
    fn find(folder: &Path, output_folder: &Path) -> Result<Option<Self>> {
        let manifest_path = folder.join("Cargo.toml");
        if !manifest_path.exists() {
            return Ok(None);
        }
        let manifest = sources::read_toml(&manifest_path)?;
        let item = |keys: &[&str]| keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key));
        let strings = |keys: &[&str]| -> Vec<String> {
            let list = item(keys).and_then(|item| item.as_array());
            list.into_iter().flatten().filter_map(|value| value.as_str().map(str::to_owned)).collect()
        };
        if !strings(&["lib", "crate-type"]).iter().any(|kind| kind == "cdylib") {
            return Ok(None);
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let package = manifest["package"]["name"].as_str().context("a package has no name")?.to_owned();
        let sources_digest =
            sources::digest(folder, &package, &strings(&["package", "metadata", "xtask", "includes"]))?;
        let mut output_folder = output_folder.to_owned();
        if let Some(subfolder) = item(&["package", "metadata", "xtask", "folder"]).and_then(|item| item.as_str()) {
            output_folder.push(subfolder);
        }
        Ok(Some(Self { output: output_folder.join(format!("{name}.wasm")), name, package, sources_digest }))
    }

    fn record_path(&self) -> PathBuf {
        self.output.with_extension("sources")
    }

    pub fn is_stale(&self) -> bool {
        !self.output.exists()
            || !fs::read_to_string(self.record_path()).is_ok_and(|text| text.trim() == self.sources_digest)
    }

    /// One package at a time, so that no plugin gets the features that another turned on.
    fn build(&self) -> Result<()> {
        let status = crate::cargo()
            .args(["build", "--profile", "plugin", "--target", TARGET, "--package", &self.package])
            .env("CARGO_ENCODED_RUSTFLAGS", rust_flags()?.join("\x1f"))
            .status()?;
        ensure!(status.success(), "{} did not build. It needs `rustup target add {TARGET}`.", self.name);
        let built = crate::target_folder()
            .join(TARGET)
            .join("plugin")
            .join(self.package.replace('-', "_"))
            .with_extension("wasm");
        let mut bytes = fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
        erase_registries(&mut bytes)?;
        fs::write(&self.output, &bytes)?;
        fs::write(self.record_path(), format!("{}\n", self.sources_digest))?;
        eprintln!("{}: {} KiB", self.output.strip_prefix(root())?.display(), bytes.len() / 1024);
        Ok(())
    }
}

/// The folders that crates' sources are unpacked in.
pub(crate) fn registries() -> Result<Vec<String>> {
    let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo"))).context("no home folder")?;
    let folders = fs::read_dir(cargo_home.join("registry/src"))?.map(|entry| Ok(entry?.path().display().to_string()));
    folders.collect()
}

/// Panic messages hold source paths, so the folders of the machine that builds are renamed.
pub(crate) fn rust_flags() -> Result<Vec<String>> {
    let mut flags: Vec<String> =
        registries()?.iter().map(|folder| format!("--remap-path-prefix={folder}=crates")).collect();
    flags.push("-Ctarget-feature=+simd128".into());
    flags.sort();
    Ok(flags)
}

/// A standard library that was built on this machine has such paths compiled in already. They are
/// overwritten in place, since a change of length would move all the data after them.
pub(crate) fn erase_registries(bytes: &mut [u8]) -> Result<()> {
    for folder in registries()? {
        let stand_in = format!("{:/<1$}", "crates", folder.len());
        for start in memchr::memmem::find_iter(bytes, &folder).collect::<Vec<_>>() {
            bytes[start..start + folder.len()].copy_from_slice(stand_in.as_bytes());
        }
    }
    Ok(())
}

pub fn all() -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for (crates, output) in FAMILIES {
        for entry in fs::read_dir(root().join(crates))? {
            plugins.extend(Plugin::find(&entry?.path(), &root().join(output))?);
        }
    }
    plugins.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(plugins)
}

/// Rebuilds the plugins named, every one for `--all`, or else the stale ones. Unless some are
/// named, it packs the SDK and records the descriptions too. The Node runtime needs a C compiler,
/// so it is rebuilt only if it is named or stale.
pub fn rebuild(names: &[String]) -> Result<()> {
    // The digests cover the SDK's copy of the WIT.
    crate::sdk_copies::write()?;
    let plugins = all()?;
    for name in names {
        let is_plugin = plugins.iter().any(|plugin| plugin.name == *name);
        ensure!(is_plugin || name == "--all" || name == node_runtime::NAME, "no plugin is named {name}");
    }
    if names.iter().all(|name| name == "--all") {
        crate::sdk_archive::write()?;
    }
    let wanted = |plugin: &&Plugin| match names {
        [] => plugin.is_stale(),
        _ => names.iter().any(|name| name == "--all" || *name == plugin.name),
    };
    for plugin in plugins.iter().filter(wanted) {
        plugin.build()?;
    }
    if names.iter().any(|name| name == node_runtime::NAME) {
        node_runtime::build()?;
    }
    if names.iter().all(|name| name == "--all") {
        record_descriptions(&plugins)?;
        if node_runtime::is_stale()? {
            node_runtime::build()?;
        }
    }
    Ok(())
}

/// Has Cubby note what each new bundled plugin says of itself. `$CUBBY` may name a binary to use.
fn record_descriptions(plugins: &[Plugin]) -> Result<()> {
    let mut files = Vec::new();
    for plugin in plugins.iter().filter(|plugin| plugin.output.parent() == Some(&root().join("plugins/dist"))) {
        let digest = hex::encode(Sha256::digest(fs::read(&plugin.output)?));
        if !fs::read_to_string(plugin.output.with_extension("json")).is_ok_and(|record| record.contains(&digest)) {
            files.push(&plugin.output);
        }
    }
    let mut cubby = std::env::var_os("CUBBY").map(Command::new).unwrap_or_else(|| {
        let mut cargo = crate::cargo();
        cargo.args(["run", "--quiet", "--"]);
        cargo
    });
    if !files.is_empty() {
        let status = cubby.arg("__record").args(files).status()?;
        ensure!(status.success(), "a plugin did not load");
    }
    Ok(())
}
