// The engine's decompressing streams check neither the end of their input nor its checksum. Its one-shot functions do.

import { Buffer } from 'node:buffer';
import { noteUse } from '../unsupported.js';

/** The check holds the whole input and output in memory. */
const MAX_CHECKED_MEBIBYTES = 8;

const CHECKS = {
    BrotliDecompress: 'brotliDecompressSync',
    Gunzip: 'gunzipSync',
    Inflate: 'inflateSync',
    InflateRaw: 'inflateRawSync',
    Unzip: 'unzipSync',
};

/** @type {WeakMap<object, Uint8Array[]>} */
const inputs = new WeakMap();

/** @param {any} zlib */
export function adaptZlib(zlib) {
    for (const [name, check] of Object.entries(CHECKS)) {
        checkAtEnd(zlib[name].prototype, zlib[check], name);
    }
}

/** @param {any} prototype @param {Function} check @param {string} name */
function checkAtEnd(prototype, check, name) {
    const { _transform, _flush } = prototype;
    const isTooLong = (/** @type {any} */ stream) => stream.bytesWritten > MAX_CHECKED_MEBIBYTES << 20;

    prototype._transform = function (/** @type {Uint8Array} */ chunk, /** @type {unknown[]} */ ...rest) {
        if (isTooLong(this)) {
            inputs.delete(this);
        } else {
            const chunks = inputs.get(this) ?? [];
            // A writer may use its buffer again.
            chunks.push(Buffer.from(chunk));
            inputs.set(this, chunks);
        }
        return _transform.call(this, chunk, ...rest);
    };

    prototype._flush = function (/** @type {(error?: unknown) => void} */ done) {
        const chunks = inputs.get(this) ?? [];
        inputs.delete(this);
        try {
            if (isTooLong(this)) {
                noteUse('api', `zlib.${name}'s check for damage in over ${MAX_CHECKED_MEBIBYTES} MiB`);
            } else {
                check(Buffer.concat(chunks), { finishFlush: this._opts.finishFlush });
            }
        } catch (error) {
            return done(error);
        }
        return _flush.call(this, done);
    };
}
