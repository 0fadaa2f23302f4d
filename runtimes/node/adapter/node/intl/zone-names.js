// The American English names of the most used time zones. The engine has none.

import { offsetText } from './zones.js';

/** @type {[zones: RegExp, standardHours: number, standard: string, summer?: string][]} */
const NAMES = [
    [/\/(New_York|Toronto|Detroit|Eastern)$/, -5, 'Eastern Standard', 'Eastern Daylight'],
    [/\/(Chicago|Winnipeg|Central)$/, -6, 'Central Standard', 'Central Daylight'],
    [/\/(Denver|Phoenix|Edmonton|Mountain)$/, -7, 'Mountain Standard', 'Mountain Daylight'],
    [/\/(Los_Angeles|Vancouver|Pacific)$/, -8, 'Pacific Standard', 'Pacific Daylight'],
    [/\/London$/, 0, 'Greenwich Mean', 'British Summer'],
    [
        /\/(Amsterdam|Berlin|Brussels|Copenhagen|Madrid|Oslo|Paris|Prague|Rome|Stockholm|Vienna|Warsaw|Zurich)$/,
        1,
        'Central European Standard',
        'Central European Summer',
    ],
    [/\/(Kolkata|Calcutta)$/, 5.5, 'India Standard'],
    [/\/Shanghai$/, 8, 'China Standard'],
    [/\/Tokyo$/, 9, 'Japan Standard'],
    [/\/Seoul$/, 9, 'Korean Standard'],
    [/\/(Sydney|Melbourne)$/, 10, 'Australian Eastern Standard', 'Australian Eastern Daylight'],
];

/**
 * Gives nothing where Node has a name that is not known here.
 * @param {import('./zones.js').Zone} zone @param {number} offset @param {string} style As `timeZoneName`.
 */
export function zoneName(zone, offset, style) {
    if (style.endsWith('Offset')) {
        return offsetName(offset, style);
    }
    if (zone.isUtc) {
        return { short: 'UTC', long: 'Coordinated Universal Time' }[style];
    }
    const [, hours = NaN, ...names] = NAMES.find(([zones]) => zones.test(zone.name)) ?? [];
    const name = names[offset / 3_600_000 - hours];
    if (style !== 'short') {
        return style === 'long' && name ? `${name} Time` : undefined;
    }
    // Only the zones of North America have abbreviations.
    return offset >= 0 ? offsetName(offset, style) : name && `${name.replace(/[a-z ]/g, '')}T`;
}

/** As `GMT+05:30`, or `GMT+2` in a short style. @param {number} offset @param {string} style */
export function offsetName(offset, style) {
    const text = offset === 0 ? '' : offsetText(offset);
    return `GMT${style.startsWith('long') ? text : text.replace(/(?<=[+-])0|:00/g, '')}`;
}
