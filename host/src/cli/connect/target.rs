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
    /// The server's URL
    #[arg(long, conflicts_with = "socket")]
    url: Option<String>,

    /// The server's Unix socket, if it is not in a default location
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,

    /// Trust only the certificate authority in this PEM file for the server
    #[arg(long, value_name = "FILE", requires = "url")]
    ca_file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct FolderFlags {
    /// A folder to read instead of the default locations (repeatable)
    #[arg(long, value_name = "DIR")]
    path: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct KubeconfigFlags {
    /// The kubeconfig file [default: the files in $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context to use [default: the current context]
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
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL cannot contain a user name or password. To send a login, see --scheme"
        );
        let origin = Origin::of(url).filter(|_| url.query().is_none() && url.fragment().is_none());
        Ok(Self {
            origin: origin
                .context("the server's URL must look like https://example.com:9200, with no query or fragment")?,
            url: url.as_str().trim_end_matches('/').into(),
            prefix: url.path().trim_end_matches('/').into(),
            ca_file: None,
        })
    }
}

impl ServerFlags {
    pub fn resolve(&self, places: &[String]) -> Result<Server> {
        if let Some(url) = &self.url {
            ensure!(!url.starts_with("unix:"), "use --socket for a Unix socket, not --url");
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
                bail!(
                    "you do not have permission to open {}. Add your user to the socket's group, and log in again",
                    socket.display()
                )
            }
            _ => ensure!(
                places::is_socket(&socket),
                "there is no socket at {}. Is the server running?",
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
