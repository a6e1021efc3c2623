'use strict';
// Numbers as people read them, in the same forms as the report's.

/** @param {number[] | Float64Array} values */
function sumOf(values) {
  let sum = 0;
  for (const value of values) sum += value;
  return sum;
}

/** @param {number} count */
function humanCount(count) {
  return count.toLocaleString('en-US');
}

/**
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 */
function scaled(amount, step, units) {
  let unit = 0;
  for (; amount >= step - 0.5 && unit + 1 < units.length; unit++) amount /= step;
  return `${amount.toFixed(unit && amount < 99.95 ? 1 : 0)} ${units[unit]}`;
}

/** @param {number} nanoseconds */
function humanTime(nanoseconds) {
  return scaled(nanoseconds, 1000, ['ns', 'µs', 'ms', 's']);
}

/**
 * @param {Weight} weight
 * @param {number} amount
 */
function humanAmount({ measure, unit }, amount) {
  if (measure === 'time') return humanTime(amount);
  if (!['bytes', 'requested', 'disk'].includes(measure))
    return `${humanCount(amount)} ${amount === 1 ? unit.replace(/s$/, '') : unit}`;
  const size = scaled(amount, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']);
  if (measure === 'disk') return `${size} of disk`;
  return measure === 'bytes' ? size : `${size} requested`;
}

/**
 * Rounding never makes a part look like none or all.
 * @param {number} part
 * @param {number} whole
 */
function humanShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  if (part && percent < 0.1) return '<0.1%';
  return `${(part < whole ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
}

/**
 * A point in time, with enough decimals to tell it from one that is `step` away.
 * @param {number} nanoseconds
 * @param {number} step
 */
function humanMoment(nanoseconds, step) {
  const [size, unit] = step >= 1e6 ? [1e9, 's'] : step >= 1e3 ? [1e6, 'ms'] : [1e3, 'µs'];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return `${(nanoseconds / size).toFixed(decimals)} ${unit}`;
}
