// Words a server's failure: what happened, its likely cause, and the remedy.

import { FILES, server } from './config.js';
import { takeUnsupportedUses } from './node/unsupported.js';

/**
 * @param {string} what Follows the package's name.
 * @param {string} output The server's last lines.
 * @param {Set<string>} unset The variables that it looked for in vain.
 * @param {boolean} isStarting
 */
export function diagnose(what, output, unset, isStarting) {
    const sentences = [`${server.package} ${what}.`];

    // The last use is the likeliest cause, since the server lived through the others.
    const use = takeUnsupportedUses().at(-1);
    if (use) {
        sentences.push(`It needs ${use.need} (${use.feature}), which the sandbox does not have.`);
        sentences.push(use.remedy);
    }

    const words = new Set(output.match(/\b[A-Z][A-Z0-9_]{2,}\b/g));
    const missing = [...words].filter((word) => unset.has(word));
    if (isStarting && missing.length > 0) {
        const [name] = missing;
        sentences.push(`It names ${missing.length > 1 ? 'variables that are' : 'a variable that is'} not set: ${missing.join(', ')}.`);
        sentences.push(`Add it with \`--secret ${name}\` for a secret, or run \`cubby set ${server.name} ${name}=VALUE\`.`);
    }

    if (output.includes(`${FILES}/home`)) {
        sentences.push(`It has no home folder until you run \`cubby set ${server.name} HOME=FOLDER\` and grant that folder.`);
    }

    const text = sentences.join(' ');
    return output ? `${text}\n\nIts last output:\n${output}` : text;
}
