// One workload: why it is as it is, its options, its attempts, its pods and its output.

/**
 * @typedef {{at: string, actor: string, uid: string, action: string, reason: string, detail: string}} Happening
 * @typedef {{name: string, state: string, reason?: string, flavors: string[]}} OptionStatus
 */

/** @param {Workload} workload @param {any} manifest  Null if the user may not see it. */
function facts(workload, manifest) {
  const podSets = /** @type {any[]} */ (manifest?.spec.podSets ?? []);
  const container = podSets[0]?.template.spec.containers[0];
  const requests =
      Object.entries(container?.resources?.requests ?? {}).map(([name, amount]) => `${amount} ${resourceText(name)}`);
  const known = Object
                    .entries({
                      'Queue': workload.local_queue,
                      'User': workload.submitted_by,
                      'Priority': String(workload.priority),
                      'Submitted': timeText(workload.created_at),
                      'Pods': podSets.map(set => set.count).join(' + '),
                      'Each asks for': requests.join(', '),
                      'Exit code': String(workload.exit_code ?? ''),
                      'Command': [...container?.command ?? [], ...container?.args ?? []].join(' '),
                    })
                    .filter(([, value]) => value);
  return html(
      'dl', {class: 'facts'},
      ...known.map(([name, value]) => html('div', {}, html('dt', {}, name), html('dd', {}, value))));
}

/**
 * A bar for each time that it was admitted, on one axis from its submission.
 * @param {Workload} workload
 * @param {Happening[]} events
 */
function attemptBars({created_at, finished_at}, events) {
  const start = Date.parse(created_at);
  const length = (Date.parse(finished_at) || Date.now()) - start || 1;
  const part = (/** @type {string} */ time) => time ? (Date.parse(time) - start) / length : 1;
  return events
      .flatMap(({action, at, detail}, i) => {
        if (action !== 'Admitted') return [];
        const end = events.slice(i).find(event => event.action === 'Released' || event.action === 'Finished');
        const bar =
            stretch(Math.max(part(end?.at ?? '') - part(at), .004), end?.action === 'Released' ? 'evicted' : '');
        bar.style.marginLeft = `${(99.6 * part(at)).toFixed(2)}%`;
        return html(
            'div', {class: 'attempt'}, `Attempt ${JSON.parse(detail).attempt}`, html('div', {class: 'bar'}, bar),
            faint(`${spanText(at, end?.at ?? '')}, ${end?.reason ?? 'under way'}`));
      })
      .slice(-20);
}

/** @param {Happening} event */
function eventRow({at, action, reason, detail, actor}) {
  const {message, option, state, check} = JSON.parse(detail);
  return [timeText(at), action, [option, check, state, message || reason].filter(Boolean).join(' '), faint(actor)];
}

/** @param {Pod} pod */
function podRow({id, node, devices, state, exit_code, started_at, ended_at}) {
  return [
    `${id.pod_set}/${id.rank}`, String(id.attempt), stateLabel(state), node, devices,
    started_at && spanText(started_at, ended_at), String(exit_code ?? '')
  ];
}

/** @param {OptionStatus[]} options */
function optionsCard(options) {
  return options.length > 0 &&
      card('Options, the best first', [],
           table(
               ['Option', 'State', 'Flavors', 'Reason'],
               options.map(each => [each.name, stateLabel(each.state), each.flavors.join(', '), each.reason])));
}

/**
 * Keeps the last 200,000 characters, and starts over if it is cut off.
 * @param {Name} name
 * @param {AbortSignal} signal
 */
function liveOutput(name, signal) {
  const output = html('pre', {tabindex: 0, 'aria-label': 'Output'});
  let text = '';
  const paint = () => {
    const atEnd = output.scrollTop + output.clientHeight >= output.scrollHeight - 8;
    if (output.textContent !== text) output.textContent = text;
    if (atEnd) output.scrollTop = output.scrollHeight;
  };
  const take = (/** @type {string} */ part) => {
    text = (text + part).slice(-200000);
    requestAnimationFrame(paint);
  };
  const read = () => follow(`${workloadPath(name)}/log?follow=true&prefix=true`, signal, take).catch(error => {
    text = '';
    error instanceof TypeError ? setTimeout(read, 2000) : take(error.message);
  });
  read();
  return output;
}

/** @param {Name} name @param {AbortSignal} signal @returns {View} */
function workloadPage(name, signal) {
  const [head, eventList, podTable] = ['stack', 'stack', ''].map(kind => html('div', {class: kind}));
  const map = new NodeMap(node => location.assign(`#/nodes?${new URLSearchParams({node})}`));
  const where = html('div', {class: 'split halves'}, card('Pods', [], podTable), card('Its nodes', [], map.element));
  const refresh = async () => {
    const path = workloadPath(name);
    const [[workload], why, pods, allEvents, manifest] = await Promise.all([
      verb('workloads', name), get(`${path}/why`), get(`${path}/pods`), verb('events', {kind: 'Workload', ...name}),
      get(path).catch(() => null)
    ]);
    const events = /** @type {Happening[]} */ (allEvents).filter(event => event.uid === workload.uid);
    const attempts = attemptBars(workload, events);
    fill(
        head,
        html(
            'section', {class: 'card'},
            html('div', {class: 'row'}, html('h1', {}, nameText(name)), stateLabel(workload.state)),
            html('p', {class: 'why'}, why.summary),
            html('ul', {}, .../** @type {string[]} */ (why.details).map(line => html('li', {}, line))),
            facts(workload, manifest)),
        attempts.length > 0 && card('Attempts', [], ...attempts), optionsCard(manifest?.status.options ?? []));
    fill(
        eventList,
        events.length > 0 &&
            card('Events', [], table(['Time', 'Event', 'Detail', 'By'], events.slice(-50).map(eventRow))));
    fill(
        podTable, table(['Pod', 'Attempt', 'State', 'Node', 'Devices', 'Ran for', 'Exit'], pods.slice(-64).map(podRow)),
        pods.length > 64 && faint(`The last 64 of ${pods.length}.`));
    where.hidden = pods.length === 0;
    if (pods.length > 0) map.show(neighbours(await get('/dashboard/nodes'), nodesOf(pods)), nodesOf(pods));
  };
  return {
    element: html('div', {class: 'stack'}, head, card('Output', [], liveOutput(name, signal)), where, eventList),
    refresh
  };
}
