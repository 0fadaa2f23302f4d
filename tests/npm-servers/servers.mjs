// The servers of the trial, and where each one's files go.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Those in `names`, or all if it is empty. */
export function servers(work, names) {
    const listed = JSON.parse(readFileSync(join(import.meta.dirname, 'servers.json'), 'utf8'));
    const unknown = names.find((name) => !listed.some((server) => server.package === name));
    if (unknown) {
        throw new Error(`servers.json does not list ${unknown}`);
    }
    const chosen = listed.filter((server) => names.length === 0 || names.includes(server.package));
    return chosen.map((server) => {
        const own = join(work, server.package.replace(/\W+/g, '-'));
        const folder = join(own, 'folder');
        return {
            args: [],
            variables: {},
            secrets: [],
            ...withFolder(server, folder),
            folder,
            project: join(own, 'node'),
            home: join(own, 'cubby'),
            added: join(own, 'added.json'),
        };
    });
}

export function withFolder(value, folder) {
    return JSON.parse(JSON.stringify(value).replaceAll('{folder}', folder));
}
