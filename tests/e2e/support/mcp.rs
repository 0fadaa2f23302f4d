//! Set-ups that the protocol's tests share.

use serde_json::{Value, json};

use super::{Client, Scratch, repo, web};

/// A scratch Cubby with these fixtures, and the conformance suite's config.
pub fn with_plugins(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    if names.contains(&"conformance") {
        scratch.config(&std::fs::read_to_string(repo("tests/fixtures/conformance.toml")).unwrap());
    }
    names.iter().for_each(|name| _ = scratch.install(name));
    scratch
}

/// A server that has been sent nothing. Its plugins are compiled already.
pub fn spawn(scratch: &Scratch, flags: &[&str]) -> Client {
    scratch.run(&["list", "--no-bundled"]).success();
    Client::spawn(scratch.command(&["serve", "--no-bundled"]).args(flags))
}

pub fn legacy(scratch: &Scratch, capabilities: Value) -> Client {
    let mut client = spawn(scratch, &[]);
    client.initialize(capabilities);
    client.settle();
    client
}

impl Client {
    /// The whole reply to a 2026-07-28 request.
    pub fn modern(&mut self, method: &str, params: Value, capabilities: &Value) -> Value {
        self.request(method, web::modern(params, capabilities))
    }

    /// Answers the server's next request of this method, and returns its params.
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.notification(method);
        self.send_line(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
        request["params"].take()
    }
}

/// A call of one of the `awkward` fixture's slow tools, which report when they have begun.
pub fn slow_call(tool: &str, arguments: Value) -> Value {
    json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": "slow"}})
}

pub fn accepted(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

/// Waits until the process uses no processor time, as it would not with a guest spinning.
pub fn assert_comes_to_rest(pid: u32) {
    if cfg!(target_os = "linux") {
        let ticks = || {
            let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
            stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2).collect::<Vec<_>>().join(" ")
        };
        super::eventually("the server is idle", || {
            let before = ticks();
            std::thread::sleep(std::time::Duration::from_millis(500));
            ticks() == before
        });
    }
}

/// So long that only a cancellation can end a spinning guest within a test.
pub const NO_DEADLINE: &str = "[plugins.awkward]\ntimeout = '1h'\n";
