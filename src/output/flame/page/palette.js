// Colours, and what both canvases need. A hue says which kind of I/O a frame leads to; a pale shade
// marks code that is not the application's.

const MIXED_HUE = -1;
const HUE_ANGLES = [38, 208, 24, 165, 258, 56, 105, 345];

function isDark() {
  return document.documentElement.classList.contains('dark');
}

/** @param {string} name A variable of page.css. */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * The hue that has two thirds of the weight, if any has.
 * @param {number[]} byHue
 */
function leadingHue(byHue) {
  const most = Math.max(...byHue);
  const whole = sumOf(byHue);
  return 3 * most >= 2 * whole ? byHue.indexOf(most) : MIXED_HUE;
}

/**
 * @param {number} hue
 * @param {number} kind
 * @param {number} shade From -3 to 3, to tell neighbours apart.
 */
function fillColour(hue, kind = Kind.application, shade = 0) {
  if (hue >= Hue.unchanged) return differenceColour(HUE_NAMES.map((_, at) => Number(at === hue)));
  const isPale = kind === Kind.library || kind === Kind.kernel;
  if (hue === MIXED_HUE || kind === Kind.group)
    return `hsl(220,10%,${(isDark() ? (isPale ? 23 : 32) : (isPale ? 87 : 79)) + shade}%)`;
  const [strong, pale] = isDark() ? [[58, 40], [36, 30]] : [[78, 74], [62, 86]];
  const [saturation, light] = isPale ? pale : strong;
  return `hsl(${HUE_ANGLES[hue] + 2 * shade},${saturation}%,${light + shade}%)`;
}

/**
 * Red for growth and blue for shrinkage, the stronger the larger their part of the frame. Violet
 * where four fifths of the change cancel out.
 * @param {number[]} byHue
 */
function differenceColour(byHue) {
  const changed = byHue[Hue.grown] + byHue[Hue.shrunk];
  const net = byHue[Hue.grown] - byHue[Hue.shrunk];
  const strength = changed && changed / sumOf(byHue);
  const saturation = Math.min(5 * strength, 1) * (isDark() ? 60 : 85);
  const light = isDark() ? 26 + 14 * strength : 87 - 17 * strength;
  const angle = 5 * net >= changed ? 4 : -5 * net >= changed ? 208 : 280;
  return `hsl(${angle},${saturation}%,${light}%)`;
}

/**
 * The bar under a kernel or JIT frame; empty for the others.
 * @param {number} kind
 */
function markColour(kind) {
  if (kind === Kind.kernel) return isDark() ? '#ff6b61' : '#b3261e';
  return kind === Kind.jit ? (isDark() ? '#4fe08a' : '#1a9641') : '';
}

function highlightColour() {
  return isDark() ? '#b8267f' : '#ff8fd8';
}

/**
 * Gives the canvas the size that it is shown in, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(canvas.clientWidth * scale);
  canvas.height = Math.round(canvas.clientHeight * scale);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(scale, scale);
  context.font = `11px ${themeValue('mono')}`;
  context.textBaseline = 'middle';
  return context;
}
