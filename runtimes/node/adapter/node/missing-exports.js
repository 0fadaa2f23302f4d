// What Node 22 exports and the engine does not. A name that gets no value here or from the engine's default export
// fails when it is called. Zstandard is left out, because libraries look for it before they offer it to a host.

/** @type {Record<string, string[]>} */
export const MISSING_EXPORTS = {
    'assert/strict': ['CallTracker', 'partialDeepStrictEqual'],
    buffer: ['atob', 'btoa', 'transcode'],
    cluster: ['Worker'],
    crypto: ['X509Certificate', 'setEngine'],
    events: ['EventEmitterAsyncResource', 'captureRejectionSymbol', 'listenerCount'],
    fs: ['glob', 'globSync'],
    'fs/promises': ['glob'],
    http: ['setMaxIdleHTTPParsers'],
    'inspector/promises': ['Session', 'close', 'open', 'url'],
    module: [
        'Module',
        'SourceMap',
        'enableCompileCache',
        'findSourceMap',
        'flushCompileCache',
        'registerHooks',
        'runMain',
    ],
    perf_hooks: ['Performance', 'PerformanceMark', 'PerformanceMeasure'],
    process: ['getActiveResourcesInfo', 'getBuiltinModule', 'loadEnvFile', 'openStdin', 'resourceUsage'],
    readline: ['promises'],
    'readline/promises': ['Readline'],
    sea: ['getAsset', 'getRawAsset', 'isSea'],
    sqlite: ['backup'],
    stream: ['isDestroyed', 'isReadable', 'isWritable', 'promises'],
    'stream/web': ['CompressionStream', 'DecompressionStream'],
    'timers/promises': ['scheduler'],
    tls: ['getCACertificates', 'setDefaultCACertificates'],
    util: ['MIMEParams', 'MIMEType', 'debug', 'getSystemErrorMap', 'getSystemErrorMessage', 'getSystemErrorName'],
    v8: ['GCProfiler', 'cachedDataVersionTag'],
    vm: ['measureMemory'],
    wasi: ['WASI'],
    worker_threads: ['markAsUncloneable'],
};

/** The engine does not have these modules at all. */
export const MISSING_MODULES = ['inspector/promises', 'sea', 'wasi'];

/** @param {any} stream */
const isDestroyed = (stream) => stream?.destroyed ?? null;

/**
 * Those that libraries call in passing, and that take a line to supply.
 * @type {Record<string, (exports: any) => object>}
 */
export const SUPPLIED_EXPORTS = {
    http: () => ({ setMaxIdleHTTPParsers() {} }),
    // Status 3 says that the cache is disabled.
    module: () => ({ enableCompileCache: () => ({ status: 3 }), flushCompileCache() {} }),
    sea: () => ({ isSea: () => false }),
    stream: () => ({
        isDestroyed,
        isReadable: (/** @type {any} */ stream) => side(stream, 'readable'),
        isWritable: (/** @type {any} */ stream) => side(stream, 'writable'),
    }),
    'timers/promises': (timers) => ({ scheduler: { wait: timers.setTimeout, yield: timers.setImmediate } }),
    // The host checks certificates, so the server has none.
    tls: () => ({ getCACertificates: () => [] }),
    util: (util) => ({ debug: util.debuglog }),
    worker_threads: () => ({ markAsUncloneable() {} }),
};

/** Whether a stream can still be used that way, or null if it is no such stream. @param {any} stream @param {string} name */
function side(stream, name) {
    if (stream instanceof (name === 'readable' ? ReadableStream : WritableStream)) {
        // The engine's web streams keep their state here.
        return Reflect.get(stream, '_state') === name;
    }
    return typeof stream?.[name] === 'boolean' ? stream[name] : null;
}
