// The Fetch standard's `Request`.

import { Body, copySource, takeSource } from './body.js';
import { Headers } from './headers.js';

const STANDARD_METHOD = /^(delete|get|head|options|post|put)$/i;

const DEFAULTS = {
    cache: 'default',
    credentials: 'same-origin',
    destination: '',
    duplex: 'half',
    integrity: '',
    keepalive: false,
    mode: 'cors',
    redirect: 'follow',
    referrer: 'about:client',
    referrerPolicy: '',
};

export class Request extends Body {
    #url;
    #method;
    #signal;
    /** @type {Record<string, unknown>} */
    #options = {};

    /** @param {unknown} input @param {any} [options] */
    constructor(input, options) {
        const init = options ?? {};
        /** @type {any} */
        const base = input instanceof Request ? input : undefined;
        const method = String(init.method ?? base?.method ?? 'GET');
        const body = init.body ?? (base ? takeSource(base) : null);
        if (body !== null && /^(get|head)$/i.test(method)) {
            throw new TypeError('Request with GET/HEAD method cannot have body.');
        }
        super(body, new Headers(init.headers ?? base?.headers));
        this.#url = base?.url ?? parseUrl(String(input));
        this.#method = STANDARD_METHOD.test(method) ? method.toUpperCase() : method;
        this.#signal = init.signal ?? base?.signal;
        for (const [name, fallback] of Object.entries(DEFAULTS)) {
            this.#options[name] = init[name] ?? base?.[name] ?? fallback;
        }
    }

    static {
        for (const name of Object.keys(DEFAULTS)) {
            Object.defineProperty(this.prototype, name, {
                configurable: true,
                get() {
                    return this.#options[name];
                },
            });
        }
    }

    /** @returns {string} */
    get url() {
        return this.#url;
    }

    get method() {
        return this.#method;
    }

    /** @returns {AbortSignal} */
    get signal() {
        return (this.#signal ??= new AbortController().signal);
    }

    clone() {
        return new Request(this, { body: copySource(this) });
    }

    get [Symbol.toStringTag]() {
        return 'Request';
    }
}

/** @param {string} text */
function parseUrl(text) {
    let url;
    try {
        url = new URL(text);
    } catch (cause) {
        throw new TypeError(`Failed to parse URL from ${text}`, { cause });
    }
    if (url.username || url.password) {
        throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${text}`);
    }
    return url.href;
}
