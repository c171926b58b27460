// One array: how its tasks stand, and why some have failed.

/** @param {Failure} failure */
function failureRow({state, reason, exit, count, indexes, example}) {
  const cause = exit || (reason === state ? '' : reason);
  return [stateLabel(state), cause, numberText(count), html('code', {}, indexes), workloadLink(example)];
}

/** @param {Name} name @returns {View} */
function arrayPage(name) {
  const [head, counts, rows] = ['stack', 'row', ''].map(answer);
  const refresh = async () => {
    /** @type {Details} */
    const details = await get('workload', name);
    if (!details.is_array) return void (head.isConnected && location.replace(hrefOfWorkload(name)));
    /** @type {Listing} */
    const listing =
        await get('workloads', {space: name.space, array: name.name, ...settingsOf(['state', 'text', 'before'])});
    /** @type {Listing} */
    const whole = setting('text') ? await get('workloads', {space: name.space, array: name.name}) : listing;
    const states = whole.states.filter(([, count]) => count > 0);
    const summary = states.map(([state, count]) => `${numberText(count)} ${state}`).join(', ');
    const headings = ['State', 'Cause', 'Tasks', 'Indexes', 'One of them'];
    fill(
        head, headCard(name, details, states.map(([state]) => state), html('p', {class: 'why'}, summary)),
        whole.failures.length > 0 &&
            card('Failures', [], pagedTable('failures', headings, whole.failures, failureRow)));
    fill(counts, html('b', {class: 'count'}, counted(listing.count, 'task')), ...stateChips(listing));
    fill(rows, ...listingTable(listing));
  };
  const tasks =
      card('Tasks', [searchField('text', 'Find a task', {before: ''})], html('div', {class: 'stack'}, counts, rows));
  return {element: html('div', {class: 'stack'}, head, tasks), refresh};
}
