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
 * Text ignores case. What is between slashes is a pattern, unless it is part of a path, as "/tmp/".
 * @param {string} query
 * @param {string[]} texts All that is searched.
 * @returns {(text: string) => boolean}
 * @throws {SyntaxError} If the pattern is invalid.
 */
function matcherFor(query, texts) {
  const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];
  if (source && !texts.some((text) => text.includes(query))) {
    const pattern = new RegExp(source, flags);
    return (text) => pattern.test(text);
  }
  const lower = query.toLowerCase();
  return (text) => text.toLowerCase().includes(lower);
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
    /** Why the search is no valid pattern. */
    this.problem = '';
    if (view.card === NONE) this.search(view.search.trim() || view.search);
    else for (const row of profile.summary.cards[view.card].rows) this.rows[row] = Match.whole;
    this.stops = this.findStops();
    this.elsewhere = this.findElsewhere(view);
  }

  /** @param {string} query */
  search(query) {
    const { profile, group } = this.tree;
    const { names, hasFiles, showsComm } = profile.summary;
    /** @type {(text: string) => boolean} */
    let matches;
    try {
      matches = matcherFor(query, names.concat(profile.readLabels().texts));
    } catch (error) {
      // Some browsers repeat the pattern before the cause.
      this.problem = String(error).replace(/.*: /, '');
      return;
    }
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
   * A view that shows matches to which this one gives no width: calls, or the next weight or
   * gate that does. Other times are tried only if nothing at all is shown.
   * @param {View} view
   * @returns {?Elsewhere}
   */
  findElsewhere(view) {
    const { profile, values } = this.tree;
    const { weights } = profile.summary;
    const inTurn = weights.map((_, at) => (view.weight + at) % weights.length);
    const calls = weights.findIndex(({ measure, gate }) => measure === 'calls' && !gate);
    const order = calls === NONE ? inTurn : [view.weight, calls, ...inTurn];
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

  /** @param {TreeNode} node */
  valueIn(node) {
    return sumOf(this.tree.markedByHue(node, this.rows));
  }

  /**
   * With callees first, many stacks share the frame of a call. This goes on from there, along the
   * heaviest matches, until they fill half of a frame, or as much as they ever do.
   * @param {Stop} stop
   */
  nodeOf({ row, level }) {
    const { tree } = this;
    const shareIn = (/** @type {TreeNode} */ node) => this.valueIn(node) / node.value;
    let best = tree.find(Array.from({ length: level }, (_, at) => tree.nameBelow(row, at)));
    for (let node = best; shareIn(best) < 1 / 2 && tree.childrenOf(node).length;) {
      node = tree.childrenOf(node).reduce((a, b) => (this.valueIn(b) > this.valueIn(a) ? b : a));
      if (shareIn(node) > shareIn(best)) best = node;
    }
    return best;
  }

  /** @param {number[]} path Of the zoomed frame. */
  countOutside(path) {
    return this.stops.filter(({ row, level }) => !this.tree.follows(row, path, level)).length;
  }
}
