// Time zones, read from the database behind the engine's `Intl.DateTimeFormat`.

import { noteUse } from '../unsupported.js';

const EngineFormat = Intl.DateTimeFormat;

export const DAY = 86_400_000;

/** The database has no rules outside these years. */
const EARLIEST = Date.UTC(1800, 0);
const LATEST = Date.UTC(2099, 11, 30);

const MAX_REMEMBERED_DAYS = 4096;

/** @type {Intl.DateTimeFormatOptions} */
const FIELDS = { day: 'numeric', hour: 'numeric', minute: 'numeric', second: 'numeric', hourCycle: 'h23' };

/** @type {Map<string, Zone>} */
const zones = new Map();

export class Zone {
    #format;
    /** @type {Map<number, number>} */
    #offsetsByDay = new Map();

    /** Throws a RangeError for a name that is not in the database. @param {string} name */
    static named(name) {
        const zone = zones.get(name) ?? new Zone(name);
        zones.set(name, zone);
        return zone;
    }

    /** @param {string} name */
    constructor(name) {
        this.isUtc = /^(Etc\/)?(UTC|UCT|GMT|Universal|Zulu)$/i.test(name);
        this.name = this.isUtc ? 'UTC' : name;
        this.#format = new EngineFormat('en-US', { ...FIELDS, timeZone: this.name });
    }

    /** How many milliseconds the zone's clocks are ahead of UTC. @param {number} time */
    offsetAt(time) {
        if (this.isUtc || Number.isNaN(time)) {
            return 0;
        }
        const known = Math.min(Math.max(time, EARLIEST), LATEST);
        const day = Math.floor(known / DAY);
        // The last date that JavaScript can hold stands for "never", and its hour does not matter.
        if (time > LATEST && time < 1e14) {
            noteUse('api', `the rules of ${this.name} after 2099`);
        }
        const offset = this.#offsetOnDay(day);
        return offset === this.#offsetOnDay(day + 1) ? offset : this.#lookUp(known);
    }

    /**
     * The instant at which the clocks show this. A skipped or repeated hour takes the offset from before the change.
     * @param {number} wall
     */
    instantOf(wall) {
        const [before, after] = [this.offsetAt(wall - DAY), this.offsetAt(wall + DAY)];
        const isAfter = this.offsetAt(wall - before) !== before && this.offsetAt(wall - after) === after;
        return wall - (isAfter ? after : before);
    }

    /** @param {number} day */
    #offsetOnDay(day) {
        if (this.#offsetsByDay.size > MAX_REMEMBERED_DAYS) {
            this.#offsetsByDay.clear();
        }
        const offset = this.#offsetsByDay.get(day) ?? this.#lookUp(day * DAY);
        this.#offsetsByDay.set(day, offset);
        return offset;
    }

    /** @param {number} time */
    #lookUp(time) {
        const utc = new Date(Math.floor(time / 1000) * 1000);
        const [day, hour, minute, second] = this.#format.format(utc).split(/\D+/).map(Number);
        const ahead = new Date(+utc).setUTCHours(hour, minute, second) - +utc;
        return day === utc.getUTCDate() ? ahead : ahead - Math.sign(ahead) * DAY;
    }
}

/** As `+05:30`. @param {number} offset */
export function offsetText(offset) {
    const minutes = Math.trunc(Math.abs(offset) / 60_000);
    const parts = [Math.trunc(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0'));
    return (offset < 0 ? '-' : '+') + parts.join(':');
}
