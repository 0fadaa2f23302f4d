// The Fetch standard's `Response`.

import { Body, copySource } from './body.js';
import { Headers } from './headers.js';

/** Carries what only `fetch` and `clone` may set. */
export const ORIGIN = Symbol('origin');

export class Response extends Body {
    #status;
    #statusText;
    #origin;

    /** @param {unknown} [body] @param {any} [options] */
    constructor(body, options) {
        const init = options ?? {};
        const status = Number(init.status ?? 200);
        if (!init[ORIGIN] && !(status >= 200 && status <= 599)) {
            throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
        }
        super(body, new Headers(init.headers));
        this.#status = status;
        this.#statusText = String(init.statusText ?? '');
        this.#origin = init[ORIGIN] ?? { type: 'default', url: '', redirected: false };
    }

    static error() {
        return new Response(null, { status: 0, [ORIGIN]: { type: 'error', url: '', redirected: false } });
    }

    /** @param {string} url */
    static redirect(url, status = 302) {
        return new Response(null, { status, headers: { location: new URL(url).href } });
    }

    /** @param {unknown} data @param {any} [init] */
    static json(data, init) {
        return new Response(new Blob([JSON.stringify(data)], { type: 'application/json' }), init);
    }

    get status() {
        return this.#status;
    }

    get statusText() {
        return this.#statusText;
    }

    get ok() {
        return this.#status >= 200 && this.#status <= 299;
    }

    get type() {
        return this.#origin.type;
    }

    get url() {
        return this.#origin.url;
    }

    get redirected() {
        return this.#origin.redirected;
    }

    clone() {
        const { status, statusText, headers } = this;
        return new Response(copySource(this), { status, statusText, headers, [ORIGIN]: this.#origin });
    }

    get [Symbol.toStringTag]() {
        return 'Response';
    }
}
