// The cohort tree, with usage against quota.

/**
 * @typedef {{flavor: string, resource: string, used: number, nominal: number}} Quota
 * @typedef {{name: string, parent: string, quotas: Quota[], waiting?: number, holding?: number, trouble?: string}}
 * Owner
 * @typedef {{cohorts: Owner[], queues: Owner[], nodes: number}} Tree
 */

/** @param {Quota} quota @param {boolean} withFlavor */
function meter({flavor, resource, used, nominal}, withFlavor) {
  const borrowed = Math.max(0, used - nominal);
  const whole = Math.max(used, nominal) || 1;
  const figures = html(
      'span', {}, `${amountText(resource, used)} of ${amountText(resource, nominal)}`,
      borrowed > 0 && html('span', {class: 'borrowed'}, `, ${amountText(resource, borrowed)} borrowed`));
  return html(
      'div', {class: 'meter'},
      html('div', {class: 'row'}, faint(resourceText(resource) + (withFlavor ? ` on ${flavor}` : '')), figures),
      html('div', {class: 'bar'}, stretch((used - borrowed) / whole), stretch(borrowed / whole)));
}

/** @param {Quota[]} quotas  Those of one flavor and resource are added up. */
function meters(quotas) {
  /** @type {Map<string, Quota>} */
  const sums = new Map();
  for (const {flavor, resource, used, nominal} of quotas) {
    const sum = sums.get(`${flavor} ${resource}`) ?? {used: 0, nominal: 0};
    sums.set(`${flavor} ${resource}`, {flavor, resource, used: sum.used + used, nominal: sum.nominal + nominal});
  }
  const order = byInterest(quotas.map(quota => quota.resource));
  const sorted = [...sums.values()].sort((a, b) => order.indexOf(a.resource) - order.indexOf(b.resource));
  return html('div', {class: 'meters'}, ...sorted.map(quota => meter(quota, sums.size > order.length)));
}

/** @param {Tree} tree @param {string} parent @returns {Owner[]} Its queues, and its cohorts with only what they add. */
function membersBelow(tree, parent) {
  const cohorts = tree.cohorts.filter(cohort => cohort.parent === parent).flatMap(cohort => withMembers(tree, cohort));
  return [...cohorts, ...tree.queues.filter(queue => queue.parent === parent)];
}

/** @param {Tree} tree @param {Owner} cohort */
function withMembers(tree, cohort) {
  return [{...cohort, quotas: cohort.quotas.map(quota => ({...quota, used: 0}))}, ...membersBelow(tree, cohort.name)];
}

/** @param {Owner[]} owners @param {'waiting'|'holding'} count */
function total(owners, count) {
  return owners.reduce((sum, owner) => sum + (owner[count] ?? 0), 0).toLocaleString('en');
}

/** @param {Node} title @param {Owner[]} owners @param {number} depth @param {string=} trouble */
function branch(title, owners, depth, trouble) {
  const note =
      trouble ? `Inactive: ${trouble}` : `${total(owners, 'holding')} admitted, ${total(owners, 'waiting')} waiting`;
  return html(
      'div', {class: 'branch', '--depth': depth}, html('div', {}, title, html('small', {}, note)),
      meters(owners.flatMap(owner => owner.quotas)));
}

/**
 * @param {Tree} tree @param {Set<string>} toggled  The cohorts that the user has opened or closed.
 * @returns {HTMLElement[]}
 */
function branches(tree, toggled, parent = '', depth = 0) {
  const cohorts = tree.cohorts.filter(cohort => cohort.parent === parent).flatMap(cohort => {
    const isOpen = toggled.has(cohort.name) !== (tree.queues.length <= 40);
    const onclick = () => {
      if (!toggled.delete(cohort.name)) toggled.add(cohort.name);
      refreshNow();
    };
    const title =
        html('button', {'aria-expanded': String(isOpen), 'data-key': `cohort ${cohort.name}`, onclick}, cohort.name);
    return [
      branch(title, withMembers(tree, cohort), depth), ...isOpen ? branches(tree, toggled, cohort.name, depth + 1) : []
    ];
  });
  const queues = tree.queues.filter(queue => queue.parent === parent).map(queue => {
    const title = html('a', {href: `#/workloads?text=${queue.name}`, 'data-key': queue.name}, queue.name);
    return branch(title, [queue], depth, queue.trouble);
  });
  return [...cohorts, ...queues];
}

/** @param {Tree} tree */
function tiles(tree) {
  const quotas = membersBelow(tree, '').flatMap(owner => owner.quotas);
  const shares = byInterest(quotas.map(quota => quota.resource)).slice(0, 2).map(resource => {
    const sum = (/** @type {'used'|'nominal'} */ key) =>
        quotas.reduce((all, quota) => all + (quota.resource === resource ? quota[key] : 0), 0);
    return [`${Math.round(100 * sum('used') / (sum('nominal') || 1))}%`, `of ${resourceText(resource)} quota in use`];
  });
  const figures = [
    [total(tree.queues, 'holding'), 'admitted'], [total(tree.queues, 'waiting'), 'waiting'], ...shares,
    [tree.nodes.toLocaleString('en'), 'nodes']
  ];
  return figures.map(([figure, words]) => html('div', {class: 'card'}, html('b', {}, figure), faint(words)));
}

/** @returns {View} */
function overview() {
  const figures = html('div', {class: 'tiles'});
  const rows = html('div');
  const usage = usageChart();
  const toggled = new Set();
  const refresh = async () => {
    /** @type {Tree} */
    const tree = await get('/dashboard/queues');
    fill(figures, ...tiles(tree));
    fill(rows, ...branches(tree, toggled), tree.queues.length === 0 && faint('There is no ClusterQueue yet.'));
    await usage.refresh(byInterest(tree.queues.flatMap(queue => queue.quotas.map(quota => quota.resource))));
  };
  return {
    element: html('div', {class: 'stack'}, figures, card('Cohorts and queues', [], rows), usage.element),
    refresh
  };
}
