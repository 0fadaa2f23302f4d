name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        steps: ["", long]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Some steps install their programs from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile default --no-self-update \
            --target wasm32-wasip2,x86_64-pc-windows-msvc,x86_64-pc-windows-gnu,aarch64-apple-darwin
          rustup default "$version"
      # The steps install packages and start servers as root.
      - name: Run the checks
        run: sudo env "PATH=$RUNNER_TEMP/bin:$PATH" "RUSTUP_HOME=$HOME/.rustup" .ci/run ${{ matrix.steps }}

  # .ci/run only type-checks these systems, and runs the Windows build under Wine.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, binary: cubby }
          - { runner: windows-2025, binary: cubby.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --no-self-update
          rustup default "$version"
      - name: Build
        run: cargo build -p cubby-mcp --locked
      - name: Run the smoke test
        run: python -X utf8 tests/platforms/smoke.py target/debug/${{ matrix.binary }}

  # .ci/run checks the rest of deny.toml. This part fetches the RustSec database.
  advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories
          arguments: --workspace --locked
