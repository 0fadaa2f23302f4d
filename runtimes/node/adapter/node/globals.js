// The globals that the engine lacks, or has in a form that differs from Node's.

import { fetch } from './fetch/fetch.js';
import { Headers } from './fetch/headers.js';
import { Request } from './fetch/request.js';
import { Response } from './fetch/response.js';
import { setDefaultDispatchers } from './undici.js';

export function addGlobals() {
    Object.assign(globalThis, { fetch, Headers, Request, Response });
    setDefaultDispatchers();

    // Libraries take these for signs of a browser or of a bundler.
    for (const name of ['XMLHttpRequest', 'self', 'require']) {
        Reflect.deleteProperty(globalThis, name);
    }
}
