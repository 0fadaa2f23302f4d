#!/usr/bin/env node
// Starts the binary from this platform's package. Stdout carries MCP, so this file writes only to stderr.
"use strict";

const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { constants } = require("node:os");
const path = require("node:path");
const { isatty } = require("node:tty");

/** @typedef {{ name: string, version: string, optionalDependencies: Record<string, string> }} Manifest */

const isWindows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;
const launcher = readManifest(path.join(__dirname, "..", "package.json"));
const binaryPackage = `${launcher.name}-${platform}`;
const BUILD_FROM_SOURCE = "To build Cubby here, install Rust and run `cargo install --locked --path .` in its source.";

run(findBinary());

/** @returns {string} */
function findBinary() {
  if (!(binaryPackage in launcher.optionalDependencies)) {
    const supported = Object.keys(launcher.optionalDependencies).map((name) => name.slice(launcher.name.length + 1));
    fail(`there is no binary for ${platform}. There are binaries for ${supported.join(", ")}.`, BUILD_FROM_SOURCE);
  }
  const manifest = findBinaryManifest();
  const { version } = readManifest(manifest);
  if (version !== launcher.version) {
    fail(
      `${launcher.name} is version ${launcher.version}, but ${binaryPackage} is version ${version}.`,
      "Install the same version of both.",
    );
  }
  return path.join(path.dirname(manifest), "bin", isWindows ? "cubby.exe" : "cubby");
}

/** @returns {string} */
function findBinaryManifest() {
  try {
    return require.resolve(`${binaryPackage}/package.json`);
  } catch {
    requireGlibc();
    return fail(
      `the package ${binaryPackage}, which contains the binary, is not installed. It is an optional dependency.`,
      `- If you installed from a file, install ${binaryPackage}-${launcher.version}.tgz in the same command.`,
      "- If you used --omit=optional or --no-optional, install again with --include=optional.",
      "- If node_modules or package-lock.json was made on another platform, delete both and install again.",
    );
  }
}

/** Runs only after a failure, since making the report is slow. */
function requireGlibc() {
  if (process.platform !== "linux") {
    return;
  }
  const report = /** @type {{ header?: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  if (!report.header?.glibcVersionRuntime) {
    fail(
      "the Linux binary needs glibc, and this system has another C library, such as Alpine's musl.",
      "Use a system or container image with glibc, such as Debian.",
      BUILD_FROM_SOURCE,
    );
  }
}

/** @param {string} binary */
function run(binary) {
  /** @type {NodeJS.Signals[]} */
  const signals = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];
  // The handlers come first, so that no signal can stop this process and leave the child running.
  for (const signal of signals) {
    process.on(signal, () => {
      if (!reachesChildDirectly(signal)) {
        child.kill(signal);
      }
    });
  }
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => {
    requireGlibc();
    fail(`cannot start the binary: ${error.message}`, `Reinstall ${launcher.name}, on a disk that allows programs.`);
  });
  child.on("exit", (code, signal) => {
    if (signal === null) {
      process.exit(code);
    }
    // The status is the fallback for a signal that does not stop Node, such as SIGPIPE.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

/**
 * A terminal sends its keys' signals to both processes, and Cubby takes a second one as an order to stop at once.
 * @param {NodeJS.Signals} signal
 */
function reachesChildDirectly(signal) {
  const isFromKeyboard = signal === "SIGINT" || signal === "SIGQUIT";
  return isWindows || (isFromKeyboard && isatty(0));
}

/**
 * @param {string} file
 * @returns {Manifest}
 */
function readManifest(file) {
  return JSON.parse(readFileSync(file, "utf8"));
}

/**
 * @param {string} cause
 * @param {string[]} remedies
 * @returns {never}
 */
function fail(cause, ...remedies) {
  console.error([`cubby: ${cause}`, ...remedies].join("\n"));
  process.exit(1);
}
