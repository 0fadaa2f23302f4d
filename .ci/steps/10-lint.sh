# Clippy on all code, as built for this machine and as built for WebAssembly.
source .ci/lib.sh
use_wasm_target

cargo clippy --workspace --all-targets --locked -- -D warnings
cargo clippy --workspace --exclude cubby-mcp --exclude xtask --target wasm32-wasip2 --locked -- -D warnings
