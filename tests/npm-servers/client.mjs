// A small MCP client over stdio. Both sides of the trial are driven by it, so they see the same requests and answers.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const REPLY_MILLISECONDS = 90_000;

const ANSWERS = {
    ping: () => ({}),
    'roots/list': () => ({ roots: [] }),
    'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada', check: true } }),
    'sampling/createMessage': ({ messages }) => ({
        role: 'assistant',
        model: 'stand-in',
        stopReason: 'endTurn',
        content: { type: 'text', text: `You said: ${messages[0].content.text}` },
    }),
};

export class Client {
    /** The progress that was reported since this was last emptied. */
    progress = [];
    #child;
    #closed;
    #stderr = '';
    #nextId = 0;
    #pending = new Map();

    constructor(command, args, options) {
        this.#child = spawn(command, args, options);
        this.#child.stdin.on('error', () => {});
        this.#child.stderr.on('data', (chunk) => (this.#stderr = (this.#stderr + chunk).slice(-2000)));
        createInterface({ input: this.#child.stdout }).on('line', (line) => this.#receive(line));
        this.#closed = once(this.#child, 'close');
    }

    async connect({ roots }) {
        const capabilities = { sampling: {}, elicitation: { form: {}, url: {} }, roots: roots ? {} : undefined };
        const clientInfo = { name: 'cubby', version: '1' };
        const { result, error } = await this.request('initialize', {
            protocolVersion: '2025-11-25',
            capabilities,
            clientInfo,
        });
        if (error) {
            throw new Error(`initialize failed: ${error.message}`);
        }
        this.#send({ method: 'notifications/initialized' });
        return result;
    }

    /** Gives the whole response, with its `result` or its `error`. */
    async request(method, params) {
        const id = ++this.#nextId;
        const reply = Promise.withResolvers();
        this.#pending.set(id, reply.resolve);
        const fail = (cause) => reply.reject(new Error(`${method}: ${cause}\n${this.#stderr}`));
        const timer = setTimeout(fail, REPLY_MILLISECONDS, 'no reply in time');
        this.#closed.then(([status]) => fail(`the server exited with status ${status}`));
        this.#send({ id, method, params });
        return reply.promise.finally(() => clearTimeout(timer));
    }

    async tools() {
        const tools = [];
        let cursor;
        do {
            const { result, error } = await this.request('tools/list', { cursor });
            if (error) {
                throw new Error(`tools/list failed: ${error.message}`);
            }
            tools.push(...result.tools);
            cursor = result.nextCursor;
        } while (cursor);
        return tools;
    }

    residentMebibytes() {
        return Math.round(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.#child.pid}/status`, 'utf8'))[1] / 1024);
    }

    async close() {
        this.#child.kill('SIGKILL');
        this.#child.stdout.destroy();
        this.#child.stderr.destroy();
        await this.#closed;
    }

    #receive(line) {
        let message;
        try {
            message = JSON.parse(line);
        } catch {
            return;
        }
        const { id, method, params } = message ?? {};
        if (method === 'notifications/progress') {
            this.progress.push([params.progress, params.total]);
        } else if (method === undefined) {
            this.#pending.get(id)?.(message);
        } else if (id !== undefined) {
            const answer = ANSWERS[method];
            this.#send(
                answer ? { id, result: answer(params) } : { id, error: { code: -32601, message: 'Method not found' } },
            );
        }
    }

    #send(message) {
        this.#child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    }
}
