//! `cargo xtask dist`: builds Cubby once for a platform, and packs that binary in every format.

mod archive;
mod build;
mod bundle;
mod glibc;
mod notices;
mod npm;
mod platform;
mod release;
mod stage;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use self::platform::Platform;
use self::release::Release;

struct Options {
    platform: &'static Platform,
    profile: Option<String>,
    binary: Option<PathBuf>,
    out: PathBuf,
}

impl Options {
    fn parse(arguments: &[String]) -> Result<Self> {
        let mut target = None;
        let mut profile = None;
        let mut binary = None;
        let mut out = crate::target_folder().join("packages");
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().with_context(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--target" => target = Some(value()?),
                "--profile" => profile = Some(value()?.clone()),
                "--binary" => binary = Some(std::path::absolute(value()?)?),
                "--out" => out = std::path::absolute(value()?)?,
                _ => bail!("unknown argument {argument}; the flags are --target, --profile, --binary and --out"),
            }
        }
        ensure!(profile.is_none() || binary.is_none(), "--binary builds nothing, so leave out --profile");
        let platform = target.map_or_else(Platform::of_this_machine, |target| Platform::named(target))?;
        Ok(Self { platform, profile, binary, out })
    }
}

pub fn run(arguments: &[String]) -> Result<()> {
    let Options { platform, profile, binary, out } = Options::parse(arguments)?;
    // The build is long, so a missing tool is reported before it.
    let npm = Tool::find("npm")?;
    let wheel = Tool::find("wheel")?;
    let mcpb = Tool::find("mcpb")?;
    let binary = match binary {
        Some(binary) => binary,
        None => build::binary(platform, profile.as_deref().unwrap_or("dist"))?,
    };
    let release = Release::new(platform, binary)?;

    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    npm::pack_launcher(&release, &npm, &out)?;
    npm::pack_binary(&release, &npm, &out)?;
    wheel::pack(&release, &wheel, &out)?;
    bundle::pack(&release, &mcpb, &out)?;
    archive::pack(&release, &out)?;
    write_checksums(&out)
}

/// Lists every package in the folder, so that runs for several targets can share one.
fn write_checksums(out: &Path) -> Result<()> {
    let mut files: Vec<_> = fs::read_dir(out)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.sort();
    let mut list = String::new();
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("cubby") && file.is_file() {
            let bytes = fs::read(&file)?;
            list += &format!("{}  {name}\n", hex::encode(Sha256::digest(&bytes)));
            eprintln!("{}: {} KiB", file.display(), bytes.len() / 1024);
        }
    }
    Ok(fs::write(out.join("SHA256SUMS"), list)?)
}

/// A program on `PATH`. On Windows some are `.cmd` files, which `Command` does not find by name.
struct Tool(PathBuf);

impl Tool {
    fn find(name: &str) -> Result<Self> {
        let program = which::which(name).ok();
        program.map(Self).with_context(|| format!("{name} is not on PATH; docs/releasing.md says how to install it"))
    }

    /// Shows the program's output only if it fails.
    fn run(&self, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<()> {
        let program = self.0.display();
        let output = configure(&mut Command::new(&self.0)).output().with_context(|| format!("cannot run {program}"))?;
        let printed = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&printed));
        Ok(())
    }
}
