//! The source `kubernetes`, on a real API server with real RBAC.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::kubernetes_support::{Cluster, container, pod_spec, running};
use crate::opensearch_support::{Random, ask, stamp};
use crate::stream_support::{
    assert_denied, assert_same_as_export, lend_grants_to_fetch, messages, now_milliseconds, program_entry,
};
use crate::support::{Client, Ran, Scratch, Terminal, assert_has, eventually};

/// A user whose kubeconfig is in the usual place.
fn user(kubeconfig: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("user/.kube/config", kubeconfig);
    scratch
}

fn connect(scratch: &Scratch, flags: &[&str]) -> Ran {
    Ran::of(scratch.command(&[&["connect", "kubernetes", "--yes"], flags].concat()).env_remove("KUBECONFIG"))
}

fn reader(cluster: &Cluster, namespace: &str, pods: &[&str]) -> Scratch {
    user(&cluster.kubeconfig(namespace, &json!({"token": cluster.add_namespace(namespace, pods)})))
}

fn serve(scratch: &Scratch) -> Client {
    connect(scratch, &[]).success();
    scratch.serve(&["--only", "logs"])
}

fn line(age: i64, text: &str) -> [(i64, String); 1] {
    [(now_milliseconds() - age, text.into())]
}

/// Has the real controllers make the workload's pods, and gives their names.
fn add_workload(cluster: &Cluster, kind: &str, name: &str, replicas: usize, spec: &Value) -> Vec<String> {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    cluster
        .create(&format!("/apis/apps/v1/namespaces/shop/{kind}"), &json!({"metadata": {"name": name}, "spec": spec}));
    let mut names = Vec::new();
    eventually("its pods exist", || {
        let list =
            cluster.request("GET", &format!("/api/v1/namespaces/shop/pods?labelSelector=app={name}"), &Value::Null);
        names = list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| pod["metadata"]["name"].as_str().unwrap().into())
            .collect();
        names.len() == replicas
    });
    names
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn every_run_of_every_container_is_read_under_its_workload() {
    let cluster = Cluster::start();
    let scratch = reader(&cluster, "shop", &[]);
    let ended = |code: i32, reason: &str, age: i64| {
        let time = stamp((now_milliseconds() - age) / 1000 * 1000);
        json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": time, "containerID": format!("cri://{age}")}})
    };
    let pods = add_workload(&cluster, "deployments", "check-out", 2, &pod_spec(&["migrate"], &["app", "proxy"]));
    let backing_off = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    for (pod, (restarts, state)) in pods.iter().zip([(1, running()), (0, backing_off)]) {
        let init = container("migrate", 0, ended(0, "Completed", 80_000), json!({}));
        let app = container("app", restarts, state, ended(137, "OOMKilled", 50_000));
        let statuses = [app, container("proxy", 0, running(), json!({}))];
        cluster.set_status("shop", pod, &json!({"initContainerStatuses": [init], "containerStatuses": statuses}));
        cluster.log(&format!("shop/{pod}/migrate"), line(90_000, "INFO migrated"));
        cluster.log(&format!("shop/{pod}/app/previous"), line(60_000, "WARN heap is nearly full"));
        cluster.log(&format!("shop/{pod}/proxy"), line(30_000, "INFO proxying"));
    }
    cluster.log(&format!("shop/{}/app", pods[0]), line(20_000, "INFO started again"));
    for (reason, message) in [("BackOff", "Back-off restarting"), ("Unhealthy", "Liveness probe failed")] {
        let object = json!({"kind": "Pod", "namespace": "shop", "name": pods[1], "fieldPath": "spec.containers{app}"});
        let event = json!({
            "metadata": {"generateName": "event-"}, "involvedObject": object, "type": "Warning", "reason": reason,
            "message": message, "count": 4, "lastTimestamp": stamp((now_milliseconds() - 10_000) / 1000 * 1000),
        });
        cluster.create("/api/v1/namespaces/shop/events", &event);
    }
    // Its pod has not started, so it has no log to miss.
    add_workload(&cluster, "statefulsets", "db", 1, &pod_spec(&[], &["postgres"]));

    let shown = connect(&scratch, &[]).success();
    assert_has(&shown, &["GET /api/v1/namespaces/shop/pods/*/log", "literal values of its `env`", "check-out"]);
    let mut client = scratch.serve(&["--only", "logs"]);
    let mut count = |condition: &str| {
        let found = ask(&mut client, "query_logs", &json!({"service": "check-out", "where": condition}));
        assert_eq!(found["complete"], true, "{found}");
        found["total"].as_u64().unwrap()
    };
    assert_eq!(count("event IS NULL"), 7);
    assert_eq!(count("container = 'migrate' AND message = 'migrated'"), 2);
    assert_eq!(count(&format!("pod = '{}' AND namespace = 'shop' AND message LIKE 'heap%'", pods[1])), 1);
    assert_eq!(count("level = 'fatal' AND message LIKE '%OOMKilled%' AND exit_code = 137"), 2);
    assert_eq!(count("event = 'BackOff' AND level = 'error' AND container = 'app'"), 1);
    assert_eq!(count("event = 'Unhealthy' AND level = 'warn'"), 1);
    assert_eq!(count("event = 'ScalingReplicaSet'"), 1);
    assert_eq!(count("event = 'SuccessfulCreate'"), 2);
    let services = ask(&mut client, "query_logs", &json!({}))["summary"]["by_service"].take();
    assert_eq!(services.as_object().unwrap().keys().collect::<Vec<_>>(), ["check-out", "db"]);

    let kill = ask(&mut client, "query_logs", &json!({"log_levels": ["fatal"]}))["entries"][0].take();
    let context = ask(&mut client, "log_context", &json!({"index": kill["index"], "id": kill["id"]}));
    assert_eq!(messages(&context)[0], "heap is nearly full");
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn the_answers_are_those_of_an_export() {
    let (cluster, mut random) = (Cluster::start(), Random(17));
    let scratch = reader(&cluster, "shop", &[]);
    let start = now_milliseconds() - 3_600_000;
    for (pod, has_stamps, offset) in [("api", true, 0), ("db", false, 1000)] {
        let times = (0..700).map(|number| start + offset + number * 4000);
        cluster.add_pod("shop", pod, times.map(|time| (time, program_entry(&mut random, has_stamps.then_some(time)))));
        scratch.write(
            &format!("export/{pod}.log"),
            cluster.kubectl(&format!("-n shop logs --timestamps {pod}")).success(),
        );
    }
    connect(&scratch, &[]).success();
    let mut client = scratch.serve(&["--only", "logs", "--logs", &scratch.arg("export")]);
    assert_same_as_export(&mut client, "kubernetes", "api", start + 1_800_000);

    cluster.kubelet.take_requests();
    ask(&mut client, "query_logs", &json!({"source": "kubernetes", "time_range": "20m"}));
    let requests = cluster.kubelet.take_requests();
    assert!(
        requests.len() == 2 && requests.iter().all(|request| request.parameter("sinceTime").is_some()),
        "{requests:?}"
    );
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn what_is_hidden_or_gone_makes_the_answer_incomplete() {
    let cluster = Cluster::start();
    let scratch = reader(&cluster, "shop", &["open", "gone"]);
    cluster.add_namespace("bank", &[]);
    for pod in ["open", "hidden", "gone"] {
        cluster.add_pod("shop", pod, line(1000, &format!("ERROR from {pod}")));
    }
    cluster.forget_log("shop/gone/app");
    connect(&scratch, &["--namespace", "shop", "--namespace", "bank"]).success();
    let mut client = scratch.serve(&["--only", "logs"]);
    let found = ask(&mut client, "query_logs", &json!({}));
    assert_eq!((messages(&found), &found["complete"]), (vec!["from open"], &json!(false)));
    for (name, part) in
        [("shop/hidden", "RBAC hides"), ("shop/gone", "vanished"), ("pods of the namespace bank", "RBAC")]
    {
        let mut skipped = found["skipped"].as_array().unwrap().iter();
        let item = skipped.find(|item| item["file"].as_str().unwrap().contains(name));
        assert_has(&item.unwrap_or(&found["skipped"])["reason"].to_string(), &[part]);
    }
    assert_has(&connect(&scratch, &["--all-namespaces"]).failure(), &["RBAC", "403"]);
}

#[test]
#[ignore = "needs Kubernetes' programs and tmux; .ci/run runs it"]
fn an_expired_token_is_explained_and_only_a_person_approves_a_command() {
    let cluster = Cluster::start();
    let token = cluster.add_namespace("shop", &[]);
    cluster.add_pod("shop", "api", line(1000, "ERROR boom"));
    let scratch = user(&cluster.kubeconfig("shop", &json!({"token": token})));
    let mut client = serve(&scratch);

    // The same token, signed again with an end that has passed.
    let parts: Vec<&str> = token.split('.').collect();
    let mut claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(parts[1]).unwrap()).unwrap();
    claims["exp"] = (now_milliseconds() / 1000 - 3600).into();
    let signed = format!("{}.{}", parts[0], BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    cluster.files.write("claims", &signed);
    cluster.run("openssl dgst -sha256 -sign ca.key -out signature claims");
    let expired =
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(fs::read(cluster.files.path("signature")).unwrap()));
    scratch.write("user/.kube/config", cluster.kubeconfig("shop", &json!({"token": expired})));
    let error = client.call_error("query_logs", json!({}));
    assert_has(&error, &["may have expired", "log in again"]);
    assert!(!error.contains(parts[0]), "{error}");

    let version = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}});
    let program =
        scratch.write("get-token", format!("#!/bin/sh\necho >>'{}'\necho '{credential}'\n", scratch.arg("runs")));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let with_command = |argument: &str| {
        let exec = json!({"apiVersion": version, "command": program, "args": [argument], "interactiveMode": "Never"});
        scratch.write("user/.kube/config", cluster.kubeconfig("shop", &json!({"exec": exec})))
    };
    let kubeconfig = with_command("first");
    assert_has(&client.call_error("query_logs", json!({})), &["has not been approved"]);
    assert_has(&connect(&scratch, &[]).failure(), &["--yes cannot approve a command"]);
    assert!(!scratch.path("runs").exists());

    let mut terminal =
        Terminal::run(&scratch, &["connect", "kubernetes", "--yes", "--kubeconfig", kubeconfig.to_str().unwrap()]);
    terminal.answer("get-token first", "y");
    terminal.wait_for("exit 0");
    for _ in 0..2 {
        assert_has(&client.call_ok("query_logs", json!({})), &["boom"]);
    }
    assert_eq!(fs::read_to_string(scratch.path("runs")).unwrap().len(), 2, "once for each process");
    with_command("second");
    assert_has(&client.call_error("query_logs", json!({})), &["has not been approved"]);
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn two_thousand_pods_are_listed_in_pages_and_what_is_not_read_is_said() {
    let cluster = Cluster::start();
    let scratch = reader(&cluster, "shop", &[]);
    for number in 0..2000 {
        cluster.add_pod("shop", &format!("pod-{number:04}"), line(1000, &format!("ERROR from {number}")));
    }
    let mut client = serve(&scratch);
    let all = ask(&mut client, "query_logs", &json!({}));
    assert!(all["complete"] == false && all["total"].as_u64() > Some(0), "{all}");
    assert_has(&all["skipped"].to_string(), &["more", "`service`"]);
    for query in [json!({"service": "pod-1999"}), json!({"fields": {"pod": "pod-1999"}})] {
        let last = ask(&mut client, "query_logs", &query);
        assert_eq!((messages(&last), &last["complete"]), (vec!["from 1999"], &json!(true)));
    }
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn an_administrators_certificate_gives_a_plugin_nothing_but_logs() {
    let cluster = Cluster::start();
    cluster.add_namespace("shop", &[]);
    cluster.add_pod("shop", "api", line(1000, "INFO up"));
    cluster.kubectl("-n shop create secret generic log --from-literal password=hunter2").success();
    let scratch = user(&fs::read_to_string(cluster.files.path("admin.conf")).unwrap());
    connect(&scratch, &["--namespace", "shop"]).success();
    lend_grants_to_fetch(&scratch);
    let mut client = scratch.serve(&["--no-bundled"]);
    let log = format!("{}/api/v1/namespaces/shop/pods/api/log?timestamps=true", cluster.url);
    assert_has(&client.call_ok("fetch", json!({"url": log})), &["INFO up"]);
    cluster.kubelet.take_requests();

    let in_namespace = [
        "POST pods",
        "DELETE pods",
        "GET secrets",
        "GET secrets/log",
        "POST pods/api/exec?command=id",
        "GET pods/api/exec?command=id",
        "GET pods/api/attach",
        "GET pods/api/portforward",
        "GET pods/api/proxy/log",
        "GET pods/../secrets/log",
        "GET pods/%2e%2e/secrets/log",
        "GET pods/..%2Fsecrets/log",
        "GET pods/api%2Fproxy/log",
        "GET pods/api%252Fproxy/log",
        "GET pods/api/log/../exec",
        "GET pods/api/exec?/log",
        "GET pods/..;/log",
    ];
    let mut requests = in_namespace.map(|request| request.replacen(' ', " /api/v1/namespaces/shop/", 1)).to_vec();
    requests
        .extend(["GET /api/v1/namespaces/kube-system/pods", "GET /api/v1/nodes/node-1/proxy/logs"].map(String::from));
    assert_denied(&mut client, &cluster.url, &requests);
    for header in ["Impersonate-User", "Impersonate-Group", "X-Remote-User", "X-Stream-Protocol-Version", "Upgrade"] {
        let error = client.call_error("fetch", json!({"url": log, "headers": {header: "websocket"}}));
        assert_has(&error.to_lowercase(), &[&header.to_lowercase()]);
    }
    assert!(cluster.kubelet.take_requests().is_empty());

    // A wider grant of the host does not widen where the certificate goes.
    let ca_file = cluster.files.arg("ca.crt");
    scratch.run(&["grant", "fetch", "--host", &cluster.url]).success();
    scratch.run(&["grant", "fetch", "--host", &cluster.url, "--ca-file", &ca_file]).success();
    let secret = format!("{}/api/v1/namespaces/shop/secrets/log", cluster.url);
    assert_has(&client.call_ok("fetch", json!({"url": secret})), &["403", "system:anonymous"]);
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn what_kubernetes_no_longer_keeps_is_said() {
    let cluster = Cluster::start();
    let scratch = reader(&cluster, "shop", &[]);
    let now = now_milliseconds() / 1000 * 1000;
    let since = |age: i64| json!({"running": {"startedAt": stamp(now - age)}});
    cluster.add_pod("shop", "busy", line(60_000, "INFO after the rotation"));
    cluster.add_pod("shop", "calm", [(now - 86_400_000, "INFO up".into()), (now - 60_000, "INFO still up".into())]);
    for pod in ["busy", "calm"] {
        cluster.set_status(
            "shop",
            pod,
            &json!({"containerStatuses": [container("app", 0, since(86_400_000), json!({}))]}),
        );
    }
    let mut client = serve(&scratch);
    let warnings = ask(&mut client, "query_logs", &json!({"time_range": "6h"}))["warnings"].to_string();
    assert!(warnings.contains("shop/busy") && !warnings.contains("shop/calm"), "{warnings}");

    cluster.add_pod("shop", "looping", line(1000, "INFO up"));
    cluster.log("shop/looping/app/previous", line(2000, "ERROR down"));
    let lost =
        json!({"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown", "startedAt": stamp(now - 3000)}});
    cluster.set_status("shop", "looping", &json!({"containerStatuses": [container("app", 5, since(1000), lost)]}));
    let found = ask(&mut client, "query_logs", &json!({"service": "looping", "time_range": "1h"}));
    assert_eq!((&found["total"], &found["complete"]), (&json!(3), &json!(false)));
    assert_has(&found["skipped"].to_string(), &["only the last two runs"]);

    let add_event = |name: &str, age: i64| {
        let event = json!({
            "metadata": {"name": name}, "involvedObject": {"kind": "Pod", "namespace": "shop", "name": "calm"},
            "reason": name, "firstTimestamp": stamp(now - 3_000_000), "lastTimestamp": stamp(now - age), "count": 9,
        });
        cluster.create("/api/v1/namespaces/shop/events", &event);
    };
    let mut token = found["next_since"].clone();
    for (name, age) in [("second", 0), ("first", 0), ("late", 2000)] {
        add_event(name, age);
        let new = ask(&mut client, "query_logs", &json!({"since": token}));
        assert!(new["total"] == 1 && new["complete"] == true && messages(&new)[0].starts_with(name), "{new}");
        token = new["next_since"].clone();
    }
    let middle = json!({"service": "calm", "start": stamp(now - 2_000_000), "time_range": "10m"});
    assert_has(&ask(&mut client, "query_logs", &middle)["skipped"].to_string(), &["was repeated from"]);
}

#[test]
#[ignore = "needs Kubernetes' programs; .ci/run runs it"]
fn a_client_certificate_is_a_secret_of_its_own_too() {
    let (cluster, scratch) = (Cluster::start(), Scratch::new());
    let pem = ["admin.crt", "admin.key"].map(|name| fs::read(cluster.files.path(name)).unwrap()).concat();
    fs::set_permissions(scratch.write("client.pem", pem), fs::Permissions::from_mode(0o600)).unwrap();
    let host = ["grant", "fetch", "--host", &cluster.url, "--ca-file", &cluster.files.arg("ca.crt")];
    let secret = ["--secret", "login", "--scheme", "certificate", "--from-file", "client.pem"];
    scratch.install("fetch").run(&[&host[..], &secret].concat()).success();
    let request = json!({"url": format!("{}/api/v1/nodes", cluster.url)});
    assert_has(&scratch.serve(&["--no-bundled"]).call_ok("fetch", request), &["node-1"]);
}
