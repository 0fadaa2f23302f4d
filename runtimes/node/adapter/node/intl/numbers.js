// Adds significant digits, compact notation and decimal rounding to the engine's `Intl.NumberFormat`.

import { ANY, findGaps, firstLocale, noteGaps } from './gaps.js';

const EngineFormat = Intl.NumberFormat;

const SUFFIXES = ['', 'K', 'M', 'B', 'T'];

const TESTED = {
    style: /^(decimal|percent|currency)$/,
    currency: /^(USD|EUR|GBP|JPY|INR)$/,
    currencyDisplay: /^symbol$/,
    notation: /^(standard|compact)$/,
    compactDisplay: /^short$/,
    signDisplay: /^(auto|always)$/,
    useGrouping: /^(true|false)$/,
    minimumIntegerDigits: ANY,
    minimumFractionDigits: ANY,
    maximumFractionDigits: ANY,
    maximumSignificantDigits: ANY,
};

export class NumberFormat {
    #options;
    #engine;
    #gaps;

    /** @param {unknown} [locales] @param {Record<string, any>} [options] */
    constructor(locales, options) {
        this.#options = { ...options };
        this.#engine = new EngineFormat('en-US', options);
        const known = options?.notation === 'compact' ? ['en-US'] : ['en-US', 'en-GB'];
        this.#gaps = findGaps(firstLocale(locales), options?.style === 'currency' ? ['en-US'] : known, options, TESTED);
    }

    static supportedLocalesOf = EngineFormat.supportedLocalesOf;

    get [Symbol.toStringTag]() {
        return 'Intl.NumberFormat';
    }

    resolvedOptions() {
        return this.#engine.resolvedOptions();
    }

    get format() {
        return (/** @type {unknown} */ value) =>
            this.formatToParts(value).reduce((text, part) => text + part.value, '');
    }

    /** @param {unknown} given */
    formatToParts(given) {
        const value = Number(given);
        noteGaps(this.#gaps);
        if (!Number.isFinite(value)) {
            return this.#engine.formatToParts(value);
        }
        const { style, notation } = this.#options;
        const scale = style === 'percent' ? 2 : 0;
        const size = shift(Math.abs(value), scale);
        noteGaps(size > Number.MAX_SAFE_INTEGER ? ['formats for numbers above 2^53'] : []);

        let step = 0;
        let shown = this.#round(size);
        while (notation === 'compact' && shown.size >= 1000 && step < SUFFIXES.length - 1) {
            shown = this.#round(shift(size, -3 * ++step));
        }
        const useGrouping = this.#options.useGrouping ?? (notation !== 'compact' || shown.size >= 10_000);
        const format = new EngineFormat('en-US', { ...this.#options, ...shown.digits, useGrouping });
        // The engine drops the sign of a zero, so it gets a number that rounds to one.
        const sign = value < 0 || Object.is(value, -0) ? -1 : 1;
        const parts = format.formatToParts(sign * (shift(shown.size, -scale) || Number.MIN_VALUE));
        if (step > 0) {
            const end = parts.findLastIndex(({ type }) => type === 'integer' || type === 'fraction') + 1;
            parts.splice(end, 0, { type: 'compact', value: SUFFIXES[step] });
        }
        return parts;
    }

    /** @param {number} size */
    #round(size) {
        const { style, currency, notation, maximumSignificantDigits: significant } = this.#options;
        const { minimumFractionDigits: least, maximumFractionDigits: most } = this.#options;
        const magnitude = Number(size.toExponential().split('e')[1]) + 1;
        const cents = style === 'currency' && currency !== 'JPY' && notation !== 'compact' ? 2 : 0;
        let fewest = least ?? Math.min(cents, most ?? cents);
        let places = most ?? Math.max(fewest, style === 'currency' || style === 'percent' ? cents : 3);
        if (significant !== undefined) {
            [fewest, places] = [0, significant - magnitude];
        } else if (notation === 'compact' && least === undefined && most === undefined) {
            places = Math.max(0, 2 - magnitude);
        }
        const rounded = shift(Math.round(shift(size, places)), -places);
        const needed = rounded < 1e-6 ? places * Math.sign(rounded) : (String(rounded).split('.')[1]?.length ?? 0);
        const maximumFractionDigits = Math.min(100, Math.max(fewest, needed));
        return { size: rounded, digits: { minimumFractionDigits: fewest, maximumFractionDigits } };
    }
}

/** Moves the decimal point with no binary error, so that 1.005 rounds up. @param {number} value @param {number} places */
function shift(value, places) {
    const [digits, exponent] = value.toExponential().split('e');
    return Number(`${digits}e${Number(exponent) + places}`);
}
