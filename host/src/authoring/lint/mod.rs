//! Finds what would break a client or puzzle a model.

mod access;
mod offers;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::Loader;
use crate::catalog::Version;
use crate::sandbox::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Something cannot work.
    Error,
    /// It works, but some client or model will do badly with it.
    Warning,
}

#[derive(Debug)]
pub struct Finding {
    pub severity: Severity,
    text: String,
}

impl Finding {
    pub fn error(text: String) -> Self {
        Self { severity: Severity::Error, text }
    }

    fn warning(text: String) -> Self {
        Self { severity: Severity::Warning, text }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{label}: {}", self.text)
    }
}

/// Errors come first.
pub async fn examine(loader: &Loader, code: &Arc<Code>, file: &Path) -> Result<Vec<Finding>> {
    let manifest = &code.manifest;
    let version = Version::new(code.clone());
    let left_out = version.skipped().iter().filter(|item| !item.by_plugin).map(ToString::to_string);
    let mut findings: Vec<Finding> = left_out.map(Finding::error).collect();
    findings.extend(offers::in_manifest(manifest));
    findings.extend(access::in_requests(manifest));
    findings.extend(access::in_imports(manifest, &access::Imports::of(&std::fs::read(file)?)?));
    if manifest.has_resources {
        // A listing may well need grants, settings or data, so a failure here says nothing.
        let listing = code.list_resources(&loader.bare_profile(&manifest.name), None).await.result;
        findings.extend(listing.iter().flat_map(offers::in_listing));
    }
    findings.sort_by_key(|finding| finding.severity);
    Ok(findings)
}
