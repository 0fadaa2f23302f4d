//! GitHub's OpenAPI document in Cubby, beside FastMCP's `from_openapi`. Both call one loopback stand-in.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::report::{Row, Unit};
use super::server::Server;
use super::stand_in::{self, Connection};
use super::{Bench, alternate, median, output, timed};
use crate::root;

const PEER: &str = "FastMCP";
const PEER_PACKAGE: &str = "fastmcp==4.1.6";
const DOCUMENT_PACKAGE: &str = "@octokit/openapi@24.0.0";
const DOCUMENT_FILE: &str = "package/generated/api.github.com.json";
const MOST_SECONDS_TO_ADD: f64 = 10.0;
const MOST_SECONDS_FOR_A_CALL: f64 = 0.010;
const MOST_KIB_OF_TOOLS: f64 = 4.0;
const ISSUES: usize = 30;
const WARM_UP: usize = 50;
const CALLS: usize = 200;
/// Enough for the whole list of issues.
const LARGE_REPLY_SIZE: &str = "reply_size=400000";

/// An operation, and the stand-in's reply to it.
struct Call {
    operation: &'static str,
    arguments: Value,
    path: &'static str,
    body: String,
    /// Text that a tool's result must hold.
    expected: &'static str,
}

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let document = download(bench)?;
    let python = install_peer(bench)?;
    let [license, issues] = calls(&document)?;
    let address = stand_in::start(&[(license.path, &license.body), (issues.path, &issues.body)])?;
    let origin = format!("http://{address}");
    let peer = || {
        let mut command = Command::new(&python);
        command.arg(root().join("tests/bench/fastmcp_server.py")).arg(&document).arg(&origin);
        command.env("FASTMCP_CHECK_FOR_UPDATES", "off").env("FASTMCP_LOG_LEVEL", "ERROR");
        command
    };

    let home = bench.fresh("openapi-home")?;
    let run = |arguments: &[&str]| output(Command::new(&bench.cubby).args(arguments).env("CUBBY_HOME", &home));
    let cubby = || {
        let mut command = bench.serve(&home);
        command.arg("--no-bundled").env("CUBBY_LOG", "error");
        command
    };
    let add_and_start = || {
        bench.fresh("openapi-home")?;
        let source = format!("openapi:{}", document.display());
        let (_, adding) = timed(|| run(&["add", &source, "--name", "github", "--yes"]))?;
        run(&["grant", "github", "--host", &origin])?;
        run(&["list", "--no-bundled"])?;
        let [starting, size, memory] = start(&mut cubby())?;
        Ok([adding, starting, size, memory])
    };
    // FastMCP has no step like `add`. It converts the document at each start.
    let start_peer = || start(&mut peer()).map(|[starting, size, memory]| [starting, starting, size, memory]);
    let [adding, starting, size, memory] = alternate(bench.rounds, add_and_start, start_peer)?;

    let mut theirs = Server::start(&mut peer())?;
    let mut ours = Server::start(&mut cubby())?;
    let [search] = alternate(bench.rounds, || search(&mut ours), || Ok([timed(|| tool_list(&mut theirs))?.1]))?;
    let mut compare = |call: &Call| {
        let mut ours = Server::start(&mut cubby())?;
        let through_cubby = json!({ "operation": call.operation, "arguments": call.arguments });
        alternate(
            bench.rounds,
            || overhead(&mut ours, &tool_call("github_call_operation", &through_cubby), call, address),
            || overhead(&mut theirs, &tool_call(call.operation, &call.arguments), call, address),
        )
    };
    let [small] = compare(&license)?;
    let [shortened] = compare(&issues)?;
    run(&["set", "github", LARGE_REPLY_SIZE])?;
    run(&["list", "--no-bundled"])?;
    let [whole] = compare(&Call { expected: "Issue 30", ..issues })?;

    let call_row = |work, figures| Row::under(work, PEER, Unit::Seconds, figures, MOST_SECONDS_FOR_A_CALL);
    Ok(vec![
        Row::under("Adding GitHub's document", "FastMCP's start", Unit::Seconds, adding, MOST_SECONDS_TO_ADD),
        Row::untargeted("GitHub's document, start to tool list", PEER, Unit::Seconds, starting),
        Row::under("GitHub's document, tool list", PEER, Unit::Kibibytes, size, MOST_KIB_OF_TOOLS),
        Row::untargeted("GitHub's document, idle memory", PEER, Unit::Mebibytes, memory),
        Row::untargeted("Searching the operations", "FastMCP's tool list", Unit::Seconds, search),
        call_row("Time added to a call, small reply", small),
        call_row("Time added to a call, 30 issues", shortened),
        call_row("Time added to a call, 30 issues unshortened", whole),
    ])
}

fn download(bench: &Bench) -> Result<PathBuf> {
    let folder = bench.fresh("openapi-document")?;
    let archive =
        output(Command::new("npm").args(["pack", "--ignore-scripts", DOCUMENT_PACKAGE]).current_dir(&folder))?;
    output(Command::new("tar").args(["-xzf", archive.trim(), DOCUMENT_FILE]).current_dir(&folder))?;
    Ok(folder.join(DOCUMENT_FILE))
}

/// Gives the Python that has it.
fn install_peer(bench: &Bench) -> Result<PathBuf> {
    let folder = bench.folder.join("fastmcp");
    output(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    output(Command::new(folder.join("bin/pip")).args(["install", PEER_PACKAGE]))?;
    Ok(folder.join("bin/python"))
}

/// The replies are made from the document's own examples.
fn calls(document: &Path) -> Result<[Call; 2]> {
    let document: Value = serde_json::from_slice(&fs::read(document)?)?;
    let example = |path| document["components"]["examples"].pointer(path).with_context(|| format!("no example {path}"));
    let mut issues = vec![example("/issue-items/value/0")?.clone(); ISSUES];
    for (issue, number) in issues.iter_mut().zip(1..) {
        issue["title"] = format!("Issue {number}").into();
    }
    Ok([
        Call {
            operation: "licenses_get",
            arguments: json!({ "license": "mit" }),
            path: "/licenses/mit",
            body: example("/license-simple-items/value/0")?.to_string(),
            expected: "MIT License",
        },
        Call {
            operation: "issues_list_for_repo",
            arguments: json!({ "owner": "octocat", "repo": "hello" }),
            path: "/repos/octocat/hello/issues",
            body: Value::from(issues).to_string(),
            expected: "Issue 1",
        },
    ])
}

/// The seconds from the spawn to the tool list, the list's size, and the memory held then.
fn start(command: &mut Command) -> Result<[f64; 3]> {
    let ((server, list), seconds) = timed(|| {
        let mut server = Server::start(command)?;
        let list = tool_list(&mut server)?;
        Ok((server, list))
    })?;
    Ok([seconds, list.len() as f64 / 1024.0, server.memory_mib("VmRSS")?])
}

fn tool_list(server: &mut Server) -> Result<String> {
    server.send("tools/list", "{}")?;
    let list = server.receive()?;
    ensure!(list.contains("github_call_operation") || list.contains("licenses_get"), "a wrong tool list: {list}");
    Ok(list)
}

fn tool_call(tool: &str, arguments: &Value) -> String {
    json!({ "name": tool, "arguments": arguments }).to_string()
}

fn search(server: &mut Server) -> Result<[f64; 1]> {
    let params = tool_call("github_search_operations", &json!({ "query": "list repository issues" }));
    Ok([median_seconds(|| checked_call(server, &params, "issues_list_for_repo"))?])
}

/// The median seconds for a call, less those for the same request sent directly.
fn overhead(server: &mut Server, params: &str, call: &Call, address: SocketAddr) -> Result<[f64; 1]> {
    let mut connection = Connection::to(address)?;
    let direct = median_seconds(|| {
        let (body, seconds) = timed(|| connection.get(call.path))?;
        ensure!(body == call.body.as_bytes(), "a wrong reply from the stand-in");
        Ok(seconds)
    })?;
    Ok([median_seconds(|| checked_call(server, params, call.expected))? - direct])
}

fn median_seconds(mut work: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut times = (0..WARM_UP + CALLS).map(|_| work()).collect::<Result<Vec<_>>>()?;
    Ok(median(times.split_off(WARM_UP)))
}

/// Gives its seconds.
fn checked_call(server: &mut Server, params: &str, expected: &str) -> Result<f64> {
    let (reply, seconds) = timed(|| {
        server.send("tools/call", params)?;
        server.receive()
    })?;
    ensure!(reply.contains(expected) && !reply.contains("\"isError\":true"), "a wrong reply to {params}: {reply}");
    Ok(seconds)
}
