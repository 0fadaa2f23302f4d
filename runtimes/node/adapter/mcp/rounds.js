// A server asks a question in the middle of a request, and waits. A plugin ends its round with the question instead.
// So the request stays suspended in this instance, and the next round resumes it.

import * as call from 'cubby:plugin/call@1.1.0';
import { server } from '../config.js';
import { Failure, INTERNAL_ERROR, RpcError } from '../errors.js';
import { nextTurn } from '../node/timers.js';
import { mcpAnswer, witQuestion } from './questions.js';

/** A client need never come back with its answers. */
const MAX_SUSPENDED = 32;

/**
 * @typedef {{ tag: string, val?: any }} Variant
 * @typedef {{ answers: [string, Variant][], state?: Uint8Array }} Round
 * @typedef {{ id: unknown, question: Variant, answer: PromiseWithResolvers<unknown> }} Question
 * @typedef {object} Exchange One request to the server, through all its rounds.
 * @property {string} token Its progress token, and the state that names it between rounds.
 * @property {Promise<unknown>} reply
 * @property {Question[]} questions Those that have no answer yet.
 * @property {() => void} onQuestion
 */

export class Rounds {
    #connection;
    /** @type {Exchange | undefined} */
    #active;
    /** @type {Map<string, Exchange>} */
    #suspended = new Map();

    /** @param {import('./connection.js').Connection} connection */
    constructor(connection) {
        this.#connection = connection;
    }

    /**
     * @param {string} method @param {object} params @param {Round} round
     * @returns {Promise<{ tag: 'done' | 'needs-input', val: any }>}
     */
    async run(method, params, round) {
        const exchange = round.state ? this.#resume(round.state, round.answers) : this.#begin(method, params);
        try {
            return await this.#outcome(exchange);
        } finally {
            this.#active = undefined;
            if (!this.#suspended.has(exchange.token)) {
                abandon(exchange, 'The call ended before this question was answered.');
            }
        }
    }

    /** @param {string} method @param {object} params */
    #begin(method, params) {
        /** @type {Exchange} */
        const exchange = { token: crypto.randomUUID(), reply: Promise.resolve(), questions: [], onQuestion() {} };
        // A server may ask before the request's write has returned.
        this.#active = exchange;
        exchange.reply = this.#connection.request(method, { ...params, _meta: { progressToken: exchange.token } });
        return exchange;
    }

    /** @param {Uint8Array} state @param {Round['answers']} answers */
    #resume(state, answers) {
        const token = new TextDecoder().decode(state);
        const exchange = this.#suspended.get(token);
        if (!exchange) {
            const cause = `${server.package} no longer holds the request that asked this question, as when it was restarted`;
            throw new Failure(
                `${cause}. Nothing was run again. Check what the first attempt did, and then make the call anew.`,
            );
        }
        this.#suspended.delete(token);
        this.#active = exchange;
        for (const [key, answer] of answers) {
            const index = exchange.questions.findIndex((question) => keyOf(question) === key);
            if (index >= 0) {
                const [question] = exchange.questions.splice(index, 1);
                question.answer.resolve(mcpAnswer(question.question, answer));
            }
        }
        return exchange;
    }

    /** @param {Exchange} exchange @returns {Promise<{ tag: 'done' | 'needs-input', val: any }>} */
    async #outcome(exchange) {
        const replied = exchange.reply.then((result) => ({ result }));
        do {
            const asked = new Promise((resolve) => {
                exchange.onQuestion = () => resolve(undefined);
                if (exchange.questions.length > 0) {
                    exchange.onQuestion();
                }
            });
            // The extra turn lets questions that are asked together go in one round.
            const done = await Promise.race([replied, asked.then(nextTurn)]);
            if (done) {
                return { tag: 'done', val: done.result };
            }
        } while (exchange.questions.length === 0);
        return { tag: 'needs-input', val: this.#suspend(exchange) };
    }

    /** @param {Exchange} exchange */
    #suspend(exchange) {
        if (!call.hasState()) {
            const remedy = `Run \`cubby grant ${server.name} --state\`, and make the call anew.`;
            throw new Failure(
                `${server.package} asked a question, and cannot wait for the answer without state. ${remedy}`,
            );
        }
        this.#suspended.set(exchange.token, exchange);
        if (this.#suspended.size > MAX_SUSPENDED) {
            const [oldest] = this.#suspended.values();
            this.#suspended.delete(oldest.token);
            abandon(oldest, 'The client never came back with an answer to this question.');
        }
        return {
            questions: exchange.questions.map((question) => [keyOf(question), question.question]),
            state: new TextEncoder().encode(exchange.token),
            extra: undefined,
        };
    }

    /** @param {string} method @param {any} params @param {unknown} id */
    ask(method, params, id) {
        if (!this.#active) {
            throw new RpcError(
                INTERNAL_ERROR,
                'Cubby passes on questions only while it calls a tool, a prompt or a resource.',
            );
        }
        const question = { id, question: witQuestion(method, params), answer: Promise.withResolvers() };
        this.#active.questions.push(question);
        this.#active.onQuestion();
        return question.answer.promise;
    }

    /** @param {unknown} id Of a question that the server has stopped waiting for. */
    withdraw(id) {
        for (const exchange of [this.#active ?? [], ...this.#suspended.values()].flat()) {
            exchange.questions = exchange.questions.filter((question) => question.id !== id);
        }
    }

    /** @param {any} params */
    progress({ progressToken, progress, total, message }) {
        if (this.#active && progressToken === this.#active.token && typeof progress === 'number') {
            const text = typeof message === 'string' ? message.toWellFormed() : undefined;
            call.progress(progress, typeof total === 'number' ? total : undefined, text);
        }
    }
}

/** Fails the open questions, or the server would wait for ever. @param {Exchange} exchange @param {string} why */
function abandon(exchange, why) {
    for (const { answer } of exchange.questions.splice(0)) {
        answer.reject(new RpcError(INTERNAL_ERROR, why));
    }
}

/** @param {Question} question */
function keyOf(question) {
    return `question-${question.id}`;
}
