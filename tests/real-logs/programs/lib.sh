# Sourced by each NAME/run.sh, which trial.py starts in the repository's root. The script then
# runs in the scratch folder $WORK, beside copies of its own files, and its *.log files are kept.
#
# Counts come from what the driver did, or from a server's documented level marks. The drivers
# of libraries all take 12 orders. Each logs an info message with the word "error" in it, every
# second one a warning (6), and every fifth an error (2). Then come an error with a stack trace,
# a fatal entry if the library has that level, an info message, and a crash.
# A crash in any language is one fatal entry, unless it continues a warning or worse.
source .ci/lib.sh
name=$(basename "$(dirname "$0")")
cp -r "$(dirname "$0")/." "$WORK"
cd "$WORK"
PATH=$PATH:/usr/sbin
OWN_TOOLS=$TOOLS/programs/$name
mkdir -p "$OWN_TOOLS"
port=$(free_port)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; wait' EXIT
# Whether a program writes colours must not depend on who runs the trial.
unset CI FORCE_COLOR NO_COLOR NODE_ENV RUST_BACKTRACE RUST_LOG

# expect FILE ERRORS WARNINGS stamps|no-stamps: ERRORS includes fatal entries and crashes.
expect() {
    [[ -s $1 && $2 -gt 0 ]] || { echo "$1 has no errors to find" && exit 1; }
    local stamps=false
    [[ $4 == no-stamps ]] || stamps=true
    printf '{"file": "%s", "levels": true, "errors": %d, "warnings": %d, "stamps": %s}\n' "$1" "$2" "$3" "$stamps" >>expectations
}

# expect_no_levels FILE: the layout has no level, so the answer must warn about the file.
expect_no_levels() {
    [[ -s $1 ]] || { echo "$1 is empty" && exit 1; }
    printf '{"file": "%s", "levels": false}\n' "$1" >>expectations
}

# marks FILE REGEX: how many lines match.
marks() {
    grep -Ec "$2" "$1" || true
}

# fails COMMAND...: runs it into app.log, and it must fail within two minutes.
fails() {
    local status=0
    timeout --foreground 120 "$@" >>app.log 2>&1 || status=$?
    if ((status == 0 || status == 124)); then
        echo "did not fail: $*" && exit 1
    fi
}

# crashes COMMAND...: runs a driver into app.log, and it must get as far as its planned crash.
crashes() {
    fails "$@"
    grep -q 'ledger is corrupt' app.log || { cat app.log && exit 1; }
}

wait_for() {
    for _ in {1..600}; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    echo "gave up waiting for: $*" && return 1
}

listening() {
    : <>"/dev/tcp/127.0.0.1/${1:-$port}"
}

# start COMMAND...: runs it in the background, into app.log.
start() {
    "$@" >>app.log 2>&1 &
    servers+=($!)
}

# serve COMMAND...: starts it, and waits until it listens on $port.
serve() {
    start "$@"
    wait_for listening
}

# Stops the server that was started last.
stop() {
    kill "${servers[-1]}" 2>/dev/null || true
    wait "${servers[-1]}" || true
    unset 'servers[-1]'
}

# Starts a web server on $backend_port for a proxy to use. It has /orders and nothing else.
start_backend() {
    mkdir -p backend
    echo '[]' >backend/orders
    backend_port=$(free_port)
    python3 -m http.server --bind 127.0.0.1 --directory backend "$backend_port" &>/dev/null &
    servers+=($!)
    wait_for listening "$backend_port"
}

# get PATH...: asks the server on $port for each, with a pause that keeps its log in order.
get() {
    local path
    for path; do
        curl -s --noproxy '*' --max-time 30 -o /dev/null "http://127.0.0.1:$port$path" || true
        sleep 0.1
    done
}

# Eight requests that succeed, three for a missing page, and two that fail.
browse() {
    get /orders /orders?q=error /missing /orders /pay /orders /missing /orders?page=500 /orders /pay /orders /missing /orders
}

pip_install() {
    [[ -x $OWN_TOOLS/bin/pip ]] || python3 -m venv "$OWN_TOOLS"
    PATH=$OWN_TOOLS/bin:$PATH
    pip install -q "$@"
}

npm_install() {
    use_node
    npm install --silent --ignore-scripts --no-audit --prefix "$OWN_TOOLS" "$@"
    export NODE_PATH=$OWN_TOOLS/node_modules PATH=$OWN_TOOLS/node_modules/.bin:$PATH
}

# go_build DEBIAN_PACKAGE...: builds main.go as ./shop.
go_build() {
    apt_install "$@"
    conda_install go go-nocgo
    GO111MODULE=off GOTOOLCHAIN=local CGO_ENABLED=0 GOPATH=/usr/share/gocode GOCACHE=$TOOLS/go-cache go build -o shop main.go
}

# cargo_build DEPENDENCY...: builds main.rs as ./shop. Each argument is a line of Cargo.toml.
cargo_build() {
    printf '%s\n' '[package]' 'name = "shop"' 'edition = "2024"' '[[bin]]' 'name = "shop"' 'path = "main.rs"' '[dependencies]' "$@" >Cargo.toml
    cargo build --quiet --target-dir "$OWN_TOOLS"
    cp "$OWN_TOOLS/debug/shop" .
}
