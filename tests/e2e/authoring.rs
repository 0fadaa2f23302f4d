//! What needs no compiler. `.ci/steps/50-authoring.sh` builds real projects in each language.

use std::fs;

use crate::support::{Ran, Scratch, assert_has, fixture};

fn test_with(scratch: &Scratch, plugin: &str, suite: &str) -> Ran {
    scratch.write("project/tests.toml", suite);
    scratch.run(&["test", "project", "--wasm", fixture(plugin).to_str().unwrap()])
}

#[test]
fn a_new_project_carries_its_sdk_and_the_wit() {
    let scratch = Scratch::new();
    for (language, files) in [
        ("rust", ["Cargo.toml", "src/lib.rs", "sdk/macros/Cargo.toml", "sdk/wit/exports.wit"]),
        ("python", ["pyproject.toml", "src/plugin.py", "sdk/cubby_sdk/http.py", "sdk/wit/deps/cubby/exports.wit"]),
        ("js", ["package.json", "src/plugin.ts", "sdk/src/http.ts", "sdk/wit/deps/cubby/exports.wit"]),
    ] {
        for template in ["basic", "http"] {
            let name = format!("{language}-{template}");
            scratch.run(&["new", &format!("deep/{name}"), "--lang", language, "--template", template]).success();
            let read = |file: &str| fs::read_to_string(scratch.path(&format!("deep/{name}/{file}"))).unwrap();
            for file in files.into_iter().chain([".gitignore", "tests.toml"]) {
                assert!(!read(file).is_empty(), "{name}: {file}");
            }
            for filled in [read(files[0]), read("README.md")] {
                assert!(filled.contains(&name) && !filled.contains("{{"), "{filled}");
            }
        }
    }
}

#[test]
fn new_overwrites_nothing_and_refuses_a_bad_name() {
    let scratch = Scratch::new();
    let readme = scratch.write("mine/README.md", "mine");
    assert_has(&scratch.run(&["new", "mine"]).failure(), &["README.md already exists"]);
    assert_eq!(fs::read_to_string(readme).unwrap(), "mine");
    assert!(!scratch.path("mine/src").exists());

    for name in ["My Tools", "1st", "a\"b", "cubby"] {
        assert_has(&scratch.run(&["new", name]).failure(), &["name"]);
        assert!(!scratch.path(name).exists());
    }
    scratch.write("cloned/.git/HEAD", "");
    Ran::of(scratch.command(&["new", "."]).current_dir(scratch.path("cloned"))).success();
    assert_has(&fs::read_to_string(scratch.path("cloned/Cargo.toml")).unwrap(), &["cubby-plugin-cloned"]);
}

#[test]
fn build_names_a_missing_tool_and_restores_a_missing_sdk() {
    let scratch = Scratch::new();
    for (language, remedy) in [("rust", "rustup target add"), ("python", "pip install"), ("js", "npm install")] {
        scratch.run(&["new", language, "--lang", language]).success();
        fs::remove_dir_all(scratch.path(language).join("sdk")).unwrap();
        let ran = Ran::of(scratch.command(&["build", language]).env("PATH", scratch.path("nothing")));
        assert_has(&ran.failure(), &["is not on the PATH", remedy]);
        assert!(scratch.path(language).join("sdk/wit").is_dir());
    }
    assert_has(&scratch.run(&["build"]).failure(), &["not a plugin project", "cubby new"]);
}

#[test]
fn check_fails_on_errors_and_with_strict_on_warnings() {
    let scratch = Scratch::new();
    let echo = fixture("echo");
    let report = scratch.run(&["check", echo.to_str().unwrap()]).success();
    assert_has(
        &report,
        &["warning: The description of echo is too short", "echo://hello has no description", "0 errors"],
    );
    assert!(!report.contains("access"), "{report}");
    assert!(!scratch.run(&["check", "--strict", echo.to_str().unwrap()]).ok);

    let report = scratch.run(&["check", fixture("foreign").to_str().unwrap()]).stdout;
    assert!(report.lines().filter(|line| line.starts_with("error")).all(|line| line.contains("left out")), "{report}");
    assert_has(&report, &["error: visit is left out"]);
    let report = scratch.run(&["check", fixture("awkward").to_str().unwrap()]).stdout;
    assert_has(&report, &["remote `$ref`", "\"news.broadcast.watch\" is not valid in some clients"]);

    scratch.write("core.wasm", b"\0asm\x01\0\0\0");
    let ran = scratch.run(&["check", "core.wasm"]);
    assert!(!ran.ok);
    assert_has(&ran.stdout, &["core module", "1 error,"]);
}

#[test]
fn tests_cover_tools_prompts_and_resources_in_a_file_saved_on_windows() {
    let suite = r#"
        [[test]]
        call = "echo"
        arguments = { text = "${project}/a\nb" }
        expect.text = """
${project}/a
b
"""
        [[test]]
        call = "echo_typed"
        arguments = { count = 2, note = 2024-02-29 }
        expect.structured = { count = 2.0, note = "2024-02-29" }
        [[test]]
        prompt = "repeat"
        arguments.text = "again"
        expect.text = "again"
        [[test]]
        resource = "echo://broken"
        expect.error = "on fire"
    "#;
    let suite = format!("\u{feff}{}", suite.replace('\n', "\r\n"));
    assert_has(&test_with(&Scratch::new(), "echo", &suite).success(), &["4 passed, 0 failed"]);
}

#[test]
fn every_kind_of_expectation_can_fail() {
    let echo = "call = 'echo'\narguments.text = 'hi'";
    let cases = [
        (echo, "expect.text = 'h'", "expected the text \"h\""),
        (echo, "expect.contains = ['h', 'o']", "to contain \"o\""),
        (echo, "expect.lacks = 'i'", "not to contain \"i\""),
        (echo, "expect.error = 'hi'", "the call succeeded"),
        (echo, "expect.structured.a = 1", "there is none"),
        (echo, "http = [{ request = 'GET https://example.com/a' }]", "GET https://example.com/a was never requested"),
        ("call = 'echo'", "", "the call failed"),
        ("call = 'echo'", "expect.error = 'on fire'", "to contain \"on fire\""),
        ("call = 'ecko'", "expect.error = ''", "Unknown tool"),
        (
            "call = 'echo_typed'\narguments.count = 2",
            "expect.structured.count = 3",
            "structured.count to be 3, but it is 2",
        ),
    ];
    let suite: String =
        cases.iter().map(|(call, expectation, _)| format!("[[test]]\n{call}\n{expectation}\n")).collect();
    let ran = test_with(&Scratch::new(), "echo", &suite);
    assert!(!ran.ok);
    assert_has(&ran.stdout, &cases.map(|(_, _, fault)| fault));
    assert_has(&ran.stdout, &["0 passed, 10 failed", "| hi"]);
}

#[test]
fn a_mistake_in_the_suite_is_named() {
    let scratch = Scratch::new();
    for (suite, cause) in [
        ("", "contains no [[test]]"),
        ("[[test]]\ncall = 'echo'\nexpect.contain = 'x'", "line 3: unknown field `contain`"),
        ("[[test]]\ncall = 'echo'\nprompt = 'repeat'", "test 1: set exactly one"),
        ("[[test]]\ncall = 'echo'\n[[test.http]]\nrequest = '/items'", "line 4: write a request as"),
        ("secrets.key = 'x'\n[[test]]\ncall = 'echo'", "does not ask for that secret"),
    ] {
        assert_has(&test_with(&scratch, "echo", suite).failure(), &[cause]);
    }
}

#[test]
fn canned_responses_see_the_secret_and_answer_once_each() {
    let suite = r#"
        settings = { base_url = "https://tracker.example/v1", page_size = 2 }
        secrets = { token = "made-up" }

        [[test]]
        name = "a page"
        call = "list_tickets"
        expect.text = '[{"id":1}]'
        [[test.http]]
        request = "get https://tracker.example/v1/tickets?size=2"
        expect.headers = { Authorization = "Bearer made-up" }
        json = [{ id = 1 }]

        [[test]]
        name = "a 401 from a host on loopback"
        call = "list_tickets"
        settings.base_url = "http://localhost:9"
        expect.error = "answered 401: Who?"
        [[test.http]]
        request = "GET http://localhost:9/tickets?size=2"
        status = 401
        body = "Who?"

        [[test]]
        name = "a broken connection"
        call = "list_tickets"
        expect.error = "connection reset"
        http = [{ request = "GET https://tracker.example/v1/tickets?size=2", fail = "connection reset" }]

        [[test]]
        name = "a host that was not asked for"
        call = "list_tickets"
        arguments.base_url = "https://other.example"
        expect.error = "asks only for tracker.example"
    "#;
    assert_has(&test_with(&Scratch::new(), "tickets", suite).success(), &["4 passed, 0 failed"]);
}

#[test]
fn a_wrong_or_unexpected_request_fails_its_test() {
    let suite = r#"
        [[test]]
        call = "fetch"
        arguments = { url = "https://a.example/?x=1&y=%20", method = "POST", upload = 2, times = 2 }
        expect.error = "no response"
        [[test.http]]
        request = "POST https://a.example/?y=+&x=1"
        expect = { headers.accept = "text/html", body = "y", json.a = 1 }
    "#;
    let ran = test_with(&Scratch::new(), "fetch", suite);
    assert!(!ran.ok && !ran.stdout.contains("never requested"), "{}", ran.stdout);
    assert_has(
        &ran.stdout,
        &["header accept", "body \"y\", but it is \"xx\"", "expected json", "no [[test.http]] left"],
    );
}

#[test]
fn a_test_answers_the_plugins_questions() {
    let suite = r#"
        [[test]]
        call = "test_input_required_result_multi_round"
        answers = { step1 = { name = "Ada" }, step2 = { color = "teal" } }
        expect.text = "Ada likes teal."
        [[test]]
        call = "test_sampling"
        arguments.prompt = "Hello?"
        answers.sample = "Hello."
        expect.text = "LLM response: Hello."
        [[test]]
        prompt = "test_input_required_result_prompt"
        answers.user_context = false
        expect.error = "declined"
        [[test]]
        call = "test_input_required_result_multi_round"
        answers.step1.name = "Ada"
    "#;
    let report = test_with(&Scratch::new(), "conformance", suite).stdout;
    assert_has(&report, &["asks the question \"step2\"", "3 passed, 1 failed"]);
}

#[test]
fn a_test_cannot_pass_on_what_no_client_would_get() {
    let scratch = Scratch::new();
    let wrong_type = r#"
        [[test]]
        call = "test_input_required_result_multi_round"
        answers = { step1 = { name = ["Ada"] }, step2 = { color = "teal" } }
        expect.error = ""
    "#;
    let report = test_with(&scratch, "conformance", wrong_type).stdout;
    assert_has(&report, &["asks the question \"step1\" again", "name", "0 passed, 1 failed"]);

    let nested = "[[test]]\ncall = 'nested_form'\nanswers.address = { address = {} }\nexpect.text = 'filled in'";
    assert_has(&test_with(&scratch, "awkward", nested).stdout, &["form that cannot be shown", "0 passed, 1 failed"]);
}
