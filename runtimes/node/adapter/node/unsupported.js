// What the sandbox lacks. Each use is recorded, so that it is reported even if the server catches the error.

const OUTSIDE = 'Run this server outside Cubby, unless it has an option that does without it.';

const NEEDS = {
    addon: { need: 'a native addon', remedy: OUTSIDE },
    child: { need: 'a child process', remedy: OUTSIDE },
    thread: { need: 'a worker thread', remedy: OUTSIDE },
    socket: { need: 'a socket of its own', remedy: `Only HTTP requests can be granted. ${OUTSIDE}` },
    listener: {
        need: 'a port to listen on',
        remedy: 'If it has a stdio mode, choose that with its arguments, which follow `--` in `cubby add`.',
    },
    mode: { need: 'file permissions', remedy: OUTSIDE },
    api: { need: "a part of Node's API", remedy: OUTSIDE },
};

/** @typedef {keyof typeof NEEDS} Need */

/** @type {Map<string, { feature: string, need: string, remedy: string }>} */
const uses = new Map();

/**
 * Records a use that goes on, with a result that may differ from Node's.
 * @param {Need} need @param {string} feature
 */
export function noteUse(need, feature) {
    uses.delete(feature);
    uses.set(feature, { feature, ...NEEDS[need] });
}

/** @param {string} feature */
export function forgetUse(feature) {
    uses.delete(feature);
}

/** The server started without these, so they say nothing of a call's result. A file's lost mode still matters. */
export function forgetUsesAtStart() {
    for (const { feature, need } of uses.values()) {
        if (need !== NEEDS.mode.need) {
            uses.delete(feature);
        }
    }
}

/**
 * Records a use, and gives the error to fail it with.
 * @param {Need} need @param {string} feature
 */
export function unsupported(need, feature) {
    noteUse(need, feature);
    const error = new Error(`${feature} is not available in Cubby's sandbox`);
    return Object.assign(error, { code: 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM' });
}

/**
 * A stand-in for a function or a class, which fails by name when it is called.
 * @param {Need} need @param {string} feature
 */
export function refusing(need, feature) {
    return function () {
        throw unsupported(need, feature);
    };
}

export function takeUnsupportedUses() {
    const taken = [...uses.values()];
    uses.clear();
    return taken;
}
