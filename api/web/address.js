// The URL holds the whole view: the page in the path after #, and every choice on it as a setting after ?.

function address() {
  const [, path, query] = /** @type {string[]} */ (location.hash.match(/^#?([^?]*)\??(.*)$/s));
  return {path, query: new URLSearchParams(query)};
}

/** @param {string} name */
function setting(name) {
  return address().query.get(name) ?? '';
}

/** @param {string} name  Of a setting that is a list. */
function listSetting(name) {
  return setting(name).split(',').filter(Boolean);
}

/**
 * @param {string[]} list @param {string} item @returns {string} The list with the item if it lacked it, else without.
 */
function toggled(list, item) {
  return (list.includes(item) ? list.filter(each => each !== item) : [...list, item]).join();
}

/** @param {string} path @param {Record<string, string>} settings  Empty ones are left out. */
function hrefOf(path, settings = {}) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return `#${path}${query && '?'}${query}`;
}

/** @param {Name} name @param {'workloads'|'arrays'} page */
function hrefOfWorkload({space, name}, page = 'workloads') {
  return `#/${page}/${encodeURIComponent(space)}/${encodeURIComponent(name)}`;
}

/**
 * Changes settings of the page that is open.
 * @param {Record<string, string>} settings
 * @param {'pushState'|'replaceState'} how  The first lets Back undo it.
 */
function change(settings, how = 'pushState') {
  const {path, query} = address();
  history[how](null, '', hrefOf(path, {...Object.fromEntries(query), ...settings}));
  refreshNow();
}

/**
 * A field that edits a setting.
 * @param {string} name @param {string} label @param {Record<string, string>} also  What else changes with it.
 */
function searchField(name, label, also = {}) {
  const field = html('input', {type: 'search', placeholder: label, 'aria-label': label, value: setting(name)});
  field.oninput = () => change({[name]: field.value, ...also}, 'replaceState');
  return field;
}

/** A list that edits a setting. */
class Chooser {
  /** @param {string} name @param {string} label */
  constructor(name, label) {
    this.name = name;
    this.element = html('select', {'aria-label': label, hidden: ''});
    this.element.onchange = () => change({[name]: this.element.value});
  }

  /**
   * Returns the value that is set, if that is offered.
   * @param {string[][]} choices  Each a value and its words.
   */
  offer(choices, fallback = choices[0]?.[0] ?? '') {
    const value = choices.some(([each]) => each === setting(this.name)) ? setting(this.name) : fallback;
    fill(
        this.element,
        ...choices.map(([each, words]) => html('option', {value: each, 'data-key': each}, words ?? each)));
    if (this.element.value !== value) this.element.value = value;
    this.element.hidden = choices.length < 2;
    return value;
  }
}
