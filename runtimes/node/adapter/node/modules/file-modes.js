// WASI has no file permissions. The engine accepts a mode and drops it, and gives every file the same one.

import { existsSync, statSync } from 'node:fs';
import { FILES } from '../../config.js';
import { forgetUse, noteUse } from '../unsupported.js';

/** What the host gives a new file and a new folder, with the usual umask. */
const UMASK = 0o022;
const USUAL = { file: 0o644, folder: 0o755 };

const READING = "a file's real permissions (stats.mode)";

/** Where each function that creates something takes its mode or its options. */
const CREATORS = { writeFile: 2, appendFile: 2, open: 2, mkdir: 1, createWriteStream: 1 };

export const MODE_FUNCTIONS = ['appendFile', 'chmod', 'lstat', 'mkdir', 'open', 'stat', 'writeFile'];

const adapted = new WeakSet();

/** @param {any} fs `node:fs` or `node:fs/promises`. */
export function reportModes(fs) {
    if (adapted.has(fs)) {
        return;
    }
    adapted.add(fs);
    for (const [name, index] of Object.entries(CREATORS)) {
        wrap(fs, name, (original, args) => {
            checkCreation(name, args[0], args[index]);
            const result = original(...args);
            return name === 'open' && result instanceof Promise ? result.then(watchHandle) : result;
        });
    }
    for (const name of ['chmod', 'fchmod']) {
        wrap(fs, name, (original, args) => (checkChange(name, args[0], args[1]), original(...args)));
    }
    for (const name of ['stat', 'lstat', 'fstat']) {
        wrap(fs, name, statting);
    }
    if (fs.promises) {
        reportModes(fs.promises);
    }
}

/** @param {any} fs @param {string} name @param {(original: Function, args: any[]) => unknown} around */
function wrap(fs, name, around) {
    for (const key of [name, `${name}Sync`].filter((key) => fs[key])) {
        fs[key] = new Proxy(fs[key], { apply: (original, _, args) => around(original, args) });
    }
}

/** @param {unknown} mode */
function bits(mode) {
    return typeof mode === 'string' ? parseInt(mode, 8) : typeof mode === 'number' ? mode & 0o7777 : NaN;
}

/** @param {string} name @param {any} path @param {any} options */
function checkCreation(name, path, options) {
    const mode = bits(name === 'open' || name === 'mkdir' ? (options?.mode ?? options) : options?.mode);
    const usual = name === 'mkdir' ? USUAL.folder : USUAL.file;
    // Node too ignores the mode for what exists already.
    if (mode >= 0 && (mode & ~UMASK) !== usual && typeof path !== 'number' && !existsSync(path)) {
        noteUse('mode', `file permissions (fs.${name} with mode 0${mode.toString(8)})`);
    }
}

/** @param {string} name @param {any} path @param {unknown} given */
function checkChange(name, path, given) {
    const mode = bits(given);
    if (
        mode ===
        (typeof path !== 'number' && existsSync(path) && statSync(path).isDirectory() ? USUAL.folder : USUAL.file)
    ) {
        // The mode was read only to be put back.
        forgetUse(READING);
    } else if (mode >= 0) {
        noteUse('mode', `file permissions (fs.${name} to 0${mode.toString(8)})`);
    }
}

/** @param {any} handle */
function watchHandle(handle) {
    wrap(
        handle,
        'chmod',
        (original, args) => (checkChange('fchmod', handle.fd, args[0]), original.apply(handle, args)),
    );
    wrap(handle, 'stat', (original, args) => original.apply(handle, args).then(watchMode));
    return handle;
}

/** @param {Function} original @param {any[]} args */
function statting(original, args) {
    if (typeof args[0] === 'string' && args[0].startsWith(FILES)) {
        return original(...args);
    }
    if (typeof args.at(-1) === 'function') {
        const done = args.pop();
        return original(...args, (/** @type {unknown} */ error, /** @type {any} */ stats) =>
            done(error, watchMode(stats)),
        );
    }
    const result = original(...args);
    return result instanceof Promise ? result.then(watchMode) : watchMode(result);
}

let isAskingKind = false;

/** Most callers want only a size or a kind, so the note waits until the mode is read. @param {any} stats */
function watchMode(stats) {
    if (!stats) {
        return stats;
    }
    exemptKinds(Object.getPrototypeOf(stats));
    let { mode } = stats;
    return Object.defineProperty(stats, 'mode', {
        get() {
            if (!isAskingKind) {
                noteUse('api', READING);
            }
            return mode;
        },
        set: (value) => (mode = value),
    });
}

/** `isFile` and its like read the mode too. @param {any} prototype */
function exemptKinds(prototype) {
    if (adapted.has(prototype)) {
        return;
    }
    adapted.add(prototype);
    for (const kind of ['File', 'Directory', 'SymbolicLink', 'BlockDevice', 'CharacterDevice', 'FIFO', 'Socket']) {
        const original = prototype[`is${kind}`];
        prototype[`is${kind}`] = function () {
            isAskingKind = true;
            try {
                return original.call(this);
            } finally {
                isAskingKind = false;
            }
        };
    }
}
