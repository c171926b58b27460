// What a workload or an array is, and what its owner can do to it.

/**
 * A command is as it would be typed. There are none for a reader who may not see them.
 * @typedef {{name: string, count: number, requests: Record<string, number>, commands: string[]}} PodSet
 * @typedef {{name: string, state: string, reason: string, flavors: string[]}} OptionStatus
 * @typedef {{workload: Workload, is_array: boolean, is_own: boolean, title: string, pod_sets: PodSet[],
 *     options: OptionStatus[]}} Details
 */

/** @param {PodSet} podSet @param {boolean} isNamed @returns {[string, Child][]} */
function podSetFacts({name, count, requests, commands}, isNamed) {
  const amount = (/** @type {string} */ resource) =>
      `${amountText(resource, requests[resource])} ${resourceText(resource)}`;
  const asked = byInterest(Object.keys(requests)).map(amount).join(', ') || 'nothing';
  return [
    [isNamed ? `Pods of ${name}` : 'Pods', `${numberText(count)}; each asks for ${asked}`],
    ...commands.map(
        text => /** @type {[string, Child]} */ ([isNamed ? `Command of ${name}` : 'Command', html('code', {}, text)]))
  ];
}

/** @param {Details} details */
function facts({workload, is_array, title, pod_sets}) {
  const {name, array, local_queue, submitted_by} = workload;
  const link = (/** @type {Record<string, string>} */ filter, /** @type {string} */ words) =>
      html('a', {href: hrefOf('/workloads', filter)}, words);
  /** @type {[string, Child][]} */
  const all = [
    ['Title', title],
    ['Task of', !is_array && array && workloadLink({space: name.space, name: array}, 'arrays')],
    ['Queue', local_queue && link({queue: local_queue, space: name.space}, local_queue)],
    ['User', link({user: submitted_by}, submitted_by)],
    ['Priority', String(workload.priority)],
    ['Submitted', timeText(workload.created_at)],
    ['Time', runTimeText(is_array ? {...workload, run_seconds: null} : workload)],
    ['Exit code', !is_array && String(workload.exit_code ?? '')],
    ...pod_sets.flatMap(podSet => podSetFacts(podSet, pod_sets.length > 1)),
  ];
  const fact = (/** @type {[string, Child]} */[term, value]) =>
      value && html('div', {'data-key': term}, html('dt', {}, term), html('dd', {}, value));
  return html('dl', {class: 'facts'}, ...all.map(fact));
}

/** Each with the states that it applies to. */
const actions = [
  {
    word: 'Hold',
    states: ['Pending', 'Reserved', 'Admitted', 'Running'],
    effect: 'What runs is stopped. It waits until it is released.'
  },
  {word: 'Release', states: ['Held'], effect: 'It goes back into its queue.'},
  {
    word: 'Retry',
    states: ['Failed', 'TimedOut', 'Cancelled'],
    effect: 'What did not succeed runs again, from its start.'
  },
  {
    word: 'Cancel',
    states: ['Pending', 'Held', 'Reserved', 'Admitted', 'Running', 'Evicting'],
    effect: 'What runs is stopped, and nothing more starts.'
  },
];

/** @param {string} word @param {Name} name */
function act(word, name) {
  return word === 'Retry' ? verb('retry', {selections: [name]}) : verb('control', {action: word, selections: [name]});
}

/** @param {{word: string, effect: string}} action @param {Name} name */
function confirmAction({word, effect}, name) {
  const outcome = html('p', {class: 'bad', role: 'alert'});
  const go = button(`${word} it`, async () => {
    go.disabled = true;
    try {
      /** @type {{warnings: string[]}} */
      const {warnings} = await act(word, name);
      warnings.length ? fill(outcome, `Done. ${warnings.map(sentence).join(' ')}`) : dialog.close();
    } catch (error) {
      const {message, status} = asTrouble(error);
      fill(outcome, message, status === 0 && ' It may have been done all the same.');
    }
    refreshNow();
  }, {class: 'primary'});
  const buttons = html('div', {class: 'row'}, button('Close', () => dialog.close(), {autofocus: ''}), go);
  /** @type {HTMLDialogElement} */
  const dialog = html(
      'dialog', {class: 'card', onclose: () => dialog.remove()}, html('h2', {}, `${word} ${nameText(name)}?`),
      html('p', {}, effect), outcome, buttons);
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Name} name @param {Details} details
 * @param {string[]} states  That it, or any of its tasks, is in.
 * @param {Child[]} body
 */
function headCard(name, details, states, ...body) {
  const offered = actions.filter(action => details.is_own && action.states.some(state => states.includes(state)));
  const buttons = offered.map(action => button(action.word, () => confirmAction(action, name)));
  const title = html(
      'div', {class: 'row'}, html('h1', {}, nameText(name)),
      details.is_array ? faint('an array') : stateLabel(states[0]), html('span', {class: 'row actions'}, ...buttons));
  return html('section', {class: 'card'}, title, ...body, facts(details));
}
