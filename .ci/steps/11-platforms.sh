# Clippy on the host, as built for Windows and for macOS. Nothing is linked or run.
source .ci/lib.sh
source .ci/cross/targets.sh

targets=()
for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    use_target "$target" check
    export "CC_${target//-/_}=$PWD/.ci/cross/empty-output" "AR_${target//-/_}=$PWD/.ci/cross/empty-output"
    targets+=(--target "$target")
done

cargo clippy -p cubby-mcp --lib --bins "${targets[@]}" --locked -- -D warnings
