// The nodes in their topology, coloured by use.

/**
 * Each list has an entry for each node. A state is empty for one that is open to all.
 * @typedef {{names: string[], states: string[], reasons: string[], paths: Record<string, string[]>,
 *     capacity: Record<string, number[]>, used: Record<string, number[]>}} Nodes
 */

/** Beyond this many, nodes are drawn without their names. */
const mostNamedNodes = 96;

/**
 * From 0 to 1; null if it has none of the resource.
 * @param {Nodes} nodes @param {number} node @param {string} resource  Empty means the one that it has least left of.
 */
function fullness({used, capacity}, node, resource) {
  const own = (resource ? [resource] : Object.keys(used)).filter(name => capacity[name][node] > 0);
  return own.length ? Math.min(1, Math.max(...own.map(name => used[name][node] / capacity[name][node]))) : null;
}

/** @param {Nodes} nodes @param {number} node @param {string} resource */
function conditionOf(nodes, node, resource) {
  const use = fullness(nodes, node, resource);
  return nodes.states[node] || (use === null ? 'without it' : use === 0 ? 'idle' : use < 1 ? 'in use' : 'full');
}

/** @param {Nodes} nodes @param {number} node */
function nodeTip({names, states, reasons, used, capacity}, node) {
  const figure = (/** @type {string} */ name) =>
      `${resourceText(name)} ${amountText(name, used[name][node])} of ${amountText(name, capacity[name][node])}`;
  const figures = byInterest(Object.keys(used)).filter(name => capacity[name][node] > 0).map(figure);
  const state = [states[node], reasons[node]].filter(Boolean).join(': ');
  return [
    html('b', {}, names[node]), state && html('div', {class: 'bad'}, state),
    ...figures.map(text => html('div', {}, text))
  ];
}

/**
 * The nearest that lies in a direction, best in the same row or column; -1 if there is none.
 * @param {HTMLElement[]} cells @param {number} from @param {number[]} direction
 */
function nextTowards(cells, from, [right, down]) {
  const boxes = cells.map(cell => cell.getBoundingClientRect());
  const own = boxes[from];
  const costs = boxes.map(box => {
    const [x, y] = [box.left + box.right - own.left - own.right, box.top + box.bottom - own.top - own.bottom];
    const [along, across] = [(x * right + y * down) / 2, Math.abs(x * down + y * right) / 2];
    const isAhead = along >= (right ? own.width : own.height) / 2 && (down || across < own.height);
    return isAhead ? along + 2 * across : Infinity;
  });
  const least = costs.reduce((a, b) => Math.min(a, b));
  return least === Infinity ? -1 : costs.indexOf(least);
}

class NodeMap {
  /** @param {(node: string) => void} choose */
  constructor(choose) {
    /** @type {Nodes} */
    this.nodes = {names: [], states: [], reasons: [], paths: {}, capacity: {}, used: {}};
    /** @type {HTMLElement[]} By node. */
    this.cells = [];
    this.current = 0;
    this.layout = '';
    this.choose = choose;
    this.tip = html('div', {class: 'tip', role: 'status', hidden: ''});
    this.map = html('div', {
      class: 'map',
      tabindex: 0,
      role: 'application',
      'aria-label': 'Nodes; the arrow keys move, and Enter chooses'
    });
    this.map.onkeydown = event => this.press(event);
    this.map.onfocus = () => this.map.matches(':focus-visible') && this.moveTo(this.current);
    this.map.onblur = this.map.onmouseleave = () => this.tip.hidden = true;
    this.map.onmouseover = event => this.pointAt(event);
    this.map.onclick = event => this.pointAt(event) && choose(this.nodes.names[this.current]);
    this.element = html('div', {class: 'map-frame'}, this.map, this.tip);
  }

  /**
   * @param {Nodes} nodes
   * @param {{lit: ?Set<string>, topology?: string, resource?: string, chosen?: string,
   *     isWanted?: (node: number) => boolean}} how
   */
  show(nodes, {lit, topology = Object.keys(nodes.paths)[0], resource = '', chosen = '', isWanted = () => true}) {
    const former = this.nodes.names[this.current];
    this.nodes = nodes;
    const paths = nodes.paths[topology] ?? nodes.names.map(() => '');
    const layout = [...nodes.names, ...paths].join();
    if (layout !== this.layout) this.draw(paths, former);
    this.layout = layout;
    this.map.classList.toggle('searching', nodes.names.some((_, i) => !isWanted(i)));
    this.map.classList.toggle('lighting', Boolean(lit?.size));
    this.cells.forEach((cell, i) => {
      const use = fullness(nodes, i, resource) ?? 0;
      const shade = String(use > .5 ? .6 + .4 * use : use > 0 ? .15 + .6 * use : 0);
      if (cell.style.getPropertyValue('--use') !== shade) cell.style.setProperty('--use', shade);
      const condition = conditionOf(nodes, i, resource);
      if (cell.dataset.condition !== condition) cell.dataset.condition = condition;
      cell.classList.toggle('busy', use > .5);
      cell.classList.toggle('lit', Boolean(lit?.has(nodes.names[i])));
      cell.classList.toggle('chosen', nodes.names[i] === chosen);
      cell.classList.toggle('unwanted', !isWanted(i));
    });
    if (!this.tip.hidden) this.tip.hidden = !this.moveTo(this.current);
  }

  /** @param {string[]} paths @param {string=} current  The name of the node to stay on. */
  draw(paths, current) {
    const {names} = this.nodes;
    /** @type {Map<string, HTMLElement>} */
    const domains = new Map([['', this.map]]);
    /** @param {string[]} steps @returns {HTMLElement} */
    const domain = steps => {
      const inside = domains.get(steps.join('/')) ?? html('div');
      if (!inside.parentNode && steps.length)
        domain(steps.slice(0, -1)).append(html('div', {class: 'domain'}, html('span', {}, steps.at(-1)), inside));
      domains.set(steps.join('/'), inside);
      return inside;
    };
    const order = names.map((_, i) => i);
    order.sort((a, b) => inNaturalOrder(paths[a], paths[b]) || inNaturalOrder(names[a], names[b]));
    this.cells =
        names.map(name => html('div', {class: 'node', 'aria-label': name}, names.length <= mostNamedNodes && name));
    this.current = current && names.includes(current) ? names.indexOf(current) : order[0] ?? 0;
    this.map.replaceChildren();
    this.element.classList.toggle('dense', names.length > mostNamedNodes);
    for (const i of order) {
      const steps = paths[i].split('/').filter(Boolean);
      domain(steps.at(-1) === names[i] ? steps.slice(0, -1) : steps).append(this.cells[i]);
    }
  }

  /** @param {number} node @returns {boolean} Whether there is such a node. */
  moveTo(node) {
    const cell = this.cells[node];
    if (!cell) return false;
    this.cells[this.current]?.classList.remove('current');
    this.current = node;
    cell.classList.add('current');
    fill(this.tip, ...nodeTip(this.nodes, node));
    this.tip.hidden = false;
    const left = Math.min(cell.offsetLeft, this.element.clientWidth - this.tip.offsetWidth);
    this.tip.style.left = `${Math.max(0, left)}px`;
    this.tip.style.top = `${cell.offsetTop + cell.offsetHeight + 6}px`;
    return true;
  }

  /** @param {Event} event */
  pointAt({target}) {
    return target instanceof HTMLElement && this.moveTo(this.cells.indexOf(target));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const direction = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
    if (this.cells.length === 0 || (!direction && event.key !== 'Enter')) return;
    event.preventDefault();
    if (!direction) return this.choose(this.nodes.names[this.current]);
    this.moveTo(nextTowards(this.cells, this.current, direction));
    this.cells[this.current].scrollIntoView({block: 'nearest'});
  }
}

/**
 * On a large site, only the nodes that share a rack, or whatever lies above a host, with one of these.
 * @param {Nodes} nodes
 * @param {Set<string>} lit
 * @returns {Nodes}
 */
function neighbours(nodes, lit) {
  if (nodes.names.length <= mostNamedNodes) return nodes;
  const paths = Object.values(nodes.paths)[0] ?? [];
  const group = (/** @type {number} */ i) => paths[i]?.replace(`/${nodes.names[i]}`, '') || nodes.names[i];
  const groups = new Set(nodes.names.flatMap((name, i) => lit.has(name) ? group(i) : []));
  /** @type {<Value>(column: Value[]) => Value[]} */
  const cut = column => column.filter((_, i) => groups.has(group(i)));
  /** @type {<Value>(columns: Record<string, Value[]>) => Record<string, Value[]>} */
  const cutAll = columns => Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, cut(column)]));
  const {names, states, reasons, paths: allPaths, capacity, used} = nodes;
  return {
    names: cut(names),
    states: cut(states),
    reasons: cut(reasons),
    paths: cutAll(allPaths),
    capacity: cutAll(capacity),
    used: cutAll(used)
  };
}

/** @param {Pod[]} pods @returns {Set<string>} Those that they are on now. */
function nodesOf(pods) {
  return new Set(pods.filter(pod => pod.node && !pod.ended_at).map(pod => pod.node));
}
