// Draws the tree, root at the top. The canvas covers only the window, and follows the scrolling.

/**
 * @typedef {object} Box
 * @property {TreeNode} node For a run of narrow frames, the widest of them.
 * @property {number} count How many frames it stands for.
 * @property {number} first The range of rows of them all.
 * @property {number} end
 * @property {number} value
 * @property {number} x
 * @property {number} width
 * @property {number} [hue] These two are found when it is first drawn.
 * @property {number[][]} [marked] The start and end of each highlighted run, in pixels.
 */

const LEVEL_HEIGHT = 18;
const LEAST_WIDTH = 1;
const LEAST_MARK_WIDTH = 3;

/**
 * @param {TreeNode} node
 * @param {number} x
 * @param {number} width
 * @returns {Box}
 */
function boxOf(node, x, width) {
  return { node, count: 1, first: node.first, end: node.end, value: node.value, x, width };
}

class Graph {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} room Its parent, which is as high as the whole graph.
   * @param {Tree} tree
   */
  constructor(canvas, room, tree) {
    this.canvas = canvas;
    this.room = room;
    this.tree = tree;
    this.zoomed = tree.root;
    /** @type {Box[][]} */
    this.levels = [];
    /** @type {?Matches} */
    this.matches = null;
    /** @type {?TreeNode} */
    this.cursor = null;
  }

  /**
   * @param {Tree} tree
   * @param {TreeNode} zoomed
   * @param {?Matches} matches
   */
  show(tree, zoomed, matches) {
    Object.assign(this, { tree, zoomed, matches });
    const width = this.room.clientWidth;
    this.levels = [];
    for (let node = /** @type {?TreeNode} */ (zoomed); node; node = node.parent)
      this.levels.push([boxOf(node, 0, width)]);
    this.levels.reverse();
    for (let level = this.levels[zoomed.level]; (level = this.levelBelow(level)).length;)
      this.levels.push(level);

    const height = this.levels.length * LEVEL_HEIGHT;
    this.room.style.height = `${height}px`;
    this.canvas.style.height = `${Math.min(height, window.innerHeight)}px`;
    this.draw();
  }

  /** @param {Box[]} parents */
  levelBelow(parents) {
    /** @type {Box[]} */
    const level = [];
    for (const parent of parents) {
      if (parent.count > 1 || parent.width < LEAST_WIDTH) continue;
      let x = parent.x;
      /** @type {?Box} */
      let run = null;
      for (const child of this.tree.childrenOf(parent.node)) {
        const width = (parent.width * child.value) / parent.value;
        if (run && width < LEAST_WIDTH) {
          run.count++;
          run.end = child.end;
          run.value += child.value;
          run.width += width;
          if (child.value > run.node.value) run.node = child;
        } else {
          level.push(boxOf(child, x, width));
          run = width < LEAST_WIDTH ? level[level.length - 1] : null;
        }
        x += width;
      }
    }
    return level;
  }

  /** How far the canvas has slid down its room. */
  slide() {
    return this.canvas.getBoundingClientRect().top - this.room.getBoundingClientRect().top;
  }

  /**
   * Says so if only one side of a diff has the box.
   * @param {Box} box
   */
  presenceOf(box) {
    if (!this.tree.profile.summary.isDifference || !box.value) return '';
    const byHue = this.tree.valuesByHue(box);
    if (byHue[Hue.unchanged] || (byHue[Hue.grown] && byHue[Hue.shrunk])) return '';
    return byHue[Hue.grown] ? '[new] ' : '[gone] ';
  }

  /** @param {Box} box */
  labelOf(box) {
    const { name } = box.node;
    return this.presenceOf(box) + (box.count > 1 ? `${humanCount(box.count)} narrow frames`
      : name === NO_NAME ? 'all' : this.tree.profile.summary.names[name]);
  }

  draw() {
    const context = freshContext(this.canvas);
    const slide = this.slide();
    const ink = themeValue('text');
    const characterWidth = context.measureText('m').width;
    const first = Math.floor(slide / LEVEL_HEIGHT);
    const end = Math.ceil((slide + this.canvas.clientHeight) / LEVEL_HEIGHT);
    for (let level = first; level < Math.min(end, this.levels.length); level++) {
      const y = level * LEVEL_HEIGHT - slide;
      for (const box of this.levels[level]) {
        this.fillBox(context, box, y);
        context.fillStyle = context.strokeStyle = ink;
        const columns = Math.floor((box.width - 6) / characterWidth);
        if (columns >= 3) {
          const label = shortened(this.labelOf(box), columns);
          context.fillText(label, box.x + 3, y + LEVEL_HEIGHT / 2, box.width - 6);
        }
        if (box.node === this.cursor)
          context.strokeRect(box.x + 0.5, y + 0.5, Math.max(box.width - 1.5, 1), LEVEL_HEIGHT - 2);
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} y
   */
  fillBox(context, box, y) {
    if (box.hue === undefined) box.hue = leadingHue(this.tree.valuesByHue(box));
    if (!box.marked) box.marked = this.markedRuns(box);
    const { name, level } = box.node;
    const kind = box.count > 1 ? Kind.library : this.tree.profile.kindOf(name);
    const width = box.width > 3 ? box.width - 1 : box.width;
    const isAside = level < this.zoomed.level || (this.matches && !box.marked.length);
    const { isDifference } = this.tree.profile.summary;
    const colour = isDifference ? differenceColour(this.tree.valuesByHue(box))
      : fillColour(box.hue, kind, ((name + 1) * 5) % 7 - 3);
    context.globalAlpha = isAside || this.matches ? 0.6 : 1;
    context.fillStyle = colour;
    context.fillRect(box.x, y, width, LEVEL_HEIGHT - 1);
    for (const [start, end] of box.marked) {
      const size = Math.max(Math.min(end, width) - start, LEAST_MARK_WIDTH);
      context.globalAlpha = 1;
      context.fillStyle = colour;
      context.fillRect(box.x + start, y, size, LEVEL_HEIGHT - 1);
      // In a diff the colour is the answer, so a match gets only a band.
      context.fillStyle = highlightColour();
      context.fillRect(box.x + start, y, size, isDifference ? 4 : LEVEL_HEIGHT - 1);
    }
    const bar = this.presenceOf(box) ? themeValue('text') : markColour(kind);
    if (bar) {
      context.fillStyle = bar;
      context.fillRect(box.x, y + LEVEL_HEIGHT - 3, width, 2);
    }
    context.globalAlpha = isAside ? 0.75 : 1;
  }

  /** @param {Box} box */
  markedRuns(box) {
    const { matches } = this;
    if (!matches || !box.value) return [];
    // A box that hides what is below it must speak for that too.
    const hidesMore = box.count > 1 || box.width < LEAST_WIDTH;
    if (!hidesMore && matches.names[box.node.name]) return [[0, box.width]];

    const least = hidesMore ? Match.byFrame : Match.whole;
    const { order, values } = this.tree;
    const runs = [];
    for (let at = box.first, x = 0; at < box.end; at++) {
      const start = x;
      x += (values[order[at]] * box.width) / box.value;
      if (matches.rows[order[at]] < least) continue;
      if (runs.length && start - runs[runs.length - 1][1] < 1) runs[runs.length - 1][1] = x;
      else runs.push([start, x]);
    }
    return runs;
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const { left, top } = this.room.getBoundingClientRect();
    const x = event.clientX - left;
    const level = this.levels[Math.floor((event.clientY - top) / LEVEL_HEIGHT)] || [];
    return level.find((box) => x >= box.x && x < box.x + Math.max(box.width, 1));
  }

  cursorBox() {
    const { cursor } = this;
    return cursor && (this.levels[cursor.level] || []).find((box) => box.node === cursor);
  }

  /**
   * The box that an arrow key leads to from the cursor, if there is one.
   * @param {string} key
   */
  neighbour(key) {
    const from = this.cursorBox();
    if (!from) return this.levels[this.zoomed.level][0];
    const { level, parent } = from.node;
    if (key === 'ArrowUp')
      return parent && this.levels[level - 1].find((box) => box.node === parent);
    if (key === 'ArrowDown') {
      const below = (this.levels[level + 1] || []).filter((box) => box.node.parent === from.node);
      return below.sort((a, b) => b.value - a.value)[0];
    }
    return this.levels[level][this.levels[level].indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
  }

  /**
   * Scrolls until a frame is clear of the total and the footer, with as many callees as fit.
   * @param {TreeNode} node
   */
  reveal(node, withCallees = true) {
    const isBelow = (/** @type {Box} */ box) => box.first >= node.first && box.end <= node.end;
    let end = node.level + 1;
    while (withCallees && end < this.levels.length && this.levels[end].some(isBelow)) end++;
    const { top } = this.room.getBoundingClientRect();
    const above = top + (node.level - 1) * LEVEL_HEIGHT - element('total').offsetHeight;
    const below = top + end * LEVEL_HEIGHT - element('footer').getBoundingClientRect().top;
    window.scrollBy(0, Math.min(above, Math.max(below + 4, 0)));
  }
}
