// One HTTPS server on loopback that stands in for every API, and records what it is asked.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** The host chooses how to connect, frame and compress, and sends none of the browser's marks that Node's fetch does. */
const UNCOMPARED_HEADERS = ['accept-encoding', 'connection', 'content-length', 'sec-fetch-mode', 'transfer-encoding'];

/** A random id, or Node's version in a user agent. */
const VARYING = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<=Node\.js\/)\d+/g;

export class StandIn {
    #server;
    #conversation = {};
    #requests = [];

    async start(work) {
        const tls = { key: readFileSync(join(work, 'site.key')), cert: readFileSync(join(work, 'site.pem')) };
        this.#server = createServer(tls, (request, response) => this.#answer(request, response));
        await once(this.#server.listen(443, '127.0.0.1'), 'listening');
    }

    /** Gives the list that this conversation's requests will be added to. */
    play(conversation) {
        this.#conversation = conversation;
        this.#requests = [];
        return this.#requests;
    }

    async #answer(request, response) {
        const { method, url, headers } = request;
        const { host, routes = {} } = this.#conversation;
        const body = await text(request);
        if (headers.host !== host) {
            response.writeHead(421).end();
            return;
        }
        const compared = Object.entries(headers)
            .filter(([name]) => !UNCOMPARED_HEADERS.includes(name))
            .map(([name, value]) => [name, value.replace(VARYING, '*')]);
        this.#requests.push({ method, url, headers: Object.fromEntries(compared.sort()), body });
        const reply = routes[`${method} ${url.split('?')[0]}`];
        const isText = typeof reply === 'string';
        response.writeHead(reply ? 200 : 404, { 'content-type': isText ? 'text/plain' : 'application/json' });
        response.end(isText ? reply : JSON.stringify(reply ?? { message: 'No such thing here' }));
    }

    stop() {
        this.#server.close();
        this.#server.closeAllConnections();
    }
}
