// Building blocks. Text enters the page only through append(), so none is ever read as markup.

/**
 * @typedef {Node|string|false|null|undefined} Child
 * @typedef {object} View
 * @property {Node} element  What in it depends on the settings has the class `answer`.
 * @property {() => Promise<void>} refresh
 * @property {() => Promise<void>} [follow]  For what moves without a commit. It is called each second.
 * @property {() => void} [close]
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string|number|EventListener>} attributes  `--name` sets a style, and `onname` a listener.
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      Object.assign(element, {[name]: value});
    } else if (name.startsWith('--')) {
      element.style.setProperty(name, String(value));
    } else {
      element.setAttribute(name, String(value));
    }
  }
  for (const child of children) child && element.append(child);
  return element;
}

/**
 * Makes these its content. What is the same stays in place, and so keeps the focus and the reader's selection. An
 * element that may move needs a data-key.
 * @param {HTMLElement} parent @param {Child[]} children
 */
function fill(parent, ...children) {
  takeChildren(parent, html('div', {}, ...children));
}

/** @param {?Node} node */
function keyOf(node) {
  return node instanceof HTMLElement ? node.dataset.key : undefined;
}

/** @param {Node} kept @param {Node} model */
function takeChildren(kept, model) {
  const byKey = new Map([...kept.childNodes].map(child => [keyOf(child), child]));
  let place = kept.firstChild;
  const dropUpTo = (/** @type {?Node} */ end) => {
    for (let gone = place; gone && gone !== end; gone = place) {
      place = gone.nextSibling;
      byKey.delete(keyOf(gone));
      gone.remove();
    }
  };
  for (const child of [...model.childNodes]) {
    const twin = keyOf(child) === undefined ? place : byKey.get(keyOf(child));
    if (twin?.nodeName !== child.nodeName || keyOf(twin) !== keyOf(child)) {
      kept.insertBefore(child, place);
      continue;
    }
    dropUpTo(twin);
    place = twin.nextSibling;
    byKey.delete(keyOf(twin));
    takeShape(twin, child);
  }
  dropUpTo(null);
}

/** @param {Node} kept @param {Node} model */
function takeShape(kept, model) {
  if (!(kept instanceof HTMLElement && model instanceof HTMLElement)) {
    if (kept.nodeValue !== model.nodeValue) kept.nodeValue = model.nodeValue;
    return;
  }
  for (const name of new Set([...kept.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === kept.getAttribute(name)) continue;
    // The page's security policy forbids setting this one as an attribute.
    if (name === 'style') kept.style.cssText = model.style.cssText;
    if (name !== 'style') value === null ? kept.removeAttribute(name) : kept.setAttribute(name, value);
  }
  kept.onclick = model.onclick;
  takeChildren(kept, model);
}

/** @param {string} kind  More classes. */
function answer(kind = '') {
  return html('div', {class: `answer ${kind}`});
}

/** @param {string} title @param {Child[]} controls @param {Child[]} body */
function card(title, controls, ...body) {
  const head = html('div', {class: 'row'}, html('h2', {}, title), ...controls);
  return html('section', {class: 'card', 'data-key': title}, head, ...body);
}

/** @param {string[]} headings @param {Child[][]} rows  Each has the key of its first cell, if that has one. */
function table(headings, rows) {
  const row = (/** @type {Child[]} */ cells) => {
    const key = cells[0] instanceof Node && keyOf(cells[0]);
    return html('tr', key ? {'data-key': key} : {}, ...cells.map(cell => html('td', {}, cell)));
  };
  const head = html('tr', {}, ...headings.map(text => html('th', {scope: 'col'}, text)));
  return html('div', {class: 'wide'}, html('table', {}, head, ...rows.map(row)));
}

/** @param {string} words @param {() => void} onclick @param {Record<string, string>} more */
function button(words, onclick, more = {}) {
  return html('button', {type: 'button', 'data-key': words, onclick, ...more}, words);
}

/**
 * A page of a long list, and what turns it. No list is cut without saying so.
 * @template Item
 * @param {string} name  Of the setting.
 * @param {Item[]} items
 * @returns {[Item[], Child]}
 */
function pageOf(name, items, size = 50) {
  const last = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(last, Math.max(1, parseInt(setting(name)) || 1));
  const shown = items.slice((page - 1) * size, page * size);
  const turn = (/** @type {string} */ words, /** @type {number} */ to) =>
      to >= 1 && to <= last && button(words, () => change({[name]: String(to)}));
  const place = faint(rangeText((page - 1) * size, shown.length, items.length));
  return [
    shown, last > 1 && html('div', {class: 'row pager'}, place, turn('Previous', page - 1), turn('Next', page + 1))
  ];
}

/**
 * @template Item @param {string} name @param {string[]} headings @param {Item[]} items @param {(item: Item) =>
 *     Child[]} row
 */
function pagedTable(name, headings, items, row) {
  const [shown, pager] = pageOf(name, items);
  return html('div', {}, table(headings, shown.map(row)), pager);
}

/** @param {string} text */
function faint(text) {
  return html('span', {class: 'faint'}, text);
}

/** @param {string} state */
function stateLabel(state) {
  return html('span', {class: `state ${state}`}, state);
}

/** @param {number} part  From 0 to 1, as is `from`. @param {string} kind */
function stretch(part, kind = '', from = 0) {
  return html('i', {class: kind, '--width': `${(100 * part).toFixed(2)}%`, '--from': `${(100 * from).toFixed(2)}%`});
}

/** @param {Child[]} stretches */
function bar(...stretches) {
  return html('div', {class: 'bar'}, ...stretches);
}

/** @param {Name} name @param {'workloads'|'arrays'} page */
function workloadLink(name, page = 'workloads') {
  return html('a', {href: hrefOfWorkload(name, page), 'data-key': `${page} ${nameText(name)}`}, nameText(name));
}
