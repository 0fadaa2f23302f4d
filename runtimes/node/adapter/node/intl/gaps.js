// Text in the wrong form is better than none, as long as the result says so.

import { noteUse } from '../unsupported.js';

/** @param {unknown} locales As `Intl` takes them. */
export function firstLocale(locales) {
    const locale = String([locales ?? []].flat()[0] ?? 'default');
    return /^(default|en|en-US)$/i.test(locale) ? 'en-US' : locale.replace(/^en-GB$/i, 'en-GB');
}

/**
 * Names the locale and the options that are not known to give Node's text.
 * @param {string} locale @param {string[]} locales Those that are known to.
 * @param {any} options @param {Record<string, RegExp>} tested The values of each option that are known to.
 */
export function findGaps(locale, locales, options, tested) {
    const gaps = Object.entries(options ?? {})
        .filter(([name, value]) => value !== undefined && name !== 'localeMatcher' && !tested[name]?.test(`${value}`))
        .map(([name, value]) => `the Intl option ${name}: ${value}`);
    return locales.includes(locale) ? gaps : [`formats for the locale ${locale}`, ...gaps];
}

/** Called at each use, since a server may keep a formatter between calls. @param {string[]} gaps */
export function noteGaps(gaps) {
    for (const gap of gaps) {
        noteUse('api', gap);
    }
}

export const ANY = /^/;
