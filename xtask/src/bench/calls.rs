//! Start-up, latency, throughput and memory, beside an echo server on the TypeScript SDK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use super::report::{Row, Unit};
use super::server::Server;
use super::{Bench, alternate, median, output};
use crate::root;

const PEER: &str = "TypeScript SDK echo server";
const SMALL_PLUGIN: &str = "tests/fixtures/echo.wasm";
/// Enough for Node's JIT to finish its work.
const WARM_UP: usize = 3000;
const CALLS: usize = 20_000;
const IN_FLIGHT: usize = 16;

/// A call, and the text that its reply must hold.
struct Call(String, &'static str);

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let script = install_peer(bench)?;
    let peer = || {
        let mut command = Command::new("node");
        command.arg(&script);
        command
    };
    let call =
        |tool: &str, arguments, answer| Call(json!({ "name": tool, "arguments": arguments }).to_string(), answer);
    let encode = call("encode_base64", json!({ "input": "hello world", "mode": "encode" }), "\"aGVsbG8gd29ybGQ=\"");
    let echo = call("echo", json!({ "input": "hello world" }), "\"hello world\"");
    let home = bench.fresh("home")?;
    let starts = bench.rounds * 3;

    let dropped_in = copies(bench, "plugins/dist/encode.wasm", 1)?;
    let serve_dropped_in = || {
        let mut command = bench.serve(&home);
        command.args(["--no-bundled", "--plugins"]).arg(&dropped_in);
        command
    };
    // A server answers before slow plugins have compiled, and `list` waits for them all.
    let compile = |folder: &Path| {
        output(
            Command::new(&bench.cubby).args(["list", "--no-bundled", "--plugins"]).arg(folder).env("CUBBY_HOME", &home),
        )
    };
    compile(&dropped_in)?;
    let [latency, rate] =
        alternate(bench.rounds, || load(&mut serve_dropped_in(), &encode), || load(&mut peer(), &echo))?;
    let [warm, memory] = alternate(starts, || start(&mut bench.serve(&home), 1), || start(&mut peer(), 1))?;
    let [first, _] =
        alternate(starts, || start(&mut bench.serve(&bench.fresh("first-home")?), 1), || start(&mut peer(), 1))?;

    let (many, few) = (copies(bench, SMALL_PLUGIN, 200)?, copies(bench, SMALL_PLUGIN, 20)?);
    let serve = |folder: &Path| {
        let mut command = bench.serve(&home);
        command.args(["--only", "encode", "--plugins"]).arg(folder).env("CUBBY_LOG", "error");
        (0..fs::read_dir(folder).map_or(0, Iterator::count))
            .for_each(|copy| _ = command.args(["--only", &format!("copy{copy}")]));
        command
    };
    compile(&many)?;
    let [crowded, _] = alternate(starts, || start(&mut serve(&many), 200), || start(&mut serve(&few), 20))?;
    let [crowded_latency, _] =
        alternate(bench.rounds, || load(&mut serve(&many), &encode), || load(&mut serve(&few), &encode))?;

    Ok(vec![
        Row::new("A dropped-in plugin's call, median latency", PEER, Unit::Seconds, latency, 1.0),
        Row::new("A dropped-in plugin's call, 16 in flight", PEER, Unit::CallsPerSecond, rate, 1.0),
        Row::new("Start to tool list, warm cache", PEER, Unit::Seconds, warm, 10.0),
        Row::new("Start to tool list, first ever", PEER, Unit::Seconds, first, 1.0),
        Row::new("Idle memory", PEER, Unit::Mebibytes, memory, 3.0),
        Row::new("Start to tool list, 200 plugins", "Cubby with 20", Unit::Seconds, crowded, 0.1),
        Row::new("Median latency, 200 plugins", "Cubby with 20", Unit::Seconds, crowded_latency, 0.9),
    ])
}

fn install_peer(bench: &Bench) -> Result<PathBuf> {
    let folder = bench.folder.join("peer");
    fs::create_dir_all(&folder)?;
    for file in ["package.json", "echo-server.mjs"] {
        fs::copy(root().join("tests/bench").join(file), folder.join(file))?;
    }
    output(Command::new("npm").args(["install", "--ignore-scripts", "--no-audit"]).current_dir(&folder))?;
    Ok(folder.join("echo-server.mjs"))
}

/// Each copy ends in a custom section of its own, so that no two share a digest or a cache entry.
fn copies(bench: &Bench, file: &str, count: u8) -> Result<PathBuf> {
    let (folder, plugin) = (bench.fresh(&format!("plugins-{count}"))?, fs::read(root().join(file))?);
    for copy in 0..count {
        fs::write(folder.join(format!("copy{copy}.wasm")), [&plugin[..], &[0, 3, 1, b'n', copy]].concat())?;
    }
    Ok(folder)
}

/// Seconds from the spawn to the tool list, and the memory held then.
fn start(command: &mut Command, least_tools: usize) -> Result<[f64; 2]> {
    let begun = Instant::now();
    let mut server = Server::start(command)?;
    let (tools, seconds) = (server.count_tools()?, begun.elapsed().as_secs_f64());
    ensure!(tools >= least_tools, "{command:?} listed only {tools} tools");
    Ok([seconds, server.memory_mib("VmRSS")?])
}

/// The median seconds for one call at a time, and calls a second with several in flight.
fn load(command: &mut Command, Call(params, answer): &Call) -> Result<[f64; 2]> {
    let mut server = Server::start(command)?;
    let receive = |server: &mut Server| {
        let reply = server.receive()?;
        ensure!(reply.contains(answer), "a wrong reply: {reply}");
        Ok(())
    };
    let mut times = Vec::new();
    for _ in 0..WARM_UP + CALLS {
        let begun = Instant::now();
        server.send("tools/call", params)?;
        receive(&mut server)?;
        times.push(begun.elapsed().as_secs_f64());
    }
    let begun = Instant::now();
    for step in 0..CALLS + IN_FLIGHT {
        if step >= IN_FLIGHT {
            receive(&mut server)?;
        }
        if step < CALLS {
            server.send("tools/call", params)?;
        }
    }
    let rate = CALLS as f64 / begun.elapsed().as_secs_f64();
    Ok([median(times.split_off(WARM_UP)), rate])
}
