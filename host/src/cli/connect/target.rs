//! The flags that say where a source is, and what they lead to.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::places;
use crate::cli::grant;
use crate::paths;
use crate::policy::{KubeContext, Origin};

#[derive(clap::Args)]
pub struct ServerFlags {
    /// Its URL
    #[arg(long, conflicts_with = "socket")]
    url: Option<String>,

    /// Its Unix socket, if that is not in a usual place
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,

    /// Trust the CA in this PEM file for it, and no other
    #[arg(long, value_name = "FILE", requires = "url")]
    ca_file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct FolderFlags {
    /// A folder, if it is not in a usual place (repeatable)
    #[arg(long, value_name = "DIR")]
    path: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct KubeconfigFlags {
    /// The kubeconfig. By default those in $KUBECONFIG, or else ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Its context. By default the current one
    #[arg(long)]
    context: Option<String>,
}

pub struct Server {
    pub origin: Origin,
    /// For the plugin's settings.
    pub url: String,
    /// What the URL puts before each request's path, as a gateway may need.
    pub prefix: String,
    pub ca_file: Option<PathBuf>,
}

impl Server {
    pub fn at(url: &Url) -> Result<Self> {
        ensure!(url.username().is_empty() && url.password().is_none(), "a URL cannot hold a login: see --scheme");
        let origin = Origin::of(url).filter(|_| url.query().is_none() && url.fragment().is_none());
        Ok(Self {
            origin: origin.context("a server's URL must be such as https://example.com:9200, with no query")?,
            url: url.as_str().trim_end_matches('/').into(),
            prefix: url.path().trim_end_matches('/').into(),
            ca_file: None,
        })
    }
}

impl ServerFlags {
    pub fn resolve(&self, places: &[String]) -> Result<Server> {
        if let Some(url) = &self.url {
            ensure!(!url.starts_with("unix:"), "name a socket with --socket");
            let url = if url.contains("://") { Url::parse(url) } else { Url::parse(&format!("https://{url}")) };
            let ca_file = self.ca_file.as_deref().map(grant::ca_file).transpose()?;
            return Ok(Server { ca_file, ..Server::at(&url.context("--url is not a URL")?)? });
        }
        let socket = match &self.socket {
            Some(path) => paths::from_command_line(
                path.strip_prefix("unix:").map_or(path.clone(), |rest| PathBuf::from("/").join(rest)).as_path(),
            )?,
            None => places::socket(places)?,
        };
        match std::fs::metadata(&socket) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                bail!("you may not open {}. Add your user to its group, and log in again", socket.display())
            }
            _ => ensure!(
                places::is_socket(&socket),
                "there is no socket at {}. Is its program running?",
                socket.display()
            ),
        }
        let path = socket.to_str().context("the socket's path is not UTF-8")?;
        Ok(Server {
            origin: Origin::of_socket(path)?,
            url: format!("unix://{path}"),
            prefix: String::new(),
            ca_file: None,
        })
    }
}

impl FolderFlags {
    pub fn resolve(&self, places: &[String]) -> Result<Vec<PathBuf>> {
        if self.path.is_empty() {
            return places::folders(places);
        }
        let mut folders = Vec::new();
        for path in &self.path {
            let folder = paths::real(&paths::from_command_line(path)?);
            ensure!(folder.exists(), "{} does not exist", path.display());
            ensure!(folder.is_dir(), "{} is not a folder", path.display());
            folders.push(folder);
        }
        Ok(folders)
    }
}

impl KubeconfigFlags {
    pub fn resolve(&self) -> Result<(Vec<PathBuf>, KubeContext)> {
        let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let files = match (&self.kubeconfig, listed) {
            (Some(file), _) => vec![file.clone()],
            (None, Some(list)) => std::env::split_paths(&list).filter(|file| !file.as_os_str().is_empty()).collect(),
            (None, None) => vec!["~/.kube/config".into()],
        };
        let files = files.iter().map(|file| paths::from_command_line(file)).collect::<Result<Vec<_>>>()?;
        let context = KubeContext::read(&files, self.context.as_deref())?;
        Ok((files, context))
    }
}
