//! The npm packages: a launcher, and one optional dependency for each platform's binary. None has an install script.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::Tool;
use super::platform::{self, Platform, System};
use super::release::{AUTHOR, Release};
use super::stage::{EXECUTABLE, Stage};

pub fn pack_launcher(release: &Release, npm: &Tool, out: &Path) -> Result<()> {
    let binaries = platform::ALL.iter().map(|platform| (binary_package(release, platform), release.version.into()));
    let mut manifest = manifest(release, &release.name, &release.description);
    manifest["keywords"] = json!(release.keywords);
    manifest["bin"] = json!({ "cubby": "bin/cubby.js" });
    manifest["engines"] = json!({ "node": ">=18" });
    manifest["optionalDependencies"] = binaries.collect::<Map<_, _>>().into();

    let stage = Stage::new()?;
    stage.copy("bin/cubby.js", "packaging/npm/cubby.js", EXECUTABLE)?;
    pack(&stage, &manifest, npm, out)
}

pub fn pack_binary(release: &Release, npm: &Tool, out: &Path) -> Result<()> {
    let platform = release.platform;
    let name = binary_package(release, platform);
    let file = format!("bin/{}", platform.binary_name());
    let description = format!("The {} binary of {}", platform.node_name(), release.name);
    let mut manifest = manifest(release, &name, &description);
    // This lets npx run the one file. The command is not named `cubby`, which would clash with the launcher's.
    manifest["bin"] = json!({ name: file });
    manifest["os"] = json!([platform.node_os()]);
    manifest["cpu"] = json!([platform.node_cpu]);
    if platform.system == System::Linux {
        manifest["libc"] = json!(["glibc"]);
    }
    // Yarn would otherwise leave the binary in a zip file.
    manifest["preferUnplugged"] = json!(true);

    let stage = Stage::new()?;
    stage.copy(&file, &release.binary, EXECUTABLE)?;
    pack(&stage, &manifest, npm, out)
}

fn binary_package(release: &Release, platform: &Platform) -> String {
    format!("{}-{}", release.name, platform.node_name())
}

fn manifest(release: &Release, name: &str, description: &str) -> Value {
    json!({
        "name": name,
        "version": release.version,
        "description": description,
        "author": AUTHOR,
        "license": release.license,
    })
}

fn pack(stage: &Stage, manifest: &Value, npm: &Tool, out: &Path) -> Result<()> {
    stage.write_json("package.json", manifest)?;
    stage.add_readme_and_licenses()?;
    // `npm pack` keeps a copy of each tarball in its cache.
    let cache = Stage::new()?;
    npm.run(|npm| {
        npm.args(["pack", "--offline", "--pack-destination"]).arg(out).arg("--cache").arg(cache.path());
        npm.current_dir(stage.path())
    })
}
