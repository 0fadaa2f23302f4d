//! Where one document is.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::paths;

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// An absolute path.
    File(PathBuf),
    Web(Url),
}

impl Location {
    pub fn from_url(text: &str) -> Result<Self> {
        let mut url = Url::parse(text).context("it is not a URL")?;
        url.set_fragment(None);
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL contains credentials; download the document yourself and add the file"
        );
        match url.scheme() {
            "https" | "http" => Ok(Self::Web(url)),
            "file" => {
                // On Windows, even looking at such a path contacts the other machine.
                ensure!(url.host().is_none() && !url.path().starts_with("//"), "it is a file on another machine");
                Ok(Self::File(url.to_file_path().ok().context("it is not a local file")?))
            }
            _ => bail!("a document must be a file, or an https:// or http:// URL"),
        }
    }

    pub fn url(&self) -> Result<Url> {
        match self {
            Self::File(path) => Url::from_file_path(path).ok().context("its path cannot be written as a URL"),
            Self::Web(url) => Ok(url.clone()),
        }
    }

    pub fn with_links_resolved(self) -> Self {
        match self {
            Self::File(path) => Self::File(paths::real(&path)),
            web => web,
        }
    }

    pub fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Web(url) => url.fmt(f),
        }
    }
}
