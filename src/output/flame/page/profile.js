// The data that html.c writes into the page. A row is a stack with its thread and its file, and has
// a cell of weights for each bucket of time in which it was busy.

/**
 * @typedef {{first: number, last: number}} Interval Of buckets; both ends are included.
 *
 * @typedef {object} Weight In a diff there is one for each gate.
 * @property {string} name For people, as in "calls" or "sync calls".
 * @property {string} measure As --weight names it.
 * @property {string} unit
 * @property {{before: string, after: string, difference: string, outcome: string}} [gate]
 *
 * @typedef {object} Card A finding, or a change in a diff.
 * @property {string} kind
 * @property {Object<string, string>} lines By their classes in page.css, from the top.
 * @property {number} weight The index of the one that shows it best.
 * @property {number[]} rows
 * @property {Object<string, number>} own By measure: the part of its rows that it is about.
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {{verdict: string, summary: string, notes: {level: string, text: string}[]}} health
 * @property {string} selection The selectors and filters that the page was made with.
 * @property {string} footnote
 * @property {Weight[]} weights
 * @property {number} weight The index of the first view's.
 * @property {boolean} isDifference Then each stack has the weight of the side with more of it.
 * @property {boolean} hasFiles
 * @property {boolean} showsComm
 * @property {boolean} isByFile
 * @property {boolean} isReversed
 * @property {number} buckets A cell without a time is in the one after the last.
 * @property {number} firstBucket How many lie between the recording's start and the first.
 * @property {number} bucketTime
 * @property {string[]} names Sorted.
 * @property {string} nameKinds A digit for each name.
 * @property {Card[]} cards
 */

const Kind = { application: 0, library: 1, kernel: 2, jit: 3, group: 4 };
const HUE_NAMES = ['', 'reads', 'writes', 'copies', 'syncs', 'opens', 'metadata', 'faults',
  'unchanged', 'grew', 'shrank'];
const Hue = { unchanged: 8, grown: 9, shrunk: 10 };

/** Where a row's fields are, from its start. Its cells follow: a bucket, then each weight. */
const Field = { stack: 0, comm: 1, file: 2, hue: 3, cellCount: 4, cells: 5 };

/** @param {string} id */
function embeddedJson(id) {
  return JSON.parse(element(id).textContent || '');
}

/**
 * As write_number in html.c packs them.
 * @param {string} id
 */
function embeddedNumbers(id) {
  const text = new TextEncoder().encode(element(id).textContent || '');
  const numbers = new Float64Array(text.length);
  let count = 0;
  for (let at = 0, number = 0, scale = 1; at < text.length; at++) {
    const digit = text[at] - 63;
    number += (digit & 31) * scale;
    scale *= 32;
    if (digit >= 32) continue;
    numbers[count++] = number;
    number = 0;
    scale = 1;
  }
  return numbers.subarray(0, count);
}

class Profile {
  constructor() {
    /** @type {Summary} */
    this.summary = embeddedJson('summary-data');
    // Their count. Then for each: how many outer and inner frames it shares with the one before,
    // how many lie between, and those.
    const stacks = embeddedNumbers('stack-data');
    this.stackStarts = new Int32Array(stacks[0] + 1);
    for (let id = 0, at = 1; id < stacks[0]; id++, at += 3 + stacks[at + 2])
      this.stackStarts[id + 1] =
        this.stackStarts[id] + stacks[at] + stacks[at + 1] + stacks[at + 2];
    /** Indexes into the names, root first. */
    this.frames = new Int32Array(this.stackStarts[stacks[0]]);
    this.unpackStacks(stacks);

    /** The count of the rows, and then their fields. */
    this.fields = embeddedNumbers('row-data');
    this.rowCount = this.fields[0];
    this.cellSize = 1 + this.summary.weights.length;
    this.rowStarts = new Int32Array(this.rowCount + 1).fill(1);
    // These two are read for each frame that is drawn, so they get arrays of their own.
    this.hues = new Uint8Array(this.rowCount);
    this.stacks = new Int32Array(this.rowCount);
    for (let row = 0; row < this.rowCount; row++) {
      const cells = this.field(row, Field.cellCount);
      this.rowStarts[row + 1] = this.rowStarts[row] + Field.cells + cells * this.cellSize;
      this.hues[row] = this.field(row, Field.hue);
      this.stacks[row] = this.field(row, Field.stack);
    }
    /** @type {?{texts: string[], ofRows: Float64Array}} Read at the first search. */
    this.labels = null;
  }

  /** @param {Float64Array} stacks */
  unpackStacks(stacks) {
    const { frames, stackStarts } = this;
    for (let id = 0, at = 1; id < stacks[0]; id++) {
      const outer = stacks[at++];
      const inner = stacks[at++];
      const between = stacks[at++];
      const start = stackStarts[id];
      let to = start;
      for (let i = 0; i < outer; i++) frames[to++] = frames[stackStarts[id - 1] + i];
      for (let i = 0; i < between; i++) frames[to++] = stacks[at++];
      for (let i = inner; i > 0; i--) frames[to++] = frames[start - i];
    }
  }

  /**
   * @param {number} row
   * @param {number} field
   */
  field(row, field) {
    return this.fields[this.rowStarts[row] + field];
  }

  /** @param {number} name */
  kindOf(name) {
    return name < 0 ? Kind.group : Number(this.summary.nameKinds[name]);
  }

  /**
   * @param {number} row
   * @param {number} weight Its index.
   * @param {?Interval} interval
   */
  weigh(row, weight, interval) {
    const { fields } = this;
    let sum = 0;
    for (let at = this.rowStarts[row] + Field.cells; at < this.rowStarts[row + 1];
      at += this.cellSize) {
      if (!interval || (fields[at] >= interval.first && fields[at] <= interval.last))
        sum += fields[at + 1 + weight];
    }
    return sum;
  }

  /**
   * Sums over time: one for each hue of each bucket.
   * @param {number} weight
   * @param {(row: number) => boolean} isWanted
   */
  overTime(weight, isWanted) {
    const { fields } = this;
    const sums = new Float64Array((this.summary.buckets + 1) * HUE_NAMES.length);
    for (let row = 0; row < this.rowCount; row++) {
      if (!isWanted(row)) continue;
      const hue = this.hues[row];
      for (let at = this.rowStarts[row] + Field.cells; at < this.rowStarts[row + 1];
        at += this.cellSize)
        sums[fields[at] * HUE_NAMES.length + hue] += fields[at + 1 + weight];
    }
    return sums;
  }

  /**
   * A 1 for each stack that has one of the names.
   * @param {Uint8Array} names A 1 for each name that is wanted.
   */
  stacksWith(names) {
    const stacks = new Uint8Array(this.stackStarts.length);
    for (let id = 0; id + 1 < stacks.length; id++)
      for (let at = this.stackStarts[id]; at < this.stackStarts[id + 1] && !stacks[id]; at++)
        stacks[id] = names[this.frames[at]];
    return stacks;
  }

  /** Labels are such as a row's site. A row's are numbered from 1, and a 0 ends them. */
  readLabels() {
    return (this.labels = this.labels ||
      { texts: embeddedJson('label-data'), ofRows: embeddedNumbers('row-label-data') });
  }

  /**
   * A 1 for each row that has a label which matches.
   * @param {(text: string) => boolean} matches
   */
  rowsLabelled(matches) {
    const { texts, ofRows } = this.readLabels();
    const isWanted = texts.map(matches);
    const rows = new Uint8Array(this.rowCount);
    let row = 0;
    for (const number of ofRows) {
      if (number) rows[row] |= Number(isWanted[number - 1]);
      else row++;
    }
    return rows;
  }
}
