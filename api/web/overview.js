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
      bar(stretch((used - borrowed) / whole), stretch(borrowed / whole, 'warm')));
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

/** @param {Owner[]} owners @param {string} parent */
function childrenOf(owners, parent) {
  return owners.filter(owner => owner.parent === parent).sort((a, b) => inNaturalOrder(a.name, b.name));
}

/** @param {Tree} tree @param {string} parent @returns {Owner[]} Its queues, and its cohorts with only what they add. */
function membersBelow(tree, parent) {
  const cohorts = childrenOf(tree.cohorts, parent).flatMap(cohort => withMembers(tree, cohort));
  return [...cohorts, ...childrenOf(tree.queues, parent)];
}

/** @param {Tree} tree @param {Owner} cohort */
function withMembers(tree, cohort) {
  return [{...cohort, quotas: cohort.quotas.map(quota => ({...quota, used: 0}))}, ...membersBelow(tree, cohort.name)];
}

/** @param {Owner[]} owners @param {'waiting'|'holding'} count */
function total(owners, count) {
  return numberText(owners.reduce((sum, owner) => sum + (owner[count] ?? 0), 0));
}

/** @param {HTMLElement} title @param {Owner[]} owners @param {number} depth @param {string=} trouble */
function branch(title, owners, depth, trouble) {
  const counts = html('small', {}, `${total(owners, 'holding')} admitted, ${total(owners, 'waiting')} waiting`);
  return html(
      'div', {class: 'branch', '--depth': depth, 'data-key': keyOf(title) ?? ''},
      html('div', {}, title, counts, trouble && html('small', {class: 'bad'}, `Inactive: ${trouble}`)),
      meters(owners.flatMap(owner => owner.quotas)));
}

/** @param {Owner} queue @param {number} depth */
function queueBranch(queue, depth) {
  const href = hrefOf('/workloads', {clusterQueue: queue.name, active: 'true'});
  return branch(html('a', {href, 'data-key': queue.name}, queue.name), [queue], depth, queue.trouble);
}

/** @param {Tree} tree @returns {HTMLElement[]} */
function branches(tree, parent = '', depth = 0) {
  // The setting has the cohorts that the reader has opened on a large site, or closed on a small one.
  const turned = listSetting('turned');
  const cohorts = childrenOf(tree.cohorts, parent).flatMap(cohort => {
    const isOpen = turned.includes(cohort.name) !== (tree.queues.length <= 40);
    const title = button(
        cohort.name, () => change({turned: toggled(turned, cohort.name)}, 'replaceState'),
        {'aria-expanded': String(isOpen), 'data-key': `cohort ${cohort.name}`});
    return [branch(title, withMembers(tree, cohort), depth), ...isOpen ? branches(tree, cohort.name, depth + 1) : []];
  });
  return [...cohorts, ...childrenOf(tree.queues, parent).map(queue => queueBranch(queue, depth))];
}

/** @param {Tree} tree @param {string} wanted @returns {Child[]} */
function foundQueues({queues}, wanted) {
  const found = queues.filter(queue => matches(queue.name, wanted) || matches(queue.parent, wanted));
  return [
    html('p', {class: 'caption'}, `${numberText(found.length)} of ${counted(queues.length, 'queue')}`),
    ...found.sort((a, b) => inNaturalOrder(a.name, b.name)).map(queue => queueBranch(queue, 0))
  ];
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
    [numberText(tree.nodes), 'nodes']
  ];
  return figures.map(([figure, words]) => html('div', {class: 'card'}, html('b', {}, figure), faint(words)));
}

/** @returns {View} */
function overview() {
  const figures = html('div', {class: 'tiles'});
  const rows = html('div');
  const usage = new UsageChart();
  const refresh = async () => {
    /** @type {Tree} */
    const tree = await get('queues');
    fill(figures, ...tiles(tree));
    fill(
        rows, ...setting('queue') ? foundQueues(tree, setting('queue')) : branches(tree),
        tree.queues.length === 0 && faint('There is no ClusterQueue yet.'));
    await usage.refresh(byInterest(tree.queues.flatMap(queue => queue.quotas.map(quota => quota.resource))));
  };
  const queues = card('Cohorts and queues', [searchField('queue', 'Find a queue')], rows);
  return {element: html('div', {class: 'stack'}, figures, queues, usage.element), refresh, close: () => usage.close()};
}
