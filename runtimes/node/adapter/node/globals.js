// The globals that the engine lacks, or has in a form that differs from Node's.

import { fetch } from './fetch/fetch.js';
import { Headers } from './fetch/headers.js';
import { Request } from './fetch/request.js';
import { Response } from './fetch/response.js';
import { trackTimers } from './leftovers.js';
import { adaptLocales } from './locales.js';
import { adaptBuffer } from './modules/buffer.js';
import { adaptSearchParams } from './search-params.js';
import { ownTimeout } from './timers.js';
import { setDefaultDispatchers } from './undici.js';

const navigator = { userAgent: 'Node.js/22', language: 'en-US', platform: 'linux', hardwareConcurrency: 1 };

/** @type {WeakKey[]} */
let keptForThisTurn = [];

/** The standard keeps a new WeakRef's target alive for the rest of the turn, but QuickJS frees it at once. */
class WeakRef extends globalThis.WeakRef {
    /** @param {WeakKey} target */
    constructor(target) {
        super(target);
        if (keptForThisTurn.push(target) === 1) {
            ownTimeout(() => (keptForThisTurn = []), 0);
        }
    }
}

/** As in Node, a signal's time limit is no work to wait for. */
function unrefSignalTimers() {
    AbortSignal.timeout = (milliseconds) => {
        const controller = new AbortController();
        const abort = () =>
            controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
        ownTimeout(abort, milliseconds);
        return controller.signal;
    };
}

export function addGlobals() {
    Object.assign(globalThis, { fetch, Headers, Request, Response, navigator, WeakRef });
    adaptBuffer();
    adaptLocales();
    adaptSearchParams();
    trackTimers(globalThis);
    unrefSignalTimers();
    setDefaultDispatchers();

    // Libraries take these for signs of a browser.
    for (const name of ['XMLHttpRequest', 'self']) {
        Reflect.deleteProperty(globalThis, name);
    }
}
