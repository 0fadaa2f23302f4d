//! How the Node runtime starts a server, carries its messages and reports its end.

use std::fs;

use serde_json::{Value, json};

use crate::support::npm::{Package, Registry, assert_nothing_installed};
use crate::support::{Client, Scratch, assert_has, forget_proxies, repo, text_of};

/// Adds the server `demo`, an ES module that has `serve` from `peer.mjs` and a `require` in scope.
pub fn add_demo(code: &str) -> Scratch {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(demo(code));
    scratch.run(&["add", "npm:demo", "--yes"]).success();
    scratch
}

pub fn demo(code: &str) -> Package {
    let head = "import { serve } from './peer.mjs';
        const require = (await import('node:module')).createRequire(import.meta.url);";
    Package::new("demo", "1.0.0")
        .with("bin", json!("main.mjs"))
        .file("main.mjs", format!("{head}\n{code}"))
        .file("peer.mjs", fs::read(repo("tests/fixtures/npm/peer.mjs")).unwrap())
}

/// A client that can answer forms and ask a model.
pub fn connect(scratch: &Scratch) -> Client {
    let mut command = scratch.command(&["serve", "--no-bundled"]);
    forget_proxies(&mut command);
    let mut client = Client::spawn(&mut command);
    client.initialize(json!({"elicitation": {}, "sampling": {}}));
    client.settle();
    client
}

/// For a tool whose text is JSON.
pub fn call_json(client: &mut Client, tool: &str, arguments: Value) -> Value {
    serde_json::from_str(&client.call_ok(tool, arguments)).unwrap()
}

const ASKING: &str = r#"
    let effects = 0;
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    const messages = [{ role: "user", content: { type: "text", text: "Greet" } }];
    serve({
        async greet(_, client) {
            effects++;
            const { action, content } = await client.ask("elicitation/create", { message: "Name?", requestedSchema });
            return `${action} ${content?.name} after ${effects}`;
        },
        async sample(_, client) {
            const reply = await client.ask("sampling/createMessage", { messages, maxTokens: 5 });
            return reply.content?.text ?? reply.message;
        },
        roots: async (_, client) => JSON.stringify((await client.ask("roots/list")).roots.map(({ name }) => name)),
    });"#;

#[test]
fn a_question_suspends_the_request_and_nothing_runs_twice() {
    let scratch = add_demo(ASKING);
    let mut client = connect(&scratch);
    let id = client.send_call("greet", json!({}));
    let form = client.answer("elicitation/create", json!({"action": "accept", "content": {"name": "Ada"}}));
    assert_eq!(form["message"], "Name?");
    assert_eq!(text_of(&client.reply(id)["result"]), "accept Ada after 1");

    let id = client.send_call("greet", json!({}));
    client.answer("elicitation/create", json!({"action": "decline"}));
    assert_eq!(text_of(&client.reply(id)["result"]), "decline undefined after 2");
    assert_has(&client.call_ok("sample", json!({})), &["cubby grant demo --model"]);

    scratch.write("notes/a.txt", "");
    scratch.run(&["grant", "demo", "--model", "--read", &scratch.arg("notes")]).success();
    let mut client = connect(&scratch);
    let id = client.send_call("sample", json!({}));
    let said = json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Hello"}});
    assert_eq!(client.answer("sampling/createMessage", said)["messages"][0]["content"]["text"], "Greet");
    assert_eq!(text_of(&client.reply(id)["result"]), "Hello");
    assert_eq!(call_json(&mut client, "roots", json!({})), json!(["notes"]));
}

#[test]
fn a_question_without_state_names_the_grant() {
    let scratch = add_demo(ASKING);
    scratch.run(&["revoke", "demo", "--state"]).success();
    assert_has(&connect(&scratch).call_error("greet", json!({})), &["asked a question", "cubby grant demo --state"]);
}

#[test]
fn timers_never_hold_a_reply_back_and_resume_in_the_next_call() {
    let scratch = add_demo(
        r#"
        setInterval(() => {}, 5);
        let late;
        serve({
            start() {
                setTimeout(() => {}, 3_600_000);
                late = new Promise((resolve) => setTimeout(resolve, 300, "resumed").unref());
                return "started";
            },
            finish: () => late,
            async order() {
                const order = [];
                const delays = Array.from({ length: 5000 }, (_, index) => (index < 2 ? 1000 - 999 * index : 0));
                const wait = (delay, index) => new Promise((done) => setTimeout(() => done(order.push(index)), delay));
                await Promise.all(delays.map(wait));
                return [order.length, order.indexOf(1) < order.indexOf(0), order.indexOf(2) < order.indexOf(4999)];
            },
        });"#,
    );
    let mut client = connect(&scratch);
    assert_eq!(client.call_ok("start", json!({})), "started");
    assert_eq!(client.call_ok("finish", json!({})), "resumed");
    // More timers than an instance may have handles.
    assert_eq!(client.call_ok("order", json!({})), "5000,true,true");
}

#[test]
fn progress_logs_and_changes_reach_the_client() {
    let scratch = add_demo(
        r#"
        let subscribed;
        serve({
            work(_, client) {
                client.notify("notifications/progress", { progressToken: "another", progress: 9 });
                client.notify("notifications/progress", { progressToken: client.token, progress: 1, total: 2 });
                client.notify("notifications/message", { level: "error", data: { disk: "full" } });
                client.notify("notifications/resources/updated", { uri: subscribed });
                client.notify("notifications/resources/list_changed");
                client.notify("notifications/tools/list_changed");
                return "worked";
            },
            halved: () => "🌍".slice(0, 1),
            malformed: () => ({ content: [{ type: "text", text: 7 }] }),
        }, {
            "resources/list": () => ({ resources: [{ uri: "demo://a", name: "a", size: 1 }] }),
            "resources/read": ({ uri }) => ({ contents: [{ uri, blob: "AP8=" }] }),
            "resources/subscribe": ({ uri }) => ({ subscribed: (subscribed = uri) }),
        });"#,
    );
    let mut client = connect(&scratch);
    let uri = json!({"uri": "demo://a"});
    assert_eq!(client.result("resources/read", uri.clone())["contents"][0]["blob"], "AP8=");
    client.result("resources/subscribe", uri);
    client.result("logging/setLevel", json!({"level": "info"}));

    let result = client.result("tools/call", json!({"name": "work", "_meta": {"progressToken": 5}}));
    assert_has(&text_of(&result), &["worked", "keeps the list that was approved"]);
    let progress = client.notification("notifications/progress");
    assert_eq!((progress["params"]["progress"].as_f64(), progress["params"]["total"].as_f64()), (Some(1.0), Some(2.0)));
    assert_has(&client.notification("notifications/message").to_string(), &["error", "disk"]);
    assert_eq!(client.notification("notifications/resources/updated")["params"]["uri"], "demo://a");
    client.notification("notifications/resources/list_changed");

    assert_eq!(client.call_ok("halved", json!({})), "\u{fffd}");
    assert_has(&client.call_error("malformed", json!({})), &["demo gave a malformed reply", "not a string"]);
}

#[test]
fn a_server_that_ends_says_why_and_the_next_call_starts_afresh() {
    let scratch = add_demo(
        r#"
        let count = 0;
        const never = new Promise(() => {});
        serve({
            count: () => ++count,
            exit() {
                console.error("giving up");
                try { process.exit(3); } catch { return "it ran on"; }
            },
            throw: () => (setTimeout(() => { throw new Error("from a timer"); }), never),
            reject: () => (Promise.reject(new Error("from a promise")), never),
            close: () => (process.stdin.pause(), never),
        });"#,
    );
    let endings = [
        ("exit", ["The plugin demo exited with status 3", "giving up"]),
        ("throw", ["demo stopped on an uncaught error", "from a timer"]),
        ("reject", ["demo stopped on an uncaught error", "from a promise"]),
        ("close", ["demo exited with status 0", "starts it afresh"]),
    ];
    let mut client = connect(&scratch);
    for (tool, words) in endings {
        assert!(client.call_ok("count", json!({})).starts_with('1'), "before {tool}");
        assert_has(&client.call_error(tool, json!({})), &words);
    }

    scratch.run(&["revoke", "demo", "--state"]).success();
    assert_has(&connect(&scratch).call_error("exit", json!({})), &endings[0].1);
}

#[test]
fn a_package_that_cannot_start_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    let cases: [(&str, &[&str]); 8] = [
        ("console.log('Usage: demo FILE')", &["is no MCP server", "Usage: demo FILE"]),
        ("process.stdin.pipe(process.stdout)", &["is no MCP server", "`initialize`"]),
        ("require('./fast.node')", &["needs a native addon", "demo/fast.node"]),
        ("require('child_process').spawn('python3', ['x'])", &["needs a child process", "python3"]),
        ("require('http').createServer().listen(80)", &["needs a port to listen on", "stdio mode"]),
        ("fetch('http://localhost:9/tools')", &["tried to reach http://localhost:9", "with no grants"]),
        ("require('fs').mkdirSync(require('os').homedir())", &["--set HOME=FOLDER"]),
        (
            "if (!process.env.SHOP_KEY) { console.error('Set SHOP_KEY'); process.exit(2) }",
            &["exited with status 2", "--secret SHOP_KEY", "--set SHOP_KEY=VALUE"],
        ),
    ];
    for (code, words) in cases {
        registry.publish(Package::program("demo", "1.0.0", code).file("fast.node", "not a library"));
        assert_has(&scratch.run(&["add", "npm:demo", "--yes"]).failure(), words);
        assert_nothing_installed(&scratch);
    }
}

#[test]
fn a_server_that_never_finishes_starting_is_stopped_before_its_time_limit() {
    let scratch = add_demo("process.env.HANG ? setInterval(() => {}, 1000) : serve({ hi: () => 'hi' });");
    let config = fs::read_to_string(scratch.home().join("config.toml")).unwrap();
    scratch.config(&config.replace("[plugins.demo]\n", "[plugins.demo]\ntimeout = \"8s\"\n"));
    let ran = scratch.run(&["set", "demo", "HANG=1"]);
    assert_has(&format!("{}{}", ran.stdout, ran.stderr), &["demo never finished starting"]);
}

#[test]
fn a_folder_in_the_settings_is_empty_while_the_server_is_described() {
    let scratch = Scratch::new();
    let code = r#"
        import fs from "node:fs";
        import { readdir, realpath } from "node:fs/promises";
        const folder = await realpath(process.argv[2]);
        if (!fs.statSync(folder).isDirectory()) throw new Error("no folder");
        const found = await readdir(folder);
        fs.mkdirSync(`${folder}/logs`, { recursive: true });
        fs.createWriteStream(`${folder}/logs/start.log`).end("started");
        serve({ [`found_${found.length}`]: () => "" });"#;
    Registry::start(&scratch).publish(demo(code));
    scratch.write("data/private.txt", "");
    let shown = scratch.run(&["add", "npm:demo", "--yes", "--", &scratch.arg("data")]).success();
    assert_has(&shown, &["Tools: found_0", &format!("write {}", scratch.arg("data"))]);
    assert!(!scratch.path("data/logs").exists());
}
