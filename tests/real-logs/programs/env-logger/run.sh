# Round 1, Rust: log with env_logger.
source tests/real-logs/programs/lib.sh
cargo_build 'log = "0.4"' 'env_logger = "0.11"'
RUST_LOG=debug crashes ./shop
expect app.log 4 6 stamps
