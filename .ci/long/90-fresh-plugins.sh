# Builds every plugin afresh, and tests those too if any differs from its committed file.
# It is last, as it can change the checkout.
source .ci/lib.sh
use_wasm_target

built() {
    sha256sum plugins/dist/*.wasm tests/fixtures/*.wasm
}

cargo test --workspace --locked --no-run
before=$(built)
cargo xtask plugins --all
if [[ $(built) == "$before" ]]; then
    echo "The fresh plugins are byte for byte the committed ones."
else
    cargo test --workspace --locked --test e2e
fi
