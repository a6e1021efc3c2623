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
 * A path keeps its end, and any other name its start.
 * @param {string} label
 * @param {number} columns
 */
function shortened(label, columns) {
  if (label.length <= columns) return label;
  return label[0] === '/' ? `…${label.slice(1 - columns)}` : `${label.slice(0, columns - 1)}…`;
}
