//! A stdio MCP server under measurement.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Server {
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {command:?}"))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let mut server = Self { child, stdin, stdout: BufReader::new(stdout), last_id: 0 };
        let client = json!({ "name": "bench", "version": "0" });
        server.request(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )?;
        server.stdin.write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")?;
        Ok(server)
    }

    /// `params` is JSON text, so that a timed loop spends little on the client's side.
    pub fn send(&mut self, method: &str, params: &str) -> Result<()> {
        self.last_id += 1;
        let line =
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{},\"method\":\"{method}\",\"params\":{params}}}\n", self.last_id);
        Ok(self.stdin.write_all(line.as_bytes())?)
    }

    /// The text of the next reply, past any notifications.
    pub fn receive(&mut self) -> Result<String> {
        loop {
            let mut line = String::new();
            ensure!(self.stdout.read_line(&mut line)? > 0, "the server exited");
            if !line.contains("\"method\":\"notifications/") {
                return Ok(line);
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(method, &params.to_string())?;
        let mut reply: Value = serde_json::from_str(&self.receive()?)?;
        ensure!(reply["error"].is_null() && reply["result"]["isError"] != true, "{method} failed: {reply}");
        Ok(reply["result"].take())
    }

    pub fn count_tools(&mut self) -> Result<usize> {
        Ok(self.request("tools/list", json!({}))?["tools"].as_array().context("no tools")?.len())
    }

    pub fn memory_mib(&self, key: &str) -> Result<f64> {
        memory_mib(self.child.id(), key)
    }

    /// Its proportional set size, which counts a page that processes share only once among them.
    pub fn own_share_mib(&self) -> Result<f64> {
        mib_in(&format!("/proc/{}/smaps_rollup", self.child.id()), "Pss")
    }
}

/// `VmRSS` now, or `VmHWM` for the peak.
pub fn memory_mib(process: u32, key: &str) -> Result<f64> {
    mib_in(&format!("/proc/{process}/status"), key)
}

fn mib_in(file: &str, key: &str) -> Result<f64> {
    let status = std::fs::read_to_string(file)?;
    let kib = status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().nth(1));
    Ok(kib.with_context(|| format!("no {key}"))?.parse::<f64>()? / 1024.0)
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
