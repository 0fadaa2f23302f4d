//! The Python wheel. PyPA's `wheel` packs it, since maturin cannot take a binary that is already built.

use std::path::Path;

use anyhow::{Result, bail};

use super::platform::System;
use super::release::{AUTHOR, Release};
use super::stage::{self, EXECUTABLE, PLAIN, Stage};
use super::{Tool, glibc};

const MODULE: &str = "cubby_mcp";

pub fn pack(release: &Release, wheel: &Tool, out: &Path) -> Result<()> {
    let version = python_version(release.version)?;
    let info = format!("{MODULE}-{version}.dist-info");
    let stage = Stage::new()?;

    // An installer puts this file on PATH as it is, so the `cubby` command does not start Python.
    let binary = format!("{MODULE}-{version}.data/scripts/{}", release.platform.binary_name());
    stage.copy(&binary, &release.binary, EXECUTABLE)?;
    // uvx and `pipx run` look for a command with the package's name.
    stage.copy(&format!("{MODULE}/__init__.py"), format!("packaging/python/{MODULE}/__init__.py"), PLAIN)?;
    let entry_points = format!("[console_scripts]\n{} = {MODULE}:main\n", release.name);
    stage.write(&format!("{info}/entry_points.txt"), entry_points, PLAIN)?;

    let mut metadata = vec![
        "Metadata-Version: 2.4".to_owned(),
        format!("Name: {}", release.name),
        format!("Version: {version}"),
        format!("Summary: {}", release.description),
        format!("Keywords: {}", release.keywords.join(",")),
        format!("Author: {AUTHOR}"),
        "Requires-Python: >=3.8".to_owned(),
        "Description-Content-Type: text/markdown".to_owned(),
        format!("License-Expression: {}", release.license),
    ];
    for (name, bytes) in stage::licenses()? {
        stage.write(&format!("{info}/licenses/{name}"), bytes, PLAIN)?;
        metadata.push(format!("License-File: {name}"));
    }
    let readme = String::from_utf8(stage::read("README.md")?)?;
    stage.write(&format!("{info}/METADATA"), format!("{}\n\n{readme}", metadata.join("\n")), PLAIN)?;

    let tag = platform_tag(release)?;
    let description = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n");
    stage.write(&format!("{info}/WHEEL"), description, PLAIN)?;
    wheel.run(|wheel| wheel.arg("pack").arg(stage.path()).arg("--dest-dir").arg(out))
}

fn platform_tag(release: &Release) -> Result<String> {
    let cpu = release.platform.wheel_cpu;
    Ok(match release.platform.system {
        System::Linux => {
            let glibc = glibc::needed_by(&release.binary, release.platform)?;
            format!("manylinux_{}_{}_{cpu}", glibc.major, glibc.minor)
        }
        System::Mac(oldest) => format!("macosx_{}_{cpu}", oldest.replace('.', "_")),
        System::Windows => format!("win_{cpu}"),
    })
}

/// Cargo's version as PEP 440 spells it.
fn python_version(version: &str) -> Result<String> {
    let Some((numbers, prerelease)) = version.split_once('-') else { return Ok(version.to_owned()) };
    for (cargo, python) in [("alpha.", "a"), ("beta.", "b"), ("rc.", "rc")] {
        if let Some(Ok(number)) = prerelease.strip_prefix(cargo).map(str::parse::<u32>) {
            return Ok(format!("{numbers}{python}{number}"));
        }
    }
    bail!("a wheel cannot have the version {version}; end a pre-release with -alpha.N, -beta.N or -rc.N")
}

#[test]
fn a_prerelease_is_spelled_as_python_requires() {
    for (cargo, python) in [("1.2.3", "1.2.3"), ("1.2.3-alpha.1", "1.2.3a1"), ("1.2.3-rc.10", "1.2.3rc10")] {
        assert_eq!(python_version(cargo).unwrap(), python);
    }
    assert!(python_version("1.2.3-nightly").is_err());
}
