// Serves each of the plugin's exports with requests to the server.

import * as call from 'cubby:plugin/call@1.1.0';
import { argumentValues, server as info, settingOrigins, settingPaths } from './config.js';
import { Failure, METHOD_NOT_FOUND, RpcError, witError } from './errors.js';
import { accessRequests, packageManifest } from './manifest.js';
import * as convert from './mcp/convert.js';
import { finishLeftovers, forgetEarlierWork } from './node/leftovers.js';
import { takeUnsupportedUses } from './node/unsupported.js';
import { Server } from './server.js';

/** @typedef {import('./mcp/rounds.js').Round} Round */

/** @type {Server | undefined} */
let running;

/**
 * @template T
 * @param {'describe' | 'serve'} purpose
 * @param {(server: Server) => Promise<T>} work
 */
async function withServer(purpose, work) {
    // Roots would take the place of the folders that the user chose in the arguments.
    running ??= new Server(purpose, !argumentValues().some((value) => value.startsWith('/')));
    try {
        return await running.run(work);
    } catch (error) {
        throw witError(error);
    }
}

/**
 * One round of a request, and then the work that it left running.
 * @param {Server} server @param {string} method @param {object} params @param {Round} round
 */
async function exchange(server, method, params, round) {
    forgetEarlierWork();
    const outcome = await server.rounds.run(method, params, round).catch(async (error) => {
        await finishLeftovers();
        throw error;
    });
    return { outcome, unfinished: outcome.tag === 'done' ? await finishLeftovers() : [] };
}

/** @param {string} what */
function unfinishedNote(what) {
    const fate = call.hasState() ? 'It is paused until the next call, and may be lost.' : 'It was dropped.';
    return `Cubby: the server still had ${what} pending after its reply. ${fate}`;
}

export function describeServer() {
    return withServer('describe', async (server) => {
        const { tools, prompts, resources, completions } = server.capabilities;
        return {
            ...packageManifest(),
            tools: (tools ? await list(server, 'tools/list', 'tools') : []).map(convert.toolInfo),
            prompts: (prompts ? await list(server, 'prompts/list', 'prompts') : []).map(convert.promptInfo),
            access: accessRequests(settingPaths(), settingOrigins()),
            extra: JSON.stringify({ resources: Boolean(resources), completions: Boolean(completions) }),
        };
    });
}

/** @param {string} name @param {string} args @param {Round} round */
export function callTool(name, args, round) {
    return withServer('serve', async (server) => {
        const { outcome, unfinished } = await exchange(
            server,
            'tools/call',
            { name, arguments: JSON.parse(args) },
            round,
        );
        if (outcome.tag !== 'done') {
            return outcome;
        }
        const result = convert.toolResult(outcome.val);
        for (const note of [...(await notes(server, name, result.isError)), ...unfinished.map(unfinishedNote)]) {
            result.content.push(convert.content({ type: 'text', text: note }));
        }
        return { tag: 'done', val: result };
    });
}

/**
 * What the server's own result may leave unsaid.
 * @param {Server} server @param {string} tool @param {boolean} failed
 */
async function notes(server, tool, failed) {
    const notes = takeUnsupportedUses().map(
        (use) => `Cubby: the server tried to use ${use.feature}, which the sandbox does not have.`,
    );
    if (server.takeToolsChanged()) {
        notes.push('Cubby: the server changed its list of tools. Cubby keeps the list that was approved.');
    }
    if (failed && !server.offersQuestions) {
        const tools = await list(server, 'tools/list', 'tools');
        if (!tools.some(({ name }) => name === tool)) {
            notes.push(
                `Cubby: the server does not offer ${tool} now. It may need a client that can put questions to the user.`,
            );
        }
    }
    return notes;
}

export function listResources() {
    return withServer('serve', async (server) => ({
        resources: (await list(server, 'resources/list', 'resources')).map(convert.resourceInfo),
        templates: (await list(server, 'resources/templates/list', 'resourceTemplates')).map(convert.resourceTemplate),
        dependsOn: [],
        extra: undefined,
    }));
}

/** @param {string} uri @param {Round} round */
export function readResource(uri, round) {
    return withServer('serve', async (server) => {
        const { outcome } = await exchange(server, 'resources/read', { uri }, round);
        if (outcome.tag !== 'done') {
            return outcome;
        }
        await server.subscribe(uri);
        return { tag: 'done', val: convert.readResult(outcome.val) };
    });
}

/** @param {string} name @param {[string, string][]} args @param {Round} round */
export function getPrompt(name, args, round) {
    return withServer('serve', async (server) => {
        const { outcome } = await exchange(server, 'prompts/get', { name, arguments: Object.fromEntries(args) }, round);
        return outcome.tag === 'done' ? { tag: 'done', val: convert.promptResult(outcome.val) } : outcome;
    });
}

/** @param {{ target: { tag: string, val: string }, argument: string, value: string, known: [string, string][] }} request */
export function complete({ target, argument, value, known }) {
    return withServer('serve', async (server) => {
        const ref =
            target.tag === 'prompt'
                ? { type: 'ref/prompt', name: target.val }
                : { type: 'ref/resource', uri: target.val };
        const params = { ref, argument: { name: argument, value }, context: { arguments: Object.fromEntries(known) } };
        return convert.completion(await server.connection.request('completion/complete', params));
    });
}

/**
 * Follows the cursors to the list's end. Servers often declare a capability and implement only some of its lists.
 * @param {Server} server @param {string} method @param {string} key
 * @returns {Promise<any[]>}
 */
async function list(server, method, key) {
    const items = [];
    const cursors = new Set();
    let cursor;
    do {
        let page;
        try {
            page = await server.connection.request(method, { cursor });
        } catch (error) {
            if (error instanceof RpcError && error.code === METHOD_NOT_FOUND && cursor === undefined) {
                return [];
            }
            throw error instanceof RpcError ? server.explain(`failed to answer ${method}: ${error.message}`) : error;
        }
        items.push(...convert.array(page?.[key], `the result of ${method}`));
        cursor = page.nextCursor;
        if (cursors.has(cursor)) {
            throw new Failure(`${info.package} gives the same page of ${method} for ever. Tell its author.`);
        }
        cursors.add(cursor);
    } while (cursor);
    return items;
}
