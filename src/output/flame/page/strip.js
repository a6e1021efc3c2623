// The strip of I/O over time, on which an interval is selected.

const AXIS_HEIGHT = 16;

class Strip {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Summary} summary
   * @param {(interval: ?Interval) => void} onSelect
   * @param {() => void} onRelease Ends a run of selections, such as a drag.
   */
  constructor(canvas, summary, onSelect, onRelease) {
    this.canvas = canvas;
    canvas.hidden = summary.buckets < 2;
    this.buckets = summary.buckets;
    this.firstBucket = summary.firstBucket;
    this.bucketTime = summary.bucketTime;
    this.onSelect = onSelect;
    /** @type {?Interval} */
    this.interval = null;
    /** The bucket at which the selection began, and the one at which it now ends. */
    this.anchor = 0;
    this.reach = 0;
    this.isDragging = false;

    canvas.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.anchor = this.bucketAt(event);
      this.isDragging = false;
    });
    canvas.addEventListener('pointermove', (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.isDragging = this.isDragging || this.bucketAt(event) !== this.anchor;
      if (this.isDragging) this.reachTo(this.bucketAt(event));
    });
    // A click selects one bucket, or undoes a selection.
    canvas.addEventListener('pointerup', (event) => {
      if (this.isDragging || event.button !== 0) return;
      if (this.interval) onSelect(null);
      else this.reachTo(this.anchor);
    });
    canvas.addEventListener('keydown', (event) => this.takeKey(event));
    canvas.addEventListener('lostpointercapture', onRelease);
    canvas.addEventListener('keyup', (event) => event.key.startsWith('Arrow') && onRelease());
  }

  /** @param {number} bucket */
  within(bucket) {
    return Math.max(0, Math.min(this.buckets - 1, bucket));
  }

  /** @param {MouseEvent} event */
  bucketAt(event) {
    const { left, width } = this.canvas.getBoundingClientRect();
    return this.within(Math.floor(((event.clientX - left) / width) * this.buckets));
  }

  /** @param {number} bucket */
  reachTo(bucket) {
    this.reach = bucket;
    this.onSelect({ first: Math.min(this.anchor, bucket), last: Math.max(this.anchor, bucket) });
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') return;
    if (event.altKey) return;
    event.preventDefault();
    const step = event.key === 'ArrowLeft' ? -1 : 1;
    const bucket = this.interval ? this.within(this.reach + step) : 0;
    if (!event.shiftKey || !this.interval) this.anchor = bucket;
    this.reachTo(bucket);
  }

  /**
   * In words, and as the option that selects exactly the same calls.
   * @param {Interval} interval
   */
  describe({ first, last }) {
    const [start, end] = [first, last + 1].map((at) => (this.firstBucket + at) * this.bucketTime);
    const seconds = (/** @type {number} */ time) => `+${(time / 1e9).toFixed(9)}`;
    say('interval',
      `from ${humanMoment(start, this.bucketTime)} to ${humanMoment(end, this.bucketTime)}`);
    say('option', start < 0 ? '' : `--time ${seconds(start)},${seconds(end - 1)}`);
  }

  /**
   * @param {Tree} tree
   * @param {number[]} path Of the zoomed frame, whose part of each bar is coloured.
   * @param {?Interval} interval
   */
  show(tree, path, interval) {
    if (this.canvas.hidden) return;
    if (interval && ![this.anchor, this.reach].every((at) => Object.values(interval).includes(at)))
      [this.anchor, this.reach] = [interval.first, interval.last];
    this.interval = interval;
    say('interval', 'Drag over the strip to select a time');
    say('option', '');
    if (interval) this.describe(interval);
    this.draw(tree.overTime, !path.length ? tree.overTime
      : tree.profile.overTime(tree.view.weight, (row) => tree.follows(row, path)));
  }

  /**
   * @param {Float64Array} all As Profile.overTime gives them.
   * @param {Float64Array} zoomed The part of those that the graph shows.
   */
  draw(all, zoomed) {
    const { interval } = this;
    const context = freshContext(this.canvas);
    const step = this.canvas.clientWidth / this.buckets;
    const floor = this.canvas.clientHeight - AXIS_HEIGHT;
    const hues = HUE_NAMES.length;
    const totals = Array.from({ length: this.buckets }, (_, bucket) =>
      sumOf(all.subarray(bucket * hues, (bucket + 1) * hues)));
    const scale = (floor - 2) / (Math.max(...totals) || 1);

    context.fillStyle = themeValue('panel');
    context.fillRect(0, 0, this.canvas.clientWidth, floor);
    totals.forEach((total, bucket) => {
      if (!total) return;
      const isSelected = !interval || (bucket >= interval.first && bucket <= interval.last);
      const height = Math.max(total * scale, 2);
      context.globalAlpha = isSelected ? 1 : 0.3;
      context.fillStyle = fillColour(MIXED_HUE);
      context.fillRect(bucket * step, floor - height, step - 1, height);
      for (let hue = 0, y = floor; hue < hues; hue++) {
        const part = (height * zoomed[bucket * hues + hue]) / total;
        context.fillStyle = fillColour(hue);
        context.fillRect(bucket * step, (y -= part), step - 1, part);
      }
    });
    context.globalAlpha = 1;
    context.strokeStyle = themeValue('accent');
    if (interval) {
      const width = (interval.last + 1 - interval.first) * step;
      context.strokeRect(interval.first * step + 0.5, 0.5, width - 1, floor - 1);
    }
    this.drawAxis(context, floor);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} y
   */
  drawAxis(context, y) {
    const width = this.canvas.clientWidth;
    const whole = this.buckets * this.bucketTime;
    const least = Math.max((whole * 110) / width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    context.fillStyle = themeValue('faint');
    const start = this.firstBucket * this.bucketTime;
    for (let time = Math.ceil(start / step) * step; ; time += step) {
      const x = Math.round(((time - start) / whole) * width);
      if (x >= width - 70) break;
      context.fillRect(x, y, 1, AXIS_HEIGHT - 4);
      context.fillText(humanMoment(time, step), x + 4, y + AXIS_HEIGHT / 2 + 1);
    }
  }
}
