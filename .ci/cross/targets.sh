# Sourced after .ci/lib.sh. Supplies the standard library of another system.

RUST_VERSION=$(rustc --version | cut -d' ' -f2)

# use_target TARGET check|build
# Uses the target if it is installed. Otherwise it makes a sysroot in $TOOLS, from conda-forge's build of the standard
# library or else from its source. `check` makes only the metadata that type-checking needs.
use_target() {
    local target=$1 mode=$2
    compgen -G "$(rustc --print target-libdir --target "$target")/libstd-*.rlib" >/dev/null && return
    local sysroot=$TOOLS/sysroot-$RUST_VERSION-$target-$mode
    if [[ ! -e $sysroot/.complete ]]; then
        rm -rf "$sysroot"
        if ! micromamba create -y -q -p "$sysroot" -c conda-forge --no-deps "rust-std-$target=$RUST_VERSION" &>/dev/null; then
            compile_std "$target" "$mode" "$sysroot"
        fi
        touch "$sysroot/.complete"
    fi
    local name=${target//-/_}
    export "CARGO_TARGET_${name^^}_RUSTFLAGS=--sysroot=$sysroot"
}

compile_std() (
    local target=$1 mode=$2 sysroot=$3
    local libdir=$sysroot/lib/rustlib/$target/lib
    echo "Compiling the standard library for $target"
    conda_install rust-src --no-deps "rust-src=$RUST_VERSION"
    cd "$TOOLS/rust-src/lib/rustlib/src/rust/library"
    export RUSTC_BOOTSTRAP=1 __CARGO_DEFAULT_LIB_METADATA=stable
    export RUSTFLAGS="-Zforce-unstable-if-unmarked --cap-lints=allow"
    cargo "$mode" -q --release --locked -p sysroot --target "$target" --target-dir "$sysroot/build"
    mkdir -p "$libdir"
    find "$sysroot/build/$target/release/deps" -name 'lib*.r*' -exec cp -t "$libdir" {} +
    rm -rf "$sysroot/build"
    if [[ $target == *-windows-gnu ]]; then
        for object in rsbegin rsend; do
            rustc --target "$target" --emit=obj --cap-lints=allow -o "$libdir/$object.o" "rtstartup/$object.rs"
        done
    fi
)
