// Words a server's failure: what happened, its likely cause, and the remedy.

import { FILES, server } from './config.js';
import { deniedOrigins } from './node/modules/http.js';
import { takeUnsupportedUses } from './node/unsupported.js';

/**
 * @param {string} what Follows the package's name.
 * @param {string} output The server's last lines.
 * @param {Set<string>} unset The variables that it looked for in vain.
 * @param {{ isStarting: boolean, isDescribing: boolean }} phase
 */
export function diagnose(what, output, unset, { isStarting, isDescribing }) {
    const sentences = [`${server.package} ${what}.`];

    const uses = takeUnsupportedUses();
    const cause = uses.findLast((use) => output.includes(use.feature));
    const suspect = uses.at(-1);
    if (cause) {
        sentences.push(`It needs ${cause.need} (${cause.feature}), which the sandbox does not have. ${cause.remedy}`);
    } else if (suspect) {
        sentences.push(
            `Perhaps it needs ${suspect.need}: it tried ${suspect.feature}, which the sandbox does not have.`,
        );
    }

    if (isDescribing && deniedOrigins.size > 0) {
        sentences.push(
            `It tried to reach ${[...deniedOrigins].join(' and ')}, but a server lists its tools with no grants.`,
        );
        sentences.push('If one of its options does without that request, choose it with its arguments or variables.');
    }

    const words = new Set(output.match(/\b[A-Z][A-Z0-9_]{2,}\b/g));
    const missing = [...words].filter((word) => unset.has(word));
    if (isStarting && missing.length > 0) {
        const [name] = missing;
        sentences.push(
            `It names ${missing.length > 1 ? 'variables that are' : 'a variable that is'} not set: ${missing.join(', ')}.`,
        );
        sentences.push(
            `Give \`cubby add\` the flag \`--secret ${name}\` for a secret, or else \`--set ${name}=VALUE\`.`,
        );
        sentences.push(`Once it is added, \`cubby set ${server.name} ${name}=VALUE\` changes a variable.`);
    }

    if (output.includes(`${FILES}/home`)) {
        sentences.push(
            'It wants a home folder. Give it one of its own with `--set HOME=FOLDER`, and let it write there.',
        );
    }

    const text = sentences.join(' ');
    return output ? `${text}\n\nIts last output:\n${output}` : text;
}
