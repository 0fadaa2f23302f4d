//! `cubby login`.

mod client;
mod flags;
mod flow;
mod plan;
mod status;
mod target;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::flags::ProviderFlags;
use self::plan::Plan;
pub use self::status::describe_logins;
use self::target::Target;
use super::flags::LocationFlags;
use super::grant::{Draft, resolve_hosts};
use super::installed::Installed;
use super::{block_on, offer, terminal};
use crate::install::Trust;
use crate::oauth::{self, LoginFile, RefreshArgs, StoredLogin};
use crate::text::shell_word;

const EXAMPLES: &str = "\
Examples:
  cubby login tracker                       use the plugin's provider, or repeat the last login
  cubby login tracker --client-id ID --issuer https://id.example.com --scope read
  cubby login tracker --client-id ID --flow device
  cubby login tracker --client-id ID --client-secret-env SECRET --token-url https://id.example.com/token

The plugin never sees the tokens. `cubby revoke PLUGIN --secret NAME` deletes them.";

/// Sign in to a service with OAuth. Cubby then adds the token to a plugin's requests to one host
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name of an installed plugin
    plugin: String,

    /// The secret that the token is for, if the plugin asks for several
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,

    /// The host to send the token to, if there are several candidates. The plugin is also granted access to this host
    #[arg(long, value_name = "HOST")]
    host: Option<String>,

    /// Print the sign-in URL without opening a browser
    #[arg(long)]
    no_browser: bool,

    /// How long to wait for you to sign in
    #[arg(long, value_name = "TIME", default_value = "10m")]
    timeout: humantime::Duration,

    /// Accept the provider's URLs without asking for confirmation
    #[arg(short, long)]
    yes: bool,

    #[command(flatten)]
    provider: ProviderFlags,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let installed = Installed::load(args.location.resolve()?, &args.plugin)?;
    let name = shell_word(&args.plugin);
    ensure!(
        installed.plugin.trust != Trust::Unapproved,
        "{} is not the file that was approved as {name}. Review it with `cubby inspect {name}`, then run: {}",
        installed.plugin.origin,
        installed.options.command(&["grant", &args.plugin, "--approve"], installed.plugin.origin.file())
    );
    let mut draft = Draft::new(&installed);
    // Not left to clap, whose error would repeat a password in a URL.
    let (mut hosts, setting) = resolve_hosts(args.host.as_slice(), &mut draft)?;
    let target = Target::grant(&mut draft, args.secret.as_deref(), hosts.pop())?;
    let Plan { choices, named, mut registration } = Plan::agree(&draft, &target, &args.provider, args.yes)?;
    let tokens = block_on(flow::run(&mut registration, &choices, args.timeout, !args.no_browser))?;

    let login = StoredLogin::new(target.holder().binding(), choices, named, registration, tokens);
    draft.keep_in_file(LoginFile(&target.file).lock_path(), String::new());
    draft.keep_in_file(target.file.clone(), login.to_json()?);
    let granted = offer::section(&format!("{} may now", args.plugin), draft.describe_new());
    let saved = draft.save().context("the login was not saved")?;
    terminal::report(&format!("Logged in. {}\n{granted}{setting}{saved}", status::lifetime(&login)));
    Ok(ExitCode::SUCCESS)
}

/// The hidden command `__refresh`.
pub fn refresh(args: &RefreshArgs) -> Result<ExitCode> {
    let outcome = block_on(async { Ok(oauth::refresh_in_this_process(args).await) })?;
    terminal::write(&serde_json::to_vec(&outcome)?)?;
    Ok(ExitCode::SUCCESS)
}
