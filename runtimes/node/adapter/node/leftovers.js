// Work that a call leaves running after its reply. No code runs between calls, so the call waits briefly for it.

import * as call from 'cubby:plugin/call@1.1.0';
import { ownTimeout } from './timers.js';

const WAIT_MILLISECONDS = 1000;

/** A timer this long is taken for a time limit, which is not meant to fire. */
const LONG_MILLISECONDS = 5000;

/** @typedef {{ what: string, due: number, isPending: () => boolean, timer?: any }} Work */

/** What the current call has started. @type {Set<Work>} */
const started = new Set();

/** The delays of earlier calls' timers that fired in this one. A new timer of the same length is their loop's next turn. */
const loopDelays = new Set();

export function forgetEarlierWork() {
    started.clear();
    loopDelays.clear();
}

/** Gives the function that ends the tracking. @param {() => boolean} isPending */
export function trackRequest(isPending) {
    const work = { what: 'an HTTP request', due: 0, isPending };
    started.add(work);
    return () => void started.delete(work);
}

/** @param {any} owner The globals, or `node:timers`. */
export function trackTimers(owner) {
    owner.setTimeout = new Proxy(owner.setTimeout, { apply: (set, _, args) => track(set, args, Number(args[1]) || 0) });
    owner.setImmediate = new Proxy(owner.setImmediate, { apply: (set, _, args) => track(set, args, 0) });
    owner.clearTimeout = new Proxy(owner.clearTimeout, {
        apply(clear, _, [timer]) {
            // The engine does not mark a timer that is cleared by its number.
            const work = typeof timer === 'object' ? undefined : [...started].find((work) => +work.timer === +timer);
            clear(work?.timer ?? timer);
        },
    });
}

/** @param {Function} set @param {any[]} args @param {number} delay */
function track(set, [callback, ...rest], delay) {
    if (typeof callback !== 'function' || delay >= LONG_MILLISECONDS) {
        return set(callback, ...rest);
    }
    /** @type {Work} */
    const work = { what: 'a timer', due: performance.now() + delay, isPending: () => work.timer.hasRef() };
    /** @this {unknown} @param {unknown[]} args */
    function fire(...args) {
        if (!started.delete(work)) {
            loopDelays.add(delay);
        }
        return callback.apply(this, args);
    }
    work.timer = set(fire, ...rest);
    if (delay === 0 || !loopDelays.has(delay)) {
        started.add(work);
    }
    return work.timer;
}

/** Waits for what can finish in time, and names what is left. */
export async function finishLeftovers() {
    const pending = () => [...started].filter((work) => work.isPending());
    if (pending().length === 0) {
        return [];
    }
    const deadline = performance.now() + Math.min(WAIT_MILLISECONDS, Number(call.timeLeft()) / 2);
    for (let turn = 0; performance.now() < deadline && pending().some(({ due }) => due <= deadline); turn++) {
        await new Promise((resolve) => ownTimeout(() => resolve(undefined), Math.min(turn, 10)));
    }
    return [...new Set(pending().map(({ what }) => what))];
}
