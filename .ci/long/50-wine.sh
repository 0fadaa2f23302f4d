# Builds the Windows binary with MinGW, and runs the platform smoke test on it under Wine.
source .ci/lib.sh
source .ci/cross/targets.sh

target=x86_64-pc-windows-gnu
apt_install gcc-mingw-w64-x86-64-win32 wine wine64
use_target $target build
cargo build -p cubby-mcp --target $target --locked

source .ci/cross/wine.sh
start_wine
cp "${CARGO_TARGET_DIR:-target}/$target/debug/cubby.exe" "$WINEPREFIX/drive_c/"
python3 tests/platforms/smoke.py "$WINEPREFIX/drive_c/cubby.exe" "$WINEPREFIX"
