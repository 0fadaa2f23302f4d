// The Fetch standard's `Headers`.

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export class Headers {
    /** @type {Map<string, string[]>} */
    #values = new Map();

    /** @param {any} [init] */
    constructor(init) {
        if (init === undefined) {
            return;
        }
        for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) {
            this.append(name, value);
        }
    }

    /** @param {string} name @param {unknown} value */
    append(name, value) {
        const key = checkedName(name);
        this.#values.set(key, [...(this.#values.get(key) ?? []), checkedValue(value)]);
    }

    /** @param {string} name @param {unknown} value */
    set(name, value) {
        this.#values.set(checkedName(name), [checkedValue(value)]);
    }

    /** @param {string} name */
    get(name) {
        return this.#values.get(checkedName(name))?.join(', ') ?? null;
    }

    getSetCookie() {
        return [...(this.#values.get('set-cookie') ?? [])];
    }

    /** @param {string} name */
    has(name) {
        return this.#values.has(checkedName(name));
    }

    /** @param {string} name */
    delete(name) {
        this.#values.delete(checkedName(name));
    }

    /** @returns {Generator<[string, string]>} */
    *entries() {
        for (const name of [...this.#values.keys()].sort()) {
            const values = name === 'set-cookie' ? this.getSetCookie() : [this.get(name)];
            for (const value of values) {
                if (value !== null) {
                    yield [name, value];
                }
            }
        }
    }

    keys() {
        return this.entries().map(([name]) => name);
    }

    values() {
        return this.entries().map(([, value]) => value);
    }

    /** @param {(value: string, name: string, headers: Headers) => void} callback @param {unknown} [receiver] */
    forEach(callback, receiver) {
        for (const [name, value] of this) {
            callback.call(receiver, value, name, this);
        }
    }

    [Symbol.iterator]() {
        return this.entries();
    }

    get [Symbol.toStringTag]() {
        return 'Headers';
    }
}

/** @param {string} name */
function checkedName(name) {
    if (!TOKEN.test(name)) {
        throw new TypeError(`"${name}" is an invalid header name.`);
    }
    return String(name).toLowerCase();
}

/** @param {unknown} value */
function checkedValue(value) {
    const text = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
    if (/[\0\n\r\u0100-\uffff]/.test(text)) {
        throw new TypeError(`"${text}" is an invalid header value.`);
    }
    return text;
}
