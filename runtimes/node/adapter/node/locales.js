// The engine has no locale data beyond English, and its strings and numbers do not use even that.

import { adaptDateMethods, DateTimeFormat } from './intl/dates.js';
import { ANY, findGaps, firstLocale, noteGaps } from './intl/gaps.js';
import { NumberFormat } from './intl/numbers.js';

/** The engine's formatters that are used as they are, with the options that give Node's text. */
const FORMATTERS = {
    ListFormat: { type: /junction$/, style: /^long$/ },
    PluralRules: { type: ANY },
    RelativeTimeFormat: { numeric: /^always$/, style: /^long$/ },
};

/** These languages keep Unicode's default order. */
const DEFAULT_ORDER = /^(en|de|fr(?!-CA)|it|nl|pt)(-[a-z]{2})?$/i;
const COLLATOR_OPTIONS = {
    numeric: ANY,
    sensitivity: ANY,
    ignorePunctuation: ANY,
    usage: /^sort$/,
    caseFirst: /^(false|lower)$/,
};

/** Letters that `compare` cannot place, since they are not a to z with accents. */
const UNPLACED = /(?![a-zA-Z])\p{L}/u;

/** Unicode's default order puts these before digits, and digits before letters. */
const PUNCTUATION = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$';

/** Longer than any run of digits that a server is likely to sort. */
const DIGITS = 32;

/** @typedef {Intl.CollatorOptions | undefined} Options */

export function adaptLocales() {
    /** @type {any} */
    const intl = Intl;
    for (const [name, tested] of Object.entries(FORMATTERS)) {
        const Engine = intl[name];
        intl[name] = constructing(Engine, ([locales, options]) => {
            const gaps = findGaps(firstLocale(locales), ['en-US'], options, tested);
            return noting(new Engine(locales, options), gaps);
        });
    }
    for (const Class of [DateTimeFormat, NumberFormat]) {
        intl[Class.name] = new Proxy(Class, { apply: (_, __, args) => new Class(...args) });
    }
    const { Collator } = intl;
    intl.Collator = constructing(Collator, ([locales, options]) =>
        Object.defineProperty(new Collator(locales, options), 'compare', { value: comparer(locales, options) }),
    );

    adaptDateMethods();
    for (const { prototype } of [Number, BigInt]) {
        prototype.toLocaleString = function (/** @type {any} */ locales, /** @type {any} */ options) {
            return new NumberFormat(locales, options).format(this);
        };
    }
    const usual = comparer(undefined, undefined);
    String.prototype.localeCompare = function (
        /** @type {string} */ other,
        /** @type {any[]} */ ...[locales, options]
    ) {
        return (locales || options ? comparer(locales, options) : usual)(this, other);
    };
    for (const name of /** @type {const} */ (['toLocaleLowerCase', 'toLocaleUpperCase'])) {
        const original = String.prototype[name];
        String.prototype[name] = function (/** @type {unknown} */ locales) {
            const locale = firstLocale(locales);
            noteGaps(/^(tr|az|lt|el)\b/i.test(locale) ? [`the case rules of the locale ${locale}`] : []);
            return original.call(this);
        };
    }
}

/** @param {any} Class @param {(args: any[]) => object} make */
function constructing(Class, make) {
    return new Proxy(Class, { construct: (_, args) => make(args), apply: (_, __, args) => make(args) });
}

/** @param {any} formatter @param {string[]} gaps */
function noting(formatter, gaps) {
    for (const name of ['format', 'formatToParts', 'select'].filter((name) => formatter[name])) {
        const original = formatter[name].bind(formatter);
        const value = (/** @type {unknown[]} */ ...args) => (noteGaps(gaps), original(...args));
        Object.defineProperty(formatter, name, { value });
    }
    return formatter;
}

/** @param {unknown} locales @param {Options} options */
function comparer(locales, options) {
    const locale = firstLocale(locales);
    const gaps = findGaps(locale, [locale], options, COLLATOR_OPTIONS);
    if (!DEFAULT_ORDER.test(locale)) {
        gaps.push(`the sort order of the locale ${locale}`);
    }
    return (/** @type {unknown} */ a, /** @type {unknown} */ b) => {
        const [first, second] = [String(a), String(b)];
        noteGaps(gaps);
        if (/[^\0-\x7f]/.test(first + second) && UNPLACED.test((first + second).normalize('NFD'))) {
            noteGaps(['the sort order of letters beyond a to z']);
        }
        return compare(first, second, options);
    };
}

/**
 * Letters decide first, then accents, then case, as in Unicode's default order.
 * @param {string} a @param {string} b @param {Options} options
 */
function compare(a, b, options) {
    const sensitivity = options?.sensitivity ?? 'variant';
    const keys = [(/** @type {string} */ text) => letters(text, options)];
    if (sensitivity === 'accent' || sensitivity === 'variant') {
        keys.push((text) => accents(padded(text, options)));
    }
    if (sensitivity === 'case' || sensitivity === 'variant') {
        keys.push((text) => cases(padded(text, options)));
    }
    for (const key of keys) {
        const [first, second] = [key(a), key(b)];
        if (first !== second) {
            return first < second ? -1 : 1;
        }
    }
    return 0;
}

/** @param {string} text @param {Options} options */
function padded(text, options) {
    const plain = options?.ignorePunctuation ? text.replace(/[\p{P}\s]/gu, '') : text;
    return (options?.numeric ? plain.replace(/\d+/g, (digits) => digits.padStart(DIGITS, '0')) : plain).normalize(
        'NFD',
    );
}

/** @param {string} text @param {Options} options */
function letters(text, options) {
    const bare = padded(text, options).replace(/\p{M}/gu, '').toLowerCase();
    return bare.replace(/[^\da-z\u0080-\uffff]/g, (mark) => String.fromCharCode(PUNCTUATION.indexOf(mark) + 1));
}

/** @param {string} text */
function accents(text) {
    return text.replace(/\P{M}/gu, ' ');
}

/** Lower case sorts first. @param {string} text */
function cases(text) {
    return text
        .replace(/\p{M}/gu, '')
        .replace(/\P{Lu}/gu, '0')
        .replace(/\p{Lu}/gu, '1');
}
