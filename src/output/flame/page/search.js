// What a search or a card matches, and the frames at which one can step through that.

/**
 * @typedef {object} Stop A frame with matches in or below it.
 * @property {number} row One of those.
 * @property {number} level
 * @property {number} value Of the matches.
 *
 * @typedef {{weight: number, interval: ?Interval, value: number}} Elsewhere
 */

/** How a row matches: one of its frames does, or all of it, as by its file. */
const Match = { byFrame: 1, whole: 2 };

/**
 * Plain text ignores case. What looks like a pattern is also tried as text, as "/tmp/" must be.
 * @param {string} query
 * @returns {{matches: (name: string) => boolean, problem: string}}
 */
function matcherFor(query) {
  const lower = query.toLowerCase();
  const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];
  if (!source) return { matches: (name) => name.toLowerCase().includes(lower), problem: '' };
  try {
    const pattern = new RegExp(source, flags);
    return { matches: (name) => pattern.test(name) || name.includes(query), problem: '' };
  } catch (error) {
    // Some browsers repeat the pattern before the cause.
    return { matches: (name) => name.includes(query), problem: String(error).replace(/.*: /, '') };
  }
}

class Matches {
  /**
   * @param {Tree} tree
   * @param {View} view With a card or a search.
   */
  constructor(tree, view) {
    const { profile } = tree;
    this.tree = tree;
    /** A 1 for each name that matches. */
    this.names = new Uint8Array(profile.summary.names.length);
    /** A Match or a 0 for each row. */
    this.rows = new Uint8Array(profile.rowCount);
    /** Why the search is no valid pattern, unless it matches as text. */
    this.problem = '';
    if (view.card === NONE) this.search(view.search);
    else for (const row of profile.summary.cards[view.card].rows) this.rows[row] = Match.whole;
    this.stops = this.findStops();
    this.elsewhere = this.findElsewhere(view);
  }

  /** @param {string} query */
  search(query) {
    const { profile, group } = this.tree;
    const { names, hasFiles, showsComm } = profile.summary;
    const { matches, problem } = matcherFor(query);
    names.forEach((name, index) => (this.names[index] = Number(matches(name))));
    const stacks = profile.stacksWith(this.names);
    const labelled = profile.rowsLabelled(matches);
    for (let row = 0; row < profile.rowCount; row++) {
      const has = (/** @type {number} */ field) => this.names[profile.field(row, field)];
      if (stacks[profile.stacks[row]] || (group !== NONE && has(group)))
        this.rows[row] = Match.byFrame;
      else if (labelled[row] || (hasFiles && has(Field.file)) || (showsComm && has(Field.comm)))
        this.rows[row] = Match.whole;
    }
    if (!this.rows.some(Boolean)) this.problem = problem;
  }

  /**
   * A row stops at its first frame that matches, or else at the one that made the call. Paths are
   * told apart by 53 bits of hash, which spares building the tree down to each.
   * @returns {Stop[]} The heaviest first.
   */
  findStops() {
    const { tree, rows, names } = this;
    const deepest = tree.view.isReversed ? 1 + Number(tree.hasHead) : Infinity;
    /** @type {Map<number, Stop>} */
    const stops = new Map();
    for (let row = 0; row < rows.length; row++) {
      if (!rows[row] || !tree.values[row]) continue;
      let [level, high, low] = [0, 0, 0];
      for (let name; (name = tree.nameBelow(row, level)) !== NO_NAME;) {
        high = Math.imul(high ^ (high >>> 15), 0x85ebca6b) + name + 1;
        low = Math.imul(low ^ (low >>> 13) ^ high, 0x9e3779b1);
        level++;
        if (rows[row] === Match.byFrame ? names[name] : level === deepest) break;
      }
      const key = (high >>> 0) * 2 ** 21 + (low >>> 11);
      const stop = stops.get(key) || { row, level, value: 0 };
      stops.set(key, stop);
      stop.value += tree.values[row];
    }
    return [...stops.values()].sort((a, b) => b.value - a.value);
  }

  /**
   * A view that shows matches to which this one gives no width: another weight, calls if possible.
   * Other times are tried only if nothing at all is shown.
   * @param {View} view
   * @returns {?Elsewhere}
   */
  findElsewhere(view) {
    const { profile, values } = this.tree;
    const { weights } = profile.summary;
    const isCalls = (/** @type {number} */ weight) => Number(weights[weight].measure === 'calls');
    const order = [view.weight, ...[...weights.keys()].sort((a, b) => isCalls(b) - isCalls(a))];
    for (const interval of this.stops.length ? [view.interval] : [view.interval, null]) {
      for (const weight of order) {
        let value = 0;
        for (let row = 0; row < values.length; row++)
          if (this.rows[row] && !values[row]) value += profile.weigh(row, weight, interval);
        if (value) return { weight, interval, value };
      }
    }
    return null;
  }

  /** @param {Stop} stop */
  nodeOf({ row, level }) {
    return this.tree.find(Array.from({ length: level }, (_, at) => this.tree.nameBelow(row, at)));
  }

  /** @param {number[]} path Of the zoomed frame. */
  countOutside(path) {
    return this.stops.filter(({ row, level }) => !this.tree.follows(row, path, level)).length;
  }
}
