// Finding and making the page's elements.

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
 * Hides the element while it has nothing to say.
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
  Object.assign(element(id), { textContent: text, hidden: !text });
}

/**
 * Template arguments go first. Then a path keeps its end, and any other name both ends if there is
 * room for them, since a method's own name comes last.
 * @param {string} label
 * @param {number} columns
 * @returns {string}
 */
function shortened(label, columns) {
  if (label.length <= columns) return label;
  const plainer = label.replace(/(\w)<[^<>]*>/g, '$1‹…›');
  if (plainer !== label) return shortened(plainer, columns);
  const start = label[0] === '/' ? 0 : columns < 20 ? columns - 1 : Math.floor(columns / 3);
  return `${label.slice(0, start)}…${label.slice(label.length - (columns - 1 - start))}`;
}
