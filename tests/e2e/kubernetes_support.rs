//! A real etcd, kube-apiserver and kube-controller-manager. No kubelet can run here, so a stand-in serves its log
//! endpoint, and the tests write the statuses and Events that it would.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::stream_support::runtime_stamp;
use crate::support::web::Response;
use crate::support::{Background, Ran, Received, Scratch, StandIn, eventually, forget_proxies, respond};

/// Lines with their times, by `NAMESPACE/POD/CONTAINER`, with `/previous` after it for the run before.
type Logs = Arc<Mutex<BTreeMap<String, Vec<(i64, String)>>>>;

pub struct Cluster {
    pub kubelet: StandIn,
    pub url: String,
    logs: Logs,
    /// Where `kubectl proxy` takes the administrator's requests.
    proxy_port: u16,
    _programs: Vec<Background>,
    pub files: Scratch,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn serve_log(logs: &Logs, request: &Received, out: &mut dyn Write) -> io::Result<()> {
    let run = if request.parameter("previous").as_deref() == Some("true") { "/previous" } else { "" };
    let key = format!("{}{run}", request.path().trim_start_matches("/containerLogs/"));
    let Some(mut lines) = logs.lock().unwrap().get(&key).cloned() else {
        return respond(out, 404, "pod does not exist");
    };
    if let Some(count) = request.parameter("tailLines") {
        lines.drain(..lines.len().saturating_sub(count.parse().unwrap()));
    }
    let since = request.parameter("sinceTime").map(|time| time.parse::<jiff::Timestamp>().unwrap().as_millisecond());
    lines.retain(|(time, _)| Some(*time) >= since);
    assert_eq!(request.parameter("timestamps").as_deref(), Some("true"));
    respond(out, 200, lines.iter().map(|(time, text)| format!("{} {text}\n", runtime_stamp(*time))).collect::<String>())
}

impl Cluster {
    pub fn start() -> Self {
        let (files, logs) = (Scratch::new(), Logs::default());
        let shared = logs.clone();
        let (kubelet, kubelet_port) =
            StandIn::on_tls(move |request: &Received, out: &mut dyn Write| serve_log(&shared, request, out));
        let [store_port, peer_port, port, proxy_port] = [(); 4].map(|()| free_port());
        let url = format!("https://127.0.0.1:{port}");
        let mut cluster = Self { kubelet, url, logs, proxy_port, _programs: Vec::new(), files };

        let new_key = "openssl req -x509 -newkey rsa:2048 -nodes -days 1";
        cluster.run(&format!("{new_key} -subj /CN=ca -keyout ca.key -out ca.crt"));
        for (name, subject) in [("server", "/CN=server"), ("admin", "/CN=admin/O=system:masters")] {
            cluster.run(&format!(
                "{new_key} -subj {subject} -keyout {name}.key -out {name}.crt -CA ca.crt -CAkey ca.key \
                 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            ));
        }
        let admin = json!({"client-certificate": cluster.files.path("admin.crt"), "client-key": cluster.files.path("admin.key")});
        cluster.files.write("admin.conf", cluster.kubeconfig("default", &admin));

        let (store, peer) = (format!("http://127.0.0.1:{store_port}"), format!("http://127.0.0.1:{peer_port}"));
        cluster.spawn(&format!(
            "etcd --data-dir etcd --unsafe-no-fsync --listen-client-urls {store} --advertise-client-urls {store} \
             --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        ));
        cluster.spawn(&format!(
            "kube-apiserver --etcd-servers {store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
             --secure-port {port} --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
             --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt \
             --authorization-mode RBAC --disable-admission-plugins ServiceAccount --service-account-issuer test \
             --service-account-key-file ca.key --service-account-signing-key-file ca.key"
        ));
        eventually("the API server is ready", || cluster.kubectl("get --raw /readyz").ok);
        cluster.spawn(
            "kube-controller-manager --kubeconfig admin.conf --secure-port 0 --leader-elect=false \
             --controllers deployment,replicaset,statefulset",
        );
        cluster.spawn(&format!("kubectl --kubeconfig admin.conf --cache-dir cache proxy --port {proxy_port}"));
        eventually("the proxy listens", || TcpStream::connect(("127.0.0.1", proxy_port)).is_ok());
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
        });
        cluster.create("/api/v1/nodes", &json!({"metadata": {"name": "node-1"}, "status": status}));
        cluster
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.files.path(""));
        forget_proxies(&mut command);
        command
    }

    pub fn run(&self, line: &str) -> String {
        Ran::of(&mut self.command(line)).success()
    }

    fn spawn(&mut self, line: &str) {
        let log = self.files.path(&format!("{}.log", self._programs.len()));
        let program = Background::start(&mut self.command(line), &log);
        self._programs.push(program);
    }

    pub fn kubectl(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(&format!("kubectl --kubeconfig admin.conf --cache-dir cache {arguments}")))
    }

    pub fn kubeconfig(&self, namespace: &str, user: &Value) -> String {
        use base64::prelude::{BASE64_STANDARD, Engine};

        let ca = BASE64_STANDARD.encode(fs::read(self.files.path("ca.crt")).unwrap());
        format!(
            "apiVersion: v1\nkind: Config\ncurrent-context: test\n\
             clusters:\n- name: test\n  cluster:\n    server: {}\n    certificate-authority-data: {ca}\n\
             contexts:\n- name: test\n  context: {{cluster: test, user: test, namespace: {namespace}}}\n\
             users:\n- name: test\n  user: {user}\n",
            self.url
        )
    }

    /// A request of the administrator's, which must succeed.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: &Value) -> Value {
        let mut stream = TcpStream::connect(("127.0.0.1", self.proxy_port)).unwrap();
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let head = format!("host: localhost\r\ncontent-type: application/{kind}\r\ncontent-length: {}", body.len());
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = Response::read(stream);
        let reply = response.message();
        assert!(response.status < 300, "{method} {path}: {reply}");
        reply
    }

    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.request("POST", path, object)
    }

    /// With a service account `reader`, which may list its pods and Events and read these pods' logs, or all. Gives
    /// its token.
    pub fn add_namespace(&self, name: &str, pods: &[&str]) -> String {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        let (named, rbac) =
            (json!({"name": "reader"}), format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{name}"));
        let rules = json!([
            {"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["list"]},
            {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"], "resourceNames": pods},
        ]);
        self.create(&format!("{rbac}/roles"), &json!({"metadata": named, "rules": rules}));
        let (role, account) =
            (json!({"kind": "Role", "name": "reader"}), json!({"kind": "ServiceAccount", "name": "reader"}));
        self.create(
            &format!("{rbac}/rolebindings"),
            &json!({"metadata": named, "roleRef": role, "subjects": [account]}),
        );
        let accounts = format!("/api/v1/namespaces/{name}/serviceaccounts");
        self.create(&accounts, &json!({"metadata": named}));
        self.create(&format!("{accounts}/reader/token"), &json!({}))["status"]["token"].as_str().unwrap().into()
    }

    /// A pod of no workload, whose one container `app` is running.
    pub fn add_pod(&self, namespace: &str, name: &str, lines: impl IntoIterator<Item = (i64, String)>) {
        let pod = json!({"metadata": {"name": name}, "spec": pod_spec(&[], &["app"])});
        self.create(&format!("/api/v1/namespaces/{namespace}/pods"), &pod);
        self.set_status(namespace, name, &json!({"containerStatuses": [container("app", 0, running(), json!({}))]}));
        self.log(&format!("{namespace}/{name}/app"), lines);
    }

    pub fn set_status(&self, namespace: &str, pod: &str, status: &Value) {
        self.request("PATCH", &format!("/api/v1/namespaces/{namespace}/pods/{pod}/status"), &json!({"status": status}));
    }

    pub fn log(&self, run: &str, entries: impl IntoIterator<Item = (i64, String)>) {
        let mut logs = self.logs.lock().unwrap();
        let lines = logs.entry(run.into()).or_default();
        for (time, entry) in entries {
            lines.extend(entry.lines().map(|line| (time, line.to_owned())));
        }
    }

    pub fn forget_log(&self, run: &str) {
        self.logs.lock().unwrap().remove(run);
    }
}

pub fn pod_spec(init: &[&str], containers: &[&str]) -> Value {
    let list = |names: &[&str]| names.iter().map(|name| json!({"name": name, "image": "none"})).collect::<Value>();
    json!({"nodeName": "node-1", "initContainers": list(init), "containers": list(containers)})
}

pub fn running() -> Value {
    json!({"running": {}})
}

pub fn container(name: &str, restarts: u32, state: Value, last_state: Value) -> Value {
    json!({"name": name, "restartCount": restarts, "state": state, "lastState": last_state, "image": "none", "imageID": "", "ready": false})
}
