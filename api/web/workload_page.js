// One workload: why it is as it is, its output, its pods, its attempts and its events.

/**
 * @typedef {{seq: number, at: string, actor: string, uid: string, action: string, reason: string, detail: string}}
 * Happening
 */

/**
 * A bar for each time that it was admitted, the latest first, on one axis from its submission.
 * @param {Workload} workload
 * @param {Happening[]} events
 */
function attemptBars({created_at, finished_at}, events) {
  const length = secondsBetween(created_at, finished_at) || 1;
  const attemptIn = (/** @type {Happening} */ event) => JSON.parse(event.detail).attempt;
  const bars = events.flatMap((event, i) => {
    if (event.action !== 'Admitted') return [];
    const attempt = attemptIn(event);
    const isItsEnd = (/** @type {Happening} */ later) =>
        later.action === 'Finished' || (later.action === 'Released' && (attemptIn(later) ?? attempt) === attempt);
    const end = events.slice(i).find(isItsEnd);
    const seconds = secondsBetween(event.at, end?.at ?? '');
    const from = .996 * secondsBetween(created_at, event.at) / length;
    return html(
        'div', {class: 'attempt', 'data-key': attempt}, `Attempt ${attempt}`,
        bar(stretch(Math.max(seconds / length, .004), end?.action === 'Released' ? 'warm' : '', from)),
        faint(`${spanText(seconds)}, ${end?.reason ?? 'under way'}`));
  });
  return bars.reverse();
}

/** @param {Happening} event */
function eventRow({seq, at, action, reason, detail, actor}) {
  const {message, option, state, check} = JSON.parse(detail);
  const words = [option, check, state, message || reason].filter(Boolean).join(' ');
  return [html('span', {'data-key': seq}, timeText(at)), action, words, faint(actor)];
}

/** @param {string} resource @param {?number} used @param {number} requested */
function usedText(resource, used, requested) {
  if (used === null) return '';
  return amountText(resource, used) + (requested > 0 ? ` of ${amountText(resource, requested)}` : '');
}

/** @param {Pod} pod @param {boolean} hasOutput */
function podRow(pod, hasOutput) {
  const {id, used} = pod;
  const seconds = pod.started_at ? secondsBetween(pod.started_at, pod.ended_at) : null;
  const cores = used.cpu_seconds === null || !seconds ? null : used.cpu_seconds / seconds;
  const showOutput = () => {
    change({attempt: String(id.attempt), pod: podName(id)});
    document.querySelector('.output')?.scrollIntoView({block: 'center'});
  };
  const key = {'data-key': `${id.attempt} ${podName(id)}`};
  return [
    hasOutput ? button(podName(id), showOutput, {class: 'link', ...key}) : html('span', key, podName(id)),
    String(id.attempt), stateLabel(pod.state), String(pod.exit_code ?? ''), pod.node, pod.devices,
    seconds !== null && spanText(seconds), usedText('cpu', cores, pod.requested_cpu),
    usedText('memory', used.peak_memory_bytes, pod.requested_memory_bytes),
    used.gpu_utilisation !== null && `${Math.round(100 * used.gpu_utilisation)}%`
  ];
}

/** @param {Pod[]} pods @param {boolean} hasOutput */
function podsCard(pods, hasOutput) {
  const headings =
      ['Pod', 'Attempt', 'State', 'Exit', 'Node', 'Devices', 'Ran for', 'Cores used', 'Peak memory', 'GPU busy'];
  return pods.length > 0 &&
      card('Pods', [], pagedTable('pods', headings, mostTellingFirst(pods), pod => podRow(pod, hasOutput)));
}

/** @param {OptionStatus[]} options */
function optionsCard(options) {
  const rows = options.map(each => [each.name, stateLabel(each.state), each.flavors.join(', '), each.reason]);
  return rows.length > 0 && card('Options, the best first', [], table(['Option', 'State', 'Flavors', 'Reason'], rows));
}

/** @param {Workload} workload @param {Happening[]} events @returns {Child[]} */
function historyCards(workload, events) {
  const [attempts, pager] = pageOf('attempts', attemptBars(workload, events), 20);
  const headings = ['Time', 'Event', 'Detail', 'By'];
  return [
    attempts.length > 0 && card('Attempts', [], ...attempts, pager),
    events.length > 0 &&
        card('Events, the latest first', [], pagedTable('events', headings, [...events].reverse(), eventRow))
  ];
}

/** @param {Name} name @returns {View} */
function workloadPage(name) {
  const [head, body, where, past] = ['stack', 'stack', '', 'stack'].map(answer);
  const output = new Output();
  const map = new NodeMap(node => location.assign(hrefOf('/nodes', {node})));
  where.append(card('Its nodes', [], map.element));
  where.hidden = true;

  const refresh = async () => {
    /** @type {Details} */
    const details = await get('workload', name);
    if (details.is_array) return void (head.isConnected && location.replace(hrefOfWorkload(name, 'arrays')));
    const {workload} = details;
    /** @type {[{summary: string, details: string[]}, Pod[], Happening[]]} */
    const [why, pods, events] = [
      await verb('why', name), await verb('pods', workload.uid),
      await verb('events', {kind: 'Workload', ...name, most: 1e9})
    ];
    const lit = nodesOf(pods);
    if (lit.size > 0) map.show(neighbours(await get('nodes'), lit), {lit});
    where.hidden = lit.size === 0;
    const reasons =
        [html('p', {class: 'why'}, why.summary), html('ul', {}, ...why.details.map(text => html('li', {}, text)))];
    fill(head, headCard(name, details, [workload.state], ...reasons));
    fill(body, podsCard(pods, details.is_own), optionsCard(details.options));
    // An earlier workload may have had the same name.
    fill(past, ...historyCards(workload, events.filter(event => event.uid === workload.uid)));
    await output.refresh(pods, details.is_own);
  };
  const element = html('div', {class: 'stack'}, head, output.element, body, where, past);
  return {element, refresh, follow: () => output.follow(), close: () => output.close()};
}
