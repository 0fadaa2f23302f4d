// Runs the package's entry point as `node ENTRY ARGS` would, with pipes for its input and output.

import { existsSync, readFileSync } from 'node:fs';
import Module from 'node:module';
import { dirname } from 'node:path';
import process from 'node:process';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { FILES, server } from '../config.js';
import { adaptBuiltins } from './builtins.js';
import { setEnvironment } from './environment.js';
import { addGlobals } from './globals.js';
import { Stdio } from './stdio.js';
import { hasPendingWork, ownInterval } from './timers.js';

/** @typedef {'exited' | 'threw'} Ending */

const IDLE_CHECK_MILLISECONDS = 100;

/** Unwinds the stack from `process.exit`, which must not return. */
class Exit extends Error {}

export class Program {
    #stdio;
    #onEnd;
    #hasEnded = false;
    #status = 1;
    /** @type {() => Set<string>} */
    unsetVariables = () => new Set();

    /**
     * @param {object} listeners
     * @param {(line: string) => boolean} listeners.onLine Says whether the line was a message.
     * @param {(status: number, how: Ending) => void} listeners.onEnd
     */
    constructor({ onLine, onEnd }) {
        this.#stdio = new Stdio((line) => this.#hasEnded || onLine(line));
        this.#onEnd = onEnd;
    }

    start() {
        const entry = `${FILES}/${server.entry}`;
        this.unsetVariables = setEnvironment(entry);
        this.#stdio.install();
        this.#catchEndings();
        addGlobals();
        adaptBuiltins();
        load(entry).catch((error) => globalThis.__wasm_rquickjs_handleUncaughtError(error));
    }

    #catchEndings() {
        process.exit = (status) => {
            this.#end(Number(status ?? process.exitCode ?? 0), 'exited');
            throw new Exit('The server has exited.');
        };
        globalThis.__wasm_rquickjs_child_uncaught = (error) => this.#uncaught(error);

        // Node exits when nothing is left that could wake the program.
        let wasIdle = false;
        ownInterval(() => {
            const isIdle = !this.readsInput && !hasPendingWork();
            if (isIdle && wasIdle) {
                this.#end(Number(process.exitCode ?? 0), 'exited');
            }
            wasIdle = isIdle;
        }, IDLE_CHECK_MILLISECONDS);
    }

    /** @param {unknown} error */
    #uncaught(error) {
        if (this.#hasEnded) {
            return;
        }
        this.#stdio.log(`${inspect(error)}\n`);
        // HTTP libraries start to compile a parser on import, and leave the promise unhandled. They never come to use it.
        const isHarmless = error instanceof ReferenceError && error.message === 'WebAssembly is not defined';
        if (!isHarmless) {
            this.#end(1, 'threw');
        }
    }

    /** @param {number} status @param {Ending} how */
    #end(status, how) {
        if (this.#hasEnded) {
            return;
        }
        this.#hasEnded = true;
        this.#status = status;
        try {
            process.emit('exit', status);
        } catch (error) {
            if (!(error instanceof Exit)) {
                this.#stdio.log(`${inspect(error)}\n`);
            }
        }
        this.#onEnd(status, how);
    }

    get readsInput() {
        return this.#stdio.isRead;
    }

    /** @param {string} text */
    write(text) {
        this.#stdio.input(text);
    }

    lastOutput() {
        return this.#stdio.lastOutput();
    }

    /**
     * Makes the host drop this instance. The host quotes the last words in its error.
     * @param {string} lastWords
     */
    endInstance(lastWords) {
        this.#stdio.log(`\n${lastWords}\n`);
        globalThis.__cubby_exit(this.#status & 0xff);
    }
}

/** @param {string} entry */
async function load(entry) {
    if (isEsModule(entry)) {
        await import(pathToFileURL(entry).href);
    } else {
        // This way, `require.main` is the entry's module.
        Module.runMain();
    }
}

/** @param {string} file */
function isEsModule(file) {
    if (/\.[cm]js$/.test(file)) {
        return file.endsWith('.mjs');
    }
    for (let folder = dirname(file); folder !== FILES; folder = dirname(folder)) {
        if (existsSync(`${folder}/package.json`)) {
            return JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')).type === 'module';
        }
    }
    return false;
}
