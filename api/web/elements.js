// Building blocks. Text enters the page only through append(), so none is ever read as markup.

/**
 * @typedef {Node|string|false|null|undefined} Child
 * @typedef {{element: Node, refresh: () => Promise<void>}} View
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string|number|EventListener>} attributes  `--name` sets a style, and `onname` a listener.
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name.slice(2), value);
    } else if (name.startsWith('--') && element instanceof HTMLElement) {
      element.style.setProperty(name, String(value));
    } else {
      element.setAttribute(name, String(value));
    }
  }
  for (const child of children) child && element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string|number|EventListener>} attributes @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string|number>} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
  return dress(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * Replaces the content, unless it is the same. The focus stays with the element of the same data-key.
 * @param {HTMLElement} parent @param {Child[]} children
 */
function fill(parent, ...children) {
  const fresh = html('div', {}, ...children);
  if (fresh.innerHTML === parent.innerHTML) return;
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
  parent.replaceChildren(...fresh.childNodes);
  const successor = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (successor instanceof HTMLElement) successor.focus({preventScroll: true});
}

/** @param {string} title @param {Child[]} controls @param {Child[]} body */
function card(title, controls, ...body) {
  return html('section', {class: 'card'}, html('div', {class: 'row'}, html('h2', {}, title), ...controls), ...body);
}

/** @param {string[]} headings @param {Child[][]} rows */
function table(headings, rows) {
  return html(
      'table', {}, html('tr', {}, ...headings.map(text => html('th', {scope: 'col'}, text))),
      ...rows.map(row => html('tr', {}, ...row.map(cell => html('td', {}, cell)))));
}

/** @param {string} text */
function faint(text) {
  return html('span', {class: 'faint'}, text);
}

/** @param {string} state */
function stateLabel(state) {
  return html('span', {class: `state ${state}`}, state);
}

/** @param {string} label @param {() => void} onchange @param {string[][]} choices  Each a value and its words. */
function chooser(label, onchange, choices = []) {
  const select = html('select', {'aria-label': label, onchange});
  offer(select, choices);
  return select;
}

/**
 * Keeps the choice if it is still offered.
 * @param {HTMLSelectElement} select
 * @param {string[][]} choices
 */
function offer(select, choices) {
  const chosen = select.value;
  fill(select, ...choices.map(([value, words]) => html('option', {value}, words ?? value)));
  if (choices.some(([value]) => value === chosen)) select.value = chosen;
  select.hidden = choices.length < 2;
}

/** @param {number} part  From 0 to 1. @param {string} kind */
function stretch(part, kind = '') {
  const element = html('i', {class: kind});
  element.style.width = `${(100 * part).toFixed(2)}%`;
  return element;
}
