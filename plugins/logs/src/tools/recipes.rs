//! What `cubby connect` sets up: an entry of `sources`, and only the requests that its source makes.

use cubby_sdk::recipe::{Recipe, RecipeOption};
use serde_json::{Value, json};

fn source(recipe: Recipe, entry: Value) -> Recipe {
    recipe
        .settings("sources", entry)
        .fallback("fallback_source")
        .trial("list_log_services", json!({"source": "{name}"}))
        .next("Now ask your assistant about the logs in {name}, or run: cubby logs --source {name} --level error")
}

pub fn docker() -> Recipe {
    let places = [
        "$DOCKER_HOST",
        "~/.docker/run/docker.sock",
        "~/.docker/desktop/docker.sock",
        "$XDG_RUNTIME_DIR/docker.sock",
        "/var/run/docker.sock",
        "~/.colima/default/docker.sock",
        "~/.orbstack/run/docker.sock",
        "~/.rd/docker.sock",
        "$XDG_RUNTIME_DIR/podman/podman.sock",
        "/run/podman/podman.sock",
    ];
    let recipe = Recipe::server("docker", "Read the logs of Docker's or Podman's containers");
    source(places.into_iter().fold(recipe, Recipe::place), json!({"type": "docker", "url": "{url}"}))
        .allow("GET /containers/json")
        .allow("GET /containers/*/logs")
        .allow("GET /events")
        .secret("login_{name}")
        .note("The grant cannot start, exec in or copy from a container, or read its environment.")
        .note("Containers' labels, mounts and command lines are visible, as are those of `docker exec`.")
}

pub fn journal() -> Recipe {
    let recipe = Recipe::folders("journal", "Read systemd's journal");
    source(recipe, json!({"type": "journal", "paths": "{paths}"}))
        .place("/var/log/journal")
        .place("/run/log/journal")
        .note("It reads only what your user may. The group systemd-journal may read all of it.")
}

pub fn kubernetes() -> Recipe {
    let namespace = RecipeOption::new("namespace", "A namespace to read. By default the context's (repeatable)")
        .repeats()
        .allow_for_all("GET /api/v1/pods")
        .allow_for_all("GET /api/v1/events");
    let recipe = Recipe::kubeconfig("kubernetes", "Read the logs and Events of a Kubernetes cluster's pods");
    source(recipe, json!({"type": "kubernetes", "url": "{url}", "namespaces": "{namespace}"}))
        .option(namespace)
        .allow("GET /api/v1/namespaces/{namespace}/pods")
        .allow("GET /api/v1/namespaces/{namespace}/pods/*/log")
        .allow("GET /api/v1/namespaces/{namespace}/events")
        .secret("login_{name}")
        .note("The grant cannot read Secrets, exec or proxy, whatever the context's user may do.")
        .note("Each pod's spec is visible, with the literal values of its `env`.")
}

pub fn opensearch() -> Recipe {
    let recipe = Recipe::server("opensearch", "Search the logs in an OpenSearch or Elasticsearch cluster");
    source(recipe, json!({"type": "opensearch", "url": "{url}", "index": "{index}"}))
        .option(RecipeOption::new("index", "An index, alias or pattern, such as 'logs-*'. Commas join several"))
        .allow("GET /{index}/_field_caps")
        .allow("GET /{index}/_mapping/field/*")
        .allow("POST /{index}/_search")
        .secret("login_{name}")
        .note("The grant cannot write, delete or change anything in the cluster.")
}
