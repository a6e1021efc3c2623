// The page's state, and the controls that change it.

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function canvasElement(id) {
  return /** @type {HTMLCanvasElement} */ (element(id));
}

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 * @param {string} text
 * @param {string} className
 */
function append(parent, tag, text = '', className = '') {
  const child = Object.assign(document.createElement(tag), { textContent: text, className });
  return parent.appendChild(child);
}

/**
 * Plain text ignores case. A pattern that is still being typed matches nothing.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function matcherFor(query) {
  const lower = query.toLowerCase();
  const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];
  if (!source) return (name) => name.toLowerCase().includes(lower);
  try {
    const pattern = new RegExp(source, flags);
    return (name) => pattern.test(name) || name.includes(query);
  } catch (error) {
    return (name) => name.includes(query);
  }
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    const summary = (this.summary = profile.summary);
    this.search = /** @type {HTMLInputElement} */ (element('search'));

    /** @type {View} */
    this.view = {
      weight: this.weightNamed(summary.weight),
      isByFile: summary.isByFile,
      isReversed: summary.isReversed,
      interval: null,
    };
    /** @type {number[]} It outlives a view in which the zoomed frame has no weight. */
    this.zoomPath = [];
    /** @type {?Finding} */
    this.finding = null;
    /** @type {{button: HTMLElement, isPressed: () => boolean}[]} */
    this.toggles = [];

    this.tree = new Tree(profile, this.view);
    this.graph = new Graph(canvasElement('graph'), element('graph-room'), this.tree);
    this.strip = new Strip(canvasElement('strip'), summary, (interval) =>
      this.change({ interval }));
    this.addHeading();
    this.addChoices();
    this.listen();
    this.refresh();
  }

  /** @param {string} name */
  weightNamed(name) {
    return this.summary.weights.findIndex((weight) => weight.name === name);
  }

  /** @param {number} value */
  amount(value) {
    return humanAmount(this.summary.weights[this.view.weight], value);
  }

  /**
   * @param {number[]} byHue
   * @param {boolean} withShare
   */
  describe(byHue, withShare = true) {
    const value = byHue.reduce((sum, each) => sum + each);
    const share = humanShare(value, this.tree.root.value);
    if (!this.summary.isDifference) return this.amount(value) + (withShare ? ` (${share})` : '');
    const [before, after] = [value - byHue[Hue.grown], value - byHue[Hue.shrunk]];
    const change = `${after < before ? '-' : '+'}${this.amount(Math.abs(after - before))}`;
    return `${this.amount(before)} before, ${this.amount(after)} after (${change})`;
  }

  addHeading() {
    const { title, health, findings, buckets } = this.summary;
    document.title = element('title').textContent = element('title').title = title;
    Object.assign(element('health'), { textContent: health.summary, className: health.verdict });
    for (const note of health.notes) append(element('notes'), 'li', note.text, note.level);
    element('strip').hidden = buckets < 2;
    element('findings').hidden = !findings.length;
    for (const finding of findings) {
      const card = this.addToggle('findings', '', () => this.finding === finding, () =>
        this.toggleFinding(finding));
      const cost = finding.cost_ns === null ? '' : ` (${humanTime(finding.cost_ns)})`;
      append(card, 'span', finding.title + cost, 'title');
      append(card, 'span', finding.site, 'site');
      append(card, 'span', finding.evidence, 'evidence');
      append(card, 'span', `Fix: ${finding.fix}`, 'fix');
    }
  }

  /**
   * @param {string} parentId
   * @param {string} label
   * @param {() => boolean} isPressed
   * @param {() => void} onClick
   */
  addToggle(parentId, label, isPressed, onClick) {
    const button = append(element(parentId), 'button', label);
    button.addEventListener('click', onClick);
    this.toggles.push({ button, isPressed });
    return button;
  }

  addChoices() {
    /** @type {(id: string, key: keyof View, options: [string, number | boolean][]) => void} */
    const addChoice = (id, key, options) => {
      element(id).hidden = options.length < 2;
      for (const [label, value] of options)
        this.addToggle(id, label, () => this.view[key] === value, () =>
          this.change({ [key]: value }));
    };
    const { weights, hasFiles } = this.summary;
    addChoice('weights', 'weight', weights.map((weight, index) => [weight.label, index]));
    addChoice('grouping', 'isByFile', hasFiles ? [['by stack', false], ['by file', true]] : []);
    addChoice('direction', 'isReversed', [['callers first', false], ['callees first', true]]);
  }

  listen() {
    const { canvas } = this.graph;
    canvas.addEventListener('mousemove', (event) => this.point(this.graph.boxAt(event), event));
    canvas.addEventListener('mouseleave', () => this.point(null));
    canvas.addEventListener('click', (event) => {
      const box = this.graph.boxAt(event);
      if (box) this.zoom(box.node);
    });
    canvas.addEventListener('keydown', (event) => this.takeGraphKey(event));
    document.addEventListener('keydown', (event) => this.takeKey(event));
    this.search.addEventListener('input', () => {
      this.finding = null;
      this.refresh();
    });
    element('reset').addEventListener('click', () => this.reset());
    element('theme').addEventListener('click', () => {
      document.documentElement.classList.toggle('dark');
      this.refresh();
    });
    window.addEventListener('resize', () => this.refresh());
    window.addEventListener('scroll', () => this.graph.draw());
  }

  /** @param {KeyboardEvent} event */
  takeGraphKey(event) {
    if (event.key === 'Enter' && this.graph.cursor) this.zoom(this.graph.cursor);
    if (!event.key.startsWith('Arrow') || event.altKey) return;
    event.preventDefault();
    const box = this.graph.neighbour(event.key);
    if (!box) return;
    this.point(box);
    this.graph.scrollTo(box.node.level);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (event.key === '/' && event.target !== this.search) {
      event.preventDefault();
      this.search.select();
    } else if (event.key === 'Enter' && event.target === this.search) {
      this.graph.canvas.focus({ preventScroll: true });
    } else if (event.key === 'Escape' && event.target !== this.search) {
      if (this.zoomPath.length) this.zoom(this.tree.root);
      else this.reset();
    }
  }

  /** @param {Partial<View>} changes */
  change(changes) {
    const view = { ...this.view, ...changes };
    if (JSON.stringify(view) !== JSON.stringify(this.view)) {
      if (view.isByFile !== this.view.isByFile || view.isReversed !== this.view.isReversed)
        this.zoomPath = [];
      this.view = view;
      this.tree = new Tree(this.profile, view);
      this.graph.cursor = null;
    }
    this.refresh();
  }

  /** @param {TreeNode} node */
  zoom(node) {
    this.zoomPath = pathOf(node);
    this.refresh();
    this.graph.scrollTo(node.level);
  }

  reset() {
    this.zoomPath = [];
    this.finding = null;
    this.search.value = '';
    this.change({ interval: null });
  }

  /** @param {Finding} finding */
  toggleFinding(finding) {
    this.finding = this.finding === finding ? null : finding;
    if (!this.finding) return this.refresh();
    this.search.value = '';
    this.zoomPath = [];
    // A sync has no bytes, so in that weight there would be nothing to see.
    const weight = [finding.weight, 'calls'].map((name) => this.weightNamed(name));
    this.change({ weight: weight[0] >= 0 ? weight[0] : weight[1], interval: null });
  }

  /** @returns {?Marks} */
  marks() {
    if (this.finding) {
      const rows = new Uint8Array(this.profile.rowCount);
      for (const row of this.finding.rows) rows[row] = 1;
      return { rows, names: null };
    }
    if (!this.search.value) return null;
    const matches = matcherFor(this.search.value);
    const names = Uint8Array.from(this.summary.names, (name) => Number(matches(name)));
    return { rows: this.profile.rowsWith(names, this.tree.group), names };
  }

  refresh() {
    const { tree, view } = this;
    const zoomed = tree.find(this.zoomPath);
    const marks = this.marks();
    for (const { button, isPressed } of this.toggles)
      button.setAttribute('aria-pressed', String(isPressed()));
    element('reset').toggleAttribute('disabled', !marks && !view.interval && !this.zoomPath.length);
    element('matched').textContent =
      marks ? `Matched: ${this.describe(tree.markedByHue(tree.root, marks.rows))}` : '';
    element('total').textContent = `Total: ${this.describe(tree.valuesByHue(tree.root), false)}` +
      (zoomed.level ? `; zoomed to ${this.describe(tree.valuesByHue(zoomed))}` : '');
    element('interval').textContent = view.interval ? this.strip.describe(view.interval)
      : this.strip.canvas.hidden ? '' : 'Drag over the strip to select a time';
    this.showLegend();
    this.graph.show(tree, zoomed, marks);
    this.drawStrip(pathOf(zoomed));
    this.point(this.graph.cursorBox());
  }

  /** @param {number[]} path */
  drawStrip(path) {
    if (this.strip.canvas.hidden) return;
    const { tree } = this;
    const all = tree.overTime;
    const zoomed = !path.length ? all : this.profile.overTime(this.view.weight, (row) => {
      let level = path.length;
      while (level && tree.nameBelow(row, level - 1) === path[level - 1]) level--;
      return level === 0;
    });
    this.strip.draw(all, zoomed, this.view.interval);
  }

  showLegend() {
    const legend = element('legend');
    /** @type {(label: string, background: string) => void} */
    const add = (label, background) => {
      const entry = append(legend, 'span');
      append(entry, 'i').style.background = background;
      entry.append(label);
    };
    legend.textContent = '';
    this.tree.valuesByHue(this.tree.root).forEach((value, hue) => {
      if (value && hue) add(HUE_NAMES[hue], fillColour(hue));
    });
    if (this.summary.isDifference) return;
    if (legend.childElementCount > 1) add('mixed', fillColour(MIXED_HUE));
    for (const kind of [Kind.kernel, Kind.jit]) {
      if (this.summary.nameKinds.includes(String(kind))) {
        const bar = `linear-gradient(${fillColour(MIXED_HUE)} 70%, ${markColour(kind)} 70%)`;
        add(kind === Kind.jit ? 'JIT' : 'kernel', bar);
      }
    }
    append(legend, 'span', 'pale: libc and runtimes');
  }

  /**
   * Moves the cursor to a box, or takes it away.
   * @param {?Box | undefined} box
   * @param {MouseEvent} [event] Where to show a tooltip.
   */
  point(box, event) {
    const node = box ? box.node : null;
    const tooltip = element('tooltip');
    const isNew = node !== this.graph.cursor;
    if (isNew) {
      this.graph.cursor = node;
      this.graph.draw();
    }
    element('details').textContent =
      box ? `${this.graph.labelOf(box)}: ${this.describe(this.tree.valuesByHue(box))}` : '';
    if (box && event && (isNew || tooltip.hidden)) this.fillTooltip(box);
    tooltip.hidden = !box || !event;
    if (!event) return;
    const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
    const fitsBelow = event.clientY + tooltip.offsetHeight + 56 < window.innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, room))}px`;
    tooltip.style.top = `${event.clientY + (fitsBelow ? 18 : -tooltip.offsetHeight - 12)}px`;
  }

  /** @param {Box} box */
  fillTooltip(box) {
    const tooltip = element('tooltip');
    const kind = box.count > 1 ? Kind.group : this.profile.kindOf(box.node.name);
    const mark = kind === Kind.kernel ? ' [kernel]' : kind === Kind.jit ? ' [JIT]' : '';
    tooltip.textContent = '';
    append(tooltip, 'div', this.graph.labelOf(box) + mark, 'name');
    append(tooltip, 'div', this.describe(this.tree.valuesByHue(box)));

    const parts = this.tree.valuesByHue(box)
      .map((value, hue) => (value && hue ? `${HUE_NAMES[hue]}: ${this.amount(value)}` : ''))
      .filter(Boolean);
    if (parts.length > 1) append(tooltip, 'div', parts.join(' · '), 'more');
    if (box.count > 1) append(tooltip, 'div', 'Click to zoom to the widest, or search.', 'more');
  }
}

/** @param {string} id */
function embedded(id) {
  return JSON.parse(element(id).textContent || '');
}

if (matchMedia('(prefers-color-scheme: dark)').matches)
  document.documentElement.classList.add('dark');
new Page(new Profile(embedded('summary-data'), embedded('stack-data'), embedded('row-data')));
