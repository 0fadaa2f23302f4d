# A sample of .ci/long/90-fresh-plugins.sh: one plugin is built afresh, and tested if it differs from its committed file.
# It is last, as it can change the checkout.
source .ci/lib.sh
use_wasm_target

before=$(sha256sum tests/fixtures/echo.wasm)
cargo xtask plugins echo
if [[ $(sha256sum tests/fixtures/echo.wasm) == "$before" ]]; then
    echo "The fresh plugin is byte for byte the one that was tested."
else
    cargo test --workspace --locked --test e2e stdio::
fi
