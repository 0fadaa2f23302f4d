//! Cubby serving one generated log. Every answer is checked.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::generator::{self, Layout, Log, WINDOW};
use super::server::Server;
use super::{Bench, output};

/// Configuration that lets any one call finish.
pub const LONG_TIMEOUT: &str = "[plugins.logs]\ntimeout = \"10m\"\n";

pub struct Cubby<'a> {
    bench: &'a Bench,
    home: PathBuf,
}

#[derive(Clone, Copy, Debug)]
pub enum Question {
    Rare,
    Errors,
    Window,
}

pub struct Answer {
    pub total: u64,
    pub is_complete: bool,
}

impl<'a> Cubby<'a> {
    /// Makes a new home folder with this configuration, in which the plugin has been compiled.
    pub fn new(bench: &'a Bench, home: &str, config: &str) -> Result<Self> {
        let home = bench.fresh(home)?;
        let cubby = Self { bench, home };
        cubby.configure(config)?;
        cubby.in_turn(&generator::log(&bench.folder, Layout::Json, 1)?, [Question::Rare])?;
        Ok(cubby)
    }

    pub fn configure(&self, config: &str) -> Result<()> {
        Ok(fs::write(self.home.join("config.toml"), config)?)
    }

    /// A new process with no stored summaries: the seconds from its spawn, and its peak memory.
    pub fn first(&self, log: &Log, question: Question, cores: Option<&str>) -> Result<[f64; 2]> {
        self.prepare(log)?;
        let begun = Instant::now();
        let mut server = self.start(log, cores)?;
        question.check(&mut server, log)?;
        Ok([begun.elapsed().as_secs_f64(), server.memory_mib("VmHWM")?])
    }

    /// The seconds for each question to one new process. The first includes its start.
    pub fn in_turn<const N: usize>(&self, log: &Log, questions: [Question; N]) -> Result<[f64; N]> {
        self.prepare(log)?;
        let mut begun = Instant::now();
        let mut server = self.start(log, None)?;
        let mut seconds = [0.0; N];
        for (question, seconds) in questions.into_iter().zip(&mut seconds) {
            question.check(&mut server, log)?;
            *seconds = begun.elapsed().as_secs_f64();
            begun = Instant::now();
        }
        Ok(seconds)
    }

    /// The seconds to start a process and get the window, once another has found all errors.
    pub fn window_after_restart(&self, log: &Log) -> Result<[f64; 1]> {
        self.in_turn(log, [Question::Errors])?;
        let begun = Instant::now();
        let mut server = self.start(log, None)?;
        Question::Window.check(&mut server, log)?;
        Ok([begun.elapsed().as_secs_f64()])
    }

    /// Deletes the stored summaries, and reads the log into the page cache.
    pub fn prepare(&self, log: &Log) -> Result<()> {
        let data = self.home.join("data");
        if data.exists() {
            fs::remove_dir_all(data)?;
        }
        warm(log)
    }

    pub fn start(&self, log: &Log, cores: Option<&str>) -> Result<Server> {
        let mut command = self.bench.serve(&self.home);
        if let Some(cores) = cores {
            command = Command::new("taskset");
            command.args(["-c", cores]).arg(&self.bench.cubby).arg("serve").env("CUBBY_HOME", &self.home);
        }
        // Otherwise a new home folder has the other plugins compiled in the background, during the measurement.
        command.args(["--only", "logs"]);
        // Syslog's timestamps have no zone.
        Server::start(command.env("TZ", "UTC").arg("--logs").arg(&log.path))
    }
}

impl Question {
    pub fn true_total(self, log: &Log) -> u64 {
        match self {
            Self::Rare => log.rare,
            Self::Errors => log.errors,
            Self::Window => log.in_window,
        }
    }

    pub fn ask(self, server: &mut Server, log: &Log) -> Result<Answer> {
        let arguments = match self {
            Self::Rare => json!({ "keyword": log.rare_keyword }),
            Self::Errors => json!({ "log_levels": ["error"] }),
            Self::Window => json!({ "start": WINDOW[0], "end": WINDOW[1] }),
        };
        let result = server.request("tools/call", json!({ "name": "query_logs", "arguments": arguments }))?;
        let answer = &result["structuredContent"];
        let total = answer["total"].as_u64().context("the result has no total")?;
        ensure!(total == 0 || answer["summary"].is_object(), "the result has no summary");
        Ok(Answer { total, is_complete: answer["complete"].as_bool().context("the result has no `complete`")? })
    }

    fn check(self, server: &mut Server, log: &Log) -> Result<()> {
        let answer = self.ask(server, log)?;
        let expected = self.true_total(log);
        let path = log.path.display();
        ensure!(answer.is_complete, "{self:?} in {path}: Cubby's answer is incomplete");
        ensure!(answer.total == expected, "{self:?} in {path}: Cubby counted {}, not {expected}", answer.total);
        Ok(())
    }
}

/// Some machines take a file out of the page cache within seconds of its last use.
pub fn warm(log: &Log) -> Result<()> {
    output(Command::new("cat").arg(&log.path).stdout(Stdio::null())).map(drop)
}
