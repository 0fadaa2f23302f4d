// The server's stdin, stdout and stderr.

import { Buffer } from 'node:buffer';
import fs from 'node:fs';
import process from 'node:process';
import { Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

const KEPT_CHARACTERS = 4000;
const QUOTED_CHARACTERS = 1200;
const QUOTED_FRAMES = 4;

export class Stdio {
    #stdin = Object.assign(new Readable({ read() {} }), { fd: 0, ref() {}, unref() {} });
    #hostLog = process.stderr;
    #onLine;
    #partialLine = '';
    #tail = '';

    /** @param {(line: string) => boolean} onLine Takes each line of stdout, and says whether it was a message. */
    constructor(onLine) {
        this.#onLine = onLine;
    }

    install() {
        const stdout = outputStream(1, (text) => this.#output(text));
        const stderr = outputStream(2, (text) => this.log(text));
        Object.assign(process, { stdin: this.#stdin, stdout, stderr });
        redirectDescriptors({ 1: stdout, 2: stderr });
    }

    get isRead() {
        return this.#stdin.readableFlowing === true || this.#stdin.listenerCount('readable') > 0;
    }

    /** @param {string} text */
    input(text) {
        // As from a pipe, input comes in a later tick, and an error in a listener is the server's own.
        process.nextTick(() => this.#stdin.push(text));
    }

    /** @param {string} text */
    #output(text) {
        const lines = text.split('\n');
        lines[0] = this.#partialLine + lines[0];
        this.#partialLine = lines.pop() ?? '';
        for (const line of lines) {
            if (!this.#onLine(line)) {
                this.log(`${line}\n`);
            }
        }
    }

    /** @param {string} text */
    log(text) {
        this.#tail = (this.#tail + text).slice(-KEPT_CHARACTERS);
        this.#hostLog.write(text.toWellFormed());
    }

    /** Long stack traces are cut, so that they do not crowd out the message above them. */
    lastOutput() {
        const text = (this.#tail + this.#partialLine).trim();
        const brief = text.replace(new RegExp(`((?:\\n +at .*){${QUOTED_FRAMES}})(?:\\n +at .*)+`, 'g'), '$1');
        return brief.slice(-QUOTED_CHARACTERS).toWellFormed();
    }
}

/** @param {number} fd @param {(text: string) => void} take */
function outputStream(fd, take) {
    const decoder = new StringDecoder('utf8');
    const stream = new Writable({
        decodeStrings: false,
        write(chunk, encoding, done) {
            const isText = typeof chunk === 'string' && /^utf-?8$/.test(encoding);
            take(isText ? chunk : decoder.write(Buffer.from(chunk, encoding)));
            done();
        },
    });
    return Object.assign(stream, { fd });
}

/**
 * Loggers and hand-written servers write to the descriptors directly.
 * @param {Record<number, Writable>} streams
 */
function redirectDescriptors(streams) {
    /** @type {any} */
    const { write, writeSync } = fs;

    /** @param {number} fd @param {any} data @param {any[]} rest */
    function redirectedSync(fd, data, ...rest) {
        if (!streams[fd]) {
            return writeSync(fd, data, ...rest);
        }
        const offset = typeof data !== 'string' && typeof rest[0] === 'number' ? rest[0] : 0;
        const end = typeof data !== 'string' && typeof rest[1] === 'number' ? offset + rest[1] : undefined;
        const bytes = Buffer.from(data).subarray(offset, end);
        streams[fd].write(bytes);
        return bytes.length;
    }

    /** @param {number} fd @param {any} data @param {any[]} rest */
    function redirected(fd, data, ...rest) {
        if (!streams[fd]) {
            return write(fd, data, ...rest);
        }
        const callback = rest.pop();
        process.nextTick(callback, null, redirectedSync(fd, data, ...rest), data);
    }

    Object.assign(fs, { write: redirected, writeSync: redirectedSync });
}
