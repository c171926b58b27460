// The list of workloads, a page at a time.

/** @param {Workload} workload */
function workloadRow({name, uid, state, reason, local_queue, submitted_by, priority, created_at, evictions}) {
  return [
    html('a', {href: `#/workloads/${namePath(name)}`, 'data-key': uid}, nameText(name)),
    stateLabel(state),
    faint(reason === state ? '' : reason),
    local_queue,
    submitted_by,
    String(priority),
    String(evictions || ''),
    timeText(created_at),
  ];
}

/** @param {URLSearchParams} query @returns {View} */
function workloadList(query) {
  /** @type {string[]} Where each page after the first begins. */
  const pages = [];
  const narrow = () => {
    pages.length = 0;
    history.replaceState(null, '', `#/workloads?${new URLSearchParams({text: text.value, state: state.value})}`);
    refreshNow();
  };
  const text = html('input', {
    type: 'search',
    size: 30,
    placeholder: 'Name, queue or user  ( / )',
    'aria-label': 'Filter',
    value: query.get('text') ?? '',
    oninput: narrow
  });
  const states = ['Unfinished', ...document.getElementById('states')?.getAttribute('value')?.split(',') ?? []];
  const state = chooser('State', narrow, [['', 'Any state'], ...states.map(name => [name])]);
  state.value = query.get('state') ?? '';
  const rows = html('div');
  let next = '';

  /** @param {string} words @param {() => void} turn */
  const pager = (words, turn) => {
    const onclick = () => {
      turn();
      refreshNow();
    };
    return html('button', {'data-key': words, onclick}, words);
  };
  const refresh = async () => {
    const page = await get(
        '/dashboard/workloads', {text: text.value, state: state.value, before: pages[pages.length - 1] ?? ''});
    const headings = ['Name', 'State', 'Reason', 'Queue', 'User', 'Priority', 'Evictions', 'Submitted'];
    next = String(page.next ?? '');
    fill(
        rows, page.workloads.length ? table(headings, page.workloads.map(workloadRow)) : faint('No workload matches.'),
        pages.length > 0 && pager('Newer', () => pages.pop()), ' ', next && pager('Older', () => pages.push(next)));
  };
  return {element: card('Workloads', [text, state], rows), refresh};
}
