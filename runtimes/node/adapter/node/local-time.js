// The engine's local time is always UTC. In any other zone, `Date` works through its own UTC methods instead.

import { offsetName, zoneName } from './intl/zone-names.js';
import { offsetText, Zone } from './intl/zones.js';
import { noteUse } from './unsupported.js';

const EngineDate = Date;
const { getTime, setTime, toDateString } = Date.prototype;

const UNITS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];

/** An ISO date with no time is in UTC. */
const ISO_DATE = /^([+-]\d\d)?\d{4}(-\d\d){0,2}$/;
const NAMES_ZONE = /(?<![a-z])(z|utc?|gmt|[ecmp][sd]t|[wce]es?t)(?![a-z])|:\d\d?(\.\d+)?\s*([ap]m\s*)?[+-]\d/i;

let zone = Zone.named('UTC');
/** @type {string | undefined} */
let unknownName;
let isAdapted = false;

/** @param {string} name As `TZ` has it. */
export function setLocalZone(name) {
    try {
        [zone, unknownName] = [Zone.named(name.replace(/^:?(.*zoneinfo\/)?/, '') || 'UTC'), undefined];
    } catch {
        [zone, unknownName] = [Zone.named('UTC'), name];
    }
    if (!isAdapted && (unknownName || !zone.isUtc)) {
        isAdapted = true;
        adaptConstructor();
        adaptFields();
        adaptText();
    }
}

export function localZone() {
    if (unknownName) {
        noteUse('api', `the time zone ${unknownName}`);
    }
    return zone;
}

/** A date whose UTC fields are this one's local fields. @param {Date} date */
function wallClock(date) {
    const time = getTime.call(date);
    return new EngineDate(time + localZone().offsetAt(time));
}

/** @param {unknown} value */
function parse(value) {
    const text = `${value}`;
    const time = EngineDate.parse(text);
    return ISO_DATE.test(text) || NAMES_ZONE.test(text.replace(/\(.*\)/, '')) ? time : localZone().instantOf(time);
}

/** @param {any[]} args As the constructor takes them. */
function inUtc(args) {
    if (args.length > 1) {
        return [localZone().instantOf(Reflect.apply(EngineDate.UTC, undefined, args))];
    }
    return typeof args[0] === 'string' || args[0] instanceof String ? [parse(args[0])] : args;
}

function adaptConstructor() {
    /** @this {unknown} @param {unknown[]} args */
    function Date(...args) {
        return new.target ? Reflect.construct(EngineDate, inUtc(args), new.target) : new EngineDate().toString();
    }
    Object.defineProperties(Date, Object.getOwnPropertyDescriptors(EngineDate));
    Object.assign(Date, { parse });
    Object.assign(EngineDate.prototype, { constructor: Date });
    Object.assign(globalThis, { Date });
}

function adaptFields() {
    /** @type {any} */
    const prototype = EngineDate.prototype;
    for (const unit of [...UNITS, 'Day']) {
        const get = prototype[`getUTC${unit}`];
        prototype[`get${unit}`] = function () {
            return get.call(wallClock(this));
        };
    }
    for (const unit of UNITS) {
        const set = prototype[`setUTC${unit}`];
        prototype[`set${unit}`] = function (/** @type {unknown[]} */ ...args) {
            return setTime.call(this, localZone().instantOf(set.apply(wallClock(this), args)));
        };
    }
    prototype.getYear = function () {
        return this.getFullYear() - 1900;
    };
    prototype.setYear = function (/** @type {number} */ year) {
        return this.setFullYear(year >= 0 && year < 100 ? 1900 + Math.trunc(year) : year);
    };
    prototype.getTimezoneOffset = function () {
        return Math.trunc((getTime.call(this) - getTime.call(wallClock(this))) / 60_000);
    };
}

function adaptText() {
    /** @param {Date} date */
    const day = (date) => toDateString.call(wallClock(date));
    /** @param {Date} date */
    function time(date) {
        const offset = localZone().offsetAt(getTime.call(date));
        const name = zoneName(zone, offset, 'long') ?? offsetName(offset, 'long');
        const clock = wallClock(date).toISOString().slice(-13, -5);
        return `${clock} GMT${offsetText(offset).replace(':', '')} (${name})`;
    }
    /** @param {(date: Date) => string} write */
    const method = (write) =>
        /** @this {Date} */
        function () {
            return Number.isNaN(getTime.call(this)) ? 'Invalid Date' : write(this);
        };
    Object.assign(EngineDate.prototype, {
        toDateString: method(day),
        toTimeString: method(time),
        toString: method((date) => `${day(date)} ${time(date)}`),
    });
}
