# Sourced, after .ci/lib.sh, by the steps that run real clients against a real server.

WORK=$(mktemp -d)
export CUBBY_HOME=$WORK/home
servers=()

stop_servers() {
    ((${#servers[@]} == 0)) || kill "${servers[@]}" 2>/dev/null || true
    wait
    rm -rf "$WORK"
}
trap stop_servers EXIT

# use_fixtures NAME...: drops these plugins in, with the conformance suite's config.
use_fixtures() {
    mkdir -p "$CUBBY_HOME/plugins"
    cp tests/fixtures/conformance.toml "$CUBBY_HOME/config.toml"
    local name
    for name; do cp "tests/fixtures/$name.wasm" "$CUBBY_HOME/plugins/"; done
    # Compiles them now, so that no client's time limit has to cover that.
    "$CUBBY" list --no-bundled >/dev/null
}

wait_for_port() {
    local _
    for _ in {1..600}; do
        (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return
        sleep 0.1
    done
    echo "nothing is listening on port $1" >&2
    return 1
}

# start_cubby PORT FLAG...
start_cubby() {
    "$CUBBY" serve --http "$@" &
    servers+=($!)
    wait_for_port "$1"
}

# Copies this folder to $CLIENTS, and installs its packages there.
use_clients() {
    use_node
    CLIENTS=$TOOLS/clients
    mkdir -p "$CLIENTS"
    rm -f "$CLIENTS"/*.ts
    cp tests/clients/{*.ts,*.json} "$CLIENTS/"
    if ! cmp -s "$CLIENTS/package-lock.json" "$CLIENTS/node_modules/.installed"; then
        (cd "$CLIENTS" && npm ci --silent --ignore-scripts && cp package-lock.json node_modules/.installed)
    fi
}
