// The engine has no locale data beyond English, and its strings and numbers do not use even that.

import { unsupported } from './unsupported.js';

const FORMATTERS = ['DateTimeFormat', 'ListFormat', 'NumberFormat', 'PluralRules', 'RelativeTimeFormat'];

/** Unicode's default order puts these before digits, and digits before letters. */
const PUNCTUATION = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$';

/** Longer than any run of digits that a server is likely to sort. */
const DIGITS = 32;

/** @typedef {Intl.CollatorOptions | undefined} Options */

export function adaptLocales() {
    /** @type {any} */
    const intl = Intl;
    for (const name of FORMATTERS) {
        intl[name] = new Proxy(intl[name], {
            construct: (target, args, derived) => Reflect.construct(target, noteLocale(args), derived),
            apply: (target, receiver, args) => Reflect.apply(target, receiver, noteLocale(args)),
        });
    }

    /** @type {any} */
    const date = Date.prototype;
    for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']) {
        const original = date[name];
        date[name] = function (/** @type {unknown[]} */ ...args) {
            return original.apply(this, noteLocale(args));
        };
    }

    Number.prototype.toLocaleString = function (/** @type {any} */ locales, /** @type {any} */ options) {
        return new Intl.NumberFormat(locales, options).format(Number(this));
    };
    String.prototype.localeCompare = function (/** @type {string} */ other, /** @type {any[]} */ ...[, options]) {
        return compare(String(this), String(other), options);
    };
    Object.defineProperty(Intl.Collator.prototype, 'compare', {
        get() {
            const options = this.resolvedOptions();
            return (/** @type {string} */ a, /** @type {string} */ b) => compare(String(a), String(b), options);
        },
    });
}

/** Text in the wrong language is better than none, as long as the result says so. @param {unknown[]} args */
function noteLocale(args) {
    const [locale] = [args[0] ?? []].flat();
    if (locale !== undefined && !/^(default|en|en-US|en-GB)$/i.test(String(locale))) {
        unsupported('api', `formats for the locale ${locale}`);
    }
    return args;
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
