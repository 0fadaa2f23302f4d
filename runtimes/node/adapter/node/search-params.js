// The engine's `URLSearchParams` throws on bytes that are not UTF-8, where Node gives U+FFFD.

import { Buffer } from 'node:buffer';

/** Its private decoder is reached from a dozen methods, but always ends in this global, which stays strict for others. */
export function adaptSearchParams() {
    const strict = decodeURIComponent;
    globalThis.decodeURIComponent = function decodeURIComponent(text) {
        try {
            return strict(text);
        } catch (error) {
            if (!/at decode \(__wasm_rquickjs_builtin\S*\burl:/.test(new Error().stack ?? '')) {
                throw error;
            }
            return new TextDecoder('utf-8', { ignoreBOM: true }).decode(Buffer.from(text.replaceAll('%', ''), 'hex'));
        }
    };
}
