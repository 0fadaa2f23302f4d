// Closes the gaps between the engine's HTTP client and Node's. The host makes every connection.

import { urlToHttpOptions } from 'node:url';
import { builtin } from '../builtins.js';
import { trackRequest } from '../leftovers.js';
import { holdOpen, ownTimeout } from '../timers.js';
import { noteUse, refusing, unsupported } from '../unsupported.js';
import { refuseListening } from './sockets.js';

/** These concern one connection, so `wasi:http` refuses a request that has any. */
const CONNECTION_HEADERS =
    /^(keep-alive|proxy-authenticate|proxy-authorization|proxy-connection|upgrade|http2-settings)$/i;

/** Node's words for the `wasi:http` errors that servers pass on or look for. */
const ERRORS = [
    { name: 'HttpRequestDenied', code: 'EACCES', words: 'is not granted to this server' },
    { name: 'DestinationIpProhibited', code: 'EACCES', words: 'is on a private network, which is not granted' },
    { name: 'ConnectionRefused', code: 'ECONNREFUSED', words: 'refused the connection' },
    { name: 'DnsError', code: 'ENOTFOUND', words: 'was not found' },
];

/** What the engine gives in place of a header's value that is not UTF-8. */
const UNREADABLE = 'Invalid header value';

/** Only for a server that has no grants, where every request is refused. @type {Set<string>} */
export const deniedOrigins = new Set();

/** @param {any} http */
export function adaptHttp(http) {
    addClient(http, 'http:');
    refuseListening(http.Server, 'http');
    dropConnectionHeaders(http.ClientRequest);
    http.ClientRequest.prototype.setTimeout = setIdleTimeout;
}

/** @param {any} https */
export function adaptHttps(https) {
    addClient(https, 'https:');
    https.createServer = refusing('listener', 'https.createServer');
    https.Agent = class Agent extends builtin('http').Agent {
        protocol = 'https:';
        defaultPort = 443;
    };
    https.globalAgent = new https.Agent();
}

/** @param {any} exports @param {string} protocol */
function addClient(exports, protocol) {
    exports.request = (/** @type {any[]} */ ...args) => request(protocol, args);
    exports.get = (/** @type {any[]} */ ...args) => request(protocol, args).end();
}

/** @param {string} protocol @param {any[]} args As `http.request` takes them. */
function request(protocol, args) {
    const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
    const isUrl = typeof args[0] === 'string' || args[0] instanceof URL;
    const given = isUrl ? { ...urlToHttpOptions(new URL(args[0])), ...args[1] } : args[0];
    if (given.socketPath) {
        throw unsupported('socket', 'http.request with socketPath');
    }
    const hostname = given.hostname || given.host || 'localhost';
    const options = {
        ...given,
        protocol: given.protocol ?? protocol,
        hostname: /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(hostname) ? `[${hostname}]` : hostname,
        // An agent chooses a port only for want of a better one, and knows nothing of the host's connections.
        agent: undefined,
        lookup: undefined,
        timeout: given.timeout ?? given.agent?.options?.timeout,
    };
    const outgoing = new (builtin('http').ClientRequest)(options, callback);
    watch(outgoing, `${options.protocol}//${options.hostname}${options.port ? `:${options.port}` : ''}`);
    return outgoing;
}

/**
 * Watches events without listening, since a listener for `response` or `error` changes what they do.
 * @param {any} outgoing @param {string} origin
 */
function watch(outgoing, origin) {
    const { emit } = outgoing;
    const letGo = holdOpen();
    /** @type {any} */
    let incoming;
    const untrack = trackRequest(() => (incoming ? isAwaited(incoming) : !outgoing.destroyed));
    const release = () => {
        clearTimeout(outgoing.idleTimer);
        letGo();
        untrack();
    };
    outgoing.emit = function (/** @type {string} */ event, /** @type {any[]} */ ...args) {
        if (event === 'response') {
            [incoming] = args;
            dropUnreadableHeaders(incoming);
            watchIdleness(outgoing, incoming);
            incoming.once('close', release).once('end', release);
        } else if (event === 'error') {
            reword(args[0], origin);
        } else if (event === 'close' && !incoming) {
            release();
        }
        return emit.call(this, event, ...args);
    };
}

/** Many callers look at the status alone, and leave the body unread. @param {any} incoming */
function isAwaited(incoming) {
    const isRead = incoming.readableFlowing || incoming.listenerCount('readable') > 0;
    return isRead && !incoming.destroyed;
}

/** @param {any} incoming */
function dropUnreadableHeaders(incoming) {
    const { rawHeaders, headers, headersDistinct } = incoming;
    for (let index = rawHeaders.length - 2; index >= 0; index -= 2) {
        if (rawHeaders[index + 1] === UNREADABLE) {
            const name = rawHeaders.splice(index, 2)[0].toLowerCase();
            const rest = headersDistinct[name].filter((/** @type {string} */ value) => value !== UNREADABLE);
            Object.assign(headers, { [name]: name === 'set-cookie' ? rest : rest.join(', ') });
            headersDistinct[name] = rest;
            if (rest.length === 0) {
                delete headers[name];
                delete headersDistinct[name];
            }
            noteUse('api', `a response header that is not UTF-8 (${name})`);
        }
    }
}

/** Each piece of the body starts the request's timeout again. @param {any} outgoing @param {any} incoming */
function watchIdleness(outgoing, incoming) {
    const { push } = incoming;
    incoming.push = function (/** @type {unknown[]} */ ...args) {
        if (args[0] === null) {
            outgoing.idleLimit = 0;
        }
        restartIdleTimer(outgoing);
        return push.apply(this, args);
    };
    incoming.setTimeout = function (/** @type {number} */ milliseconds, /** @type {unknown} */ callback) {
        outgoing.setTimeout(milliseconds);
        return callback ? this.on('timeout', callback) : this;
    };
    restartIdleTimer(outgoing);
}

/** @param {any} error @param {string} origin */
function reword(error, origin) {
    const known = ERRORS.find(({ name }) => error?.message?.includes(`ErrorCode::${name}`));
    // A refused request with a body fails at the write, before the engine learns the reason.
    if (known?.code === 'EACCES' || error?.message?.includes('failed to write request body')) {
        deniedOrigins.add(origin);
    }
    if (known) {
        Object.assign(error, { code: known.code, message: `connect ${known.code}: ${origin} ${known.words}` });
    }
}

/** @param {any} ClientRequest */
function dropConnectionHeaders(ClientRequest) {
    const { end } = ClientRequest.prototype;
    ClientRequest.prototype.end = function (/** @type {unknown[]} */ ...args) {
        if (!this.headersSent) {
            if (this.hasHeader('upgrade')) {
                return this.destroy(unsupported('socket', 'an HTTP upgrade, as for a WebSocket'));
            }
            this.getHeaderNames()
                .filter((/** @type {string} */ name) => CONNECTION_HEADERS.test(name))
                .forEach((/** @type {string} */ name) => this.removeHeader(name));
        }
        return end.apply(this, args);
    };
}

/**
 * The engine records a timeout and never fires it.
 * @this {any} @param {number} milliseconds @param {() => void} [callback]
 */
function setIdleTimeout(milliseconds, callback) {
    if (callback) {
        this.once('timeout', callback);
    }
    this.idleLimit = milliseconds;
    restartIdleTimer(this);
    return this;
}

/** @param {any} outgoing */
function restartIdleTimer(outgoing) {
    clearTimeout(outgoing.idleTimer);
    if (!(outgoing.idleLimit > 0)) {
        return;
    }
    outgoing.idleTimer = ownTimeout(() => {
        const incoming = outgoing._response;
        if (!incoming || isAwaited(incoming)) {
            outgoing.emit('timeout');
            incoming?.emit('timeout');
        } else if (!incoming.destroyed && !incoming.readableEnded) {
            // The engine takes in no body while nobody reads, so the silence is not the peer's.
            restartIdleTimer(outgoing);
        }
    }, outgoing.idleLimit);
}
