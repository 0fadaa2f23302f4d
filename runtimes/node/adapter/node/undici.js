// undici speaks HTTP over sockets of its own, so its dispatchers are made to hand their requests to the host instead.

import { Buffer } from 'node:buffer';
import { builtin } from './builtins.js';
import { collect, extract } from './fetch/body.js';

/** Where each copy of undici, also one inside a bundle, looks for its default dispatcher. */
const DEFAULT_DISPATCHERS = ['undici.globalDispatcher.1', 'undici.globalDispatcher.2'];

const routed = new WeakSet();

export function setDefaultDispatchers() {
    const dispatcher = { dispatch, async close() {}, async destroy() {} };
    for (const name of DEFAULT_DISPATCHERS) {
        Object.defineProperty(globalThis, Symbol.for(name), { value: dispatcher, writable: true, configurable: true });
    }
}

/** @param {any} undici The exports of a module that may be undici's main one. */
export function routeUndici(undici) {
    if (typeof undici?.setGlobalDispatcher !== 'function' || !undici.Client || routed.has(undici)) {
        return;
    }
    routed.add(undici);
    // Every agent and pool ends in a `Client`.
    undici.Client.prototype.dispatch = function (/** @type {any} */ options, /** @type {any} */ handler) {
        const url = Object.getOwnPropertySymbols(this).find((symbol) => symbol.description === 'url');
        return dispatch({ ...options, origin: options.origin ?? (url && this[url].origin) }, handler);
    };
    undici.setGlobalDispatcher(new undici.Agent());
}

/** @param {any} options @param {any} handler */
function dispatch(options, handler) {
    const exchange = new Exchange(handler);
    exchange.send(options).catch((error) => exchange.abort(error));
    return true;
}

/** One request. It is also the `controller` of undici's newer handlers, and it calls the older ones too. */
class Exchange {
    aborted = false;
    paused = false;
    /** @type {Error | null} */
    reason = null;
    /** @type {Buffer[]} */
    rawHeaders = [];
    #handler;
    #isNewer;
    #isComplete = false;
    /** @type {import('node:http').ClientRequest | undefined} */
    #outgoing;
    /** @type {import('node:http').IncomingMessage | undefined} */
    #incoming;

    /** @param {any} handler */
    constructor(handler) {
        this.#handler = handler;
        this.#isNewer = typeof handler.onRequestStart === 'function';
    }

    /** @param {any} options */
    async send({ origin, path, query, method, headers: given, body, upgrade }) {
        const headers = headerObject(given);
        const { source, type } = extract(body);
        if (typeof body !== 'string' && type) {
            headers['content-type'] ??= type;
        }
        const bytes = source === null ? undefined : await collect(source);
        if (this.#isNewer) {
            this.#handler.onRequestStart(this, {});
        } else {
            this.#handler.onConnect((/** @type {Error} */ reason) => this.abort(reason));
        }
        if (this.aborted) {
            return;
        }
        const search = query ? builtin('querystring').stringify(query) : '';
        const options = {
            path: search ? `${path}?${search}` : path,
            method,
            headers: upgrade ? { ...headers, upgrade } : headers,
        };
        const outgoing = builtin('http').request(new URL(origin), options);
        this.#outgoing = outgoing;
        outgoing.on('error', (/** @type {Error} */ error) => this.abort(error));
        outgoing.on('response', this.#guarded(this.#respond)).end(bytes);
    }

    /** @param {import('node:http').IncomingMessage} incoming */
    #respond(incoming) {
        const { statusCode, statusMessage, headers, rawHeaders } = incoming;
        this.#incoming = incoming;
        this.rawHeaders = rawHeaders.map((text) => Buffer.from(text));
        incoming.on('error', (error) => this.abort(error));
        incoming.on('data', this.#guarded(this.#deliver)).on('end', this.#guarded(this.#complete));
        this.#handler.onResponseStarted?.();
        if (this.#isNewer) {
            this.#handler.onResponseStart?.(this, statusCode, headers, statusMessage);
        } else if (this.#handler.onHeaders(statusCode, this.rawHeaders, () => this.resume(), statusMessage) === false) {
            this.pause();
        }
    }

    /** @param {Buffer} chunk */
    #deliver(chunk) {
        if (this.#isNewer) {
            this.#handler.onResponseData?.(this, chunk);
        } else if (this.#handler.onData(chunk) === false) {
            this.pause();
        }
    }

    #complete() {
        this.#isComplete = true;
        if (this.#isNewer) {
            this.#handler.onResponseEnd?.(this, {});
        } else {
            this.#handler.onComplete([]);
        }
    }

    /** An error in a handler fails the request, and not the server. @param {(value: any) => void} step */
    #guarded(step) {
        return (/** @type {unknown} */ value) => {
            try {
                if (!this.aborted) {
                    step.call(this, value);
                }
            } catch (error) {
                this.abort(/** @type {Error} */ (error));
            }
        };
    }

    pause() {
        this.paused = true;
        this.#incoming?.pause();
    }

    resume() {
        this.paused = false;
        this.#incoming?.resume();
    }

    /** @param {Error} reason */
    abort(reason = new Error('The request was aborted.')) {
        if (this.aborted || this.#isComplete) {
            return;
        }
        this.aborted = true;
        this.reason = reason;
        this.#outgoing?.destroy(reason);
        if (this.#isNewer) {
            this.#handler.onResponseError?.(this, reason);
        } else {
            this.#handler.onError(reason);
        }
    }
}

/** undici takes an object, pairs, or a flat list of names and values. @param {any} given */
function headerObject(given) {
    let pairs = given?.[Symbol.iterator] ? [...given] : Object.entries(given ?? {});
    if (typeof pairs[0] === 'string') {
        pairs = pairs.flatMap((name, index, flat) => (index % 2 === 0 ? [[name, flat[index + 1]]] : []));
    }
    /** @type {Record<string, string>} */
    const headers = {};
    for (const [name, value] of pairs.filter(([, value]) => value !== undefined)) {
        const key = name.toLowerCase();
        headers[key] = [headers[key] ?? [], value].flat().join(', ');
    }
    return headers;
}
