// Usage over time, stacked by queue.

/**
 * @typedef {{name: string, colour: string, values: number[]}} Layer
 * @typedef {{since: string, until: string, series: {name: string, number: number, values: number[]}[]}} Usage
 */

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/**
 * A queue keeps its colour, whatever else is shown. The golden angle keeps apart those that were made together.
 * @param {number} number
 */
function colourOf(number) {
  return `oklch(66% .12 ${Math.round(number * 137.508) % 360})`;
}

/** @param {Usage} usage @returns {Layer[]} The eight largest, and the rest together. */
function layersOf({series}) {
  const all = series.filter(each => sumOf(each.values) > 0).sort((a, b) => sumOf(b.values) - sumOf(a.values));
  const [largest, rest] = [all.slice(0, 8).sort((a, b) => inNaturalOrder(a.name, b.name)), all.slice(8)];
  const layers = largest.map(({name, number, values}) => ({name, colour: colourOf(number), values}));
  const values = rest[0]?.values.map((_, i) => sumOf(rest.map(each => each.values[i])));
  return values ? [...layers, {name: `${rest.length} more`, colour: '#a5adba', values}] : layers;
}

/** @param {number} seconds  Since 1970. */
function timeMark(seconds) {
  const date = new Date(1000 * seconds);
  const time = date.toLocaleTimeString([], {timeStyle: date.getSeconds() ? 'medium' : 'short', hourCycle: 'h23'});
  return date.getHours() || date.getMinutes() ? time : date.toLocaleDateString([], {month: 'short', day: 'numeric'});
}

class UsageChart {
  constructor() {
    this.resource = new Chooser('resource', 'Resource');
    this.period = new Chooser('minutes', 'Period');
    this.canvas =
        html('div', {class: 'chart', role: 'img', 'aria-label': 'Use by queue; the table below has its sums'});
    this.legend = html('div', {class: 'legend'});
    const body = answer();
    body.append(this.canvas, this.legend);
    this.element = card('Usage over time', [this.resource.element, this.period.element], body);
    /** @type {{resource: string, minutes: string, at: number, times: number[], layers: Layer[]}} */
    this.shown = {resource: '', minutes: '', at: 0, times: [], layers: []};
    /** @type {?uPlot} */
    this.plot = null;
    this.resizing = new ResizeObserver(() => this.plot?.setSize(this.size()));
    this.resizing.observe(this.canvas);
  }

  close() {
    this.resizing.disconnect();
    this.plot?.destroy();
  }

  size() {
    return {width: this.canvas.clientWidth, height: 220};
  }

  /**
   * It reads the whole history, and so is asked for only when the picture can have moved.
   * @param {string[]} resources
   */
  async refresh(resources) {
    const resource = this.resource.offer(resources.map(name => [name, resourceText(name)]));
    const minutes = this.period.offer(
        [['5', '5 minutes'], ['60', 'Hour'], ['1440', 'Day'], ['10080', 'Week'], ['43200', '30 days']], '60');
    const {shown} = this;
    const isDue = Date.now() - shown.at > Number(minutes) * 60000 / 200 || shown.layers.length === 0;
    if (resource === shown.resource && minutes === shown.minutes && !isDue) return;
    /** @type {Usage} */
    const usage = await get('usage', {resource, minutes});
    const layers = layersOf(usage);
    const [since, parts] = [Date.parse(usage.since) / 1000, layers[0]?.values.length ?? 0];
    const times = Array.from({length: parts + 1}, (_, i) => since + 60 * Number(minutes) * i / parts);
    this.shown = {resource, minutes, at: Date.now(), times, layers};
    this.draw();
  }

  draw() {
    const {times, layers} = this.shown;
    this.plot?.destroy();
    this.plot = null;
    this.showLegend(null);
    if (layers.length === 0) return;
    // Each is drawn from zero, so the top one comes first. The last value closes the last step.
    const tops = layers.map(
        (_, top) => times.map((_, i) => sumOf(layers.slice(0, top + 1).map(({values}) => values[i] ?? values[i - 1]))));
    this.plot = new uPlot(this.options(), [times, ...tops.reverse()], this.canvas);
  }

  /** @returns {uPlot.Options} */
  options() {
    const {resource, layers} = this.shown;
    const ink = (/** @type {string} */ name) => () => getComputedStyle(this.canvas).getPropertyValue(name);
    const axis = {stroke: ink('--faint'), grid: {stroke: ink('--line'), width: 1}, ticks: {show: false}};
    const area = (/** @type {Layer} */ {colour}) =>
        ({fill: colour, width: 0, paths: uPlot.paths.stepped?.({align: 1}), points: {show: false}});
    // Bytes are marked in powers of two.
    const incrs = /memory|storage|hugepages/.test(resource) ? {incrs: Array.from({length: 60}, (_, i) => 2 ** i)} : {};
    return {
      ...this.size(),
      legend: {show: false},
      cursor: {y: false, points: {show: false}, drag: {x: false}},
      scales: {y: {range: (_, _least, most) => [0, most * 1.05]}},
      axes: [
        {...axis, space: 70, size: 30, values: (_, marks) => marks.map(timeMark)},
        {...axis, ...incrs, size: 64, values: (_, marks) => marks.map(at => amountText(resource, at))}
      ],
      series: [{}, ...layers.map(area).reverse()],
      hooks: {setCursor: [plot => this.showLegend(plot.cursor.idx ?? null)]},
    };
  }

  /** @param {?number} pointed  The place in time that the pointer is on. */
  showLegend(pointed) {
    const {resource, minutes, times, layers} = this.shown;
    if (layers.length === 0) return fill(this.legend, faint('Nothing was used in this period.'));
    const at = Math.min(pointed ?? Infinity, times.length - 2);
    const figures = (/** @type {Layer[]} */ some) => {
      const mean = sumOf(some.map(layer => sumOf(layer.values))) / (times.length - 1);
      const amounts = [sumOf(some.map(layer => layer.values[at])), mean, mean * Number(minutes) / 60];
      return amounts.map(amount => amountText(resource, amount));
    };
    const row = (/** @type {Layer} */ layer) =>
        [html('span', {class: 'swatch', '--colour': layer.colour}, layer.name), ...figures([layer])];
    const headings =
        ['Queue', `Around ${timeText(500 * (times[at] + times[at + 1]))}`, 'Mean', `${resourceText(resource)} × hours`];
    const end = faint(`The chart goes up to ${timeText(1000 * times[times.length - 1])}.`);
    fill(this.legend, end, table(headings, [...layers.map(row), [html('b', {}, 'Total'), ...figures(layers)]]));
  }
}
