/** The bundler's configuration, for `jco componentize`. It runs in Node, in the project's folder. */

import { SourceMap } from "node:module";
import path from "node:path";

import { SDK_FOLDER, describe } from "./describe.mjs";
import { refuseHostModules } from "./node-modules.mjs";
import { Fault } from "./schema.mjs";

const DESCRIPTION = "cubby:description";
/** How `entry.ts` names the plugin, so that TypeScript finds it when the SDK is in the project's `sdk/`. */
const MAIN = "../../src/plugin.ts";
const project = process.cwd();
const sdkInProject = path.relative(project, SDK_FOLDER).replaceAll("\\", "/");

/** @type {ReturnType<typeof describe> | undefined} */
let analysis;

/**
 * @param {string} id
 * @param {string | undefined} importer
 * @returns {string | null}
 */
function resolveId(id, importer) {
  if (id === DESCRIPTION) {
    return `\0${id}`;
  }
  // The `paths` of tsconfig.json reach only the files that it includes.
  if (id === "cubby-sdk") {
    return path.join(SDK_FOLDER, "src", "index.ts");
  }
  if (id === MAIN && path.resolve(importer ?? "") === path.join(SDK_FOLDER, "src", "entry.ts")) {
    return path.join(project, "src", "plugin.ts");
  }
  return null;
}

/**
 * @param {string} id
 * @returns {string | null}
 */
function load(id) {
  analysis ??= reportingFaults(() => describe(project));
  if (id === `\0${DESCRIPTION}`) {
    return `export default ${JSON.stringify(analysis.description)};`;
  }
  return analysis.rewritten.get(path.normalize(id)) ?? null;
}

/**
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function reportingFaults(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Fault)) {
      throw error;
    }
    // The bundler would bury the message under its own stack.
    console.error(error.message);
    process.exit(1);
  }
}

/**
 * For each line of the bundle, the `file:line` that it came from.
 * @param {import("rolldown").OutputChunk} chunk
 * @returns {string[]}
 */
function sourceLines(chunk) {
  const map = new SourceMap(JSON.parse(String(chunk.map)));
  return chunk.code.split("\n").map((text, line) => {
    const entry = map.findEntry(line, text.search(/\S|$/));
    if (!("originalSource" in entry) || entry.generatedLine !== line) {
      return "";
    }
    return entry.originalSource.startsWith(`${sdkInProject}/`) ? "" : `${entry.originalSource}:${entry.originalLine + 1}`;
  });
}

/** @type {import("rolldown").RolldownOptions} */
export default {
  external: [/^cubby:plugin\//],
  // An older target would rewrite async functions, and with them the names in a stack.
  transform: { target: "es2023" },
  onLog(level, log, report) {
    // jco's own edits to a library have no source map, which the author can do nothing about.
    if (!(log.code === "SOURCEMAP_BROKEN" && log.plugin?.startsWith("jco"))) {
      report(level, log);
    }
  },
  output: {
    sourcemap: "hidden",
    sourcemapPathTransform: (source, mapPath) =>
      path.relative(project, path.resolve(path.dirname(mapPath), source)).replaceAll("\\", "/"),
  },
  plugins: [
    {
      name: "cubby",
      resolveId,
      load,
      generateBundle(_options, bundle) {
        for (const [name, file] of Object.entries(bundle)) {
          if (file.type === "chunk") {
            reportingFaults(() => refuseHostModules(this, file, project));
            file.code += `\nvar CUBBY_SOURCE_LINES = ${JSON.stringify(sourceLines(file))};\n`;
          } else if (name.endsWith(".map")) {
            delete bundle[name];
          }
        }
      },
    },
  ],
};
