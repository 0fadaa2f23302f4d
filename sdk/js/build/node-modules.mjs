/** jco serves some of Node's modules by importing `jco:node/*` from the host, which Cubby does not provide. */

import path from "node:path";

import { Fault } from "./schema.mjs";

const HOST_PREFIX = "jco:node/";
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
      const file = importerOf(bundler, id, project);
      const remedy = file.includes("node_modules") ? "Use a package that runs in browsers" : REMEDIES[name];
      return `${file} needs Node's ${name} module, which a plugin does not have. ${remedy ?? "Remove the import"}.`;
    });
  if (faults.length > 0) {
    throw new Fault(faults.join("\n"));
  }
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
