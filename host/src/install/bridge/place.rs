//! A folder or an origin that references may lead to.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};

use super::location::Location;
use crate::config::Config;
use crate::paths;

/// Its text is what the config records in `follow`.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// With all below it. Its links were resolved when the user agreed, so a link made later leads out of it.
    Folder(PathBuf),
    Origin(String),
}

impl Place {
    /// The narrowest that holds a document whose links are resolved.
    pub(super) fn of(document: &Location) -> Self {
        match document {
            Location::File(path) => Self::Folder(path.parent().unwrap_or(path).to_owned()),
            Location::Web(url) => Self::Origin(url.origin().ascii_serialization()),
        }
    }

    pub(super) fn holds(&self, document: &Location) -> bool {
        match (self, document) {
            (Self::Folder(folder), Location::File(path)) => {
                // A `..` is left only in a path that could not be resolved.
                path.starts_with(folder) && path.components().all(|part| part != Component::ParentDir)
            }
            _ => *self == Self::of(document),
        }
    }

    pub fn from_config(text: &str, config: &Config) -> Result<Self> {
        if text.contains("://") {
            return text.parse();
        }
        let folder = paths::from_file(Path::new(text), config.path.parent().unwrap_or(&config.path))?;
        Ok(Self::Folder(paths::normalize(&folder)))
    }
}

impl FromStr for Place {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let location = if text.contains("://") {
            Location::from_url(text)?
        } else {
            Location::File(paths::from_command_line(Path::new(text))?)
        };
        match location.with_links_resolved() {
            Location::File(folder) => {
                ensure!(folder.is_dir(), "give a folder that exists, or an origin such as https://example.com");
                Ok(Self::Folder(folder))
            }
            Location::Web(url) => {
                let origin = url.origin().ascii_serialization();
                ensure!(
                    url.path() == "/" && url.query().is_none(),
                    "an origin cannot include a path; to allow the whole origin, give {origin}"
                );
                Ok(Self::Origin(origin))
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Origin(origin) => origin.fmt(f),
        }
    }
}
