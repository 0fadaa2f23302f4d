# A tag such as v1.2.3 builds a binary for each system and drafts a release. A manual run only builds.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built with, or a newer one, so Linux builds on the oldest runner.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/cubby${{ matrix.suffix }}
      # Without this, the binary needs the Visual C++ runtime to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update --target "$TARGET"
      - name: Build
        run: cargo +stable build --release --locked --target "$TARGET"
      - name: Check that the tag is the binary's version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "cubby ${GITHUB_REF_NAME#v}"
      - name: Run a plugin, and shake hands as a client
        run: |
          export CUBBY_HOME="$RUNNER_TEMP/cubby"
          "$BINARY" add tests/fixtures/echo.wasm
          test "$("$BINARY" call echo text=hello)" = hello
          "$BINARY" install cursor
          "$BINARY" doctor
      - name: Pack
        run: |
          mkdir "cubby-$TARGET" packed
          cp "$BINARY" README.md LICENSE plugins/dist/runtimes/*.licenses.txt "cubby-$TARGET"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "packed/cubby-$TARGET.zip" "cubby-$TARGET"
          else
            tar -czf "packed/cubby-$TARGET.tar.gz" "cubby-$TARGET"
          fi
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: packed/*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum cubby-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes cubby-* SHA256SUMS
