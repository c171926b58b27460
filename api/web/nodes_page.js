// The map of all nodes, beside the workloads that are on them.

/** @param {string[]} conditions  Of each node. */
function conditionChips(conditions) {
  /** @type {Map<string, number>} */
  const counts = new Map(['idle', 'in use', 'full', setting('only')].filter(Boolean).map(name => [name, 0]));
  for (const condition of conditions) counts.set(condition, (counts.get(condition) ?? 0) + 1);
  return [...counts].map(([condition, count]) => {
    const isChosen = condition === setting('only');
    return button(
        `${numberText(count)} ${condition}`, () => change({only: isChosen ? '' : condition}),
        {class: 'chip', 'data-key': condition, 'data-condition': condition, 'aria-pressed': String(isChosen)});
  });
}

/** @param {Nodes} nodes @param {(node: number) => boolean} isWanted */
function closedNodes({names, states, reasons}, isWanted) {
  const closed = names.map((_, i) => i).filter(i => states[i] && isWanted(i));
  closed.sort((a, b) => inNaturalOrder(names[a], names[b]));
  return closed.length > 0 &&
      card('Not open to all', [],
           pagedTable('closed', ['Node', 'State', 'Reason'], closed, i => [names[i], states[i], reasons[i]]));
}

/** @returns {Promise<{nodes: ?Set<string>, words: Child[]}>} Of the workload that the reader has chosen. */
async function litWorkload() {
  const [space, name] = setting('lit').split('/');
  if (!name) return {nodes: null, words: ['Choose one to light its nodes.']};
  try {
    const [{uid}] = await verb('workloads', {space, name});
    const nodes = nodesOf(await verb('pods', uid));
    return {
      nodes,
      words: [workloadLink({space, name}), ` is on ${nodes.size ? counted(nodes.size, 'node') : 'no node'}.`]
    };
  } catch (error) {
    if (!(error instanceof Trouble && error.isRefusal)) throw error;
    return {nodes: null, words: [error.message]};
  }
}

/** @param {Listing} listing @returns {Child[]} */
function workloadChoices({rows, row_count}) {
  const choice = (/** @type {ListRow} */ {workload}) => {
    const name = `${workload.name.space}/${workload.name.name}`;
    const isChosen = name === setting('lit');
    const onclick = () => change({lit: isChosen ? '' : name});
    return html(
        'button', {'aria-pressed': String(isChosen), 'data-key': name, onclick}, nameText(workload.name),
        faint(workload.cluster_queue));
  };
  const rest =
      row_count > rows.length && `The newest ${rows.length} of ${numberText(row_count)}; filter to see others.`;
  return [...rows.map(choice), rows.length === 0 && faint('None.'), rest && faint(rest)];
}

/** @returns {View} */
function nodesPage() {
  const map = new NodeMap(node => change({node: node === setting('node') ? '' : node}));
  const [resources, topologies] = [new Chooser('resource', 'Resource'), new Chooser('topology', 'Topology')];
  const [counts, drawing, closed, note, choices] = ['row caption', '', 'stack', 'caption', 'choices'].map(answer);
  drawing.append(map.element);

  /** @param {Nodes} nodes @param {?Set<string>} lit */
  const showNodes = (nodes, lit) => {
    const resource = resources.offer(
        [['', 'Fullest resource'], ...byInterest(Object.keys(nodes.used)).map(name => [name, resourceText(name)])]);
    const topology = topologies.offer(Object.keys(nodes.paths).map(name => [name]));
    const conditions = nodes.names.map((_, i) => conditionOf(nodes, i, resource));
    const [find, only] = [setting('find'), setting('only')];
    const isWanted = (/** @type {number} */ i) =>
        (matches(nodes.names[i], find) || matches(nodes.paths[topology]?.[i] ?? '', find)) &&
        (!only || only === conditions[i]);
    map.show(nodes, {lit, topology, resource, chosen: setting('node'), isWanted});
    const share = find || only ? `${numberText(nodes.names.filter((_, i) => isWanted(i)).length)} of ` : '';
    fill(counts, html('span', {}, share + counted(nodes.names.length, 'node')), ...conditionChips(conditions));
    fill(closed, closedNodes(nodes, isWanted));
  };
  const refresh = async () => {
    const node = setting('node');
    const [nodes, lit] = [await get('nodes'), await litWorkload()];
    const listing = await get(
        'workloads', {state: 'Admitted,Running,Evicting', active: 'true', tasks: 'true', node, text: setting('text')});
    showNodes(nodes, lit.nodes);
    fill(note, ...lit.words, node && ` Only those on ${node} are listed.`);
    fill(choices, ...workloadChoices(listing));
  };
  const controls = [searchField('find', 'Find a node or rack'), resources.element, topologies.element];
  const left = html('div', {class: 'stack'}, card('Nodes', controls, counts, drawing), closed);
  const right = card('On the nodes', [], note, searchField('text', 'Filter the workloads'), choices);
  return {element: html('div', {class: 'split'}, left, right), refresh};
}
