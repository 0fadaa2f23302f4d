# A tag such as v1.2.3 builds the packages for each platform and drafts a GitHub release. A manual run only builds.
# Nothing is published to a registry. See docs/releasing.md.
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
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/dist/cubby${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --no-self-update --target "$TARGET"
          rustup default "$version"
      - name: Install the packaging tools
        run: |
          python -m pip install -r packaging/requirements.txt
          (cd packaging && npm ci --ignore-scripts)
          node -p 'path.resolve("packaging/node_modules/.bin")' >> "$GITHUB_PATH"
      - name: Build and pack
        run: cargo xtask dist --target "$TARGET" --out packages
      - name: Check that the tag is the binary's version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "cubby ${GITHUB_REF_NAME#v}"
      - name: Install the npm packages and the wheel, and run a plugin through each
        run: |
          export CUBBY_HOME="$RUNNER_TEMP/cubby"
          npm install --offline --prefix "$RUNNER_TEMP/npm" ./packages/*.tgz
          python -m pip install --no-index packages/*.whl
          launcher="$RUNNER_TEMP/npm/node_modules/.bin/cubby"
          "$launcher" add tests/fixtures/echo.wasm
          test "$("$launcher" call echo text=hello)" = hello
          test "$(cubby-mcp call echo text=hello)" = hello
          "$launcher" install cursor --logs resources/sample-logs
          rm -rf "$RUNNER_TEMP/npm"
          cubby doctor
      # Every job makes the same launcher, and two files of one name cannot be merged.
      - name: Keep one copy of the launcher
        if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm packages/cubby-mcp-[0-9]*.tgz
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: packages/cubby*
          if-no-files-found: error

  draft:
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
          sha256sum cubby* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes cubby* SHA256SUMS
