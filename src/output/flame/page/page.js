// Keeps the page in step with its view, and turns what the user does into new views.

/** A match is zoomed to until it has this part of the width, and room for this much of its name. */
const LEAST_MATCH_SHARE = 1 / 8;
const READABLE_COLUMNS = 40;

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    const summary = (this.summary = profile.summary);
    this.search = /** @type {HTMLInputElement} */ (element('search'));
    this.view = viewOf(currentAddress(), summary);
    this.tree = new Tree(profile, this.view);
    /** @type {?Matches} */
    this.matches = null;
    /** @type {?MouseEvent} Where the tooltip is shown. */
    this.pointer = null;

    this.steps = new Steps((isLink) => this.follow(isLink));
    this.heading = new Heading(summary, (changes) => this.change(changes), (card) =>
      this.toggleCard(card));
    this.graph = new Graph(canvasElement('graph'), element('graph-room'), this.tree);
    this.strip = new Strip(canvasElement('strip'), summary, (interval) =>
      this.show(this.changed({ interval })), () => this.record());
    this.listen();
    this.follow(true);
  }

  /**
   * Shows the address's view. On Back and Forward, the browser restores the scrolling itself.
   * @param {boolean} isLink
   */
  follow(isLink) {
    this.graph.cursor = null;
    this.show(viewOf(currentAddress(), this.summary));
    const target = this.graph.cursor || this.graph.zoomed;
    if (isLink && target.parent) this.graph.reveal(target);
  }

  listen() {
    const { canvas } = this.graph;
    canvas.addEventListener('mousemove', (event) => this.point(this.graph.boxAt(event), event));
    canvas.addEventListener('mouseleave', () => this.pointer && this.point(null));
    canvas.addEventListener('click', (event) => {
      const box = this.graph.boxAt(event);
      if (box) this.zoom(box.node);
    });
    canvas.addEventListener('keydown', (event) => this.takeGraphKey(event));
    document.addEventListener('keydown', (event) => this.takeKey(event));
    this.search.addEventListener('input', () => {
      this.show(this.changed({ search: this.search.value, card: NONE }));
      this.record('typing');
    });
    element('previous').addEventListener('click', () => this.step(-1));
    element('next').addEventListener('click', () => this.step(1));
    element('elsewhere').addEventListener('click', () => this.step(1, true));
    element('reset').addEventListener('click', () => {
      this.graph.cursor = null;
      this.change(viewOf('', this.summary));
      window.scrollTo(0, 0);
    });
    element('theme').addEventListener('click', () => {
      document.documentElement.classList.toggle('dark');
      this.draw();
    });
    window.addEventListener('resize', () => this.draw());
    window.addEventListener('scroll', () => {
      this.graph.draw();
      if (this.pointer) this.point(this.graph.boxAt(this.pointer), this.pointer);
    });
  }

  /** @param {KeyboardEvent} event */
  takeGraphKey(event) {
    if (event.key === 'Enter' && this.graph.cursor) this.zoom(this.graph.cursor);
    if (!event.key.startsWith('Arrow') || event.altKey) return;
    event.preventDefault();
    const box = this.graph.neighbour(event.key);
    if (!box) return;
    this.point(box);
    this.graph.reveal(box.node, false);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const isInSearch = event.target === this.search;
    if (event.isComposing) return;
    if (event.key === '/' && !isInSearch) this.search.select();
    else if (event.key === 'Enter' && isInSearch) this.step(event.shiftKey ? -1 : 1);
    else if (event.key === 'Escape') this.steps.back();
    else return;
    event.preventDefault();
  }

  /**
   * The view after some changes, without the zoom or the match if those leave it no meaning.
   * @param {Partial<View>} changes
   * @returns {View}
   */
  changed(changes) {
    const view = { ...this.view, ...changes };
    const zoom = differ(view, this.view, 'isByFile', 'isReversed') ? [] : view.zoom;
    const match = differ(view, this.view, ...KEYS_OF_TREE, 'search', 'card') ? NONE : view.match;
    return { ...view, zoom, match, ...changes };
  }

  /** @param {Partial<View>} changes */
  change(changes) {
    this.show(this.changed(changes));
    this.record();
  }

  /** Makes the view that is shown a step of the history. */
  record(run = '') {
    this.steps.add(addressOf(this.view, this.summary), run);
  }

  /** @param {TreeNode} node */
  zoom(node) {
    this.change({ zoom: pathOf(node), match: NONE });
    this.graph.reveal(node);
  }

  /** @param {number} card */
  toggleCard(card) {
    if (card === this.view.card) return this.change({ card: NONE });
    const { weight } = this.summary.cards[card];
    this.show(this.changed({ card, weight, search: '', zoom: [], interval: null }));
    this.step(1);
  }

  /**
   * Goes to the next or the previous match; if this view has none, in one that does.
   * @param {number} direction
   * @param {boolean} leavesView Even if it has some.
   */
  step(direction, leavesView = false) {
    if (this.matches && this.matches.elsewhere && (leavesView || !this.matches.stops.length)) {
      const { weight, interval } = this.matches.elsewhere;
      this.show(this.changed({ weight, interval }));
    }
    if (!this.matches || !this.matches.stops.length) return this.record();
    const { stops } = this.matches;
    const from = this.view.match === NONE && direction < 0 ? 0 : this.view.match;
    const match = (from + direction + stops.length) % stops.length;
    const node = this.matches.nodeOf(stops[match]);
    const columns = Math.min(this.graph.labelOf(boxOf(node, 0, 0)).length, READABLE_COLUMNS) + 1;
    const share = (columns * COLUMN_WIDTH) / this.graph.room.clientWidth;
    const widest = this.matches.valueIn(node) / Math.max(share, LEAST_MATCH_SHARE);
    let zoomed = node;
    while (zoomed.parent && zoomed !== this.graph.zoomed && zoomed.parent.value <= widest)
      zoomed = zoomed.parent;
    this.show(this.changed({ match, zoom: pathOf(zoomed) }));
    this.record(`matches of ${this.view.card} under ${this.view.weight}`);
    this.graph.reveal(node);
  }

  /** @param {View} view */
  show(view) {
    if (differ(view, this.view, ...KEYS_OF_TREE)) {
      this.tree = new Tree(this.profile, view);
      this.graph.cursor = null;
    }
    if (!this.matches || differ(view, this.view, ...KEYS_OF_TREE, 'search', 'card'))
      this.matches = view.search || view.card !== NONE ? new Matches(this.tree, view) : null;
    const stop = this.matches && this.matches.stops[view.match];
    if (this.matches && stop) this.graph.cursor = this.matches.nodeOf(stop);
    this.view = stop ? view : { ...view, match: NONE };
    if (this.search.value !== view.search) this.search.value = view.search;
    this.draw();
  }

  draw() {
    const { tree, view, matches } = this;
    const zoomed = tree.find(view.zoom);
    this.heading.show(view);
    element('reset').toggleAttribute('disabled', !addressOf(view, this.summary));
    showTotal(tree, view, zoomed);
    showMatches(matches, view, zoomed);
    showLegend(tree);
    this.graph.show(tree, zoomed, matches);
    this.strip.show(tree, pathOf(zoomed), view.interval);
    this.point(this.graph.cursorBox());
  }

  /**
   * Moves the cursor to a box, or takes it away.
   * @param {?Box | undefined} box
   * @param {MouseEvent} [pointer] Where to show a tooltip.
   */
  point(box, pointer) {
    const node = box ? box.node : null;
    const isNew = node !== this.graph.cursor;
    if (isNew) {
      this.graph.cursor = node;
      this.graph.draw();
    }
    showDetails(this.graph, box);
    if (box && pointer && (isNew || element('tooltip').hidden)) fillTooltip(this.graph, box);
    this.pointer = pointer || null;
    element('tooltip').hidden = !box || !pointer;
    if (pointer) placeTooltip(pointer);
  }
}

if (matchMedia('(prefers-color-scheme: dark)').matches)
  document.documentElement.classList.add('dark');
new Page(new Profile());
