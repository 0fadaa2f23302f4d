# `cargo install` from the packaged crate and from a git URL. Each binary then answers a query, outside the checkout.
source .ci/lib.sh

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The two installs share this folder, so the dependencies are compiled once.
build=$TOOLS/cargo-install-target

cargo package --package cubby-mcp --locked --no-verify --allow-dirty --target-dir "$work"
echo "The crate is $(stat -c %s "$work"/package/*.crate) bytes. By default, crates.io accepts 10485760."
mkdir "$work/crate"
tar -xzf "$work"/package/*.crate -C "$work/crate" --strip-components 1

# Cargo would take one source's build of Cubby for the other's, and compile nothing.
forget_cubby() {
    cargo clean --quiet --release --package cubby-mcp --manifest-path "$checkout/Cargo.toml" --target-dir "$build"
}

cd "$work"
forget_cubby
cargo install --locked --path crate --root from-crate --target-dir "$build"
rm -rf crate
python3 "$checkout/tests/packages/main_job.py" from-crate/bin/cubby

forget_cubby
# This installs the last commit, without uncommitted changes.
cargo install --locked --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" --root from-git \
    --target-dir "$build"
python3 "$checkout/tests/packages/main_job.py" from-git/bin/cubby
