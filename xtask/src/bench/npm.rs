//! Ten servers from npm in one Cubby, beside the same ten under Node. Both sides run with no network.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::{Row, Unit};
use super::server::Server;
use super::{Bench, alternate, median, output, timed};
use crate::root;

const PEER: &str = "Node";
const MOST_SECONDS_TO_ADD: f64 = 60.0;
const WARM_UP: usize = 300;
const CALLS: usize = 1000;
const NOTE: &str = "hello world";
/// What Cubby adds to the result of a server that got as far as calling its API.
const DENIED: &str = "may not reach";

/// An entry of the trial's list.
#[derive(Deserialize)]
struct Package {
    package: String,
    version: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    #[serde(default)]
    secrets: Vec<String>,
}

/// A call's `params`, and text that Cubby's reply must hold.
struct Call(String, &'static str);

/// One call for each of the list's first ten, in its order.
fn calls(folder: &Path) -> [Call; 10] {
    let call =
        |tool: &str, arguments: Value, reply| Call(json!({ "name": tool, "arguments": arguments }).to_string(), reply);
    let thought = json!({ "thought": NOTE, "nextThoughtNeeded": true, "thoughtNumber": 1, "totalThoughts": 2 });
    [
        call("read_text_file", json!({ "path": folder.join("note.txt") }), NOTE),
        call("read_graph", json!({}), "entities"),
        call("sequentialthinking", thought, "thoughtHistoryLength"),
        call("echo", json!({ "message": NOTE }), NOTE),
        call("search_code", json!({ "q": NOTE }), DENIED),
        call("slack_list_channels", json!({}), DENIED),
        call("maps_geocode", json!({ "address": NOTE }), DENIED),
        call("brave_web_search", json!({ "query": NOTE }), DENIED),
        call("list_projects", json!({}), DENIED),
        call("resolve-library-id", json!({ "libraryName": NOTE, "query": NOTE }), DENIED),
    ]
}

/// A package, installed for Node.
struct Installed {
    package: Package,
    script: PathBuf,
}

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let (home, folder) = (bench.fresh("npm-home")?, bench.fresh("npm-files")?);
    fs::write(folder.join("note.txt"), NOTE)?;
    let calls = calls(&folder);
    let mut servers = Vec::new();
    let mut slowest_add = [0.0_f64; 2];
    for (index, package) in packages(&folder)?.into_iter().take(calls.len()).enumerate() {
        let name = format!("server{index}");
        let (_, seconds) = timed(|| add(bench, &home, &name, &package))?;
        slowest_add[0] = slowest_add[0].max(seconds);
        if package.secrets.is_empty() {
            output(Command::new(&bench.cubby).args(["grant", &name, "--write"]).arg(&folder).env("CUBBY_HOME", &home))?;
        }
        let (script, seconds) = timed(|| install(&bench.fresh(&format!("npm-{name}"))?, &package))?;
        slowest_add[1] = slowest_add[1].max(seconds);
        servers.push(Installed { package, script });
    }

    let cubby = || {
        let mut command = without_network(&bench.cubby);
        command.args(["serve", "--no-bundled"]).env("CUBBY_HOME", &home);
        command
    };
    let tool_count: usize = start_all(&servers)?.iter().map(|(_, tools)| tools).sum();
    let [start, idle, used] =
        alternate(bench.rounds, || in_cubby(&mut cubby(), tool_count, &calls), || under_node(&servers, &calls))?;
    let warm = |index: usize| {
        let call = &calls[index];
        alternate(bench.rounds, || latency(&mut cubby(), call), || latency(&mut node(&servers[index]), call))
    };
    let ([first_echo, echo], [_, read]) = (warm(3)?, warm(0)?);
    Ok(vec![
        Row::new("Ten npm servers, start to tool list", PEER, Unit::Seconds, start, 10.0),
        Row::new("Ten npm servers, idle memory", PEER, Unit::Mebibytes, idle, 5.0),
        Row::untargeted("Ten npm servers, memory after a call to each", PEER, Unit::Mebibytes, used),
        Row::untargeted("An npm server, start to its first reply", PEER, Unit::Seconds, first_echo),
        Row::untargeted("An npm server, warm `echo`", PEER, Unit::Seconds, echo),
        Row::untargeted("An npm server, warm `read_text_file`", PEER, Unit::Seconds, read),
        Row::under("Slowest of ten to add", "`npm install`", Unit::Seconds, slowest_add, MOST_SECONDS_TO_ADD),
    ])
}

fn packages(folder: &Path) -> Result<Vec<Package>> {
    let list = fs::read_to_string(root().join("tests/npm-servers/servers.json"))?;
    Ok(serde_json::from_str(&list.replace("{folder}", &folder.to_string_lossy()))?)
}

impl Package {
    fn spec(&self) -> String {
        format!("{}@{}", self.package, self.version)
    }
}

fn add(bench: &Bench, home: &Path, name: &str, package: &Package) -> Result<String> {
    let mut command = Command::new(&bench.cubby);
    command.args(["add", &format!("npm:{}", package.spec()), "--yes", "--name", name]).env("CUBBY_HOME", home);
    for secret in &package.secrets {
        command.args(["--secret", secret]);
    }
    for (variable, value) in &package.variables {
        command.args(["--set", &format!("{variable}={value}")]);
    }
    output(command.arg("--").args(&package.args))
}

/// With an empty cache, as Cubby has. Gives the server's script.
fn install(project: &Path, package: &Package) -> Result<PathBuf> {
    fs::write(project.join("package.json"), "{}")?;
    let flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--cache", "cache"];
    output(Command::new("npm").args(["install", &package.spec()]).args(flags).current_dir(project))?;
    let folder = project.join("node_modules").join(&package.package);
    let manifest: Value = serde_json::from_slice(&fs::read(folder.join("package.json"))?)?;
    let script = match &manifest["bin"] {
        Value::Object(scripts) => scripts.values().next(),
        script => Some(script),
    };
    Ok(folder.join(script.and_then(Value::as_str).context("the package has no program")?))
}

/// `unshare` becomes the program, so the process that is measured is the server's own.
fn without_network(program: &Path) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net"]).arg(program).stderr(Stdio::null());
    command
}

/// Without `npx`, which would add a second Node process to each.
fn node(Installed { package, script }: &Installed) -> Command {
    let mut command = without_network("node".as_ref());
    command.arg(script).args(&package.args).envs(&package.variables);
    command.envs(package.secrets.iter().map(|secret| (secret, "not-a-token")));
    command
}

/// All at once, as an editor starts them. Each comes with its number of tools.
fn start_all(servers: &[Installed]) -> Result<Vec<(Server, usize)>> {
    let start = |installed| {
        let mut server = Server::start(&mut node(installed))?;
        let tools = server.count_tools()?;
        Ok((server, tools))
    };
    std::thread::scope(|scope| {
        let starts: Vec<_> = servers.iter().map(|installed| scope.spawn(move || start(installed))).collect();
        starts.into_iter().map(|start| start.join().ok().context("a start panicked")?).collect()
    })
}

/// The seconds to the tool lists, the memory then, and the memory after a call to each.
fn under_node(servers: &[Installed], calls: &[Call]) -> Result<[f64; 3]> {
    let (mut running, seconds) = timed(|| start_all(servers))?;
    let memory =
        |running: &[(Server, usize)]| running.iter().map(|(server, _)| server.own_share_mib()).sum::<Result<f64>>();
    let idle = memory(&running)?;
    for ((server, _), Call(params, _)) in running.iter_mut().zip(calls) {
        server.send("tools/call", params)?;
        server.receive()?;
    }
    Ok([seconds, idle, memory(&running)?])
}

/// The same figures. Cubby also lists its own tool, and those that a server offers only to a client that can ask.
fn in_cubby(command: &mut Command, least_tools: usize, calls: &[Call]) -> Result<[f64; 3]> {
    let begun = Instant::now();
    let mut server = Server::start(command)?;
    let (tools, seconds) = (server.count_tools()?, begun.elapsed().as_secs_f64());
    ensure!(tools > least_tools, "Cubby listed {tools} tools, and Node {least_tools}");
    let idle = server.own_share_mib()?;
    for call in calls {
        checked_call(&mut server, call)?;
    }
    Ok([seconds, idle, server.own_share_mib()?])
}

/// The seconds from the spawn to the first reply, and the median for a call after that.
fn latency(command: &mut Command, call: &Call) -> Result<[f64; 2]> {
    let begun = Instant::now();
    let mut server = Server::start(command)?;
    checked_call(&mut server, call)?;
    let first = begun.elapsed().as_secs_f64();
    let mut times = Vec::new();
    for _ in 0..WARM_UP + CALLS {
        times.push(timed(|| checked_call(&mut server, call))?.1);
    }
    Ok([first, median(times.split_off(WARM_UP))])
}

fn checked_call(server: &mut Server, Call(params, expected): &Call) -> Result<()> {
    server.send("tools/call", params)?;
    let reply = server.receive()?;
    ensure!(reply.contains(expected), "a wrong reply to {params}: {reply}");
    Ok(())
}
