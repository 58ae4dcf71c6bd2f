// Numbers as text, and small tools for lists.

const NONE = '\u2013';
const TIMES = '\u00d7';

function threeDigits(value) {
    return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

function scaled(value, units, digits) {
    let unit = 0;
    for (; unit < units.length - 1 && value >= 999.5; unit++) value /= 1000;
    return `${digits(value)} ${units[unit]}`.trim();
}

// For an axis: 2 and not 2.00.
const fewDigits = value => String(Number(value.toPrecision(4)));

function duration(ns, digits = threeDigits) {
    return ns > 0 ? scaled(ns, ['ns', '\u00b5s', 'ms', 's'], digits) : NONE;
}

function amount(value, unit, digits = threeDigits) {
    return scaled(value, ['', 'k', 'M', 'G', 'T', 'P', 'E'].map(prefix => prefix + unit), digits);
}

const ratio = value => value > 0 ? threeDigits(value) + TIMES : NONE;
const percent = share => `${(100 * share).toFixed(1)}%`;
const count = number => number.toLocaleString('en-US');
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const shortened = (text, most) => text.length > most ? text.slice(0, most - 1) + '\u2026' : text;

// A place on a logarithmic axis, where 0 lies as far from 1 as 2 does.
const logOf = size => size ? Math.sign(Number(size)) * Math.log(2 * Math.abs(Number(size))) : 0;

// Orders numbers, BigInts, strings, and lists of them.
function compare(a, b) {
    if (!Array.isArray(a)) return a < b ? -1 : a > b ? 1 : 0;
    for (let i = 0; i < a.length && i < b.length; i++) {
        const order = compare(a[i], b[i]);
        if (order) return order;
    }
    return a.length - b.length;
}

const distinct = values => [...new Set(values)].sort(compare);

// A Map from each key to its items, in the order first seen.
function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(item);
    }
    return groups;
}

function extent(values) {
    const least = values.reduce((a, b) => b < a ? b : a);
    return [least, values.reduce((a, b) => b > a ? b : a)];
}
