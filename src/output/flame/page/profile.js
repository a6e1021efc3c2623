// The data that html.c writes into the page. A row is a stack with its thread and its file, and has
// a cell of weights for each bucket of time in which it was busy.

/**
 * @typedef {{name: string, label: string}} Weight
 * @typedef {{first: number, last: number}} Interval Of buckets; both ends are included.
 *
 * @typedef {object} Finding
 * @property {string} title
 * @property {string} site
 * @property {string} evidence
 * @property {string} fix
 * @property {?number} cost_ns
 * @property {string} weight
 * @property {number[]} rows
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {{verdict: string, summary: string, notes: {level: string, text: string}[]}} health
 * @property {Weight[]} weights
 * @property {string} weight
 * @property {boolean} isDifference Then each stack has the weight of the side with more of it.
 * @property {boolean} hasFiles
 * @property {boolean} showsComm
 * @property {boolean} isByFile
 * @property {boolean} isReversed
 * @property {number} buckets A cell without a time is in the one after the last.
 * @property {number} bucketTime
 * @property {string[]} names Sorted.
 * @property {string} nameKinds A digit for each name.
 * @property {Finding[]} findings
 */

const Kind = { application: 0, library: 1, kernel: 2, jit: 3, group: 4 };
const HUE_NAMES = ['', 'reads', 'writes', 'copies', 'syncs', 'opens', 'metadata', 'faults',
  'unchanged', 'grew', 'shrank'];
const Hue = { unchanged: 8, grown: 9, shrunk: 10 };

/** Where a row's fields are, from its start. Its cells follow: a bucket, then each weight. */
const Field = { stack: 0, comm: 1, file: 2, hue: 3, cellCount: 4, cells: 5 };

class Profile {
  /**
   * @param {Summary} summary
   * @param {number[]} stacks Their count. Then for each: how many outer and inner frames it shares
   *     with the one before, how many lie between, and those.
   * @param {number[]} rows Their count, and then their fields.
   */
  constructor(summary, stacks, rows) {
    this.summary = summary;
    this.stackStarts = new Int32Array(stacks[0] + 1);
    for (let id = 0, at = 1; id < stacks[0]; id++, at += 3 + stacks[at + 2])
      this.stackStarts[id + 1] =
        this.stackStarts[id] + stacks[at] + stacks[at + 1] + stacks[at + 2];
    /** Indexes into the names, root first. */
    this.frames = new Int32Array(this.stackStarts[stacks[0]]);
    this.unpackStacks(stacks);

    this.fields = rows;
    this.rowCount = rows[0];
    this.cellSize = 1 + summary.weights.length;
    this.rowStarts = new Int32Array(this.rowCount + 1).fill(1);
    for (let row = 0; row < this.rowCount; row++) {
      const cells = this.field(row, Field.cellCount);
      this.rowStarts[row + 1] = this.rowStarts[row] + Field.cells + cells * this.cellSize;
    }
    this.hues = new Uint8Array(this.rowCount).map((_, row) => this.field(row, Field.hue));
  }

  /** @param {number[]} stacks */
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
   * A 1 for each row that has one of the names.
   * @param {Uint8Array} names A 1 for each name that is wanted.
   * @param {number} group The field that is shown beside the stack, or -1.
   */
  rowsWith(names, group) {
    const stacks = new Uint8Array(this.stackStarts.length);
    for (let id = 0; id + 1 < stacks.length; id++)
      for (let at = this.stackStarts[id]; at < this.stackStarts[id + 1] && !stacks[id]; at++)
        stacks[id] = names[this.frames[at]];
    return new Uint8Array(this.rowCount).map((_, row) =>
      stacks[this.field(row, Field.stack)] | (group < 0 ? 0 : names[this.field(row, group)]));
  }
}
