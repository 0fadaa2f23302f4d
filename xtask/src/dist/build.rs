//! Compiles the binary that every package of a platform contains.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::platform::{Platform, System};
use super::{Tool, glibc};
use crate::{plugins, root, target_folder};

pub fn binary(platform: &Platform, profile: &str) -> Result<PathBuf> {
    let mut cargo = crate::cargo();
    let mut flags = remapped_paths()?;
    match platform.system {
        System::Linux => {
            Tool::find("cargo-zigbuild")?;
            cargo.args(["zigbuild", "--target", &format!("{}.{}", platform.target, glibc::OLDEST)]);
        }
        System::Mac(oldest) => {
            cargo.args(["build", "--target", platform.target]).env("MACOSX_DEPLOYMENT_TARGET", oldest);
        }
        System::Windows => {
            cargo.args(["build", "--target", platform.target]);
            // Without this, the binary needs the Visual C++ runtime to be installed.
            flags.push("-Ctarget-feature=+crt-static".to_owned());
        }
    }
    cargo.args(["--locked", "--bin", "cubby", "--profile", profile]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    ensure!(cargo.status()?.success(), "the build failed. It needs `rustup target add {}`.", platform.target);

    let folder = if profile == "dev" { "debug" } else { profile };
    let binary = target_folder().join(platform.target).join(folder).join(platform.binary_name());
    if platform.system == System::Linux {
        // zig falls back to a newer glibc without failing, so the result is checked.
        let needed = glibc::needed_by(&binary, platform)?;
        ensure!(needed <= glibc::OLDEST, "{} needs glibc {needed}, not {}", binary.display(), glibc::OLDEST);
    }
    Ok(binary)
}

/// Panic messages contain source paths, so the building machine's folders are renamed. The last match wins.
fn remapped_paths() -> Result<Vec<String>> {
    let mut renames = vec![
        (root().display().to_string(), "cubby"),
        (target_folder().display().to_string(), "target"),
        (sysroot()?, "rust"),
    ];
    let mut registries = plugins::registries()?;
    // A change in the flags' order would rebuild everything.
    registries.sort();
    renames.extend(registries.into_iter().map(|folder| (folder, "crates")));
    Ok(renames.iter().map(|(folder, name)| format!("--remap-path-prefix={folder}={name}")).collect())
}

/// With `rust-src` installed, code that is inlined from the standard library names files under this folder.
fn sysroot() -> Result<String> {
    let output = Command::new("rustc").args(["--print", "sysroot"]).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "rustc failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
