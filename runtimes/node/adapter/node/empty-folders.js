// Nothing is granted while a server is described, yet many check their folders as they start.
// So each path in the settings passes for an empty folder, and what is written under it is thrown away.

import fs from 'node:fs';
import promises from 'node:fs/promises';
import { resolve } from 'node:path';
import process from 'node:process';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { FILES } from '../config.js';

/** @param {string[]} folders */
export function pretendEmptyFolders(folders) {
    if (folders.length === 0) {
        return;
    }
    const roots = folders.map((folder) => resolve(folder));
    const made = new Set(roots);

    /** @param {string} path @param {string} folder */
    const isWithin = (path, folder) => path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
    /** @param {string} path */
    const isFolder = (path) => [...made].some((folder) => isWithin(folder, path));
    /** @param {string} path */
    const isPretended = (path) =>
        !isWithin(path, FILES) && (isFolder(path) || roots.some((root) => isWithin(path, root)));
    /** A real path that is what this one pretends to be. @param {string} path */
    const standIn = (path) => (isFolder(path) ? FILES : `${FILES}/absent`);

    /** @type {any} */
    const real = { ...fs };
    /** @type {Record<string, (path: string, ...rest: any[]) => unknown>} */
    const pretences = {
        stat: (path, options) => real.statSync(standIn(path), options),
        lstat: (path, options) => real.lstatSync(standIn(path), options),
        access: (path) => real.accessSync(standIn(path)),
        realpath: (path) => real.statSync(standIn(path)) && path,
        readdir: (path) => real.statSync(standIn(path)) && [],
        readFile: () => real.readFileSync(`${FILES}/absent`),
        mkdir: (path) => void made.add(path),
        writeFile: () => {},
        appendFile: () => {},
        chmod: () => {},
        rename: () => {},
    };

    /** @param {any} owner @param {string} name @param {(path: string, ...rest: any[]) => unknown} pretence */
    function intercept(owner, name, pretence) {
        const original = owner[name];
        /** @param {any} file @param {any[]} rest */
        const intercepted = (file, ...rest) => {
            const path = absolute(file);
            return path !== undefined && isPretended(path) ? pretence(path, ...rest) : original(file, ...rest);
        };
        owner[name] = Object.assign(intercepted, original.native && { native: intercepted });
    }

    intercept(fs, 'existsSync', isFolder);
    intercept(fs, 'createWriteStream', () => new Writable({ write: (_chunk, _encoding, done) => done() }));
    for (const [name, pretence] of Object.entries(pretences)) {
        const promised = async (/** @type {string} */ path, /** @type {any[]} */ ...rest) => pretence(path, ...rest);
        intercept(fs, `${name}Sync`, pretence);
        intercept(promises, name, promised);
        intercept(fs, name, (path, ...rest) => {
            const callback = rest.pop();
            promised(path, ...rest).then(
                (value) => process.nextTick(callback, null, value),
                (error) => process.nextTick(callback, error),
            );
        });
    }
}

/** @param {unknown} file A path, a URL or a descriptor. */
function absolute(file) {
    if (file instanceof URL) {
        return fileURLToPath(file);
    }
    return typeof file === 'string' ? resolve(file) : undefined;
}
