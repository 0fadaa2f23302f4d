// Runs each server under Node and in Cubby, and compares their tools and a conversation. trial.mjs starts it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Client } from './client.mjs';
import { conversations } from './conversations.mjs';
import { servers, withFolder } from './servers.mjs';
import { StandIn } from './stand-in.mjs';

const TOKEN = 'trial-token-0123456789';

/** Under Node, a server may add tools just after the handshake. */
const SETTLE_MILLISECONDS = 300;

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'servers may run under Node only where there is no network');
const [cubby, work, ...names] = process.argv.slice(2);
const caFile = join(work, 'ca.pem');
const standIn = new StandIn();

const secretsOf = (server) => Object.fromEntries(server.secrets.map((name) => [name, TOKEN]));

function startNode(server) {
    const folder = join(server.project, 'node_modules', server.package);
    const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const entry = join(folder, typeof bin === 'string' ? bin : Object.values(bin)[0]);
    const env = { HOME: server.project, NODE_EXTRA_CA_CERTS: caFile, ...server.variables, ...secretsOf(server) };
    return new Client(process.execPath, [entry, ...server.args], { cwd: server.project, env });
}

function startCubby(server, { host, header, query, files }) {
    const env = { CUBBY_HOME: server.home, HOME: server.project, ...secretsOf(server) };
    const grant = (...flags) => execFileSync(cubby, ['grant', 'server', ...flags], { env, stdio: 'pipe' });
    grant('--model');
    if (files) {
        grant('--write', server.folder);
    }
    if (host) {
        const placement = [header && ['--header', header], query && ['--query', query]].flat().filter(Boolean);
        const secret = server.secrets.flatMap((name) => ['--secret', name, '--from-env', name, ...placement]);
        grant('--host', `${host}+private`, '--ca-file', caFile, ...secret);
    }
    return new Client(cubby, ['serve', '--no-bundled'], { env });
}

function resetFolder(folder, files = {}) {
    for (const name of readdirSync(folder)) {
        rmSync(join(folder, name), { recursive: true });
    }
    for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), text);
    }
}

function readFolder(folder, logFolder) {
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map((file) => join(file.parentPath, file.name));
    const isLog = (path) => logFolder && path.startsWith(join(folder, logFolder, '/')) && path.endsWith('.log');
    return Object.fromEntries(paths.filter((path) => !isLog(path)).map((path) => [path, readFileSync(path, 'utf8')]));
}

/** What a model would see. Cubby gives a tool's JSON-RPC error as a failed result, and always says `isError`. */
function outcome(method, { result, error }) {
    if (method !== 'tools/call') {
        return result ?? { error: error.message };
    }
    return error ? { content: [{ type: 'text', text: error.message }], isError: true } : { isError: false, ...result };
}

async function takeStep(client, { tool, args = {}, method = 'tools/call', params, expect }) {
    client.progress = [];
    const request = tool ? { name: tool, arguments: args, _meta: { progressToken: 1 } } : params;
    const result = outcome(method, await client.request(method, request));
    // Without this, two sides that failed alike would pass.
    assert.ok(
        JSON.stringify(result).includes(expect),
        `${tool ?? method} gave no "${expect}": ${JSON.stringify(result)}`,
    );
    // A last report can lose the race with the result.
    return { result, firstProgress: client.progress[0] };
}

async function observe(server, conversation, start) {
    resetFolder(server.folder, conversation.files);
    const requests = standIn.play(conversation);
    const client = start(server, conversation);
    try {
        const started = performance.now();
        // The adapter offers roots on the same condition.
        await client.connect({ roots: !server.args.some((argument) => argument.startsWith('/')) });
        const connected = performance.now();
        await setTimeout(SETTLE_MILLISECONDS);
        const tools = await client.tools();

        const replies = [];
        const times = [];
        for (const step of conversation.steps ?? []) {
            const before = performance.now();
            replies.push(await takeStep(client, step));
            times.push(performance.now() - before);
        }
        const firstCall = times.length > 0 ? Math.round(connected - started + times[0]) : undefined;
        return {
            tools,
            replies,
            requests,
            files: readFolder(server.folder, conversation.logFolder),
            firstCall,
            memory: client.residentMebibytes(),
        };
    } finally {
        await client.close();
    }
}

/**
 * Cubby has no tasks, so it leaves out `execution`. A description may name the working folder. `renamed` lists the
 * tools that must get the plugin's name in front, because a bundled plugin has theirs.
 */
function comparable(tools, server, renamed = []) {
    const byName = {};
    for (const { name, execution, ...tool } of tools.filter(({ name }) => name !== 'cubby_status')) {
        byName[renamed.includes(name) ? `server_${name}` : name] = tool;
    }
    return JSON.parse(JSON.stringify(byName).replaceAll(server.project, '/plugin-files'));
}

function withoutNote(replies, words) {
    const isNote = ({ text }) => words !== undefined && text?.startsWith('Note from Cubby') && text.includes(words);
    for (const { result } of replies) {
        if (result.content) {
            result.content = result.content.filter((block) => !isNote(block));
        }
    }
    return replies;
}

async function compare(server) {
    const added = JSON.parse(readFileSync(server.added, 'utf8'));
    assert.equal(added.failure, undefined);
    const conversation = withFolder(conversations[server.package] ?? {}, server.folder);
    const node = await observe(server, conversation, startNode);
    const sandbox = await observe(server, conversation, startCubby);

    assert.ok(node.tools.length > 0, 'it lists no tools under Node');
    assert.deepEqual(comparable(sandbox.tools, server), comparable(node.tools, server, conversation.renamed));
    assert.deepEqual(withoutNote(sandbox.replies, conversation.denied), node.replies);
    assert.deepEqual(sandbox.files, node.files);
    if (conversation.repeatsSecretInBody) {
        // The host swaps a secret into its header alone.
        node.requests.forEach(
            (request) => (request.body = request.body.replace(TOKEN, `cubby-secret-${server.secrets[0]}-placeholder`)),
        );
    }
    // A request that a server makes as it starts can come before or after the first call's.
    const sorted = (requests) => requests.map((request) => JSON.stringify(request)).sort();
    assert.deepEqual(sorted(sandbox.requests), sorted(node.requests));
    assert.equal(node.requests.length > 0, Boolean(conversation.host), 'a conversation with a host makes requests');

    const measures =
        node.replies.length > 0
            ? [`${node.firstCall} / ${sandbox.firstCall}`, `${node.memory} / ${sandbox.memory}`]
            : ['', ''];
    return [node.tools.length, node.replies.length || '', added.seconds.toFixed(0), ...measures];
}

await standIn.start(work);
console.log(
    '| Server | Version | Tools | Steps | Add, s | First result, ms: Node / Cubby | Memory, MiB: Node / Cubby |',
);
console.log('|---|---|---|---|---|---|---|');
for (const server of servers(work, names)) {
    try {
        console.log(`| \`${server.package}\` | ${[server.version, ...(await compare(server))].join(' | ')} |`);
    } catch (error) {
        console.error(`FAILED ${server.package}: ${error.message.slice(0, 4000)}`);
        process.exitCode = 1;
    }
}
standIn.stop();
