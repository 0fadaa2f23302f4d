# Clippy on all Rust, as built for this machine and for WebAssembly, and ruff on the tests' Python.
source .ci/lib.sh
use_wasm_target

# `cargo fmt` does not find modules that a macro declares.
rustfmt --check --edition 2024 plugins/logs/src/format/formats/*.rs

cargo clippy --workspace --all-targets --locked -- -D warnings
cargo clippy -p cubby-plugin-logs --features fuzz --example fuzz --locked -- -D warnings
cargo clippy --workspace --exclude cubby-mcp --exclude xtask --target wasm32-wasip2 --locked -- -D warnings

# The authoring step checks the templates' Python, and its fixture inside a real project.
use_python ruff
ruff check --no-cache tests/bench tests/clients tests/log-stats tests/openapi tests/platforms tests/real-logs tests/toolbox
ruff format --no-cache --check tests/bench tests/clients tests/log-stats tests/openapi tests/platforms tests/real-logs tests/toolbox
