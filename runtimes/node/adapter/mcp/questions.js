// A server's requests to its client, as the WIT's questions, and their answers.

import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as call from 'cubby:plugin/call@1.1.0';
import { server } from '../config.js';
import { INTERNAL_ERROR, INVALID_PARAMS, RpcError } from '../errors.js';
import * as convert from './convert.js';

/** @typedef {import('./rounds.js').Variant} Variant */

const MAX_U32 = 2 ** 32 - 1;

/** The folders that the client has open would be of no use, since the server can open only what it was granted. */
export function grantedRoots() {
    const paths = new Set(call.grantedPaths().map(({ path }) => path));
    const folders = [...paths].filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
    return folders.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) }));
}

/** @param {string} method @param {any} params @returns {Variant} */
export function witQuestion(method, params) {
    const question = method === 'elicitation/create' ? userQuestion(params) : modelQuestion(params);
    if (call.canAsk(question.tag)) {
        return question;
    }
    if (question.tag === 'model') {
        const remedy = `It takes \`cubby grant ${server.name} --model\`, and a client or an endpoint with a model.`;
        throw new RpcError(INTERNAL_ERROR, `Cubby cannot ask a model. ${remedy}`);
    }
    throw new RpcError(INTERNAL_ERROR, `The client cannot put a question of the kind \`${question.tag}\` to the user.`);
}

/** @param {any} params */
function userQuestion({ mode, message, requestedSchema, url }) {
    const text = convert.string(message, "a question's message");
    if (mode === 'url') {
        return { tag: 'url', val: { message: text, url: convert.string(url, "a question's URL"), extra: undefined } };
    }
    return { tag: 'form', val: { message: text, schema: convert.json(requestedSchema ?? {}), extra: undefined } };
}

/** @param {any} params */
function modelQuestion({ messages, systemPrompt, maxTokens, _meta, ...rest }) {
    if (!Number.isInteger(maxTokens) || maxTokens < 0) {
        throw new RpcError(INVALID_PARAMS, '`maxTokens` must be a whole number.');
    }
    const val = {
        messages: convert.messages(messages),
        system: convert.optionalString(systemPrompt),
        maxTokens: Math.min(maxTokens, MAX_U32),
        extra: convert.extra(rest),
    };
    return { tag: 'model', val };
}

/** @param {Variant} question @param {Variant} answer */
export function mcpAnswer(question, answer) {
    if (answer.tag === 'model') {
        const { content, model, stopReason } = answer.val;
        const blocks = content.map(convert.mcpContent);
        return { role: 'assistant', content: blocks.length === 1 ? blocks[0] : blocks, model, stopReason };
    }
    if (question.tag === 'model') {
        return Promise.reject(new RpcError(-1, 'The user did not let the server ask a model.'));
    }
    if (answer.tag === 'accepted') {
        return { action: 'accept', content: answer.val === undefined ? undefined : JSON.parse(answer.val) };
    }
    return { action: answer.tag === 'declined' ? 'decline' : 'cancel' };
}
