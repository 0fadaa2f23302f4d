//! `cubby grant`.

mod draft;
mod prompt;
mod secret;
mod walk;

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use self::draft::Draft;
use self::secret::SecretFlags;
use super::flags::LocationFlags;
use super::installed::Installed;
use super::{offer, terminal};
use crate::install::Trust;
use crate::policy::HostPattern;
use crate::text::shell_word;

const EXAMPLES: &str = "\
Examples:
  cubby grant tracker                       walk through what it asks for
  cubby grant logs --read ~/shop/logs
  cubby grant logs --roots                  read whichever project an editor has open
  cubby grant tracker --host api.example.com
  cubby grant tracker --secret token        type it, unseen, or pipe it in
  cubby grant logs --secret login --host logs.corp:9200+private --scheme basic --from-env LOGS_LOGIN
  cubby grant tracker --approve             accept a new version of its file";

/// Give a plugin access that it asks for. With no flag, walk through its requests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An installed plugin's name
    plugin: String,

    /// Let it read a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,

    /// Let it read the folders that an MCP client on stdio has open, in every project
    #[arg(long)]
    roots: bool,

    /// Let it read and write a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,

    /// Let it reach [http://]HOST[:PORT]. Takes * wildcards, and +private for a name on a private network (repeatable)
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,

    /// Let it see an environment variable (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,

    /// Let it ask a language model, which may cost money
    #[arg(long)]
    model: bool,

    /// Pin the file that is there now, and so give it the grants, settings and data of the one before
    #[arg(long)]
    approve: bool,

    #[command(flatten)]
    secret: SecretFlags,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // Not left to clap, whose error would repeat a password in a URL.
    let hosts = args.host.iter().map(|host| host.parse()).collect::<Result<Vec<HostPattern>>>()?;
    let installed = Installed::load(args.location.resolve()?, &args.plugin)?;
    let mut draft = Draft::new(&installed);
    let name = shell_word(&args.plugin);

    if args.has_flags() {
        ensure!(
            args.approve || installed.plugin.trust != Trust::Unapproved,
            "{} is not the file that was approved as {name}, and granting it anything would give it all that the \
             earlier file held. Look at it with `cubby inspect {name}`, then add --approve",
            installed.plugin.origin
        );
        if installed.plugin.trust == Trust::Unapproved {
            terminal::print(&walk::inheritance(&installed))?;
        }
        for path in &args.read {
            draft.add_path(path, false)?;
        }
        if args.roots {
            draft.add_roots()?;
        }
        for path in &args.write {
            draft.add_path(path, true)?;
        }
        for host in &hosts {
            draft.add_host(host.clone())?;
        }
        for name in &args.env {
            draft.add_variable(name)?;
        }
        if args.model {
            draft.add_model()?;
        }
        args.secret.add_to(&mut draft, &hosts)?;
    } else if !stdin().is_terminal() {
        let requests = offer::requests(installed.plugin.manifest());
        bail!("there is no terminal to ask on, so say what to grant; see `cubby grant --help`.\n{requests}");
    } else if !walk::walk(&mut draft)? {
        terminal::print("Nothing was changed.")?;
        return Ok(ExitCode::FAILURE);
    }
    terminal::report(&draft.save()?);
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn has_flags(&self) -> bool {
        let listed = self.read.len() + self.write.len() + self.host.len() + self.env.len();
        listed > 0 || self.roots || self.model || self.approve || self.secret.is_given()
    }
}
