//! A login is refreshed once, and survives whatever happens meanwhile.
#![cfg(unix)]

use std::fs::File;
use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use crate::login_support::{ACCESS, REFRESH, User, assert_no_secret, printed};
use crate::support::{Client, Ran, assert_has, eventually, text_of};

const REMEDY: &str = "cubby login account --secret oauth";

#[test]
fn a_token_is_refreshed_shortly_before_it_expires() {
    let user = User::logged_in();
    user.age_token(3000);
    assert_has(&user.get(), &["200 welcome"]);
    assert_eq!(user.provider.take_lines(), ["GET /api"]);
    for keeps_refresh_token in [false, true, true, false] {
        user.provider.state().keeps_refresh_token = keeps_refresh_token;
        user.age_token(50);
        assert_has(&user.get(), &["200 welcome"]);
        assert_eq!(user.provider.take_lines(), ["POST /token", "GET /api"]);
    }
}

#[test]
fn a_short_lived_token_is_used_for_half_its_life() {
    let user = User::new();
    user.provider.state().expires_in = "59".into();
    user.sign_in(&["--yes"]).success();
    assert_has(&user.stored(), &["\"expires_at\": \"2"]);
    assert_has(&user.get(), &["200 welcome"]);
    assert_eq!(user.provider.state().refreshes(), 0);
}

#[test]
fn racing_processes_and_calls_refresh_once() {
    let user = User::logged_in();
    let request = json!({"url": user.provider.url("/api")});
    let mut server = Client::connect(&mut user.command(&["serve", "--no-bundled"]));
    user.age_token(-1);
    user.provider.state().holds_refresh = true;
    let calls: Vec<_> = (0..4).map(|_| server.send_call("request", request.clone())).collect();
    let processes: Vec<_> = (0..4).map(|_| user.request(request.clone()).spawn().unwrap()).collect();
    eventually("a refresh has begun", || user.provider.state().refreshes() > 0);
    #[cfg(target_os = "linux")]
    eventually("every process wants a refresh", || processes_with_lock_open(&user) == 5);
    user.provider.state().holds_refresh = false;

    for process in processes {
        assert_has(&String::from_utf8_lossy(&process.wait_with_output().unwrap().stdout), &["200 welcome"]);
    }
    for call in calls {
        assert_has(&text_of(&server.reply(call)["result"]), &["200 welcome"]);
    }
    assert_eq!(user.provider.state().refreshes(), 1);
}

/// Counts among this test's grandchildren.
#[cfg(target_os = "linux")]
fn processes_with_lock_open(user: &User) -> usize {
    use std::fs;

    let lock = user.stored_files().into_iter().find(|file| file.extension().is_some_and(|end| end == "lock"));
    let entries = |folder: String| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let children = |pid: String| -> Vec<String> {
        let lists = entries(format!("/proc/{pid}/task")).flat_map(|task| fs::read_to_string(task.join("children")));
        lists.collect::<String>().split_whitespace().map(String::from).collect()
    };
    let has_it_open = |pid: &String| entries(format!("/proc/{pid}/fd")).any(|fd| fs::read_link(fd).ok() == lock);
    children("self".into()).into_iter().flat_map(children).filter(has_it_open).count()
}

#[test]
fn a_rotated_token_is_stored_though_its_call_is_cancelled_or_its_process_killed() {
    let user = User::logged_in();
    let request = json!({"url": user.provider.url("/api")});
    let begin_refresh = |start: &mut dyn FnMut()| {
        let before = user.provider.state().refreshes();
        user.age_token(-1);
        user.provider.state().holds_refresh = true;
        start();
        eventually("the provider has rotated the token", || user.provider.state().refreshes() > before);
    };
    let end_refresh = |number: u32| {
        user.provider.state().holds_refresh = false;
        eventually("the new token is stored", || {
            user.stored_files().len() == 2 && user.stored().contains(&format!("{REFRESH}{number}"))
        });
        assert_has(&user.get(), &["200 welcome"]);
    };

    let mut server = Client::connect(&mut user.command(&["serve", "--no-bundled"]));
    let mut call = 0;
    begin_refresh(&mut || call = server.send_call("request", request.clone()));
    server.notify("notifications/cancelled", json!({"requestId": call}));
    assert!(server.close().success());
    end_refresh(2);

    let mut process = None;
    begin_refresh(&mut || process = user.request(request.clone()).process_group(0).spawn().ok());
    let process = process.unwrap();
    kill_process_group(Pid::from_child(&process), Signal::KILL).unwrap();
    assert!(!process.wait_with_output().unwrap().status.success());
    end_refresh(3);
    assert_eq!(user.provider.state().refreshes(), 2);
}

#[test]
fn after_a_401_only_a_read_is_sent_again() {
    let user = User::logged_in();
    user.provider.state().access_token = None;
    assert_has(&user.get(), &["200 welcome"]);
    assert_eq!(user.provider.take_lines(), ["GET /api", "POST /token", "GET /api"]);

    user.provider.state().access_token = None;
    let write = printed(Ran::of(&mut user.request(json!({"url": user.provider.url("/api"), "method": "DELETE"}))));
    assert_has(&write, &["401 bad credentials", "was not sent again"]);
    assert_eq!(user.provider.take_lines(), ["DELETE /api", "POST /token"]);

    user.provider.state().refuses_every_token = true;
    let refused = printed(Ran::of(&mut user.request(json!({"url": user.provider.url("/api"), "times": 3}))));
    assert_has(&refused, &["401 even after a refresh", REMEDY]);
    assert_eq!(user.provider.take_lines(), ["GET /api", "POST /token", "GET /api", "GET /api", "GET /api"]);
}

#[test]
fn a_provider_that_is_out_of_order_does_not_end_the_login() {
    let user = User::logged_in();
    user.provider.state().scripted = [(503, "down".into()), (500, r#"{"error": "invalid_grant"}"#.into())].into();
    user.age_token(55);
    let still_valid = printed(Ran::of(&mut user.request(json!({"url": user.provider.url("/api"), "times": 2}))));
    assert_has(&still_valid, &["200 welcome"]);
    assert_eq!(user.provider.take_lines(), ["POST /token", "GET /api", "GET /api"]);

    user.age_token(-1);
    assert_has(&user.get(), &["temporarily unavailable", "The login is kept"]);
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn an_expired_login_names_a_command_that_works_as_printed() {
    let user = User::logged_in();
    user.provider.state().refresh_token = None;
    user.age_token(-1);
    let refused = user.get();
    assert_has(&refused, &["invalid_grant", "REDACTED", REMEDY]);
    assert_no_secret(&refused);
    assert!(!refused.contains('\u{1b}'));
    assert_has(&user.get(), &["the login has expired", REMEDY]);
    assert_has(&user.run(&["inspect", "account"]).success(), &["It has expired", REMEDY]);
    assert_eq!(user.provider.take_lines(), ["POST /token"]);

    user.sign_in(&["--secret", "oauth"]).success();
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn a_refresh_does_not_bring_back_what_was_revoked() {
    let user = User::logged_in();
    let lock = File::open(&user.stored_files()[1]).unwrap();
    user.age_token(-1);
    user.provider.state().holds_refresh = true;
    let call = user.request(json!({"url": user.provider.url("/api")})).spawn().unwrap();
    eventually("a refresh has begun", || user.provider.state().refreshes() > 0);
    assert!(lock.try_lock().is_err());
    user.run(&["revoke", "account", "--secret", "oauth"]).success();
    user.provider.state().holds_refresh = false;

    assert_has(&String::from_utf8_lossy(&call.wait_with_output().unwrap().stderr), &["was revoked"]);
    assert_eq!(user.provider.state().access_token, Some(format!("{ACCESS}2")));
    assert_eq!(user.stored_files().len(), 0);
    assert_eq!(user.provider.take_lines(), ["POST /token"]);
}

#[test]
fn a_hanging_provider_does_not_use_up_a_calls_time() {
    let user = User::logged_in();
    user.provider.state().scripted = vec![(503, String::new()); 2].into();
    user.provider.state().holds_refresh = true;
    user.age_token(55);
    assert_has(&user.get(), &["200 welcome"]);

    user.scratch.config(&user.config().replace("[plugins.account]\n", "[plugins.account]\ntimeout = '4s'\n"));
    user.age_token(-1);
    assert_has(&user.get(), &[&format!("the provider {} did not refresh the token in time", user.provider.origin)]);
    user.provider.state().holds_refresh = false;
    eventually("both refreshes have been tried", || user.provider.state().refreshes() == 2);
}

#[test]
fn a_refused_refresh_token_is_not_sent_again() {
    let user = User::new();
    user.provider.state().expires_in = json!(null);
    user.sign_in(&["--yes"]).success();
    user.provider.state().access_token = None;
    user.provider.state().scripted = [(200, json!({"error": "bad_refresh_token"}).to_string())].into();
    assert_has(&user.get(), &["bad_refresh_token", REMEDY]);
    assert_has(&user.get(), &["the host refused the token, and there is no refresh token", REMEDY]);
    assert_eq!(user.provider.state().refreshes(), 1);

    user.age_token(3000);
    assert_has(&user.run(&["inspect", "account"]).success(), &["offline_access", "access_type=offline"]);
    user.age_token(-1);
    assert_has(&user.get(), &["Cubby did not allow it", "the login has expired"]);
}
