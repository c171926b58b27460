// The nodes in their topology, coloured by use.

/**
 * Each list has an entry for each node.
 * @typedef {{names: string[], states: string[], paths: Record<string, string[]>, capacity: Record<string, number[]>,
 *     used: Record<string, number[]>}} Nodes
 */

class NodeMap {
  /** @param {(node: string) => void} choose */
  constructor(choose) {
    /** @type {Nodes} */
    this.nodes = {names: [], states: [], paths: {}, capacity: {}, used: {}};
    /** @type {HTMLElement[]} By node. */
    this.cells = [];
    /** @type {number[]} The nodes, as they are drawn. */
    this.order = [];
    this.current = 0;
    this.layout = '';
    this.choose = choose;
    this.topology = chooser('Topology', refreshNow);
    this.resource = chooser('Resource', refreshNow);
    this.controls = [faint('idle'), html('span', {class: 'scale'}), faint('full'), this.resource, this.topology];
    this.caption = html('p', {class: 'caption', role: 'status'});
    this.map = html('div', {
      class: 'map',
      tabindex: 0,
      role: 'application',
      'aria-label': 'Nodes; the arrow keys move, and Enter chooses'
    });
    this.map.addEventListener('keydown', event => this.press(event));
    this.map.addEventListener('focus', () => this.moveTo(this.current));
    this.map.addEventListener('mouseover', event => this.pointAt(event));
    this.map.addEventListener('click', event => this.pointAt(event) && this.chooseCurrent());
    this.element = html('div', {}, this.caption, this.map);
  }

  /** @param {Nodes} nodes @param {Set<string>} lit @param {string} chosen */
  show(nodes, lit, chosen = '') {
    this.nodes = nodes;
    offer(this.topology, Object.keys(nodes.paths).map(name => [name]));
    offer(this.resource, byInterest(Object.keys(nodes.used)).map(name => [name, resourceText(name)]));
    const paths = nodes.paths[this.topology.value] ?? nodes.names.map(() => '');
    const layout = [...nodes.names, ...paths].join();
    if (layout !== this.layout) this.draw(paths);
    this.layout = layout;
    this.map.classList.toggle('lighting', lit.size > 0);
    this.cells.forEach((cell, i) => {
      const use = (nodes.used[this.resource.value]?.[i] ?? 0) / (nodes.capacity[this.resource.value]?.[i] || 1);
      const shade = use > .5 ? .6 + .4 * use : use > 0 ? .15 + .6 * use : 0;
      if (cell.style.getPropertyValue('--use') !== String(shade)) cell.style.setProperty('--use', String(shade));
      cell.classList.toggle('busy', use > .5);
      cell.classList.toggle('closed', nodes.states[i] !== '');
      cell.classList.toggle('lit', lit.has(nodes.names[i]));
      cell.classList.toggle('chosen', nodes.names[i] === chosen);
    });
    if (!this.caption.textContent || nodes.names.length === 0)
      this.caption.textContent = `${nodes.names.length.toLocaleString('en')} nodes`;
  }

  /** @param {string[]} paths */
  draw(paths) {
    const {names} = this.nodes;
    /** @type {Map<string, HTMLElement>} */
    const domains = new Map([['', this.map]]);
    /** @param {string[]} steps @returns {HTMLElement} */
    const domain = steps => {
      const inside = domains.get(steps.join('/')) ?? html('div');
      if (!inside.parentNode && steps.length)
        domain(steps.slice(0, -1))
            .append(html('div', {class: 'domain'}, html('span', {}, steps[steps.length - 1]), inside));
      domains.set(steps.join('/'), inside);
      return inside;
    };
    const {compare} = new Intl.Collator('en', {numeric: true});
    this.order = names.map((_, i) => i).sort((a, b) => compare(paths[a], paths[b]) || compare(names[a], names[b]));
    this.cells = names.map(name => html('div', {class: 'node'}, names.length <= 96 && name));
    this.current = 0;
    this.map.replaceChildren();
    this.element.classList.toggle('dense', names.length > 96);
    for (const i of this.order)
      domain(paths[i].split('/').filter((step, at, all) => step && !(at === all.length - 1 && step === names[i])))
          .append(this.cells[i]);
  }

  /** @param {number} place  In the order of drawing. */
  moveTo(place) {
    const i = this.order[place];
    if (i === undefined) return false;
    this.cells[this.order[this.current]].classList.remove('current');
    this.current = place;
    this.cells[i].classList.add('current');
    const {names, states, used, capacity} = this.nodes;
    const figures = byInterest(Object.keys(used))
                        .filter(name => capacity[name][i] > 0)
                        .map(
                            name => `${resourceText(name)} ${amountText(name, used[name][i])} of ${
                                amountText(name, capacity[name][i])}`);
    this.caption.textContent = `${names[i]}: ${[states[i], ...figures].filter(Boolean).join(' · ')}`;
    return true;
  }

  /** @param {Event} event */
  pointAt({target}) {
    return target instanceof HTMLElement && this.moveTo(this.order.indexOf(this.cells.indexOf(target)));
  }

  chooseCurrent() {
    this.choose(this.nodes.names[this.order[this.current]]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1, PageUp: -64, PageDown: 64}[event.key];
    if (this.order.length === 0 || (!step && event.key !== 'Enter')) return;
    event.preventDefault();
    if (!step) return this.chooseCurrent();
    this.moveTo(Math.max(0, Math.min(this.order.length - 1, this.current + step)));
    this.cells[this.order[this.current]].scrollIntoView({block: 'nearest'});
  }
}

/**
 * On a large site, only the nodes that share a rack, or whatever lies above a host, with one of these.
 * @param {Nodes} nodes
 * @param {Set<string>} lit
 * @returns {Nodes}
 */
function neighbours(nodes, lit) {
  if (nodes.names.length <= 96) return nodes;
  const paths = Object.values(nodes.paths)[0] ?? [];
  const group = (/** @type {number} */ i) => paths[i]?.replace(`/${nodes.names[i]}`, '') || nodes.names[i];
  const groups = new Set(nodes.names.flatMap((name, i) => lit.has(name) ? group(i) : []));
  /** @type {<Value>(column: Value[]) => Value[]} */
  const cut = column => column.filter((_, i) => groups.has(group(i)));
  /** @type {<Value>(columns: Record<string, Value[]>) => Record<string, Value[]>} */
  const cutAll = columns => Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, cut(column)]));
  return {
    names: cut(nodes.names),
    states: cut(nodes.states),
    paths: cutAll(nodes.paths),
    capacity: cutAll(nodes.capacity),
    used: cutAll(nodes.used)
  };
}

/**
 * Those of its latest attempt.
 * @param {Pod[]} pods
 */
function nodesOf(pods) {
  return new Set(
      pods.filter(pod => pod.node && pod.id.attempt === pods[pods.length - 1].id.attempt).map(pod => pod.node));
}

/** @param {URLSearchParams} query @returns {View} */
function nodesPage(query) {
  let node = query.get('node') ?? '';
  /** @type {?Workload} */
  let chosen = null;
  const map = new NodeMap(name => {
    node = name === node ? '' : name;
    refreshNow();
  });
  const filter =
      html('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the workloads', oninput: refreshNow});
  const choices = html('div', {class: 'choices'});
  const note = html('p', {class: 'caption'});

  /** @param {Workload} workload */
  const choice = workload => {
    const onclick = () => {
      chosen = chosen?.uid === workload.uid ? null : workload;
      refreshNow();
    };
    return html(
        'button', {'aria-pressed': String(chosen?.uid === workload.uid), 'data-key': workload.uid, onclick},
        nameText(workload.name), faint(workload.cluster_queue));
  };
  const refresh = async () => {
    const [nodes, {workloads, next}, pods] = await Promise.all([
      get('/dashboard/nodes'),
      get('/dashboard/workloads', {state: node ? '' : 'Running', node, text: filter.value}),
      chosen ? verb('pods', chosen.uid) : [],
    ]);
    map.show(nodes, nodesOf(pods), node);
    fill(
        note,
        chosen ? html(
                     'a', {href: `#/workloads/${namePath(chosen.name)}`, 'data-key': 'open'},
                     `Open ${nameText(chosen.name)}`) :
                 'Choose one to light its nodes.',
        node && ` Only those on ${node}.`);
    fill(
        choices, ...workloads.map(choice), workloads.length === 0 && faint('None.'),
        next && faint('Filter to see more.'));
  };
  return {
    element: html(
        'div', {class: 'split'}, card('Nodes', map.controls, map.element), card('Running', [], note, filter, choices)),
    refresh
  };
}
