// Adapts each of the engine's built-in modules when the server first loads it. Loading them all would slow every start.

import Module from 'node:module';
import process from 'node:process';
import { FILES } from '../config.js';
import { trackTimers } from './leftovers.js';
import { adaptAsyncHooks } from './modules/async-hooks.js';
import { adaptChildProcess } from './modules/child-process.js';
import { MODE_FUNCTIONS, reportModes } from './modules/file-modes.js';
import { adaptHttp, adaptHttps } from './modules/http.js';
import { adaptReadline, adaptReadlinePromises } from './modules/readline.js';
import { adaptDgram, adaptDns, adaptNet, adaptTls } from './modules/sockets.js';
import { adaptZlib } from './modules/zlib.js';
import { MISSING_EXPORTS, MISSING_MODULES, SUPPLIED_EXPORTS } from './missing-exports.js';
import { routeUndici } from './undici.js';
import { refusing, unsupported } from './unsupported.js';

const FACADE = 'cubby-builtin:';

/** The engine answers an import of these packages with modules of its own, which have other exports. */
const SHADOWED_PACKAGES = ['base64-js', 'formdata-node', 'ieee754', 'web-streams-polyfill'];

/** @type {any} */
const loader = Module;
const load = loader._load;

/** @type {Record<string, (exports: any) => void>} */
const ADAPTERS = {
    async_hooks: adaptAsyncHooks,
    child_process: adaptChildProcess,
    cluster: (exports) => refuse(exports, 'child', 'cluster', ['fork']),
    dgram: adaptDgram,
    dns: adaptDns,
    'dns/promises': adaptDns,
    fs: reportModes,
    'fs/promises': reportModes,
    http: adaptHttp,
    http2(exports) {
        refuse(exports, 'socket', 'http2', ['connect']);
        refuse(exports, 'listener', 'http2', ['createServer', 'createSecureServer']);
    },
    https: adaptHttps,
    net: adaptNet,
    os: (exports) => Object.assign(exports, { platform: () => process.platform, type: () => 'Linux' }),
    readline: adaptReadline,
    'readline/promises': adaptReadlinePromises,
    sqlite: (exports) => refuse(exports, 'api', 'sqlite', ['DatabaseSync']),
    timers: trackTimers,
    tls: adaptTls,
    worker_threads: (exports) => refuse(exports, 'thread', 'worker_threads', ['Worker']),
    zlib: adaptZlib,
};

/** Adapted functions whose named exports the engine cannot bring up to date. @type {Record<string, string[]>} */
const FIXED_EXPORTS = { 'fs/promises': MODE_FUNCTIONS, timers: ['clearTimeout', 'setImmediate', 'setTimeout'] };

/** @type {Map<string, any>} */
const adapted = new Map();

/**
 * A built-in module, as the server sees it.
 * @param {string} name With no `node:`.
 */
export function builtin(name) {
    if (!adapted.has(name)) {
        const exports = MISSING_MODULES.includes(name) ? {} : load.call(loader, `node:${name}`, null, false);
        adapted.set(name, exports);
        ADAPTERS[name]?.(exports);
        Object.assign(exports, SUPPLIED_EXPORTS[name]?.(exports));
        for (const missing of MISSING_EXPORTS[name] ?? []) {
            exports[missing] ??= refusing('api', `${name}.${missing}`);
        }
    }
    return adapted.get(name);
}

/** The same, with the module's named exports brought up to date. @param {string} name */
function importedBuiltin(name) {
    const exports = builtin(name);
    globalThis.__wasm_rquickjs_sync_builtin_esm_exports[`node:${name}`]?.(exports);
    return exports;
}

export function adaptBuiltins() {
    // This one is a global too.
    builtin('process');
    interceptRequire();
    interceptImport();
}

/** @param {string} specifier */
function builtinName(specifier) {
    const name = specifier.replace(/^node:/, '');
    const isMissing = MISSING_MODULES.includes(name) && (name !== specifier || name.includes('/'));
    return isMissing || Module.isBuiltin(specifier) ? name : undefined;
}

function interceptRequire() {
    loader._load = function (/** @type {string} */ specifier, /** @type {unknown[]} */ ...rest) {
        const name = builtinName(specifier);
        if (name) {
            return builtin(name);
        }
        const exports = load.call(this, specifier, ...rest);
        if (/(^|\/)undici(\/index\.js)?$/.test(specifier)) {
            routeUndici(exports);
        }
        return exports;
    };
    process.getBuiltinModule = (/** @type {string} */ specifier) => {
        const name = builtinName(specifier);
        return name && builtin(name);
    };

    const loadAddon = (/** @type {unknown} */ _, /** @type {string} */ file) => {
        throw Object.assign(unsupported('addon', file.replace(`${FILES}/node_modules/`, '')), {
            code: 'ERR_DLOPEN_FAILED',
        });
    };
    loader._extensions['.node'] = loadAddon;
    process.dlopen = loadAddon;
}

function interceptImport() {
    globalThis.__cubby_builtin = importedBuiltin;
    globalThis.__cubby_resolve = (specifier, importer) => {
        if (!importer.includes(`${FILES}/node_modules/`)) {
            return undefined;
        }
        if (SHADOWED_PACKAGES.includes(specifier)) {
            return Module.createRequire(importer).resolve(specifier);
        }
        const name = builtinName(specifier);
        return name && FACADE + name;
    };
    globalThis.__cubby_load = (id) => (id.startsWith(FACADE) ? facade(id.slice(FACADE.length)) : undefined);
}

/**
 * An import of a name that is not exported fails before any code runs, even if the name is never used.
 * @param {string} name
 */
function facade(name) {
    return `
        ${MISSING_MODULES.includes(name) ? '' : `export * from 'node:${name}';`}
        const adapted = globalThis.__cubby_builtin('${name}');
        export default adapted;
        export const { ${[MISSING_EXPORTS[name] ?? [], FIXED_EXPORTS[name] ?? []].flat().join(', ')} } = adapted;`;
}

/** @param {any} exports @param {import('./unsupported.js').Need} need @param {string} module @param {string[]} names */
function refuse(exports, need, module, names) {
    for (const name of names) {
        exports[name] = refusing(need, `${module}.${name}`);
    }
}
