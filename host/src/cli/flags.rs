//! The flags that several commands share.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::builder::{StringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, Command};

use crate::catalog::{Catalog, Watch};
use crate::config::{Home, Options};
use crate::install::fetch::Source;
use crate::paths;

/// clap's own error would repeat the value, which may be a URL with a password.
#[derive(Clone)]
pub struct SourceParser;

impl TypedValueParser for SourceParser {
    type Value = Source;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, value: &OsStr) -> Result<Source, clap::Error> {
        let text = StringValueParser::new().parse_ref(command, argument, value)?;
        let refuse = |cause| command.clone().error(ErrorKind::ValueValidation, format!("invalid source: {cause:#}"));
        text.parse::<Source>().map_err(refuse)
    }
}

#[derive(clap::Args, Default)]
pub struct ConfigFlag {
    /// Use this config file instead of the one in Cubby's folder
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn resolve(&self) -> Result<Options> {
        let mut options = Options::new(Home::locate()?);
        if let Some(file) = &self.config {
            options.config_file = paths::from_command_line(file)?;
            ensure!(options.config_file.exists(), "there is no config at {}", options.config_file.display());
        }
        Ok(options)
    }
}

/// Where the config and the plugins are.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Plugins")]
pub struct LocationFlags {
    #[command(flatten)]
    config: ConfigFlag,

    /// Also load the .wasm plugins in this folder (repeatable)
    #[arg(long, value_name = "DIR")]
    plugins: Vec<PathBuf>,
}

impl LocationFlags {
    /// These flags say where plugins' declarations are, so they are needed before the line can be parsed.
    pub fn among(words: &[OsString]) -> Self {
        let words: Vec<&OsString> = words.iter().take_while(|word| *word != "--").collect();
        let values = |flag: &str| {
            let mut found = Vec::new();
            for (index, word) in words.iter().enumerate() {
                match word.to_str().and_then(|word| word.strip_prefix(flag)) {
                    Some("") => found.extend(words.get(index + 1).map(PathBuf::from)),
                    Some(rest) => found.extend(rest.strip_prefix('=').map(PathBuf::from)),
                    None => {}
                }
            }
            found
        };
        Self { config: ConfigFlag { config: values("--config").pop() }, plugins: values("--plugins") }
    }

    pub fn resolve(&self) -> Result<Options> {
        let options = self.config.resolve()?;
        let mut folders = Vec::new();
        for folder in self.plugins.iter().chain(&options.plugin_folders) {
            let folder = paths::from_command_line(folder)?;
            if !folders.iter().any(|other: &PathBuf| paths::real(other) == paths::real(&folder)) {
                folders.push(folder);
            }
        }
        Ok(Options { plugin_folders: folders, ..options })
    }
}

/// Which plugins load, and what they are granted for this run.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Plugins")]
pub struct CatalogFlags {
    #[command(flatten)]
    location: LocationFlags,

    /// Do not load the plugins that are bundled with Cubby
    #[arg(long)]
    no_bundled: bool,

    /// Load only this plugin (repeatable)
    #[arg(long, value_name = "PLUGIN")]
    only: Vec<String>,

    /// Let a plugin read a folder or file, without saving the grant (repeatable)
    #[arg(long, value_name = "PLUGIN=PATH")]
    read: Vec<String>,

    /// Search the logs in this folder or file. Short for --read logs=PATH (repeatable)
    #[arg(long, value_name = "PATH")]
    logs: Vec<PathBuf>,

    /// For the Claude Desktop bundle, whose manifest expands a list in place and cannot repeat `--logs`
    #[arg(long, value_name = "PATH", num_args = 0.., hide = true)]
    logs_list: Vec<OsString>,

    /// Serve these documents as resources. Short for --read syntax-doc=PATH (repeatable)
    #[arg(long, value_name = "PATH")]
    docs: Vec<PathBuf>,
}

impl CatalogFlags {
    pub fn resolve(&self) -> Result<Options> {
        let mut reads = Vec::new();
        for grant in &self.read {
            let (plugin, path) =
                grant.split_once('=').with_context(|| format!("write --read {grant} as PLUGIN=PATH"))?;
            reads.push((plugin, PathBuf::from(path)));
        }
        reads.extend(self.logs.iter().map(|path| ("logs", path.clone())));
        reads.extend(self.logs_list.iter().filter(|path| !path.is_empty()).map(|path| ("logs", path.into())));
        reads.extend(self.docs.iter().map(|path| ("syntax-doc", path.clone())));
        let reads = reads.into_iter().map(|(plugin, path)| Ok((plugin.to_owned(), paths::from_command_line(&path)?)));
        let reads = reads.collect::<Result<_>>()?;
        Ok(Options { bundled: !self.no_bundled, only: self.only.clone(), reads, ..self.location.resolve()? })
    }

    /// Needs a tokio runtime. A server starts with a path missing, since it may yet appear.
    pub fn start(&self, watch: Watch) -> Result<Catalog> {
        let options = self.resolve()?;
        for (_, path) in options.reads.iter().filter(|_| watch == Watch::No) {
            ensure!(path.exists(), "{} does not exist", path.display());
        }
        Catalog::start(options, watch)
    }
}

pub fn size(text: &str) -> Result<usize> {
    let size = text.parse::<ByteSize>().ok().context("write a size with its unit, such as 256MiB")?;
    ensure!(size >= ByteSize::mib(1), "the size must be at least 1MiB");
    Ok(size.as_u64().try_into()?)
}
