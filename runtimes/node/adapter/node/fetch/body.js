// The body that the Fetch standard's `Request` and `Response` share.

import { Buffer } from 'node:buffer';

/** The engine's own class still parses multipart forms. */
const EngineResponse = globalThis.Response;

/** A Node stream or the like is wrapped in a web stream only if the server asks for one, since those are slow. */
/** @typedef {Uint8Array | Blob | ReadableStream | AsyncIterable<any> | null} Source */

/** @type {WeakMap<Body, { source: Source, isUsed: boolean }>} */
const states = new WeakMap();

/** @param {Body} body */
const stateOf = (body) => /** @type {NonNullable<ReturnType<typeof states.get>>} */ (states.get(body));

export class Body {
    #headers;

    /** @param {unknown} init @param {import('./headers.js').Headers} headers */
    constructor(init, headers) {
        const { source, type } = extract(init);
        if (type && !headers.has('content-type')) {
            headers.set('content-type', type);
        }
        this.#headers = headers;
        states.set(this, { source, isUsed: false });
    }

    get headers() {
        return this.#headers;
    }

    get body() {
        const state = stateOf(this);
        if (state.source !== null && !(state.source instanceof ReadableStream)) {
            state.source = webStream(state.source);
        }
        return state.source;
    }

    get bodyUsed() {
        const { source, isUsed } = stateOf(this);
        return isUsed || (source instanceof ReadableStream && source.locked);
    }

    async bytes() {
        return new Uint8Array(await readAll(this));
    }

    async arrayBuffer() {
        return new Uint8Array(await readAll(this)).buffer;
    }

    async text() {
        return new TextDecoder().decode(await readAll(this));
    }

    async json() {
        return JSON.parse(new TextDecoder().decode(await readAll(this)));
    }

    async blob() {
        return new Blob([new Uint8Array(await readAll(this))], { type: this.#headers.get('content-type') ?? '' });
    }

    async formData() {
        const type = this.#headers.get('content-type') ?? '';
        const bytes = new Uint8Array(await readAll(this));
        if (!type.startsWith('application/x-www-form-urlencoded')) {
            return new EngineResponse(bytes, { headers: { 'content-type': type } }).formData();
        }
        const form = new FormData();
        for (const [name, value] of new URLSearchParams(new TextDecoder().decode(bytes))) {
            form.append(name, value);
        }
        return form;
    }
}

/** Gives the body's source, and leaves the body used. @param {Body} body */
export function takeSource(body) {
    assertUnused(body);
    const state = stateOf(body);
    state.isUsed = state.source !== null;
    return state.source;
}

/** Gives a second source of the same bytes. @param {Body} body */
export function copySource(body) {
    assertUnused(body);
    const state = stateOf(body);
    if (state.source === null || state.source instanceof Uint8Array || state.source instanceof Blob) {
        return state.source;
    }
    const [kept, copy] = /** @type {ReadableStream} */ (body.body).tee();
    state.source = kept;
    return copy;
}

/** @param {Body} body */
function assertUnused(body) {
    if (body.bodyUsed) {
        throw new TypeError('Body is unusable: Body has already been read');
    }
}

/** @param {Body} body */
function readAll(body) {
    return collect(takeSource(body));
}

/** @param {Source} source */
export async function collect(source) {
    const chunks = [];
    for await (const chunk of chunksOf(source)) {
        chunks.push(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
    }
    return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

/** @param {Source} source @returns {AsyncGenerator<Uint8Array | string>} */
async function* chunksOf(source) {
    if (source instanceof Uint8Array) {
        yield source;
    } else if (source instanceof Blob) {
        yield new Uint8Array(await source.arrayBuffer());
    } else if (source !== null) {
        yield* source;
    }
}

/** @param {Source} source */
function webStream(source) {
    const chunks = chunksOf(source);
    return new ReadableStream(
        {
            async pull(controller) {
                const { done, value } = await chunks.next();
                if (done) {
                    controller.close();
                } else {
                    controller.enqueue(new Uint8Array(typeof value === 'string' ? Buffer.from(value) : value));
                }
            },
            cancel() {
                // A Node stream that was never read has no iterator to close it.
                /** @type {any} */ (source).destroy?.();
                chunks.return(undefined).catch(() => {});
            },
        },
        { highWaterMark: 0 },
    );
}

/** @param {any} init @returns {{ source: Source, type?: string }} */
export function extract(init) {
    if (init === undefined || init === null) {
        return { source: null };
    }
    if (init instanceof ArrayBuffer) {
        return { source: new Uint8Array(init.slice(0)) };
    }
    if (ArrayBuffer.isView(init)) {
        return { source: new Uint8Array(init.buffer, init.byteOffset, init.byteLength).slice() };
    }
    if (init instanceof URLSearchParams) {
        return { source: Buffer.from(String(init)), type: 'application/x-www-form-urlencoded;charset=UTF-8' };
    }
    if (init instanceof Blob) {
        return { source: init, type: init.type };
    }
    if (init[Symbol.toStringTag] === 'FormData') {
        return multipart(init);
    }
    if (init[Symbol.asyncIterator]) {
        return { source: init };
    }
    return { source: Buffer.from(String(init)), type: 'text/plain;charset=UTF-8' };
}

/** @param {FormData} form */
function multipart(form) {
    const boundary = `----formdata-${crypto.randomUUID()}`;
    const quote = (/** @type {string} */ name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
    const parts = [];
    for (const [name, value] of form) {
        parts.push(`--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`);
        if (typeof value === 'string') {
            parts.push('\r\n\r\n', value.replace(/\r?\n|\r/g, '\r\n'), '\r\n');
        } else {
            const type = value.type || 'application/octet-stream';
            parts.push(`; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, '\r\n');
        }
    }
    return { source: new Blob([...parts, `--${boundary}--\r\n`]), type: `multipart/form-data; boundary=${boundary}` };
}
