// Signing in, and choosing the page.

const app = {
  /** @type {?View} Null while nobody is signed in. */
  view: null,
  /** @type {?{user: string, role: string}} */
  who: null,
};

/** @param {string} selector */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} path @returns {string[]} */
function stepsOf(path) {
  try {
    return path.split('/').slice(1).map(decodeURIComponent);
  } catch {
    return ['unknown'];
  }
}

/** @param {string[]} steps @returns {View} */
function viewOf([page = '', space, name]) {
  if (name && page === 'workloads') return workloadPage({space, name});
  if (name && page === 'arrays') return arrayPage({space, name});
  const pages = new Map([
    ['', overview], ['nodes', nodesPage], ['workloads', workloadList], ['timeline', timelinePage], ['users', usersPage]
  ]);
  const notFound = card('There is no such page', [], html('a', {href: '#/'}, 'Go to the overview'));
  return pages.get(page)?.() ?? {element: notFound, refresh: async () => {}};
}

function openPage() {
  const steps = stepsOf(address().path);
  app.view?.close?.();
  app.view = viewOf(steps);
  for (const link of document.querySelectorAll('nav a'))
    link.setAttribute('aria-current', String(link.getAttribute('href') === `#/${steps[0] ?? ''}`));
  document.title = `${steps[2] ?? (steps[0] || 'overview')} · berth`;
  part('main').replaceChildren(app.view.element);
  part('main').focus({preventScroll: true});
  refreshNow();
}

/** @param {string} reason */
function signInForm(reason) {
  const token = html(
      'input',
      {type: 'password', 'aria-label': 'Token', placeholder: 'berth_…', required: '', pattern: '\\s*[!-~]+\\s*'});
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    localStorage.setItem('token', token.value.trim());
    followToken();
  };
  const command = html('code', {}, 'berth token create --role viewer');
  return html(
      'form', {class: 'card sign-in', onsubmit}, html('h1', {}, 'Sign in'),
      reason && html('p', {class: 'bad', role: 'alert'}, reason),
      html('p', {}, 'Paste a token. An admin makes one with ', command, '.'),
      html('div', {class: 'row'}, token, html('button', {}, 'Sign in')));
}

/** All tabs share the token. */
function followToken(reason = '') {
  const isSignedIn = localStorage.getItem('token') !== null;
  app.who = null;
  part('#who').textContent = '';
  part('#sign-out').hidden = !isSignedIn;
  if (isSignedIn) return openPage();
  app.view?.close?.();
  app.view = null;
  part('main').replaceChildren(signInForm(reason));
  part('main input').focus();
  showFreshness();
}

function signOut(reason = '') {
  localStorage.removeItem('token');
  followToken(reason);
}

async function learnWho() {
  const token = localStorage.getItem('token');
  const who = app.who ?? await verb('whoami');
  if (token !== localStorage.getItem('token')) return;
  app.who = who;
  part('#who').textContent = app.who && `${app.who.user} (${app.who.role})`;
}

addEventListener('hashchange', () => app.view && openPage());
addEventListener('storage', () => followToken());
addEventListener('keydown', event => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || event.target instanceof HTMLInputElement || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
addEventListener('DOMContentLoaded', () => {
  part('#sign-out').onclick = () => signOut();
  followToken();
  keepFresh();
});
