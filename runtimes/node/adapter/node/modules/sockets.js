// The sandbox has no sockets. Each attempt fails where Node would report a refused connection.

import process from 'node:process';
import { builtin } from '../builtins.js';
import { refusing, unsupported } from '../unsupported.js';

/** @param {any} net */
export function adaptNet(net) {
    net.Socket.prototype.connect = function () {
        return failLater(this, unsupported('socket', 'net.connect'));
    };
    refuseListening(net.Server, 'net');
}

/** @param {any} tls */
export function adaptTls(tls) {
    tls.connect = () => failLater(new (builtin('net').Socket)(), unsupported('socket', 'tls.connect'));
    tls.createServer = refusing('listener', 'tls.createServer');
    tls.createSecureContext = refusing('socket', 'tls.createSecureContext');
}

/** @param {any} dgram */
export function adaptDgram(dgram) {
    dgram.createSocket = refusing('socket', 'dgram.createSocket');
    dgram.Socket = refusing('socket', 'dgram.Socket');
}

/** @param {any} dns Either `dns` or `dns/promises`. */
export function adaptDns(dns) {
    for (const owner of [dns, dns.promises, dns.Resolver?.prototype].filter(Boolean)) {
        const queries = Object.getOwnPropertyNames(owner).filter((name) => /^(lookup|resolve|reverse)/.test(name));
        for (const name of queries) {
            owner[name] = (/** @type {unknown[]} */ ...args) => {
                const error = unsupported('socket', `dns.${name}`);
                const callback = args.at(-1);
                return typeof callback === 'function' ? process.nextTick(callback, error) : Promise.reject(error);
            };
        }
    }
}

/** @param {any} Server @param {string} module */
export function refuseListening(Server, module) {
    Server.prototype.listen = function () {
        const error = unsupported('listener', `${module}.Server.listen`);
        process.nextTick(() => this.emit('error', error));
        return this;
    };
}

/** @param {import('node:net').Socket} socket @param {Error} error */
function failLater(socket, error) {
    process.nextTick(() => socket.destroy(error));
    return socket;
}
