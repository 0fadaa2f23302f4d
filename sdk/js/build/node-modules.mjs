/** jco serves some of Node's modules by importing `jco:node/*` from the host, which Cubby does not provide. */

import { isBuiltin } from "node:module";
import path from "node:path";

import { Fault } from "./schema.mjs";

const HOST_PREFIX = "jco:node/";
const UNRESOLVED_IMPORT_CODES = [2307, 2580, 2591, 2882];
/** @type {Record<string, string>} */
const REMEDIES = {
  fs: "Use `fs` from cubby-sdk",
  http: "Use `fetch`, or `http` from cubby-sdk",
  zlib: "Use `CompressionStream` and `DecompressionStream`",
  process: "Use the plugin's settings, and `call` from cubby-sdk",
};

/**
 * @param {import("rolldown").PluginContext} bundler
 * @param {import("rolldown").OutputChunk} chunk
 * @param {string} project
 */
export function refuseHostModules(bundler, chunk, project) {
  const faults = chunk.imports
    .filter((id) => id.startsWith(HOST_PREFIX))
    .map((id) => {
      const name = id.slice(HOST_PREFIX.length).replace(/@.*/, "").replaceAll("-", "_");
      return refusal(importerOf(bundler, id, project), name);
    });
  if (faults.length > 0) {
    throw new Fault(faults.join("\n"));
  }
}

/**
 * Without `@types/node`, tsc rejects an import of Node's before the bundler can, with advice that may not help.
 * @param {import("typescript").Diagnostic} diagnostic
 * @param {string} project
 * @returns {string | undefined} What to say instead. Nothing, if the diagnostic is about something else.
 */
export function explainNodeImport({ file, start = 0, length = 0, code }, project) {
  const specifier = file?.text.slice(start, start + length).match(/^["'](.+)["']$/)?.[1];
  if (!file || !specifier || !isBuiltin(specifier) || !UNRESOLVED_IMPORT_CODES.includes(code)) {
    return undefined;
  }
  const importer = path.relative(project, file.fileName).replaceAll("\\", "/");
  const [name] = specifier.replace(/^node:/, "").split("/");
  if (name in REMEDIES) {
    return refusal(importer, name);
  }
  const remedy = 'Run `npm install --save-dev @types/node`. If tsconfig.json lists `types`, add "node" there';
  return `${importer} imports ${specifier}, which needs Node's types. ${remedy}.`;
}

/**
 * @param {string} file
 * @param {string} name
 * @returns {string}
 */
function refusal(file, name) {
  const remedy = file.includes("node_modules") ? "Use a package that runs in browsers" : REMEDIES[name];
  return `${file} needs Node's ${name} module, which a plugin does not have. ${remedy ?? "Remove the import"}.`;
}

/**
 * The nearest importer that is neither a virtual module nor one of jco's own.
 * @param {import("rolldown").PluginContext} bundler
 * @param {string} id
 * @param {string} project
 * @returns {string}
 */
function importerOf(bundler, id, project) {
  // An external module has no record of its own importers.
  const modules = [...bundler.getModuleIds()].map((other) => bundler.getModuleInfo(other));
  const queue = new Set([id]);
  for (const current of queue) {
    if (path.isAbsolute(current) && !current.includes("@bytecodealliance")) {
      return path.relative(project, current).replaceAll("\\", "/");
    }
    for (const module of modules) {
      if (module && [...module.importedIds, ...module.dynamicallyImportedIds].includes(current)) {
        queue.add(module.id);
      }
    }
  }
  return "The plugin";
}
