//! `cubby grant`.

mod draft;
mod host_url;
mod meanwhile;
mod prompt;
mod secret;
mod walk;

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

pub use self::draft::Draft;
pub use self::host_url::{resolve as resolve_hosts, without_path as host_without_path};
pub use self::secret::{LoginFlags, secret_host};
use super::flags::LocationFlags;
use super::installed::Installed;
use super::{offer, redescribed, terminal};
use crate::install::Trust;
use crate::policy::{Allowed, HostGrant, RequestPattern};
use crate::text::shell_word;
use crate::{paths, tls};

const EXAMPLES: &str = "\
Examples:
  cubby grant tracker                       review each request interactively
  cubby grant logs --read ~/shop/logs
  cubby grant logs --roots                  read whichever project an editor has open
  cubby grant tracker --host api.example.com
  cubby grant tracker --host api.example.com --allow 'GET /issues/*'
  cubby grant tracker --secret token        type the value at a hidden prompt, or pipe it in
  cubby grant logs --secret login --host logs.corp:9200+private --scheme basic --from-env LOGS_LOGIN
  cubby grant tracker --approve             approve a new version of the plugin's file

A plugin can only use access that it requests and that you grant. Granting also pins a plugin that
is not bundled: Cubby records the file's SHA-256, and a different file does not get these grants
until you approve it.";

/// Give a plugin access to files, hosts, secrets or anything else it requests. With no flags, Cubby asks you about each
/// request
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name of an installed plugin
    plugin: String,

    /// Let the plugin read a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,

    /// Let the plugin read the folders that are open in an MCP client connected over stdio. This applies to every
    /// project
    #[arg(long)]
    roots: bool,

    /// Let the plugin read and write a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,

    /// Let the plugin connect to [http://]HOST[:PORT] or unix:PATH. HOST may contain * wildcards. Append +private for a
    /// name on a private network. A URL with a path is also saved as the plugin's URL setting, if it has one
    /// (repeatable)
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,

    /// Limit --host and --secret to requests with this method and path. A * matches one path segment. Some plugins can
    /// only write to paths that are allowed this way (repeatable)
    #[arg(long, value_name = "'METHOD PATH'", requires = "host", value_parser = parse_request)]
    allow: Vec<RequestPattern>,

    /// Trust only the certificate authority in this PEM file for the hosts in --host
    #[arg(long, value_name = "FILE", requires = "host")]
    ca_file: Option<PathBuf>,

    /// Let the plugin read an environment variable (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,

    /// Let the plugin call a language model, which may cost money
    #[arg(long)]
    model: bool,

    /// Keep the plugin running between a client's calls, so that it keeps its state. This gives no access outside the
    /// sandbox
    #[arg(long)]
    state: bool,

    /// Approve and pin the plugin's current file, which then gets the previous file's grants, settings and data
    #[arg(long)]
    approve: bool,

    /// Have Cubby add this secret to the plugin's requests to one host. Cubby prompts for the value or reads it from
    /// stdin, and stores it in a private file
    #[arg(long, value_name = "NAME", help_heading = "Secrets")]
    secret: Option<String>,

    #[command(flatten)]
    login: LoginFlags,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(args.secret.is_some() || !args.login.is_given(), "those flags describe a secret, so name it with --secret");
    let installed = Installed::load(args.location.resolve()?, &args.plugin)?;
    let mut draft = Draft::new(&installed);
    // Not left to clap, whose error would repeat a password in a URL.
    let (hosts, setting) = host_url::resolve(&args.host, &mut draft)?;
    let name = shell_word(&args.plugin);

    if args.has_flags() {
        ensure!(
            args.approve || installed.plugin.trust != Trust::Unapproved,
            "{} is not the file that was approved as {name}, and any grant would also give it all of the previous \
             file's grants, settings and data. Review it with `cubby inspect {name}`, then add --approve",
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
        let allow = Allowed::new(args.allow.clone());
        let ca_file = args.ca_file.as_deref().map(ca_file).transpose()?;
        let is_amending = !allow.is_limited() && (args.secret.is_some() || ca_file.is_some());
        for host in &hosts {
            if is_amending {
                draft.amend_host(host, ca_file.as_ref())?;
            }
            // Beside --secret or --ca-file, a bare --host must not lift a grant's limits. Beside --secret, it does not
            // add reads to a plugin that holds only writes either.
            let asked = draft.asked_hosts();
            let limits =
                |held: &HostGrant| asked.is_narrowed_by(held) || (args.secret.is_some() && held.allow.is_limited());
            let is_limited = draft.hosts().any(|held| held.host.covers(host) && limits(held));
            let only_names = is_amending && is_limited;
            if !only_names {
                let (host, allow, ca_file) = (host.clone(), allow.clone(), ca_file.clone());
                draft.add_host(HostGrant { host, allow, ca_file, connection: None })?;
            }
        }
        for name in &args.env {
            draft.add_variable(name)?;
        }
        if args.model {
            draft.add_model()?;
        }
        if args.state {
            draft.add_state()?;
        }
        if let Some(secret) = &args.secret {
            args.login.add_named(&mut draft, secret, &hosts, allow)?;
        }
    } else if !stdin().is_terminal() {
        let requests = offer::requests(installed.plugin.manifest());
        bail!(
            "there is no terminal to prompt on, so use flags to say what to grant; see `cubby grant \
             --help`.\n{requests}"
        );
    } else if !walk::walk(&mut draft)? {
        terminal::print("Nothing was changed.")?;
        return Ok(ExitCode::FAILURE);
    }
    let granted = match offer::section(&format!("{} may now", args.plugin), draft.describe_new()) {
        granted if granted.is_empty() => "No grant was added.\n".into(),
        granted => granted.trim_start().to_owned(),
    };
    let warning = draft.describe_wider();
    terminal::report(&(granted + &setting + &draft.save()? + &warning));
    if installed.plugin.manifest().depends_on_hosts {
        redescribed::report_tools(&installed.options, &args.plugin, installed.plugin.manifest());
    }
    Ok(ExitCode::SUCCESS)
}

/// A `{name}` copied from an API's manual would match only itself. The config still takes one, and so does `revoke`.
fn parse_request(text: &str) -> Result<RequestPattern> {
    let is_template = |segment: &&str| segment.split_once('{').is_some_and(|(_, rest)| rest.contains('}'));
    if let Some(segment) = text.split('/').find(is_template) {
        bail!(
            "write * in place of {segment:?} to allow any value, or write the one value to allow. For literal braces, \
             write %7B and %7D"
        );
    }
    Ok(text.parse()?)
}

/// The full path of a file that holds a CA.
pub fn ca_file(file: &Path) -> Result<PathBuf> {
    tls::read_roots(file).with_context(|| format!("cannot use the CA in {}", file.display()))?;
    paths::from_command_line(file)
}

impl Args {
    fn has_flags(&self) -> bool {
        let listed = self.read.len() + self.write.len() + self.host.len() + self.env.len();
        listed > 0 || self.roots || self.model || self.state || self.approve || self.secret.is_some()
    }
}
