//! A minimal MCP client on stdio. It uses no library, so that it can describe whatever goes wrong on the wire.

use std::collections::VecDeque;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, LinesCodec};

use crate::model::{SetupReport, Status};
use crate::text::shorten;

/// The revision that most clients open with.
const PROTOCOL_VERSION: &str = "2025-06-18";

/// The TypeScript SDK, which most clients use, reads no longer a line.
const MAX_LINE: usize = 10 << 20;

const STDERR_LINES: usize = 10;

/// How long a server gets to exit once its input has closed.
const EXIT_GRACE: Duration = Duration::from_secs(5);

pub struct Greeting {
    pub name: String,
    pub version: String,
    pub tools: Vec<String>,
    /// The result of `cubby_status`, if the server has that tool.
    pub status: Option<Value>,
}

pub async fn handshake(mut command: Command, time_limit: Duration) -> Result<Greeting> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context("it cannot be started")?;
    let (Some(input), Some(output), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        bail!("it was started without pipes");
    };
    let stderr_tail = tokio::spawn(last_lines(stderr));
    let output = FramedRead::new(output, LinesCodec::new_with_max_length(MAX_LINE));
    let greeting = Wire { input, output, time_limit, last_id: 0 }.greet().await;

    let exit = timeout(EXIT_GRACE, child.wait()).await;
    drop(child);
    let Err(error) = greeting else { return greeting };
    let mut message = format!("{error:#}");
    if let Ok(Ok(status)) = exit
        && !status.success()
    {
        message += &format!(" ({status})");
    }
    if let Ok(Ok(lines)) = timeout(EXIT_GRACE, stderr_tail).await
        && !lines.is_empty()
    {
        message += &format!(". Its error output was:\n{}", Vec::from(lines).join("\n"));
    }
    Err(anyhow!(message))
}

async fn last_lines(stderr: ChildStderr) -> VecDeque<String> {
    let mut lines =
        FramedRead::new(stderr, AnyDelimiterCodec::new_with_max_length(b"\r\n".into(), Vec::new(), MAX_LINE));
    let mut last = VecDeque::new();
    while let Some(Ok(line)) = lines.next().await {
        if !line.is_empty() {
            last.push_back(excerpt(&String::from_utf8_lossy(&line)));
        }
        if last.len() > STDERR_LINES {
            last.pop_front();
        }
    }
    last
}

fn excerpt(line: &str) -> String {
    shorten(line, 500).into_owned()
}

struct Wire {
    input: ChildStdin,
    output: FramedRead<ChildStdout, LinesCodec>,
    time_limit: Duration,
    last_id: u64,
}

impl Wire {
    async fn greet(mut self) -> Result<Greeting> {
        let client = json!({"name": "cubby-doctor", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client});
        let server = self.request("initialize", hello).await?;
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;

        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let listing = self.request("tools/list", json!({})).await?;
        let tools: Vec<_> = listing["tools"].as_array().into_iter().flatten().map(|tool| text(&tool["name"])).collect();
        let mut status = None;
        if tools.iter().any(|tool| tool == Status::TOOL) {
            // The server stops a little earlier, so that it can say which check was slow.
            let millis = u64::try_from(self.time_limit.as_millis() * 9 / 10).unwrap_or(u64::MAX);
            let arguments = json!({SetupReport::CHECK_ARGUMENT: true, SetupReport::TIMEOUT_ARGUMENT: millis});
            status = Some(self.request("tools/call", json!({"name": Status::TOOL, "arguments": arguments})).await?);
        }
        let info = &server["serverInfo"];
        Ok(Greeting { name: text(&info["name"]), version: text(&info["version"]), tools, status })
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})).await;
        let time_limit = self.time_limit;
        let answer = timeout(time_limit, self.answer(method)).await;
        answer.map_err(|_| anyhow!("it did not answer `{method}` within {}", humantime::format_duration(time_limit)))?
    }

    /// A server that has gone is noticed when its answer is read, after whatever it printed first.
    async fn send(&mut self, message: Value) {
        let _ = self.input.write_all(format!("{message}\n").as_bytes()).await;
    }

    async fn answer(&mut self, method: &str) -> Result<Value> {
        while let Some(line) = self.output.next().await {
            let line = line.context("its output cannot be read")?;
            let mut message: Value = serde_json::from_str(&line).unwrap_or_default();
            if message["jsonrpc"] != "2.0" && !line.trim().is_empty() {
                bail!("it printed {:?} on stdout, where a client expects only MCP messages", excerpt(&line));
            }
            if message["id"] == self.last_id && message["method"].is_null() {
                if let Some(error) = message.get("error") {
                    bail!("it returned an error for `{method}`: {}", excerpt(&error["message"].to_string()));
                }
                return Ok(message["result"].take());
            }
        }
        bail!("it exited before it answered `{method}`")
    }
}
