// Makes AsyncLocalStorage follow `await`, through the hook that Cubby's build adds to QuickJS.

/** @param {any} exports */
export function adaptAsyncHooks(exports) {
    const { AsyncLocalStorage, _captureContext: capture, _restoreContext: restore } = exports;

    /** @param {Function} callback */
    function bind(callback) {
        const context = capture();
        /** @this {unknown} @param {unknown[]} args */
        return function (...args) {
            return restore(context, callback, this, args);
        };
    }

    AsyncLocalStorage.bind = bind;
    AsyncLocalStorage.snapshot = () =>
        bind((/** @type {Function} */ run, /** @type {unknown[]} */ ...args) => run(...args));

    // The hook slows every `await`, so it is set only once a server stores something.
    for (const method of ['run', 'enterWith']) {
        const original = AsyncLocalStorage.prototype[method];
        AsyncLocalStorage.prototype[method] = function (/** @type {unknown[]} */ ...args) {
            globalThis.__cubby_bindAwait = bind;
            return original.apply(this, args);
        };
    }
}
