// The adapter's own timers, and whether the server has anything left to wait for.

// Taken before the server runs, since it may replace them.
const { setTimeout, setInterval } = globalThis;

let requestsInFlight = 0;

/** @param {() => void} callback @param {number} milliseconds */
export function ownTimeout(callback, milliseconds) {
    return setTimeout(callback, milliseconds).unref();
}

/** @param {() => void} callback @param {number} milliseconds */
export function ownInterval(callback, milliseconds) {
    setInterval(callback, milliseconds).unref();
}

/** @returns {Promise<undefined>} */
export function nextTurn() {
    return new Promise((resolve) => ownTimeout(() => resolve(undefined), 0));
}

/** Counts an HTTP request as pending until the returned function is first called. */
export function holdOpen() {
    let isHeld = true;
    requestsInFlight++;
    return () => {
        if (isHeld) {
            isHeld = false;
            requestsInFlight--;
        }
    };
}

export function hasPendingWork() {
    return requestsInFlight > 0 || globalThis.__wasm_rquickjs_ref_timer_count() > 0;
}
