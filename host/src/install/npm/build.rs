//! From a package's name to a plugin's bytes.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use tokio::task::spawn_blocking;

use super::contents::Contents;
use super::registry::Registry;
use super::release::Release;
use super::resolve::{Layout, resolve};
use super::scan::{Findings, Makers};
use super::server::{Server, as_lines};
use super::settings::Settings;
use super::spec::Spec;
use super::{program, runtime, tarball};
use crate::install::archive::{self, Part};
use crate::install::http::is_loopback;
use crate::sandbox::attach_files;
use crate::text::{one_line, shorten};

/// Each is in memory, unpacked, until it is compressed.
const PACKAGES_AT_ONCE: usize = 16;

/// The same name, secrets and releases give the same bytes.
pub async fn build(
    spec: &Spec,
    name: &str,
    secrets: &BTreeSet<String>,
    progress: &ProgressBar,
) -> Result<(Vec<u8>, Server)> {
    let mut warnings = Vec::new();
    match build_with_warnings(spec, name, secrets, progress, &mut warnings).await {
        // A warning may be what explains the failure.
        Err(error) if !warnings.is_empty() => bail!("{error:#}{}", as_lines(&warnings)),
        built => built,
    }
}

async fn build_with_warnings(
    spec: &Spec,
    name: &str,
    secrets: &BTreeSet<String>,
    progress: &ProgressBar,
    warnings: &mut Vec<String>,
) -> Result<(Vec<u8>, Server)> {
    let settings = Settings::load()?;
    warnings.extend(settings_warnings(&settings, spec)?);
    let registry = Registry::new(settings)?;
    let contents = Contents::new(&registry);

    progress.set_message("Resolving");
    let release = registry.pick(&spec.wanted).await??;
    if let Some(reason) = &release.deprecation {
        warnings.push(format!("{release} is deprecated: {}", shorten(&one_line(reason), 300)));
    }
    let files = contents.get_and_keep(&release).await?;
    let manifest = tarball::json(&files, "package.json")?.context("it has no package.json")?;
    let entry = program::entry(spec, &manifest, &files)?;
    let layout = resolve(release.clone(), &registry, &contents).await?;

    progress.set_message(format!("Downloading {} packages", layout.len()));
    let makers = Arc::new(Makers::of(&release));
    let packing = layout.iter().map(|(folder, release)| pack(folder, release, &layout, &contents, &makers));
    let packed: Vec<_> = stream::iter(packing).buffered(PACKAGES_AT_ONCE).try_collect().await?;
    let (mut parts, findings): (Vec<Part>, Vec<Findings>) = packed.into_iter().unzip();
    let findings = Findings::merge(findings);

    let server = Server {
        format: 1,
        name: name.to_owned(),
        package: release.package.clone(),
        version: release.version.to_string(),
        description: manifest["description"].as_str().unwrap_or_default().to_owned(),
        entry: format!("node_modules/{}/{entry}", release.package),
        secrets: secrets.clone(),
        hosts: findings.hosts(),
        variables: findings.variables,
        package_count: layout.len(),
        warnings: warnings.clone(),
    };
    let json = serde_json::to_vec_pretty(&server)?;
    // Libraries search upwards for their project's package.json, and would be denied the folder above.
    let project = [("server.json", json.as_slice()), ("package.json", b"{}")];
    let own_files = runtime::ADAPTER.iter().copied().chain(project);
    parts.push(Part::new(own_files.map(|(path, contents)| (path.to_owned(), contents)))?);
    Ok((attach_files(runtime::COMPONENT, &archive::join(parts)?), server))
}

/// Downloads, scans and compresses one package.
async fn pack(
    folder: &str,
    release: &Release,
    layout: &Layout,
    contents: &Contents<'_>,
    makers: &Arc<Makers>,
) -> Result<(Part, Findings)> {
    let files = contents.get(release).await?;
    let folder = format!("{folder}/");
    // An archive may hold a stray copy of a package that the layout puts in the same place.
    let nested: Vec<String> =
        layout.keys().filter_map(|other| Some(format!("{}/", other.strip_prefix(&folder)?))).collect();
    let (makers, package) = (makers.clone(), release.package.clone());
    let work = move || {
        let own = files.iter().filter(|(path, _)| !nested.iter().any(|nested| path.starts_with(nested)));
        let part = Part::new(own.map(|(path, contents)| (format!("{folder}{path}"), contents.as_slice())))?;
        Ok((part, makers.scan(&package, &files)))
    };
    spawn_blocking(work).await?
}

fn settings_warnings(settings: &Settings, spec: &Spec) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if settings.ignored_variables {
        let text = "a package manager started Cubby, so the npm_config_* variables may come from a project's settings. \
                    Cubby ignored them and read your own .npmrc";
        warnings.push(text.to_owned());
    }
    let registry = settings.registry(spec.package())?;
    if registry.scheme() != "https" && !is_loopback(&registry) {
        let origin = registry.origin().ascii_serialization();
        warnings
            .push(format!("your npm registry, {origin}, is not https://, so a package could be modified in transit"));
    }
    Ok(warnings)
}
