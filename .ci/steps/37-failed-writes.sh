# A full and a read-only file system as the user's home, on a tmpfs in a private mount namespace.
source .ci/lib.sh

if [[ -z ${IN_MOUNT_NAMESPACE:-} ]]; then
    [[ -x $CUBBY ]] || cargo build --workspace --locked --bin cubby
    exec env IN_MOUNT_NAMESPACE=1 unshare --map-root-user --mount bash "$0"
fi

work=$(mktemp -d)
trap 'umount "$HOME"; rm -rf "$work"' EXIT
export HOME=$work/home
unset CUBBY_HOME
mkdir "$HOME" "$work/logs" "$work/plugins"
cp tests/fixtures/echo.wasm "$work/plugins"
mount -t tmpfs -o size=1m tmpfs "$HOME"

"$CUBBY" disable ai >/dev/null
"$CUBBY" install cursor --no-bundled >/dev/null
files() {
    (cd "$HOME" && find .cursor .cubby/config.toml .cubby/plugins -type f -exec sha256sum {} + | sort)
}
before=$(files)

# expect CAUSE STATUS ARGUMENTS...
expect() {
    local cause=$1 expected=$2 status=0
    shift 2
    "$CUBBY" "$@" >"$work/output" 2>&1 || status=$?
    if ((status != expected)) || ! grep -q "$cause" "$work/output" || [[ $(files) != "$before" ]]; then
        echo "cubby $* exited with $status, or did not say '$cause', or changed a file:"
        cat "$work/output"
        exit 1
    fi
}

check_commands() {
    expect "$1" 1 install cursor --only time
    expect "$1" 1 uninstall cursor
    expect "$1" 1 add tests/fixtures/echo.wasm
    expect "$1" 1 grant logs --read "$work/logs"
    expect "$1" 1 set logs timezone=UTC
    expect "$1" 1 enable ai
    expect "$1" 0 doctor
    expect "$1" 0 call echo --no-bundled --plugins "$work/plugins" text=answered
    grep -qx answered "$work/output"
}

cat /dev/zero >"$HOME/filler" 2>/dev/null || true
check_commands 'is full. Free some space'

rm "$HOME/filler"
mount -o remount,ro "$HOME"
check_commands 'read-only file system. Mount it read-write'
