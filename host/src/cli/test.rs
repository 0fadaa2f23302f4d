//! `cubby test`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::flags::ConfigFlag;
use super::{block_on, terminal};
use crate::authoring::Project;
use crate::authoring::suite::{self, Runner, Suite};
use crate::paths;
use crate::text::shorten;

const QUOTED_CHARACTERS: usize = 3000;

const EXAMPLES: &str = r#"Examples:
  cubby test
  cubby test weather --only "second page"
  cubby test --wasm build/weather.wasm

An example tests.toml that shows every key:
  settings = { base_url = "https://api.example.com" }
  secrets = { token = "made-up" }
  read = ["fixtures"]              # also write, env, timeout and memory, as in config.toml

  [[test]]
  name = "finds an issue"
  call = "find"                    # or prompt = "NAME", or resource = "URI"
  arguments = { path = "${project}/fixtures/a.txt" }
  settings = { limit = 1 }         # for this test only
  answers = { confirm = true }     # true, false, a form's values, or a model's text
  expect.text = "the whole text"   # or expect.contains and expect.lacks: a string or a list
  expect.structured = { id = 1 }   # the result may contain more keys
  expect.error = "part of it"      # without this, the call must succeed

  [[test.http]]                    # each answers one request, and must be used
  request = "POST https://api.example.com/search?page=1"
  expect.headers = { authorization = "Bearer made-up" }
  expect.json = { text = "slow" }  # or expect.body
  status = 200
  headers = { etag = "1" }
  json = { id = 1 }                # or body = "text", or fail = "connection reset""#;

/// Build a plugin and run the tests in its tests.toml, in the real sandbox with no network
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder that contains tests.toml
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Test this .wasm file instead of building the project
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,

    /// Run only the tests whose names contain this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = paths::real(&paths::from_command_line(&args.dir)?);
    let suite = Suite::load(&folder.join(suite::FILE_NAME), &folder)?;
    let tests: Vec<_> = suite.tests.iter().filter(|test| test.name().contains(&args.only)).collect();
    ensure!(!tests.is_empty(), "no test name contains {:?}", args.only);
    let component = match args.wasm {
        Some(file) => file,
        None => Project::open(&folder)?.build_if_changed()?,
    };
    block_on(async {
        let mut runner = Runner::new(&args.config.resolve()?, &component, &suite, &folder).await?;
        let mut failed = 0;
        for test in &tests {
            let (faults, text) = runner.run(test).await?;
            terminal::print(&format!("{} {}", if faults.is_empty() { "ok    " } else { "FAILED" }, test.name()))?;
            if !faults.is_empty() {
                failed += 1;
                for fault in &faults {
                    terminal::print(&format!("       {fault}"))?;
                }
                for line in shorten(&text, QUOTED_CHARACTERS).lines() {
                    terminal::print(&format!("       | {line}"))?;
                }
            }
        }
        terminal::print(&format!("\n{} passed, {failed} failed", tests.len() - failed))?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}
