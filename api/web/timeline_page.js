// The coming hours: when time limits will end what runs, which starts are promised, and which nodes are set aside.

/**
 * `workload` is null for one that the reader may not see. An empty time is not known.
 * @typedef {{workload: ?Name, queue: string, from: string, until: string}} Stay
 * @typedef {{name: string, from: string, until: string, nodes: number, users: string[], reason: string}} Booking
 * @typedef {{now: string, running: Stay[], without_limit: number, promises: Stay[], reservations: Booking[]}} Outlook
 */

class TimeAxis {
  /** @param {string} now @param {number} hours */
  constructor(now, hours) {
    this.start = Date.parse(now);
    this.lengthMs = hours * 3600000;
  }

  /** @param {string} time @returns {number} From 0 to 1. */
  place(time) {
    return time ? Math.min(1, Math.max(0, (Date.parse(time) - this.start) / this.lengthMs)) : 1;
  }

  marks() {
    const mark = (/** @type {number} */ part) =>
        html('span', {}, part ? `+${spanText(part * this.lengthMs / 1000)}` : 'now');
    return html('div', {class: 'stay faint'}, html('span'), html('div', {class: 'marks'}, ...[0, .5, 1].map(mark)));
  }

  /** @param {Child} title @param {{from: string, until: string}} span @param {string} kind @param {string} words */
  row(title, {from, until}, kind, words) {
    const [left, right] = [this.place(from), this.place(until)];
    const drawn = left < 1 && stretch(Math.max(right - left, .004), kind, left);
    return html('div', {class: 'stay'}, html('span', {}, title), bar(drawn), faint(words));
  }
}

/** @param {Stay} stay */
function stayTitle({workload, queue}) {
  return html('span', {}, workload ? workloadLink(workload) : 'Of another namespace', ' ', faint(queue));
}

/** @param {Booking} booking */
function bookingText({from, until, nodes, users, reason}) {
  const purpose = users.length ? `for ${users.join(', ')}` : 'for maintenance';
  return `${timeText(from)} to ${timeText(until)}: ${counted(nodes, 'node')} ${purpose}${reason && ` (${reason})`}`;
}

/** @param {Outlook} outlook @param {TimeAxis} axis */
function timelineCards({running, without_limit, promises, reservations}, axis) {
  /** @type {<Item>(title: string, name: string, items: Item[], row: (item: Item) => Child, note: string) => Child} */
  const section = (title, name, items, row, note) => {
    const [shown, pager] = pageOf(name, items);
    return card(
        title, [], items.length > 0 && axis.marks(), ...shown.map(row), pager,
        note && html('p', {class: 'caption'}, note));
  };
  const promised = (/** @type {Stay} */ stay) => axis.row(
      stayTitle(stay), stay, 'good',
      stay.from ? `starts by ${timeText(stay.from)}` : 'is next; no time limit says when');
  return [
    section(
        'Nodes set aside', 'reservations', reservations, each => axis.row(each.name, each, 'warm', bookingText(each)),
        reservations.length ? '' : 'None.'),
    section(
        'Promised starts', 'promises', promises, promised,
        promises.length ? '' : 'None. Only Backfill queues make promises.'),
    section(
        'Time limits', 'running', running,
        stay => axis.row(stayTitle(stay), stay, '', `ends by ${timeText(stay.until)}`),
        `${counted(without_limit, 'admitted workload')} without a time limit.`),
  ];
}

/** @returns {View} */
function timelinePage() {
  const period = new Chooser('hours', 'Period');
  const cards = answer('stack');
  const refresh = async () => {
    const hours = period.offer([['1', 'Hour'], ['6', '6 hours'], ['24', 'Day'], ['168', 'Week']], '6');
    /** @type {Outlook} */
    const outlook = await get('timeline');
    fill(cards, ...timelineCards(outlook, new TimeAxis(outlook.now, Number(hours))));
  };
  const head = html('div', {class: 'row'}, html('h2', {}, 'The coming hours'), period.element);
  return {element: html('div', {class: 'stack'}, head, cards), refresh};
}
