// `fetch` as Node has it. The engine's own follows the browser in hiding a manual redirect, drops the options that
// come with a `Request`, and does not decompress.

import { Buffer } from 'node:buffer';
import { builtin } from '../builtins.js';
import { trackRequest } from '../leftovers.js';
import { collect, takeSource } from './body.js';
import { Headers } from './headers.js';
import { Request } from './request.js';
import { ORIGIN, Response } from './response.js';

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODILESS = [101, 204, 205, 304];
const BODY_HEADERS = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type'];
const CREDENTIAL_HEADERS = ['authorization', 'cookie', 'proxy-authorization'];
const DEFAULT_HEADERS = { accept: '*/*', 'accept-language': '*', 'user-agent': 'node' };

/** As in Node, a body that was cut short gives what it has. The number is `Z_SYNC_FLUSH`. */
const LENIENT = { finishFlush: 2 };

/** @type {Record<string, (zlib: any, firstByte: number) => import('node:stream').Transform>} */
const DECODERS = {
    gzip: (zlib) => zlib.createGunzip(LENIENT),
    'x-gzip': (zlib) => zlib.createGunzip(LENIENT),
    // Some servers leave out zlib's header, whose first byte names method 8.
    deflate: (zlib, firstByte) => zlib[(firstByte & 0x0f) === 8 ? 'createInflate' : 'createInflateRaw'](LENIENT),
    br: (zlib) => zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH }),
};

/**
 * @typedef {{ url: URL, method: string, headers: Headers, body: Uint8Array | null, signal: AbortSignal }} Hop
 * @typedef {import('node:http').IncomingMessage} Incoming
 */

/** @param {unknown} input @param {unknown} [init] */
export function fetch(input, init) {
    // A reply can overtake a request that is still gathering its body.
    return perform(input, init).finally(trackRequest(() => true));
}

/** @param {unknown} input @param {unknown} init */
async function perform(input, init) {
    const request = new Request(input, init);
    const { signal, method } = request;
    signal.throwIfAborted();
    const source = takeSource(request);
    const body = source === null ? null : await collect(source);
    const hop = { url: new URL(request.url), method, headers: new Headers(request.headers), body, signal };
    try {
        return hop.url.protocol === 'data:'
            ? dataResponse(hop.url)
            : await follow(hop, Reflect.get(request, 'redirect'));
    } catch (cause) {
        signal.throwIfAborted();
        throw new TypeError('fetch failed', { cause });
    }
}

/** @param {Hop} hop @param {unknown} redirect */
async function follow(hop, redirect) {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const incoming = await send(hop);
        const { statusCode: status = 0, headers } = incoming;
        if (!REDIRECTS.includes(status) || redirect === 'manual' || !headers.location) {
            return response(hop, incoming, redirects > 0);
        }
        incoming.destroy();
        if (redirect === 'error') {
            throw new Error('unexpected redirect');
        }
        redirectTo(hop, new URL(headers.location, hop.url), status);
    }
    throw new Error('redirect count exceeded');
}

/** @param {Hop} hop @param {URL} url @param {number} status */
function redirectTo(hop, url, status) {
    const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
    if (becomesGet) {
        hop.method = 'GET';
        hop.body = null;
        BODY_HEADERS.forEach((name) => hop.headers.delete(name));
    }
    if (url.origin !== hop.url.origin) {
        CREDENTIAL_HEADERS.forEach((name) => hop.headers.delete(name));
    }
    hop.url = url;
}

/** @param {Hop} hop @returns {Promise<Incoming>} */
function send({ url, method, headers, body, signal }) {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
        const outgoing = builtin('http').request(url, {
            method,
            headers: { ...DEFAULT_HEADERS, ...Object.fromEntries(headers) },
        });
        /** @type {{ destroy(reason: Error): void }} */
        let open = outgoing;
        const abort = () => open.destroy(signal.reason);
        const release = () => signal.removeEventListener('abort', abort);
        signal.addEventListener('abort', abort);
        outgoing.on('error', (/** @type {Error} */ error) => {
            release();
            reject(error);
        });
        outgoing.on('response', (/** @type {Incoming} */ incoming) => {
            open = incoming;
            // Whoever reads the body gets the error. One that nobody reads must not end the server.
            incoming.on('error', () => {}).on('close', release);
            resolve(incoming);
        });
        outgoing.end(body ?? undefined);
    });
}

/** @param {Hop} hop @param {Incoming} incoming @param {boolean} redirected */
function response(hop, incoming, redirected) {
    const { statusCode: status = 0, statusMessage: statusText, rawHeaders } = incoming;
    const headers = new Headers();
    for (let index = 0; index < rawHeaders.length; index += 2) {
        // Node reads a header's bytes as Latin-1, and the engine as UTF-8.
        headers.append(rawHeaders[index], Buffer.from(rawHeaders[index + 1]).toString('latin1'));
    }
    const hasBody = hop.method !== 'HEAD' && !BODILESS.includes(status);
    if (!hasBody) {
        incoming.resume();
    }
    const origin = { type: 'basic', url: hop.url.href.replace(/#.*/, ''), redirected };
    return new Response(hasBody ? decoded(incoming) : null, { status, statusText, headers, [ORIGIN]: origin });
}

/** @param {Incoming} incoming */
function decoded(incoming) {
    const decoder = DECODERS[incoming.headers['content-encoding']?.trim().toLowerCase() ?? ''];
    return decoder ? builtin('stream').Readable.from(decode(incoming, decoder), { objectMode: false }) : incoming;
}

/** @param {Incoming} incoming @param {(typeof DECODERS)[string]} decoder */
async function* decode(incoming, decoder) {
    const chunks = incoming[Symbol.asyncIterator]();
    const first = await chunks.next();
    if (!first.done) {
        const stream = decoder(builtin('zlib'), first.value[0]);
        stream.write(first.value);
        yield* builtin('stream').pipeline(chunks, stream, () => {});
    }
}

/** @param {URL} url */
function dataResponse(url) {
    const [, type, base64, data] = /^data:([^,]*?)(;base64)?,([^#]*)/i.exec(url.href) ?? [];
    if (data === undefined) {
        throw new Error('invalid data URL');
    }
    const text = data.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    const headers = { 'content-type': type || 'text/plain;charset=US-ASCII' };
    const origin = { type: 'basic', url: url.href, redirected: false };
    return new Response(Buffer.from(text, base64 ? 'base64' : 'latin1'), {
        statusText: 'OK',
        headers,
        [ORIGIN]: origin,
    });
}
