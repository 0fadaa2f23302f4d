# Round 2, Rust: tracing with tracing-subscriber's default formatter.
source tests/real-logs/programs/lib.sh
cargo_build 'tracing = "0.1"' 'tracing-subscriber = "0.3"'
RUST_BACKTRACE=1 crashes ./shop
expect app.log 4 6 stamps
