use serde_json::{Value, json};

use super::*;

fn decide(asked: Value, config: &str, url: &str) -> Result<bool, Denial> {
    let details = asked.as_object().unwrap().clone();
    let asked = [AccessRequest { kind: AccessKind::Http, reason: String::new(), details }];
    let network = Network::new(&asked, &toml_edit::de::from_str(config).unwrap(), |_, _| {});
    let url = url.parse().unwrap();
    let admission = network.admit(&Origin::of(&url).unwrap(), &Method::GET, &url, &HeaderMap::new());
    admission.map(|admission| admission.reach.private)
}

#[test]
fn a_host_must_be_both_asked_for_and_granted() {
    let wide = || json!({"host": "*.example.com"});
    assert_eq!(decide(wide(), "hosts = ['*']", "https://a.example.com"), Ok(false));
    assert!(
        decide(wide(), "hosts = ['*']", "https://example.org")
            .unwrap_err()
            .explain("p", &[])
            .contains("only for *.example.com")
    );
    let denial = decide(wide(), "hosts = ['a.example.com']", "https://b.example.com").unwrap_err().explain("p", &[]);
    assert!(denial.ends_with("cubby grant p --host b.example.com"), "{denial}");

    let config = "hosts = ['*']\nsettings.url = 'https://a.example/api'";
    assert_eq!(decide(json!({"setting": "url"}), config, "https://a.example"), Ok(false));
    assert!(decide(json!({"setting": "url"}), config, "https://b.example").is_err());
}

#[test]
fn only_a_grant_that_names_a_socket_reaches_it() {
    let url = format!("http://{}/info", Origin::of_socket("/run/App.sock").unwrap().host());
    for host in ["http://*:*+private", "http://*.invalid", "http://*.socket.invalid", "unix:/run/app.sock"] {
        let denial = decide(json!({}), &format!("hosts = ['{host}']"), &url).unwrap_err().explain("p", &[]);
        assert!(denial.contains("--host unix:/run/App.sock --allow "), "{denial}");
    }
    let granted = "hosts = ['unix:///run/App.sock']";
    assert!(decide(json!({}), granted, &url).is_ok());
    assert!(decide(json!({"host": "http://*:*"}), granted, &url).is_err());
}

#[test]
fn a_limited_grant_lends_nothing_to_a_wider_one() {
    let config = "hosts = ['*', { host = 'db.example+private', allow = ['GET /status'] }]";
    assert_eq!(decide(json!({}), config, "https://db.example/status"), Ok(true));
    assert_eq!(decide(json!({}), config, "https://db.example/admin"), Ok(false));
}

fn network(asked: &[Value], config: &str) -> (Network, Vec<String>) {
    let request = |details: &Value| AccessRequest {
        kind: AccessKind::Http,
        reason: String::new(),
        details: details.as_object().unwrap().clone(),
    };
    let asked: Vec<_> = asked.iter().map(request).collect();
    let mut refusals = Vec::new();
    let grants = toml_edit::de::from_str(config).unwrap();
    (Network::new(&asked, &grants, |_, reason| refusals.push(reason.to_owned())), refusals)
}

fn post(network: &Network, url: &str) -> Option<Reach> {
    let url = url.parse().unwrap();
    network.admit(&Origin::of(&url).unwrap(), &Method::POST, &url, &HeaderMap::new()).ok().map(|found| found.reach)
}

#[test]
fn a_listed_write_reaches_the_private_address_of_the_plain_grant() {
    let asked = [json!({"methods": ["get"]}), json!({"methods": ["POST"], "by_path": true})];
    let (network, _) = network(&asked, "hosts = ['db.example+private', { host = 'db.example', allow = ['POST /a'] }]");
    assert_eq!(post(&network, "https://db.example/a"), Some(Reach { private: true, exact: true }));
    assert_eq!(post(&network, "https://db.example/b"), None);
}

#[test]
fn the_methods_of_one_host_do_not_count_at_another() {
    let asked = [json!({"host": "a.example", "methods": ["GET"]}), json!({"host": "b.example"})];
    let (network, _) = network(&asked, "hosts = ['*']");
    assert!(post(&network, "https://a.example").is_none() && post(&network, "https://b.example").is_some());
    let covers = |host: &str| network.covers(&host.parse().unwrap(), String::new()).is_ok();
    assert!(!covers("a.example") && covers("b.example"));
}

#[test]
fn a_malformed_limit_allows_less() {
    for methods in [json!("POST"), json!([]), json!(["POST", 1]), json!(["POST", "GET /"]), json!(true)] {
        let (network, refusals) = network(&[json!({"methods": methods})], "hosts = ['a.example']");
        assert_eq!(post(&network, "https://a.example"), None);
        assert!(refusals[0].contains("malformed list of `methods`"), "{refusals:?}");
    }
    let (network, refusals) = network(&[json!({"by_path": "yes"})], "hosts = ['a.example']");
    assert_eq!(post(&network, "https://a.example"), None);
    assert!(refusals[0].contains("--allow"), "{refusals:?}");
}

#[test]
fn only_the_user_can_allow_a_private_address() {
    assert_eq!(decide(json!({"host": "db.example+private"}), "hosts = ['*']", "https://db.example"), Ok(false));
    assert_eq!(decide(json!({}), "hosts = ['db.example+private']", "https://db.example"), Ok(true));
    assert_eq!(decide(json!({}), "hosts = ['10.0.0.1']", "https://10.0.0.1"), Ok(true));
    for url in ["https://10.0.0.1", "https://0x7f.1", "https://[::ffff:10.0.0.1]", "https://[fe80::1]"] {
        assert!(
            decide(json!({}), "hosts = ['*']", url).unwrap_err().explain("p", &[]).contains("private address"),
            "{url}"
        );
    }
}

#[test]
fn a_wildcards_write_borrows_no_private_address_from_a_grant_to_read() {
    let asked = [json!({"methods": ["GET"]}), json!({"methods": ["POST"], "by_path": true})];
    let (network, _) = network(&asked, "hosts = ['10.0.0.1', { host = '*', allow = ['POST /a'] }]");
    assert!(post(&network, "https://10.0.0.1/a").is_none());
    assert!(post(&network, "https://a.example/a").is_some());
}
