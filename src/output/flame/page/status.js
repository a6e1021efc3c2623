// The numbers in words: the total, what matched, the legend, the footer and the tooltip.

const ZOOMED_COLUMNS = 48;
const LEAST_COLUMNS = 16;
/** In pixels: no less than a character of the footer or of a frame takes. */
const COLUMN_WIDTH = 7.3;

/**
 * @param {Tree} tree
 * @param {number[]} byHue
 * @param {boolean} withShare
 */
function describe(tree, byHue, withShare = true) {
  const { weight } = tree;
  const value = sumOf(byHue);
  const share = withShare ? ` (${humanShare(value, tree.root.value)})` : '';
  if (!weight.gate) return humanAmount(weight, value) + share;
  /** @type {(part: number) => string} */
  const amount = (part) =>
    (weight.measure === 'period' ? humanCount(part) : humanAmount(weight, part));
  const [before, after] = [value - byHue[Hue.grown], value - byHue[Hue.shrunk]];
  const change = `${after < before ? '-' : '+'}${amount(Math.abs(after - before))}`;
  return `${amount(before)} before, ${amount(after)} after (${change})`;
}

/**
 * @param {Tree} tree
 * @param {View} view
 * @param {TreeNode} zoomed As far along the view's path as this tree goes.
 */
function showTotal(tree, { zoom, interval }, zoomed) {
  const { gate, name } = tree.weight;
  /** @type {(index: number) => string} */
  const nameOf = (index) => shortened(tree.profile.summary.names[index], ZOOMED_COLUMNS);
  const shown = zoomed.level
    ? `${nameOf(zoomed.name)}: ${describe(tree, tree.valuesByHue(zoomed))}` : 'all';
  const zoomText = zoomed.level < zoom.length
    ? `; ${nameOf(zoom[zoom.length - 1])} has no ${name}${interval ? ' in this interval' : ''}` +
      `, so this shows ${shown}`
    : zoomed.level ? `; zoomed to ${shown}` : '';
  const total = describe(tree, tree.valuesByHue(tree.root), false);
  say('total', `Total${gate ? ` ${name}` : ''}: ${total}${zoomText}`);
}

/**
 * A finding has an amount of its own: it may leave out calls of its stacks, or take in their opens.
 * @param {Matches} matches
 * @param {View} view
 */
function describeMatches(matches, view) {
  const { tree, rows, problem } = matches;
  if (problem) return `Invalid pattern: ${problem}`;
  if (!rows.some(Boolean)) return 'No match';
  const stacks = describe(tree, tree.markedByHue(tree.root, rows));
  const card = tree.profile.summary.cards[view.card];
  const own = card && !view.interval && card.own[tree.weight.measure];
  if (!own || stacks.startsWith(humanAmount(tree.weight, own))) return `Matched: ${stacks}`;
  const link = own < matches.valueIn(tree.root) ? '; with their other calls,' : ', of which';
  return `Matched: ${humanAmount(tree.weight, own)}${link} these stacks have ${stacks}`;
}

/**
 * @param {?Matches} matches
 * @param {View} view
 * @param {TreeNode} zoomed
 */
function showMatches(matches, view, zoomed) {
  say('matched', matches ? describeMatches(matches, view) : '');
  element('search').setAttribute('aria-invalid', String(Boolean(matches && matches.problem)));
  const count = matches ? matches.stops.length : 0;
  const outside = matches ? matches.countOutside(pathOf(zoomed)) : 0;
  element('stepping').hidden = !count;
  const place = view.match === NONE ? `${humanCount(count)} place${count > 1 ? 's' : ''}`
    : `${humanCount(view.match + 1)} of ${humanCount(count)}`;
  const beyond = outside ? `, ${humanCount(outside)} outside the zoom` : '';
  say('place', count ? place + beyond : '');

  if (!matches || !matches.elsewhere) return say('elsewhere', '');
  const { weight, interval, value } = matches.elsewhere;
  const other = matches.tree.profile.summary.weights[weight];
  const where = interval === view.interval ? `under ${other.name}` : 'at other times';
  const amount = other.gate ? '' : `: ${humanAmount(other, value)}`;
  say('elsewhere', `${count ? 'More' : 'Found'} ${where}${amount}`);
}

/** @param {Tree} tree */
function showLegend(tree) {
  const { isDifference, nameKinds } = tree.profile.summary;
  const legend = element('legend');
  /** @type {(label: string, background: string) => void} */
  const add = (label, background) => {
    const entry = append(legend, 'span');
    append(entry, 'i').style.background = background;
    entry.append(label);
  };
  /** @type {(label: string, colour: string) => void} */
  const addBar = (label, colour) =>
    add(label, `linear-gradient(${fillColour(MIXED_HUE)} 70%, ${colour} 70%)`);
  legend.textContent = '';
  const byHue = tree.valuesByHue(tree.root);
  byHue.forEach((value, hue) => value && hue && add(HUE_NAMES[hue], fillColour(hue)));
  if (isDifference) {
    if (byHue[Hue.grown] && byHue[Hue.shrunk])
      add('traded places', differenceColour(byHue.map((_, hue) => Number(hue > Hue.unchanged))));
    return addBar('new or gone', themeValue('text'));
  }
  if (legend.childElementCount > 1) add('mixed', fillColour(MIXED_HUE));
  if (nameKinds.includes(String(Kind.kernel))) addBar('kernel', markColour(Kind.kernel));
  if (nameKinds.includes(String(Kind.jit))) addBar('JIT', markColour(Kind.jit));
  append(legend, 'span', 'pale: libc and runtimes');
}

/**
 * The name gets the room that the amount leaves.
 * @param {Graph} graph
 * @param {?Box | undefined} box
 */
function showDetails(graph, box) {
  const details = element('details');
  const amount = box ? `: ${describe(graph.tree, graph.tree.valuesByHue(box))}` : '';
  const room = Math.floor(details.clientWidth / COLUMN_WIDTH) - amount.length;
  details.textContent =
    box ? shortened(graph.labelOf(box), Math.max(room, LEAST_COLUMNS)) + amount : '';
}

/**
 * @param {Graph} graph
 * @param {Box} box
 */
function fillTooltip(graph, box) {
  const { tree } = graph;
  const tooltip = element('tooltip');
  const kind = box.count > 1 ? Kind.group : tree.profile.kindOf(box.node.name);
  const mark = kind === Kind.kernel ? ' [kernel]' : kind === Kind.jit ? ' [JIT]' : '';
  tooltip.textContent = '';
  // A character for each pixel of the window's width is about ten lines.
  append(tooltip, 'div', shortened(graph.labelOf(box), window.innerWidth) + mark, 'name');
  append(tooltip, 'div', describe(tree, tree.valuesByHue(box)));

  const parts = tree.valuesByHue(box)
    .map((value, hue) => value && hue && `${HUE_NAMES[hue]}: ${humanAmount(tree.weight, value)}`)
    .filter(Boolean);
  if (parts.length > 1) append(tooltip, 'div', parts.join(' · '), 'more');
  if (box.count > 1) append(tooltip, 'div', 'Click to zoom to the widest, or search.', 'more');
}

/** @param {MouseEvent} pointer */
function placeTooltip({ clientX, clientY }) {
  const { style, offsetWidth, offsetHeight } = element('tooltip');
  const room = document.documentElement.clientWidth - offsetWidth - 8;
  const fitsBelow = clientY + offsetHeight + 56 < window.innerHeight;
  style.left = `${Math.max(0, Math.min(clientX + 12, room))}px`;
  style.top = `${Math.max(0, clientY + (fitsBelow ? 18 : -offsetHeight - 12))}px`;
}
