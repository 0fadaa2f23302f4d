# Sourced by .ci/run and by each step, from the repository's root.
set -euo pipefail

CUBBY=$(realpath -m "${CARGO_TARGET_DIR:-target}/debug/cubby")
# Outside the checkout, and readable by the unprivileged users that some servers run as.
TOOLS=${CUBBY_CI_TOOLS:-/var/tmp/cubby-ci-tools}
mkdir -p "$TOOLS"
export CUBBY TOOLS

apt_install() {
    local missing=() package
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install NAME SPEC...: installs into $TOOLS/NAME, and puts its programs on the PATH.
conda_install() {
    local prefix=$TOOLS/$1
    shift
    if [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]]; then
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" -c conda-forge "$@" >/dev/null
        echo "$*" >"$prefix/.specs"
    fi
    export PATH=$prefix/bin:$PATH
}

use_node() {
    conda_install node 'nodejs>=22.19,<25'
}

use_python() {
    [[ -x $TOOLS/python/bin/pip ]] || python3 -m venv "$TOOLS/python"
    export PATH=$TOOLS/python/bin:$PATH
    (($# == 0)) || pip install -q "$@"
}

# What `cargo xtask dist --binary` and the checks in tests/packages need. Node's packages go in $TOOLS/packaging.
use_packaging() {
    use_node
    use_python -c packaging/requirements.txt wheel uv==0.14.0
    local folder=$TOOLS/packaging
    mkdir -p "$folder"
    cp packaging/*.json packaging/npm/cubby.js tests/packages/bundle-command.mjs "$folder/"
    if ! cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed"; then
        (cd "$folder" && npm ci --silent --ignore-scripts && cp package-lock.json node_modules/.installed)
    fi
    export PATH=$folder/node_modules/.bin:$PATH
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# Runs the ignored tests whose names hold FILTER. It is a failure if there are none.
ignored_tests() {
    local log
    log=$(mktemp)
    # shellcheck disable=SC2086
    cargo test ${CUBBY_CI_TESTS:---workspace --tests} --quiet -- --ignored "$@" 2>&1 | tee "$log"
    grep -Eq 'ok\. [1-9][0-9]* passed' "$log"
}

# Where rustup cannot download, a script beside the checkout may supply the target.
use_wasm_target() {
    compgen -G "$(rustc --print target-libdir --target wasm32-wasip2)/libstd-*.rlib" >/dev/null && return
    if [[ -x ../shared/tools/wasm-target ]]; then
        ../shared/tools/wasm-target
    else
        rustup target add wasm32-wasip2
    fi
}
