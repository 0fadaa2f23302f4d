//! A denied look for a file is reported when it may matter, and always audited.

use serde_json::json;

use crate::support::{Scratch, assert_has};

#[test]
fn a_file_that_no_grant_would_have_found_is_no_news_unless_the_call_fails() {
    let scratch = Scratch::new();
    let (missing, present) = (scratch.path("project/.env"), scratch.write("project/data.txt", "x"));
    let mut client = scratch.install("tally").config("plugins.tally.state = true").serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("use_file", json!({"path": missing, "optional": true})), "did without");
    assert_has(&client.call_error("use_file", json!({"path": missing})), &["cubby grant tally --read"]);
    assert_has(&client.call_ok("use_file", json!({"path": present, "optional": true})), &["cubby grant tally --read"]);

    // Whether Cubby's own files exist is nobody's business.
    for name in ["config.toml", "no-such-file"] {
        let request = json!({"path": scratch.home().join(name), "optional": true});
        assert_eq!(client.call_ok("use_file", request), "did without");
        assert_has(&client.call_error("use_file", json!({"path": scratch.home().join(name)})), &["overlaps"]);
    }
    client.close();
    assert_eq!(scratch.run(&["audit", "--all", "--json"]).success().matches(".env").count(), 2);
}

#[test]
fn the_folder_is_suggested_where_a_grant_of_the_file_would_not_help() {
    let scratch = Scratch::new();
    let (folder, data) = (scratch.arg("data"), scratch.write("data/a.json", "{}"));
    let mut client = scratch.install("tally").config("plugins.tally.state = false").serve(&["--no-bundled"]);
    let missing = client.call_error("use_file", json!({"path": scratch.path("data/b.json")}));
    assert!(missing.ends_with(&format!("--read {folder}")), "{missing}");

    let temporary = json!({"path": scratch.path("data/a.json.1.tmp"), "text": ""});
    assert!(client.call_error("use_file", temporary.clone()).ends_with("a.json.1.tmp"));
    scratch.run(&["grant", "tally", "--write", data.to_str().unwrap()]).success();
    assert!(client.call_error("use_file", temporary).ends_with(&format!("--write {folder}")));
}
