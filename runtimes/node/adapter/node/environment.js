// The server's arguments, variables and working directory, and what it learns of its platform.

import process from 'node:process';
import * as call from 'cubby:plugin/call@1.1.0';
import { FILES, placeholder, server, settings } from '../config.js';
import { setLocalZone } from './local-time.js';

/** The engine follows Node 22, and some packages refuse its earliest releases. */
const NODE_VERSION = '22.19.0';

/**
 * @param {string} entry
 * @returns {() => Set<string>} Gives the variables that the server may want and does not have.
 */
export function setEnvironment(entry) {
    const { args, variables } = settings();
    const { env } = process;

    // A search for config files in these folders finds nothing, where one outside the grants would be denied.
    process.chdir(FILES);
    const defaults = { HOME: `${FILES}/home`, PATH: `${FILES}/bin` };

    const placeholders = Object.fromEntries(server.secrets.map((name) => [name, placeholder(name)]));
    const granted = { ...env };
    Object.assign(env, defaults, variables, placeholders, granted);
    setLocalZone(env.TZ ?? call.timeZone());

    const wanted = new Set(server.variables);
    process.env = new Proxy(env, {
        get(target, name) {
            if (typeof name === 'string' && target[name] === undefined) {
                wanted.add(name);
            }
            return Reflect.get(target, name);
        },
        set(target, name, value) {
            if (name === 'TZ') {
                setLocalZone(String(value));
            }
            return Reflect.set(target, name, value);
        },
    });

    Object.assign(process, {
        argv: [process.execPath, entry, ...args],
        argv0: 'node',
        exitCode: undefined,
        // Packages choose paths and code by this, and know no platform called `wasi`.
        platform: 'linux',
        version: `v${NODE_VERSION}`,
    });
    process.versions.node = NODE_VERSION;

    return () => new Set([...wanted].filter((name) => env[name] === undefined));
}
