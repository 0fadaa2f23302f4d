// The life of one server: its start, its handshake and its end.

import * as call from 'cubby:plugin/call@1.1.0';
import { settingPaths } from './config.js';
import { diagnose } from './diagnosis.js';
import { Failure, METHOD_NOT_FOUND, RpcError } from './errors.js';
import { Connection } from './mcp/connection.js';
import { forward } from './mcp/notifications.js';
import { grantedRoots } from './mcp/questions.js';
import { Rounds } from './mcp/rounds.js';
import { pretendEmptyFolders } from './node/empty-folders.js';
import { Program } from './node/program.js';
import { nextTurn, ownTimeout } from './node/timers.js';
import { forgetUsesAtStart } from './node/unsupported.js';

const PROTOCOL_VERSION = '2025-11-25';

/** Kept back from the time limit, to say why a server did not start. */
const REPORT_MILLISECONDS = 1000;

/** How many turns of the event loop without a message end a server's start. */
const QUIET_TURNS = 4;

export class Server {
    /** @type {Record<string, any>} */
    capabilities = {};
    #purpose;
    #offersRoots;
    #program;
    /** @type {Promise<void> | undefined} */
    #starting;
    #isStarted = false;
    #toolsChanged = false;
    #subscriptions = new Set();
    /** @type {Failure | undefined} */
    #ending;
    /** @type {(failure: Error) => void} */
    #interrupt = () => {};

    /** @param {'describe' | 'serve'} purpose @param {boolean} offersRoots */
    constructor(purpose, offersRoots) {
        this.#purpose = purpose;
        this.#offersRoots = offersRoots;
        // A server may hide some tools from a client that cannot ask, and the description must hold them all.
        this.offersQuestions = purpose === 'describe' || call.canAsk('form');
        this.connection = new Connection({
            write: (line) => this.#write(line),
            onRequest: (method, params, id) => this.#answer(method, params, id),
            onNotification: (method, params) => this.#notice(method, params),
        });
        this.rounds = new Rounds(this.connection);
        this.#program = new Program({
            onLine: (line) => this.connection.receive(line),
            onEnd: (status, how) => this.#ended(status, how),
        });
    }

    /**
     * Starts the server if need be, and does one export's work, unless the server ends first.
     * @template T
     * @param {(server: Server) => Promise<T>} work
     * @returns {Promise<T>}
     */
    run(work) {
        return new Promise((resolve, reject) => {
            this.#interrupt = reject;
            this.#starting ??= this.#start();
            this.#starting.then(
                () => work(this).then(resolve, reject),
                (error) => this.#fail(error),
            );
        });
    }

    async #start() {
        if (this.#purpose === 'describe') {
            pretendEmptyFolders(settingPaths());
            const timeLeft = Math.max(0, Number(call.timeLeft()) - REPORT_MILLISECONDS);
            ownTimeout(() => this.#interrupt(this.#timedOut()), timeLeft);
        }
        this.#program.start();
        const reply = await this.connection.request('initialize', this.#greeting()).catch((error) => {
            throw this.explain(
                `is no MCP server that Cubby can talk to: it answered \`initialize\` with "${error.message}"`,
            );
        });
        if (typeof reply?.capabilities !== 'object' || reply.capabilities === null) {
            throw this.explain('is no MCP server: its answer to `initialize` has no capabilities');
        }
        this.capabilities = reply.capabilities;
        this.connection.notify('notifications/initialized');
        await this.#settle();
        this.#isStarted = true;
        if (this.#purpose === 'serve') {
            forgetUsesAtStart();
        }
    }

    #greeting() {
        const offersUrls = this.#purpose === 'describe' || call.canAsk('url');
        const capabilities = {
            sampling: {},
            roots: this.#offersRoots ? {} : undefined,
            elicitation: this.offersQuestions ? { form: {}, url: offersUrls ? {} : undefined } : undefined,
        };
        return { protocolVersion: PROTOCOL_VERSION, capabilities, clientInfo: { name: 'cubby', version: '1' } };
    }

    /** Servers ask for roots and add tools after the handshake, and count on a client's first request coming later. */
    async #settle() {
        let quiet = 0;
        for (let turns = 0; quiet < QUIET_TURNS && turns < 10 * QUIET_TURNS; turns++) {
            const before = this.connection.received;
            await nextTurn();
            quiet = this.connection.received === before ? quiet + 1 : 0;
        }
    }

    #timedOut() {
        if (this.#isStarted) {
            return this.explain('started, but never listed its tools');
        }
        if (this.#program.readsInput) {
            return this.explain(
                'never finished starting, or is no MCP server: it reads its input, but did not answer `initialize`',
            );
        }
        return this.explain('never finished starting: it did not read its input within the time limit');
    }

    /** @param {number} status @param {import('./node/program.js').Ending} how */
    #ended(status, how) {
        const when = this.#isStarted && !this.connection.isWaiting ? ' after its last reply' : '';
        this.#ending = this.explain(this.#describeEnding(status, how) + when);
        if (this.connection.isWaiting) {
            this.#fail(this.#ending);
        }
    }

    /** @param {string} line */
    #write(line) {
        if (!this.#ending) {
            this.#program.write(line);
        } else if (this.connection.isWaiting) {
            this.#fail(this.#ending);
        }
    }

    /** @param {number} status @param {import('./node/program.js').Ending} how */
    #describeEnding(status, how) {
        if (how === 'threw') {
            return 'stopped on an uncaught error';
        }
        if (!this.#isStarted && status === 0) {
            return 'is no MCP server, or needs other arguments to be one: it exited with status 0 and did not answer `initialize`';
        }
        return `exited with status ${status}`;
    }

    /**
     * While it serves, the instance ends with its server: nothing else stops the server's code at once, and a server
     * cannot be started twice in one instance. The host quotes the server's output, so the last words leave it out.
     * @param {Error} failure
     */
    #fail(failure) {
        if (this.#purpose === 'serve') {
            const [summary] = failure.message.split('\n\n');
            this.#program.endInstance(`${summary} The next call starts it afresh.`);
        }
        this.#interrupt(failure);
    }

    /** @param {string} what Follows the package's name. */
    explain(what) {
        const phase = { isStarting: !this.#isStarted, isDescribing: this.#purpose === 'describe' };
        return new Failure(diagnose(what, this.#program.lastOutput(), this.#program.unsetVariables(), phase));
    }

    /** @param {string} method @param {any} params @param {unknown} id */
    async #answer(method, params, id) {
        switch (method) {
            case 'ping':
                return {};
            case 'roots/list':
                return { roots: grantedRoots() };
            case 'elicitation/create':
            case 'sampling/createMessage':
                return this.rounds.ask(method, params, id);
            default:
                throw new RpcError(METHOD_NOT_FOUND, `Cubby does not serve ${method}.`);
        }
    }

    /** @param {string} method @param {any} params */
    #notice(method, params) {
        if (method === 'notifications/progress') {
            this.rounds.progress(params);
        } else if (method === 'notifications/cancelled') {
            this.rounds.withdraw(params.requestId);
        } else if (method === 'notifications/tools/list_changed') {
            this.#toolsChanged = this.#isStarted;
        } else if (this.#isStarted) {
            forward(method, params);
        }
    }

    takeToolsChanged() {
        const changed = this.#toolsChanged;
        this.#toolsChanged = false;
        return changed;
    }

    /**
     * The host keeps clients' subscriptions to itself, so the server is asked to report on whatever was read.
     * @param {string} uri
     */
    async subscribe(uri) {
        if (!this.capabilities.resources?.subscribe || !call.hasState() || this.#subscriptions.has(uri)) {
            return;
        }
        this.#subscriptions.add(uri);
        await this.connection.request('resources/subscribe', { uri }).catch((error) => {
            call.log('warning', `The server will not report changes to ${uri}: ${error.message}`.toWellFormed());
        });
    }
}
