// JSON-RPC with the server, one message to a line.

import { INTERNAL_ERROR, RpcError } from '../errors.js';

/**
 * @typedef {object} Peer
 * @property {(line: string) => void} write
 * @property {(method: string, params: any, id: unknown) => Promise<unknown>} onRequest
 * @property {(method: string, params: any) => void} onNotification
 */

/** JSON-RPC's parse error and invalid request. Any other error with no id answers a notification. */
const UNREADABLE_CODES = [-32700, -32600];

export class Connection {
    /** How many messages the server has sent. */
    received = 0;
    #peer;
    #nextId = 0;
    /** @type {Map<unknown, PromiseWithResolvers<any>>} */
    #pending = new Map();

    /** @param {Peer} peer */
    constructor(peer) {
        this.#peer = peer;
    }

    get isWaiting() {
        return this.#pending.size > 0;
    }

    /** @param {string} method @param {object} params @returns {Promise<any>} */
    request(method, params) {
        const id = ++this.#nextId;
        const reply = Promise.withResolvers();
        this.#pending.set(id, reply);
        this.#send({ id, method, params });
        return reply.promise;
    }

    /** @param {string} method */
    notify(method) {
        this.#send({ method });
    }

    /**
     * Takes a line of the server's output, and says whether it was a message.
     * @param {string} line
     */
    receive(line) {
        const message = parse(line);
        if (message?.jsonrpc !== '2.0') {
            return false;
        }
        this.received++;
        if (message.method === undefined) {
            this.#settle(message);
        } else if (message.id === undefined) {
            this.#peer.onNotification(message.method, message.params ?? {});
        } else {
            this.#respond(message);
        }
        return true;
    }

    /** @param {any} response */
    #settle({ id: given, result, error }) {
        // A server that cannot read a request cannot name it. Older requests are suspended, so it means the newest.
        const id = given ?? (UNREADABLE_CODES.includes(error?.code) ? [...this.#pending.keys()].at(-1) : undefined);
        const reply = this.#pending.get(id);
        this.#pending.delete(id);
        if (error) {
            reply?.reject(new RpcError(error.code, errorText(error)));
        } else {
            reply?.resolve(result);
        }
    }

    /** @param {any} request */
    async #respond({ id, method, params }) {
        try {
            this.#send({ id, result: await this.#peer.onRequest(method, params ?? {}, id) });
        } catch (error) {
            const code = error instanceof RpcError ? error.code : INTERNAL_ERROR;
            this.#send({ id, error: { code, message: /** @type {Error} */ (error).message } });
        }
    }

    /** @param {object} message */
    #send(message) {
        this.#peer.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    }
}

/** @param {string} line */
function parse(line) {
    try {
        return JSON.parse(line);
    } catch {
        return undefined;
    }
}

/**
 * The WIT's error is text alone, and `data` can hold what the user needs, such as a page to open.
 * @param {{ message?: unknown, data?: unknown }} error
 */
function errorText({ message, data }) {
    return data === undefined || data === null ? String(message) : `${message}\n${JSON.stringify(data)}`;
}
