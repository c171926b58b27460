// How users stand against limits and budgets, and how much of what they asked for they have used.

/**
 * @typedef {{user: string, cluster_queue: string, running: number, max_running: ?number, submitted: number,
 *     max_submitted: ?number, resources: {resource: string, held: string, most: string}[], score: ?number}} Standing
 * @typedef {{budget: string, user: string, users: string[], resource: string, hours: number, spent: number,
 *     committed: number, left: number, until: string}} Balance
 * @typedef {{name: string, pods: number, core_hours: number, used_core_hours: number, memory_gib_hours: number,
 *     peak_memory_gib_hours: number, gpu_hours: number, used_gpu_hours: number}} Efficiency
 */

/** @param {string} user */
function userLink(user) {
  return html('a', {href: hrefOf('/workloads', {user})}, user);
}

/** @param {Standing} standing */
function standingRow({user, cluster_queue, running, max_running, submitted, max_submitted, resources, score}) {
  const against = (/** @type {number} */ count, /** @type {?number} */ most) =>
      `${count}${most === null ? '' : ` of ${most}`}`;
  const held = resources.map(each => `${each.held} of ${each.most} ${resourceText(each.resource)}`).join(', ');
  return [
    userLink(user), cluster_queue, against(running, max_running), against(submitted, max_submitted), held,
    score?.toFixed(3)
  ];
}

/** @param {Balance} balance */
function balanceRow({budget, user, users, resource, hours, spent, committed, left, until}) {
  const who = user === '*' ? 'each of the others' : user ? userLink(user) : `shared by ${users.join(', ') || 'all'}`;
  const share = (/** @type {number} */ amount) => amount / (Math.max(hours, spent + committed) || 1);
  return [
    budget, who, resourceText(resource), ...[hours, spent, committed, left].map(amount => amountText(resource, amount)),
    bar(stretch(share(spent)), stretch(share(committed), 'warm')), timeText(until)
  ];
}

/** @param {Efficiency} each */
function efficiencyRow(each) {
  const pair = (/** @type {number} */ used, /** @type {number} */ asked) =>
      asked > 0 && `${numberText(used)} of ${numberText(asked)} (${Math.round(100 * used / asked)}%)`;
  return [
    userLink(each.name), numberText(each.pods), pair(each.used_core_hours, each.core_hours),
    pair(each.peak_memory_gib_hours, each.memory_gib_hours), pair(each.used_gpu_hours, each.gpu_hours)
  ];
}

/** @returns {View} */
function usersPage() {
  const cards = answer('stack');
  /** It reads all the pods of a week, so it is asked for once a minute. */
  let use = {at: 0, rows: /** @type {Efficiency[]} */ ([])};
  /**
   * @type {<Item>(title: string, name: string, headings: string[], items: Item[], row: (item: Item) => Child[], none:
   *     string) => Child}
   */
  const section = (title, name, headings, items, row, none) => card(
      title, [],
      items.length ? pagedTable(name, headings, items, row) : faint(setting('user') ? 'No user matches.' : none));

  const refresh = async () => {
    /** @type {{users: Standing[], budgets: Balance[]}} */
    const {users, budgets} = await verb('standings');
    const since = new Date(clock.now() - 7 * 86400000).toISOString();
    if (Date.now() - use.at > 60000) use = {rows: await verb('efficiency', {by_user: true, since}), at: Date.now()};
    const isWanted = (/** @type {string} */ user) => user === '' || user === '*' || matches(user, setting('user'));
    fill(
        cards,
        section(
            'Limits and turns', 'standings',
            ['User', 'ClusterQueue', 'Admitted', 'Unfinished', 'Holds', 'Score (the lowest goes first)'],
            users.filter(each => isWanted(each.user)), standingRow,
            'No queue with rules for each user has any workload.'),
        section(
            'Budgets, in hours', 'budgets',
            ['Budget', 'User', 'Resource', 'Allowed', 'Spent', 'Committed', 'Left', '', 'Until'],
            budgets.filter(each => isWanted(each.user)), balanceRow, 'The site has no Budget.'),
        section(
            `Used beside requested, in the week up to ${timeText(use.at + clock.aheadMs)}`, 'use',
            ['User', 'Pods ended', 'Core-hours', 'GiB-hours at peak', 'GPU-hours'],
            use.rows.filter(each => isWanted(each.name)), efficiencyRow, 'No pod that was measured has ended.'));
  };
  const head = html('div', {class: 'row'}, html('h2', {}, 'Users'), searchField('user', 'Find a user'));
  return {element: html('div', {class: 'stack'}, head, cards), refresh};
}
