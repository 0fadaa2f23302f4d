// `Intl.DateTimeFormat` for American and British English. The engine's has one order, and no zone but those it is given.

import { localZone } from '../local-time.js';
import { ANY, findGaps, firstLocale, noteGaps } from './gaps.js';
import { offsetName, zoneName } from './zone-names.js';
import { Zone } from './zones.js';

/** @typedef {Record<string, any>} Options @typedef {{ type: string, value: string }} Part */

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' };

/** @type {Record<string, Options>} */
const DATE_STYLES = {
    full: { ...DATE, month: 'long', weekday: 'long' },
    long: { ...DATE, month: 'long' },
    medium: { ...DATE, month: 'short' },
    short: { ...DATE, year: '2-digit' },
};

/** @type {Record<string, Options>} */
const TIME_STYLES = {
    full: { ...TIME, timeZoneName: 'long' },
    long: { ...TIME, timeZoneName: 'short' },
    medium: TIME,
    short: { ...TIME, second: undefined },
};

const TESTED = {
    ...Object.fromEntries(Object.keys({ ...DATE, ...TIME }).map((name) => [name, ANY])),
    ...{ dateStyle: ANY, timeStyle: ANY, timeZone: ANY, timeZoneName: ANY, hour12: ANY, fractionalSecondDigits: ANY },
    ...{ weekday: /long|short/, month: /long|short|numeric|2-digit/, hourCycle: /h12|h23/ },
    ...{ calendar: /^gregory$/, numberingSystem: /^latn$/ },
};

/** The sets of fields that give Node's text, with a capital for a month's name. */
const TESTED_FIELDS = /^(w|y|[mM]|d|y[mM]|w?y?[mM]d)$|^(w?yMd|w?Md|ymd)?(h|hi|hisf?)z?$|^ymdz$/;
const LETTERS = { weekday: 'w', year: 'y', month: 'm', day: 'd', hour: 'h', minute: 'i', second: 's' };

export class DateTimeFormat {
    #locale;
    #given;
    #fields;
    #zone;
    #cycle;
    #gaps;

    /** @param {unknown} [locales] @param {Options} [options] */
    constructor(locales, options) {
        this.#locale = firstLocale(locales);
        this.#given = withDefaults(options, { ...DATE, ...TIME }, DATE);
        const { dateStyle, timeStyle, timeZone, hour12, hourCycle } = this.#given;
        /** @type {Options} */
        const fields = { ...this.#given, ...DATE_STYLES[dateStyle], ...TIME_STYLES[timeStyle] };
        if (this.#isBritish && dateStyle === 'short') {
            fields.year = 'numeric';
        }
        this.#fields = fields;
        this.#zone = timeZone === undefined ? localZone() : Zone.named(String(timeZone));
        const usual = this.#isBritish ? 'h23' : 'h12';
        this.#cycle = hour12 === undefined ? (hourCycle ?? usual) : hour12 ? 'h12' : 'h23';
        this.#gaps = [...findGaps(this.#locale, ['en-US', 'en-GB'], options, TESTED), ...this.#fieldGaps()];
    }

    static supportedLocalesOf(/** @type {unknown} */ locales) {
        return [locales ?? []].flat().filter((locale) => /^en(-US|-GB)?$/i.test(String(locale)));
    }

    get [Symbol.toStringTag]() {
        return 'Intl.DateTimeFormat';
    }

    get #isBritish() {
        return this.#locale === 'en-GB';
    }

    get #namesMonth() {
        return /long|short|narrow/.test(this.#fields.month);
    }

    #fieldGaps() {
        const used = Object.entries({ ...LETTERS, fractionalSecondDigits: 'f', timeZoneName: 'z' }).filter(
            ([name]) => this.#fields[name],
        );
        const letters = used.map(([name, letter]) => (name === 'month' && this.#namesMonth ? 'M' : letter)).join('');
        return TESTED_FIELDS.test(letters) ? [] : [`a date format of ${used.map(([name]) => name).join(', ')}`];
    }

    resolvedOptions() {
        const { hour12, hourCycle, ...given } = this.#given;
        return {
            locale: this.#isBritish ? 'en-GB' : 'en-US',
            calendar: 'gregory',
            numberingSystem: 'latn',
            ...given,
            timeZone: this.#zone.name,
            ...(this.#fields.hour && { hourCycle: this.#cycle, hour12: this.#cycle < 'h23' }),
        };
    }

    get format() {
        return (/** @type {unknown} */ date) =>
            this.formatToParts(date).reduce((text, { value }) => text + value.replace('\u202f', ' '), '');
    }

    /** @param {unknown} date */
    formatToParts(date = Date.now()) {
        const time = new Date(Number(date)).getTime();
        if (Number.isNaN(time)) {
            throw new RangeError('Invalid time value');
        }
        noteGaps(this.#gaps);
        const offset = this.#zone.offsetAt(time);
        const wall = new Date(time + offset);
        const clock = joined(' ', this.#time(wall), this.#zoneName(offset));
        return joined(this.#fields.month === 'long' ? ' at ' : ', ', this.#date(wall), clock);
    }

    /** @param {Date} wall */
    #date(wall) {
        const fields = this.#fields;
        const isPadded = this.#isBritish && !this.#namesMonth && fields.month && (fields.day || fields.year);
        const weekday = named('weekday', fields.weekday, WEEKDAYS[wall.getUTCDay()]);
        const fullYear = wall.getUTCFullYear();
        const year = digits('year', fields.year, fields.year === '2-digit' ? fullYear % 100 : fullYear);
        const day = digits('day', fields.day, wall.getUTCDate(), isPadded);
        if (!this.#namesMonth) {
            const month = digits('month', fields.month, wall.getUTCMonth() + 1, isPadded);
            const date = joined('/', ...(this.#isBritish ? [day, month] : [month, day]), year);
            return joined(this.#isBritish && !fields.year ? ' ' : ', ', weekday, date);
        }
        const month = named('month', fields.month, MONTHS[wall.getUTCMonth()]);
        if (this.#isBritish) {
            month[0].value = month[0].value.replace(/^Sep$/, 'Sept');
            return joined(fields.year ? ', ' : ' ', weekday, joined(' ', day, month, year));
        }
        return joined(', ', weekday, joined(fields.day ? ', ' : ' ', joined(' ', month, day), year));
    }

    /** @param {Date} wall */
    #time(wall) {
        const { hour, minute, second, fractionalSecondDigits: places } = this.#fields;
        const hours = wall.getUTCHours();
        const isTwelve = this.#cycle < 'h23';
        const length = isTwelve ? 12 : 24;
        const shown = hours % length || (/h12|h24/.test(this.#cycle) ? length : 0);
        const isLoose = minute === '2-digit' || this.#fields.timeZoneName === 'long';
        const isPadded = !isTwelve && !(this.#isBritish && this.#given.hour === 'numeric' && isLoose);
        const clock = joined(
            ':',
            digits('hour', hour, shown, isPadded),
            digits('minute', minute, wall.getUTCMinutes(), true),
            digits('second', second, wall.getUTCSeconds(), true),
        );
        const fraction = places ? part('fractionalSecond', wall.toISOString().slice(-4, -1).slice(0, places)) : [];
        const period = hours < 12 ? 'AM' : 'PM';
        const suffix = hour && isTwelve ? part('dayPeriod', this.#isBritish ? period.toLowerCase() : period) : [];
        return joined('\u202f', joined('.', clock, fraction), suffix);
    }

    /** @param {number} offset */
    #zoneName(offset) {
        const style = this.#fields.timeZoneName;
        if (!style) {
            return [];
        }
        // British English has abbreviations of its own.
        const isKnown = !this.#isBritish || style !== 'short' || this.#zone.isUtc;
        const name = isKnown ? zoneName(this.#zone, offset, style) : undefined;
        noteGaps(name ? [] : [`the ${style} name of the time zone ${this.#zone.name}`]);
        return part('timeZoneName', name ?? offsetName(offset, style));
    }
}

export function adaptDateMethods() {
    const methods = { toLocaleString: { ...DATE, ...TIME }, toLocaleDateString: DATE, toLocaleTimeString: TIME };
    for (const [name, fields] of Object.entries(methods)) {
        /** @this {Date} @param {unknown} locales @param {Options} [options] */
        function method(locales, options) {
            return Number.isNaN(this.getTime())
                ? 'Invalid Date'
                : new DateTimeFormat(locales, withDefaults(options, fields, fields)).format(this);
        }
        Object.assign(Date.prototype, { [name]: method });
    }
}

/**
 * @param {Options | undefined} options @param {Options} wanted Any of these fields makes the defaults needless.
 * @param {Options} defaults @returns {Options}
 */
function withDefaults(options, wanted, defaults) {
    const names = [...Object.keys(wanted), 'dateStyle', 'timeStyle', ...(wanted.day ? ['weekday'] : [])];
    return names.some((name) => options?.[name] !== undefined) ? { ...options } : { ...options, ...defaults };
}

/** @param {string} type @param {string} value @returns {Part[]} */
function part(type, value) {
    return [{ type, value }];
}

/** @param {string} type @param {string | undefined} style @param {number} value @param {unknown} [isPadded] */
function digits(type, style, value, isPadded) {
    return style ? part(type, String(value).padStart(isPadded || style === '2-digit' ? 2 : 1, '0')) : [];
}

/** @param {string} type @param {string | undefined} style @param {string} name */
function named(type, style, name) {
    return style ? part(type, name.slice(0, { short: 3, narrow: 1 }[style])) : [];
}

/** @param {string} separator @param {Part[][]} groups */
function joined(separator, ...groups) {
    const filled = groups.filter((group) => group.length > 0);
    return filled.flatMap((group, index) => (index > 0 ? [...part('literal', separator), ...group] : group));
}
