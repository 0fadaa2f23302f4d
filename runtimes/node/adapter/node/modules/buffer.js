// The engine's Buffer encodes and searches a byte at a time in JavaScript, which takes seconds for a megabyte.

import { Buffer } from 'node:buffer';

const SLICE_ENCODINGS = ['ascii', 'base64', 'base64url', 'hex', 'latin1', 'ucs2', 'utf8'];
const ARGUMENTS_AT_ONCE = 8192;

/** QuickJS has these natively. @type {any} */
const Bytes = Uint8Array;

/** @type {Record<string, (bytes: any) => string>} */
const ENCODERS = {
    base64: (bytes) => bytes.toBase64(),
    base64url: (bytes) => bytes.toBase64({ alphabet: 'base64url', omitPadding: true }),
    hex: (bytes) => bytes.toHex(),
    latin1,
    binary: latin1,
};

export function adaptBuffer() {
    /** @type {any} */
    const { prototype, from } = Buffer;
    const { toString, indexOf } = prototype;

    prototype.toString = function (/** @type {string} */ encoding, /** @type {number[]} */ ...range) {
        const encode = range.length === 0 && Object.hasOwn(ENCODERS, encoding) && ENCODERS[encoding];
        return encode ? encode(this) : toString.call(this, encoding, ...range);
    };

    prototype.indexOf = function (/** @type {unknown} */ value, /** @type {unknown[]} */ ...rest) {
        const isOneByte = typeof value === 'string' && value.length === 1 && value < '\x80' && rest.length === 0;
        return isOneByte ? Bytes.prototype.indexOf.call(this, value.charCodeAt(0)) : indexOf.call(this, value, ...rest);
    };

    Buffer.from = function (/** @type {any} */ value, /** @type {any[]} */ ...rest) {
        const decoded = typeof value === 'string' && rest[0] === 'base64' ? strictBase64(value) : undefined;
        return decoded
            ? from.call(Buffer, decoded.buffer, decoded.byteOffset, decoded.length)
            : from.call(Buffer, value, ...rest);
    };

    // Node does not document these, but undici and others call them.
    for (const encoding of SLICE_ENCODINGS) {
        prototype[`${encoding}Slice`] = function (/** @type {number} */ start, /** @type {number} */ end) {
            return this.subarray(start, end).toString(encoding);
        };
    }
}

/** Node forgives more than the standard does, so what this refuses is left to the engine. @param {string} text */
function strictBase64(text) {
    try {
        return Bytes.fromBase64(text);
    } catch {
        return undefined;
    }
}

/** @param {Uint8Array} bytes */
function latin1(bytes) {
    const parts = [];
    for (let start = 0; start < bytes.length; start += ARGUMENTS_AT_ONCE) {
        parts.push(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + ARGUMENTS_AT_ONCE)));
    }
    return parts.join('');
}
