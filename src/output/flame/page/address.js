// The view, its form in the page's address, and the browser's history of it.

/**
 * @typedef {object} View
 * @property {number} weight Its index.
 * @property {boolean} isByFile
 * @property {boolean} isReversed
 * @property {?Interval} interval
 * @property {number[]} zoom A path of names. It outlives a view in which it has no weight.
 * @property {string} search
 * @property {number} card The index of the one whose stacks are marked, or NONE.
 * @property {number} match The index of the one that was stepped to, or NONE.
 */

const NONE = -1;

/** @type {(keyof View)[]} A change in any of these needs another tree. */
const KEYS_OF_TREE = ['weight', 'isByFile', 'isReversed', 'interval'];

/**
 * @param {View} a
 * @param {View} b
 * @param {(keyof View)[]} keys
 */
function differ(a, b, ...keys) {
  return keys.some((key) => JSON.stringify(a[key]) !== JSON.stringify(b[key]));
}

/**
 * Has only what differs from the first view.
 * @param {View} view
 * @param {Summary} summary
 */
function addressOf(view, summary) {
  const parts = {
    weight: view.weight !== summary.weight && summary.weights[view.weight].name,
    by: view.isByFile !== summary.isByFile && (view.isByFile ? 'file' : 'stack'),
    first: view.isReversed !== summary.isReversed && (view.isReversed ? 'callees' : 'callers'),
    bars: view.interval && `${view.interval.first}-${view.interval.last}`,
    zoom: view.zoom.join('.'),
    search: view.search,
    card: view.card + 1,
    match: view.match + 1,
  };
  const given = Object.entries(parts).filter(([, value]) => value);
  return String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
}

/**
 * A part that does not fit this page is as in the first view.
 * @param {string} address
 * @param {Summary} summary
 * @returns {View}
 */
function viewOf(address, summary) {
  const parts = new URLSearchParams(address);
  /** @type {(key: string, end: number) => number[]} */
  const numbers = (key, end) => {
    const all = ((parts.get(key) || '').match(/\d+/g) || []).map(Number);
    return all.every((number) => number < end) ? all : [];
  };
  const weight = summary.weights.findIndex(({ name }) => name === parts.get('weight'));
  const [first, last] = numbers('bars', summary.buckets);
  return {
    weight: weight === NONE ? summary.weight : weight,
    isByFile: summary.hasFiles && (parts.has('by') ? parts.get('by') === 'file' : summary.isByFile),
    isReversed: parts.has('first') ? parts.get('first') === 'callees' : summary.isReversed,
    interval: first <= last ? { first, last } : null,
    zoom: numbers('zoom', summary.names.length),
    search: parts.get('search') || '',
    card: (numbers('card', summary.cards.length + 1)[0] || 0) - 1,
    match: (numbers('match', Infinity)[0] || 0) - 1,
  };
}

function currentAddress() {
  return location.hash.slice(1);
}

/** The state of each entry of the history is the number of this page's entries before it. */
class Steps {
  /** @param {(isLink: boolean) => void} onMove The browser has gone to another address. */
  constructor(onMove) {
    this.depth = Number(history.state);
    this.run = '';
    // From a link, the way back leads to the first view.
    if (history.state === null) {
      const linked = currentAddress();
      history.replaceState(0, '', linked ? '#' : null);
      this.add(linked);
    }
    window.addEventListener('popstate', () => {
      const isLink = history.state === null;
      if (isLink) history.replaceState(this.depth + 1, '');
      this.depth = history.state;
      this.run = '';
      onMove(isLink);
    });
  }

  /**
   * @param {string} address
   * @param {string} run Changes in a row that give the same one, as keystrokes do, are one step.
   */
  add(address, run = '') {
    if (address === currentAddress()) return;
    if (run && run === this.run) history.replaceState(this.depth, '', `#${address}`);
    else history.pushState(++this.depth, '', `#${address}`);
    this.run = run;
  }

  /** Never leaves the page. It counts at once, since a key can repeat before the browser moves. */
  back() {
    if (!this.depth) return;
    this.depth--;
    history.back();
  }
}
