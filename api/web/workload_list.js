// Workloads by the filters of `berth get`, a page at a time.

/**
 * `tasks` has the counts by state of an array's tasks, if the row stands for those.
 * @typedef {{workload: Workload, tasks: ?Record<string, number>}} ListRow
 * @typedef {{state: string, reason: string, exit: string, count: number, indexes: string, example: Name}} Failure
 * @typedef {{rows: ListRow[], row_count: number, skipped: number, newer: ?string, older: ?string, count: number,
 *     states: [string, number][], failures: Failure[]}} Listing
 */

/** @param {ListRow} row */
function workloadRow({workload, tasks}) {
  const {name, state, reason, local_queue, submitted_by, priority, gpus, created_at} = workload;
  const rest = [local_queue, submitted_by, String(priority), String(gpus || '')];
  if (!tasks) {
    const why = faint(reason === state ? '' : reason);
    return [workloadLink(name), stateLabel(state), why, ...rest, runTimeText(workload), timeText(created_at)];
  }
  const counts = faint(Object.entries(tasks).map(([each, count]) => `${numberText(count)} ${each}`).join(', '));
  const link = workloadLink({space: name.space, name: workload.array}, 'arrays');
  return [link, counted(sumOf(Object.values(tasks)), 'task'), counts, ...rest, '', timeText(created_at)];
}

/** @param {string} name @param {string} words @param {boolean} isOn @param {string} next  What a click sets it to. */
function filterChip(name, words, isOn, next, key = name) {
  return button(
      words, () => change({[name]: next, before: ''}), {class: 'chip', 'data-key': key, 'aria-pressed': String(isOn)});
}

/**
 * @param {Listing} listing  Its counts by state leave out the filter on states, so each says what a click would add.
 */
function stateChips({states}) {
  const chosen = listSetting('state');
  const offered = states.filter(([state, count]) => count > 0 || chosen.includes(state));
  return offered.map(
      ([state, count]) =>
          filterChip('state', `${numberText(count)} ${state}`, chosen.includes(state), toggled(chosen, state), state));
}

/** @param {Listing} listing @returns {Child[]} */
function listingTable({rows, row_count, skipped, newer, older}) {
  const headings = ['Name', 'State', 'Reason', 'Queue', 'User', 'Priority', 'GPUs', 'Time', 'Submitted'];
  const turn = (/** @type {string} */ words, /** @type {?string} */ before) =>
      before !== null && button(words, () => change({before}));
  const place = rows.length > 0 && faint(`Rows ${rangeText(skipped, rows.length, row_count)}`);
  return [
    rows.length ? table(headings, rows.map(workloadRow)) : faint(row_count ? 'None is older.' : 'No workload matches.'),
    row_count > rows.length && html('div', {class: 'row pager'}, place, turn('Newer', newer), turn('Older', older))
  ];
}

/** @param {string[]} names */
function settingsOf(names) {
  return Object.fromEntries(names.map(name => [name, setting(name)]));
}

/** @returns {View} */
function workloadList() {
  const fields = [
    ['text', 'Name or title  ( / )'], ['user', 'User'], ['queue', 'Queue'], ['space', 'Namespace'],
    ['selector', 'Labels: team=a,tier!=b']
  ];
  const switches = [['mine', 'Mine'], ['active', 'Unfinished']];
  // Only links set these.
  const marks = [['clusterQueue', 'ClusterQueue'], ['node', 'Node']];
  const [chips, counts, rows] = [html('span', {class: 'row'}), answer('row'), answer()];

  const refresh = async () => {
    fill(
        chips,
        ...switches.map(
            ([name, words]) => filterChip(name, words, setting(name) === 'true', setting(name) ? '' : 'true')),
        ...marks.map(([name, words]) => setting(name) && filterChip(name, `${words} ${setting(name)} ✕`, true, '')));
    /** @type {Listing} */
    const listing = await get(
        'workloads', settingsOf([...[...fields, ...switches, ...marks].map(([name]) => name), 'state', 'before']));
    fill(counts, html('b', {class: 'count'}, counted(listing.count, 'workload')), ...stateChips(listing));
    fill(rows, ...listingTable(listing));
  };
  const filters =
      html('div', {class: 'filters'}, ...fields.map(([name, label]) => searchField(name, label, {before: ''})));
  return {element: card('Workloads', [chips], html('div', {class: 'stack'}, filters, counts, rows)), refresh};
}
