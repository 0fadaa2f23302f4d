// What `cubby add` recorded about the package, and what the user set.

import { readFileSync } from 'node:fs';
import * as call from 'cubby:plugin/call@1.1.0';

/** Where the host serves the plugin's attached files. */
export const FILES = '/plugin-files';

/**
 * @type {{
 *   name: string, package: string, version: string, description?: string, entry: string,
 *   secrets: string[], variables: string[], hosts: string[],
 * }}
 */
export const server = {
    secrets: [],
    variables: [],
    hosts: [],
    ...JSON.parse(readFileSync(`${FILES}/server.json`, 'utf8')),
};

/** @returns {{ args: string[], variables: Record<string, string> }} */
export function settings() {
    const { args = [], ...rest } = JSON.parse(call.settings());
    const variables = Object.entries(rest).map(([name, value]) => [name, String(value)]);
    return { args, variables: Object.fromEntries(variables) };
}

/** The arguments, with `--flag=value` reduced to its value. */
export function argumentValues() {
    return settings().args.map((argument) => argument.replace(/^--?[\w-]+=/, ''));
}

function settingValues() {
    return [...argumentValues(), ...Object.values(settings().variables)];
}

/** The absolute paths among the arguments and variables. */
export function settingPaths() {
    const paths = settingValues().filter((value) => value.startsWith('/'));
    return [...new Set(paths.map((path) => path.replace(/(.)\/+$/, '$1')))];
}

/** The origins of the URLs among the arguments and variables. */
export function settingOrigins() {
    const urls = settingValues().filter((value) => /^https?:\/\//.test(value) && URL.canParse(value));
    return [...new Set(urls.map((url) => new URL(url).origin))];
}

/**
 * What the server sees in place of a secret. The host swaps in the value on the way out.
 * @param {string} name
 */
export function placeholder(name) {
    return `cubby-secret-${name}-placeholder`;
}
