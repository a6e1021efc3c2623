// One view of the profile as a tree. A node is a range of rows, and is split only when it is wide
// enough to be drawn, so the cost follows what is on the screen.

/**
 * @typedef {object} TreeNode
 * @property {number} name Its index, or NO_NAME for the root.
 * @property {number} level
 * @property {?TreeNode} parent
 * @property {?TreeNode[]} children Null until they are asked for.
 * @property {number} first Its range in `order`, with the end excluded.
 * @property {number} end
 * @property {number} value
 */

const NO_NAME = -1;

/**
 * @param {number} name
 * @param {?TreeNode} parent
 * @param {number} first
 * @param {number} end
 * @returns {TreeNode}
 */
function newNode(name, parent, first, end) {
  const level = parent ? parent.level + 1 : 0;
  return { name, level, parent, children: null, first, end, value: 0 };
}

class Tree {
  /**
   * @param {Profile} profile
   * @param {View} view
   */
  constructor(profile, view) {
    this.profile = profile;
    this.view = view;
    const { showsComm, names, weights } = profile.summary;
    this.weight = weights[view.weight];
    /** The field that is shown beside the stack, or NONE. */
    this.group = view.isByFile ? Field.file : showsComm ? Field.comm : NONE;
    this.hasHead = view.isByFile || (showsComm && !view.isReversed);

    this.values = new Float64Array(profile.rowCount);
    this.order = new Int32Array(profile.rowCount);
    /** @type {TreeNode} */
    this.root = newNode(NO_NAME, null, 0, 0);
    for (let row = 0; row < profile.rowCount; row++) {
      this.values[row] = profile.weigh(row, view.weight, view.interval);
      this.root.value += this.values[row];
      if (this.values[row]) this.order[this.root.end++] = row;
    }

    /** @type {Map<number, number[]>} */
    this.hueSums = new Map();
    this.overTime = profile.overTime(view.weight, () => true);

    // Room for splitting. The counts are by name, and are all 0 between splits.
    this.counts = new Int32Array(names.length + 1);
    this.keys = new Int32Array(profile.rowCount);
    this.moved = new Int32Array(profile.rowCount);
  }

  /**
   * The name below a level in a row's path, or NO_NAME after its end.
   * @param {number} row
   * @param {number} level
   */
  nameBelow(row, level) {
    const { profile } = this;
    if (this.hasHead && level === 0) return profile.field(row, this.group);
    const depth = this.hasHead ? level - 1 : level;
    const stack = profile.stacks[row];
    const start = profile.stackStarts[stack];
    const size = profile.stackStarts[stack + 1] - start;
    if (depth < size)
      return profile.frames[start + (this.view.isReversed ? size - 1 - depth : depth)];
    const isTail = depth === size && !this.hasHead && this.group !== NONE;
    return isTail ? profile.field(row, this.group) : NO_NAME;
  }

  /**
   * Whether a row's path begins as this one does, down to a level.
   * @param {number} row
   * @param {number[]} path
   */
  follows(row, path, deepest = path.length) {
    let level = Math.min(deepest, path.length);
    while (level && this.nameBelow(row, level - 1) === path[level - 1]) level--;
    return level === 0;
  }

  /** @param {TreeNode} node */
  childrenOf(node) {
    if (node.children) return node.children;
    const { order, counts, keys, moved } = this;
    // The rows that end here go last, as they are drawn.
    const ended = counts.length - 1;
    const present = [];
    for (let at = node.first; at < node.end; at++) {
      const name = this.nameBelow(order[at], node.level);
      keys[at] = name === NO_NAME ? ended : name;
      if (counts[keys[at]]++ === 0) present.push(keys[at]);
    }

    /** @type {TreeNode[]} */
    const children = [];
    let first = node.first;
    for (const key of Int32Array.from(present).sort()) {
      const end = first + counts[key];
      if (key !== ended) children.push(newNode(key, node, first, end));
      counts[key] = first;
      first = end;
    }
    if (present.length > 1) {
      for (let at = node.first; at < node.end; at++) moved[counts[keys[at]]++] = order[at];
      order.set(moved.subarray(node.first, node.end), node.first);
    }
    for (const key of present) counts[key] = 0;

    for (const child of children)
      for (let at = child.first; at < child.end; at++) child.value += this.values[order[at]];
    node.children = children;
    return children;
  }

  /**
   * The weight of those rows in a range that have other than 0 in `marks`.
   * @param {{first: number, end: number}} range
   * @param {Uint8Array} marks
   */
  markedByHue({ first, end }, marks) {
    const { order, values, profile } = this;
    const sums = HUE_NAMES.map(() => 0);
    for (let at = first; at < end; at++)
      if (marks[order[at]]) sums[profile.hues[order[at]]] += values[order[at]];
    return sums;
  }

  /** @param {{first: number, end: number}} range */
  valuesByHue({ first, end }) {
    // Splitting a range keeps its rows in it, so the sums hold for good.
    const key = first * (this.order.length + 1) + end;
    let sums = this.hueSums.get(key);
    if (!sums) {
      const { order, values, profile } = this;
      this.hueSums.set(key, (sums = HUE_NAMES.map(() => 0)));
      for (let at = first; at < end; at++) sums[profile.hues[order[at]]] += values[order[at]];
    }
    return sums;
  }

  /**
   * The node at the end of a path, or as far along it as this tree goes.
   * @param {number[]} path Names, from below the root.
   */
  find(path) {
    let node = this.root;
    for (const name of path) {
      const child = this.childrenOf(node).find((each) => each.name === name);
      if (!child) break;
      node = child;
    }
    return node;
  }
}

/** @param {TreeNode} node */
function pathOf(node) {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.push(at.name);
  return path.reverse();
}
