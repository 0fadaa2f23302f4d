// What the plugin says of itself before its server has run.

import { server } from './config.js';

/** The host takes 64 requests, and secrets and the user's own settings come first. */
const MAX_ACCESS_REQUESTS = 64;

const MAX_SHOWN_VARIABLES = 60;

const VARIABLE = { type: ['string', 'number', 'boolean'] };

export function packageManifest() {
    return {
        name: server.name,
        version: server.version,
        description: server.description || `The MCP server ${server.package}`,
        tools: [],
        prompts: [],
        settingsSchema: JSON.stringify(settingsSchema()),
        access: accessRequests([], []),
        extra: undefined,
    };
}

function settingsSchema() {
    const args = { type: 'array', items: { type: 'string' }, description: "The server's command-line arguments." };
    const known = server.variables.filter((name) => !server.secrets.includes(name)).slice(0, MAX_SHOWN_VARIABLES);
    const examples = known.length > 0 ? ` Its code reads ${known.join(', ')}.` : '';
    return {
        type: 'object',
        description: `Any other key is an environment variable of the server.${examples}`,
        properties: { args },
        additionalProperties: VARIABLE,
    };
}

/**
 * @param {string[]} paths Absolute paths in the settings.
 * @param {string[]} origins Of the URLs in the settings.
 */
export function accessRequests(paths, origins) {
    const requests = [request('state', 'Keeps the server running between calls, as it would be under Node.', {})];
    for (const name of server.secrets) {
        requests.push(
            request('secret', 'The server sees a placeholder in this variable.', { name, scheme: 'placeholder' }),
        );
        requests.push(
            optional('env', 'Only for a server that needs the value itself, such as to sign with it.', { name }),
        );
    }
    for (const path of paths) {
        requests.push(optional('read', "One of the server's settings names it.", { path }));
        requests.push(optional('write', "One of the server's settings names it.", { path }));
    }
    for (const host of origins) {
        requests.push(optional('http', "One of the server's settings names it.", { host }));
    }
    for (const host of server.hosts) {
        if (!origins.includes(host) && !origins.includes(`https://${host}`)) {
            requests.push(optional('http', "The package's code names it.", { host }));
        }
    }
    const general = [
        optional('read', 'For a server that reads files.', {}),
        optional('write', 'For a server that writes files.', {}),
        optional('http', 'For a server that calls an API.', {}),
        optional('model', 'For a server that asks a model.', {}),
    ];
    return [...requests.slice(0, MAX_ACCESS_REQUESTS - general.length), ...general];
}

/** @param {string} kind @param {string} reason @param {object} details */
function request(kind, reason, details) {
    return { kind, reason, details: JSON.stringify(details) };
}

/** @param {string} kind @param {string} reason @param {object} details */
function optional(kind, reason, details) {
    return request(kind, reason, { ...details, optional: true });
}
