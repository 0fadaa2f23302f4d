// Each function fails the way it does under Node when a program cannot be started.
// The engine's own would run some commands in an imitation of a shell.

import { EventEmitter } from 'node:events';
import process from 'node:process';
import { Readable, Writable } from 'node:stream';
import { unsupported } from '../unsupported.js';

/** @param {any} exports */
export function adaptChildProcess(exports) {
    for (const name of ['spawn', 'fork', 'exec', 'execFile']) {
        exports[name] = (/** @type {unknown} */ command, /** @type {unknown[]} */ ...rest) => {
            const callback = rest.find((argument) => typeof argument === 'function');
            return failedChild(failure(name, command), name.startsWith('exec') ? (callback ?? (() => {})) : undefined);
        };
    }
    for (const name of ['execSync', 'execFileSync']) {
        exports[name] = (/** @type {unknown} */ command) => {
            throw failure(name, command);
        };
    }
    exports.spawnSync = (/** @type {unknown} */ command) => {
        const error = failure('spawnSync', command);
        return { error, pid: 0, status: null, signal: null, output: null, stdout: null, stderr: null };
    };
}

/** The rest of a command line may hold a secret. @param {string} name @param {unknown} command */
function failure(name, command) {
    const [program] = String(command).trim().split(/\s/);
    return unsupported('child', `child_process.${name} of ${JSON.stringify(program)}`);
}

/** @param {Error} error @param {Function | undefined} callback */
function failedChild(error, callback) {
    const stdin = new Writable({ write: (_chunk, _encoding, done) => done() });
    const stdout = Readable.from([]);
    const stderr = Readable.from([]);
    const controls = { kill: () => false, ref() {}, unref() {} };
    const child = Object.assign(
        new EventEmitter(),
        { stdin, stdout, stderr, stdio: [stdin, stdout, stderr] },
        controls,
    );
    if (callback) {
        child.on('error', () => callback(error, '', ''));
    }
    process.nextTick(() => {
        child.emit('error', error);
        child.emit('close', -2, null);
    });
    return child;
}
