// `readline` for input that is no terminal, which is how hand-written servers read their requests. The engine has none.

import { EventEmitter } from 'node:events';
import { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

class Interface extends EventEmitter {
    terminal = false;
    closed = false;
    #decoder = new StringDecoder('utf8');
    #partial = '';
    #endedInReturn = false;
    #prompt = '> ';
    /** @type {((answer: string) => void) | undefined} */
    #onAnswer;

    /** @param {any} first The options, or the input. @param {any} [output] */
    constructor(first, output) {
        super();
        const options = first.input ? first : { input: first, output };
        this.input = options.input;
        this.output = options.output;
        this.#prompt = options.prompt ?? this.#prompt;
        this.input.on('data', this.#onData).on('end', this.#onEnd).on('error', this.#onError);
        this.input.resume();
        options.signal?.addEventListener('abort', () => this.close());
    }

    #onData = (/** @type {string | Buffer} */ chunk) => {
        let text = typeof chunk === 'string' ? chunk : this.#decoder.write(chunk);
        if (this.#endedInReturn && text.startsWith('\n')) {
            text = text.slice(1);
        }
        this.#endedInReturn = text.endsWith('\r');
        const lines = text.split(/\r\n|\n|\r/);
        lines[0] = this.#partial + lines[0];
        this.#partial = lines.pop() ?? '';
        lines.forEach((line) => this.#deliver(line));
    };

    #onEnd = () => {
        if (this.#partial) {
            this.#deliver(this.#partial);
        }
        this.close();
    };

    #onError = (/** @type {Error} */ error) => this.emit('error', error);

    /** @param {string} line */
    #deliver(line) {
        const onAnswer = this.#onAnswer;
        this.#onAnswer = undefined;
        if (onAnswer) {
            onAnswer(line);
        } else {
            this.emit('line', line);
        }
    }

    /** @param {string} query @param {any[]} rest */
    question(query, ...rest) {
        this.output?.write(query);
        this.#onAnswer = rest.at(-1);
    }

    /** @param {string} prompt */
    setPrompt(prompt) {
        this.#prompt = prompt;
    }

    prompt() {
        this.output?.write(this.#prompt);
    }

    pause() {
        this.input.pause();
        return this;
    }

    resume() {
        this.input.resume();
        return this;
    }

    close() {
        if (!this.closed) {
            this.closed = true;
            this.input.off('data', this.#onData).off('end', this.#onEnd).off('error', this.#onError).pause();
            this.emit('close');
        }
    }

    [Symbol.asyncIterator]() {
        const lines = new Readable({ objectMode: true, read: () => this.closed || this.resume() });
        this.on('line', (line) => lines.push(line) || this.pause());
        this.on('error', (error) => lines.destroy(error));
        if (this.closed) {
            lines.push(null);
        } else {
            this.once('close', () => lines.push(null));
        }
        return lines[Symbol.asyncIterator]();
    }
}

class PromisesInterface extends Interface {
    /** @param {string} query */
    question(query) {
        return new Promise((resolve) => super.question(query, resolve));
    }
}

/** @param {any} readline */
export function adaptReadline(readline) {
    offer(readline, Interface);
    readline.promises = offer({}, PromisesInterface);
}

/** @param {any} readline */
export function adaptReadlinePromises(readline) {
    offer(readline, PromisesInterface);
}

/** @param {object} exports @param {typeof Interface} Class */
function offer(exports, Class) {
    const createInterface = (/** @type {unknown} */ first, /** @type {unknown} */ output) => new Class(first, output);
    return Object.assign(exports, { Interface: Class, createInterface });
}
