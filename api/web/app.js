// Signing in, choosing the view, and keeping it current.

const app = {
  /** @type {?View} */
  view: null,
  leaveView: new AbortController(),
  leaveSite: new AbortController(),
  isRefreshing: false,
  isUrgent: false,
  isStale: false,
};

/** @param {string} selector */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} message */
function sayTrouble(message) {
  part('#trouble').textContent = message;
  part('#trouble').hidden = !message;
}

/** One at a time, so that a late answer never overwrites a newer one. */
async function refreshNow() {
  app.isUrgent = true;
  if (app.isRefreshing) return;
  app.isRefreshing = true;
  while (app.isUrgent && app.view) {
    app.isUrgent = app.isStale = false;
    await app.view.refresh().then(() => app.view && sayTrouble(''), error => sayTrouble(error.message));
  }
  app.isRefreshing = false;
}

function navigate() {
  const [path, query] = location.hash.slice(1).split('?');
  const [, page = '', space, name] = path.split('/').map(decodeURIComponent);
  const parameters = new URLSearchParams(query);
  app.leaveView.abort();
  app.leaveView = new AbortController();
  const views = {
    nodes: () => nodesPage(parameters),
    workloads: () => name ? workloadPage({space, name}, app.leaveView.signal) : workloadList(parameters)
  };
  app.view = page === 'nodes' || page === 'workloads' ? views[page]() : overview();
  for (const link of document.querySelectorAll('nav a')) {
    link.getAttribute('href') === `#/${page}` ? link.setAttribute('aria-current', 'page') :
                                                link.removeAttribute('aria-current');
  }
  document.title = `${name ?? (page || 'overview')} · berth`;
  part('main').replaceChildren(app.view.element);
  part('main').focus();
  refreshNow();
}

/** @param {AbortSignal} signal */
async function listen(signal) {
  const link = part('#link');
  while (!signal.aborted) {
    await follow('/dashboard/changes', signal, () => {
      link.textContent = link.className = 'live';
      app.isStale = true;
    }).catch(() => {});
    link.className = '';
    link.textContent = signal.aborted ? '' : 'reconnecting…';
    await new Promise(resolve => setTimeout(resolve, 2000));
  }
}

/** @param {string} token */
async function signIn(token) {
  sessionStorage.setItem('token', token.trim());
  const who = await verb('whoami').catch(error => signOut(error.message));
  if (!who) return;
  part('#who').textContent = `${who.user} (${who.role})`;
  part('#sign-out').hidden = false;
  app.leaveSite.abort();
  app.leaveSite = new AbortController();
  listen(app.leaveSite.signal);
  navigate();
}

/** @param {string} reason */
function signOut(reason = '') {
  sessionStorage.removeItem('token');
  app.view = null;
  app.leaveView.abort();
  app.leaveSite.abort();
  part('#who').textContent = '';
  part('#sign-out').hidden = true;
  sayTrouble(reason);
  const token = html('input', {type: 'password', 'aria-label': 'Token', placeholder: 'berth_…', required: ''});
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signIn(token.value);
  };
  part('main').replaceChildren(html(
      'form', {class: 'card sign-in', onsubmit}, html('h1', {}, 'Sign in'),
      html(
          'p', {}, 'Paste a token. An admin makes one with ', html('code', {}, 'berth token create --role viewer'),
          '.'),
      html('div', {class: 'row'}, token, html('button', {}, 'Sign in'))));
  token.focus();
}

addEventListener('hashchange', () => app.view && navigate());
addEventListener('keydown', event => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || event.target instanceof HTMLInputElement || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
addEventListener('DOMContentLoaded', () => {
  part('#sign-out').onclick = () => signOut();
  setInterval(() => app.isStale && !document.hidden && !app.isRefreshing && refreshNow(), 1000);
  // Ages and the chart move without any change.
  setInterval(() => app.isStale = true, 10000);
  const token = sessionStorage.getItem('token');
  token ? signIn(token) : signOut();
});
