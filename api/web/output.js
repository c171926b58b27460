// The output of one run of one pod: its end at first, more on request, and all of it for a search or a download.

/** @typedef {{pieces: Piece[], start: string, end: string, has_earlier: boolean, has_more: boolean}} OutputPart */

/** @param {PodId} id */
function podName({pod_set, rank, try_number}) {
  return `${pod_set}/${rank}${try_number > 1 ? ` try ${try_number}` : ''}`;
}

/** @param {Pod[]} pods @returns {Pod[]} The latest attempt first, and in each the first to fail. */
function mostTellingFirst(pods) {
  const failedAt = (/** @type {Pod} */ pod) => ['Failed', 'Lost'].includes(pod.state) ? Date.parse(pod.ended_at) : 9e15;
  return [...pods].sort((a, b) => b.id.attempt - a.id.attempt || failedAt(a) - failedAt(b));
}

/**
 * From its start, in batches, for as long as `take` returns true.
 * @param {Record<string, string>} source @param {(pieces: Piece[]) => boolean} take
 */
async function readWhole(source, take) {
  for (let from = '0,0,0', goesOn = true; goesOn;) {
    /** @type {OutputPart} */
    const part = await get('output', {...source, from});
    goesOn = take(part.pieces) && part.has_more;
    from = part.end;
  }
}

/** @param {Record<string, string>} source @param {string} wanted @param {() => boolean} isStillWanted */
async function searchOutput(source, wanted, isStillWanted) {
  const most = 1000;
  const readers = [new LineReader(), new LineReader()];
  /** @type {HTMLElement[]} */
  const found = [];
  let number = 0;
  const look = (/** @type {string} */ line) => {
    const text = Anser.ansiToText(lastWritten(line));
    number += 1;
    if (matches(text, wanted)) found.push(html('div', {}, html('span', {class: 'number'}, String(number)), text));
  };
  await readWhole(source, pieces => {
    for (const piece of pieces) readers[Number(piece.is_error)].take(piece).forEach(look);
    return found.length <= most && isStillWanted();
  });
  for (const {open} of readers) open && look(open);
  const words = found.length > most ? `The first ${numberText(most)} lines that match` :
                                      `${counted(found.length, 'line')} of ${numberText(number)} match`;
  return {rows: found.slice(0, most), words: `${words}, as of ${timeText(clock.now())}.`};
}

/** @param {Record<string, string>} source @param {string} name */
async function downloadOutput(source, name) {
  /** @type {Uint8Array[]} */
  const parts = [];
  await readWhole(source, pieces => {
    for (const piece of pieces) parts.push(bytesOf(piece));
    return true;
  });
  const href = URL.createObjectURL(new Blob(parts, {type: 'text/plain'}));
  html('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** What is on the page of one source. */
class OutputWindow {
  /** @param {HTMLElement} element @param {Record<string, string>} source @param {OutputPart} part */
  constructor(element, source, part) {
    this.element = element;
    this.source = source;
    this.part = part;
    this.addedBytes = 0;
    this.text = new TerminalText(element);
    this.text.add(part.pieces);
    element.scrollTop = element.scrollHeight;
  }

  isAtEnd() {
    return this.element.scrollTop + this.element.clientHeight >= this.element.scrollHeight - 8;
  }

  isFull() {
    return this.addedBytes > 4 << 20;
  }

  isBeingRead() {
    const selection = getSelection();
    return !this.isAtEnd() ||
        Boolean(selection && !selection.isCollapsed && this.element.contains(selection.anchorNode));
  }

  /** @returns {Promise<boolean>} Whether to begin again at the end, having fallen behind or grown large. */
  async follow() {
    if (this.isFull()) return !this.isBeingRead();
    /** @type {OutputPart} */
    const {pieces, end, has_more} = await get('output', {...this.source, from: this.part.end});
    const scrolls = !this.isBeingRead();
    this.part = {...this.part, pieces: this.part.pieces.concat(pieces), end, has_more};
    this.addedBytes += sumOf(pieces.map(piece => piece.bytes.length));
    this.text.add(pieces);
    if (scrolls) this.element.scrollTop = this.element.scrollHeight;
    return has_more && scrolls;
  }

  async loadEarlier() {
    /** @type {OutputPart} */
    const {pieces, start, has_earlier} = await get('output', {...this.source, before: this.part.start});
    const fromEnd = this.element.scrollHeight - this.element.scrollTop;
    this.part = {...this.part, pieces: pieces.concat(this.part.pieces), start, has_earlier};
    this.text = new TerminalText(this.element);
    this.text.add(this.part.pieces);
    this.element.scrollTop = this.element.scrollHeight - fromEnd;
  }
}

class Output {
  constructor() {
    this.choosers = {
      attempt: new Chooser('attempt', 'Attempt'),
      pod: new Chooser('pod', 'Pod'),
      stream: new Chooser('stream', 'Stream')
    };
    this.note = html('div', {class: 'row caption'});
    this.text = html('div', {class: 'output', tabindex: 0, role: 'log', 'aria-live': 'off', 'aria-label': 'Output'});
    this.download = button('Download', () => this.save());
    this.controls = html(
        'span', {class: 'row', hidden: ''}, ...Object.values(this.choosers).map(chooser => chooser.element),
        searchField('search', 'Search all of it'), this.download);
    this.element = answer();
    this.element.append(card('Output', [this.controls], this.note, this.text));
    /** @type {?Record<string, string>} */
    this.source = null;
    /** The source and the search that are on the page. */
    this.shown = '';
    /** @type {?OutputWindow} */
    this.window = null;
    this.wantsEarlier = false;
  }

  close() {
    this.source = null;
  }

  /** @param {Pod[]} pods @returns {Record<string, string>} */
  choose(pods) {
    const telling = mostTellingFirst(pods);
    const attempts = [...new Set(telling.map(pod => String(pod.id.attempt)))];
    const attempt = this.choosers.attempt.offer(attempts.map(number => [number, `Attempt ${number}`]));
    const isOfIt = (/** @type {Pod} */ pod) => String(pod.id.attempt) === attempt;
    const words = (/** @type {Pod} */ pod) =>
        `${podName(pod.id)}: ${pod.state}${pod.exit_code ? ` ${pod.exit_code}` : ''}`;
    const [first] = telling.filter(isOfIt);
    const name =
        this.choosers.pod.offer(pods.filter(isOfIt).map(pod => [podName(pod.id), words(pod)]), podName(first.id));
    const {id} = pods.find(pod => isOfIt(pod) && podName(pod.id) === name) ?? first;
    const stream =
        this.choosers.stream.offer([['', 'stdout and stderr'], ['stdout', 'stdout only'], ['stderr', 'stderr only']]);
    return {
      uid: id.workload_uid, attempt, podSet: id.pod_set, rank: String(id.rank), try: String(id.try_number), stream
    };
  }

  /** @param {Pod[]} pods @param {boolean} mayRead */
  async refresh(pods, mayRead) {
    const source = this.source = mayRead && pods.length > 0 ? this.choose(pods) : null;
    const wanted = setting('search').trim();
    const asked = JSON.stringify([source, wanted]);
    this.controls.hidden = this.text.hidden = !source;
    if (asked === this.shown) return;
    this.shown = '';
    this.window = null;
    this.text.replaceChildren();
    fill(this.note, source ? 'Reading…' : mayRead ? 'No pod has run yet.' : 'Only its owner and admins can read it.');
    if (source && wanted) {
      const {rows, words} =
          await searchOutput(source, wanted, () => this.source !== null && setting('search').trim() === wanted);
      if (setting('search').trim() !== wanted) return;
      this.text.replaceChildren(...rows);
      fill(this.note, words);
    } else if (source) {
      await this.openAtEnd(source);
    }
    this.shown = asked;
  }

  /** @param {Record<string, string>} source */
  async openAtEnd(source) {
    this.window = new OutputWindow(this.text, source, await get('output', source));
  }

  async follow() {
    if (this.wantsEarlier) await this.window?.loadEarlier();
    this.wantsEarlier = false;
    if (this.window && await this.window.follow()) await this.openAtEnd(this.window.source);
    if (!this.window) return;
    const {part} = this.window;
    const loadEarlier = () => {
      this.wantsEarlier = true;
      refreshNow();
    };
    fill(
        this.note, part.has_earlier && button('Load earlier', loadEarlier),
        part.has_earlier && 'This is not its start.',
        (part.has_more || this.window.isFull()) && ' There is more: scroll to the end to follow it.',
        part.pieces.length === 0 && 'It has written nothing.');
  }

  async save() {
    if (!this.source) return;
    const {attempt, podSet, rank, stream} = this.source;
    const name = [stepsOf(address().path)[2], attempt, podSet, rank, stream].filter(Boolean).join('-');
    this.download.disabled = true;
    const trouble = await downloadOutput(this.source, `${name}.log`).then(() => null, asTrouble);
    fill(this.download, trouble ? 'It failed: download again' : 'Download');
    this.download.disabled = false;
  }
}
