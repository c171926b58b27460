// Keeps the page current, and says so only while it is. Each second it asks for the server's heartbeat, and draws the
// page again if anything has been committed.

const fresh = {
  /** @type {{view: ?View, href: string, commit: string, at: number}} What the page shows. */
  shown: {view: null, href: '', commit: '', at: 0},
  /** When that was last known to be so. */
  confirmedAt: 0,
  /** @type {?Trouble} */
  trouble: null,
  isUrgent: false,
  wake: () => {},
  /** Times and measured use move without a commit, so nothing is shown for longer than this; nor called live. */
  longestMs: 5000,
};

function refreshNow() {
  fresh.isUrgent = true;
  fresh.wake();
  showFreshness();
}

/** @param {View} view */
async function bringUpToDate(view) {
  const {shown, isUrgent} = fresh;
  const [href, at] = [location.href, Date.now()];
  fresh.isUrgent = false;
  const {commit, now} = await get('heartbeat');
  clock.aheadMs = Date.parse(now) - Date.now();
  await learnWho();
  if (isUrgent || fresh.trouble || commit !== shown.commit || at - shown.at > fresh.longestMs) {
    await view.refresh();
    fresh.shown = {view, href, commit, at};
  }
  await view.follow?.();
  fresh.confirmedAt = at;
}

function showFreshness() {
  const {shown, trouble, confirmedAt, longestMs} = fresh;
  const isSilent = Date.now() - line.waitingSince > longestMs;
  const complaint = !app.view ? '' : isSilent ? 'The server does not answer.' : trouble?.message ?? '';
  const isAsked = shown.view === app.view && shown.href === location.href;
  const isLive = !complaint && Date.now() - confirmedAt <= longestMs;
  const age = confirmedAt ? `as of ${timeText(confirmedAt + clock.aheadMs)}` : 'connecting…';
  fill(part('#link'), app.view && !trouble?.isRefusal && (isLive ? 'live' : age));
  part('#link').className = app.view && isLive ? 'live' : '';
  fill(part('#trouble'), complaint);
  // An answer to other settings than those on the page is never left standing.
  const ifFailing = isAsked && !trouble?.isRefusal ? 'old' : 'none';
  part('main').dataset.answers = complaint ? ifFailing : isAsked || !app.view ? 'current' : 'awaited';
}

/** @param {unknown} error */
function asTrouble(error) {
  if (error instanceof Trouble) return error;
  console.error(error);
  return new Trouble('This page could not be drawn.', 0);
}

/** One round at a time, so that a late answer never overwrites a newer one. */
async function keepFresh() {
  setInterval(showFreshness, 500);
  document.addEventListener('visibilitychange', refreshNow);
  for (;;) {
    const [view, began] = [app.view, Date.now()];
    if (view && !document.hidden) {
      const trouble = await bringUpToDate(view).then(() => null, asTrouble);
      fresh.trouble = view === app.view ? trouble : null;
      showFreshness();
      if (fresh.isUrgent) continue;
    }
    // A page that is costly to answer asks less often.
    const pause = fresh.trouble ? 1000 : Math.min(Math.max(1000, 2 * (Date.now() - began)), fresh.longestMs);
    await new Promise(resolve => {
      fresh.wake = () => resolve(null);
      setTimeout(resolve, pause);
    });
  }
}
