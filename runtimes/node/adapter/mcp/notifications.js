// Passes a server's notifications on to the host.

import * as call from 'cubby:plugin/call@1.1.0';

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** @param {string} method @param {any} params */
export function forward(method, params) {
    if (method === 'notifications/message') {
        const text = typeof params.data === 'string' ? params.data : JSON.stringify(params.data ?? null);
        call.log(LEVELS.includes(params.level) ? params.level : 'info', text.toWellFormed());
    } else if (method === 'notifications/resources/list_changed') {
        call.listChanged('resources');
    } else if (method === 'notifications/resources/updated') {
        call.resourceChanged(String(params.uri).toWellFormed());
    }
}
