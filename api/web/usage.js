// Usage over time, stacked by queue.

/**
 * The six largest, and the rest together.
 * @param {Record<string, number[]>} series
 * @returns {[string, number[]][]}
 */
function largestSeries(series) {
  const area = (/** @type {number[]} */ values) => values.reduce((sum, value) => sum + value, 0);
  const all = Object.entries(series).sort((a, b) => area(b[1]) - area(a[1]));
  const shown = all.slice(0, 6).sort();
  const rest = all.slice(6);
  if (rest.length)
    shown.push([`${rest.length} more`, rest[0][1].map((_, i) => area(rest.map(([, values]) => values[i])))]);
  return shown;
}

/** @param {{since: string, until: string, series: Record<string, number[]>}} usage @param {string} resource */
function stackedAreas({since, until, series}, resource) {
  const shown = largestSeries(series);
  if (shown.length === 0) return [faint('Nothing was used in this period.')];
  const layers = [shown[0][1].map(() => 0)];
  shown.forEach(([, values], i) => layers.push(values.map((value, at) => value + layers[i][at])));
  const top = 2 ** Math.ceil(Math.log2(Math.max(...layers[shown.length], 1) * .999));
  const x = (/** @type {number} */ part) => Math.round(64 + 1130 * part);
  const y = (/** @type {number} */ amount) => Math.round(190 - 180 * amount / top);
  const edge = (/** @type {number[]} */ layer) =>
      layer.flatMap((amount, i) => [i, i + 1].map(at => `${x(at / layer.length)},${y(amount)}`));
  const timeAt = (/** @type {number} */ part) => timeText(Date.parse(since) * (1 - part) + Date.parse(until) * part);

  const axes = [0, .25, .5, .75, 1].flatMap(
      part =>
          [svg('line', {x1: x(0), x2: x(1), y1: y(top * part), y2: y(top * part)}),
           svg('text', {x: 56, y: y(top * part) + 4, 'text-anchor': 'end'}, amountText(resource, top * part)),
           svg('text', {x: x(part), y: 210, 'text-anchor': part === 1 ? 'end' : 'middle'}, timeAt(part)),
  ]);
  const areas = shown.map(
      ([name], i) => svg(
          'polygon', {class: `series${i}`, points: [...edge(layers[i + 1]), ...edge(layers[i]).reverse()].join(' ')},
          svg('title', {}, name)));
  const legend = shown.map(([name], i) => html('span', {}, html('span', {class: `series${i}`}, '■ '), name));
  return [
    svg('svg', {class: 'chart', viewBox: '0 0 1200 216', role: 'img', 'aria-label': `Use of ${resource} by queue`},
        ...axes, ...areas),
    html('div', {class: 'row'}, ...legend)
  ];
}

function usageChart() {
  let dueAt = 0;
  const choose = () => {
    dueAt = 0;
    refreshNow();
  };
  const resource = chooser('Resource', choose);
  const period = chooser(
      'Period', choose, [['5', '5 minutes'], ['60', 'Hour'], ['1440', 'Day'], ['10080', 'Week'], ['43200', '30 days']]);
  period.value = '60';
  const plot = html('div');

  /**
   * It reads the whole history, and so is asked for only when the picture can have moved.
   * @param {string[]} resources
   */
  const refresh = async resources => {
    offer(resource, resources.map(name => [name, resourceText(name)]));
    if (Date.now() < dueAt) return;
    const query = {resource: resource.value, minutes: period.value};
    dueAt = Date.now() + Number(query.minutes) * 60000 / 200;
    fill(plot, ...stackedAreas(await get('/dashboard/usage', query), query.resource));
  };
  return {element: card('Usage over time', [resource, period], plot), refresh};
}
