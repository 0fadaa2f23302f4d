# Packs the binary that the tests built, and installs each package as a user with no Rust would.
source .ci/lib.sh
use_packaging
use_python mypy ruff
apt_install binutils

tsc --project "$TOOLS/packaging"
ruff check --no-cache packaging/python tests/packages
ruff format --no-cache --check packaging/python tests/packages
mypy --strict --cache-dir "$TOOLS/mypy-packages" packaging/python tests/packages

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# These are the features that `cargo test --workspace` uses, so nothing is compiled again.
cargo build --workspace --locked --bin cubby --example xtask
xtask=$(dirname "$CUBBY")/examples/xtask
strip -o "$work/cubby" "$CUBBY"
"$xtask" dist --binary "$work/cubby" --out "$work/packages"

# No binary for these systems is built here, so only their packages' layout is checked, around a placeholder.
echo placeholder >"$work/placeholder"
for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    "$xtask" dist --binary "$work/placeholder" --target "$target" --out "$work/packages"
done

python tests/packages/check.py "$work/packages"
