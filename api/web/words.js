// Amounts and times, for people.

/** Times count by the server's clock, which the browser's need not match. */
const clock = {
  aheadMs: 0,
  now: () => Date.now() + clock.aheadMs,
};

/** With rack-2 before rack-10. */
const inNaturalOrder = new Intl.Collator('en', {numeric: true}).compare;

/** @param {number} number */
function numberText(number) {
  return number.toLocaleString('en', Math.abs(number) < 1 ? {maximumSignificantDigits: 2} : {maximumFractionDigits: 2});
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${numberText(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} skipped @param {number} shown @param {number} all */
function rangeText(skipped, shown, all) {
  return `${numberText(skipped + 1)} to ${numberText(skipped + shown)} of ${numberText(all)}`;
}

/** @param {string} message  As the server writes them. */
function sentence(message) {
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

/** @param {string} text @param {string} wanted */
function matches(text, wanted) {
  return text.toLowerCase().includes(wanted.trim().toLowerCase());
}

/** @param {string} resource @param {number} amount */
function amountText(resource, amount) {
  if (amount > 9e15) return '∞';
  const units = /memory|storage|hugepages/.test(resource) ? ['', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB'] : [''];
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), units.length - 1);
  return numberText(amount / 1024 ** power) + units[power];
}

/** @param {string} resource */
function resourceText(resource) {
  return resource.replace('nvidia.com/', '');
}

/**
 * The scarcest first.
 * @param {Iterable<string>} resources
 */
function byInterest(resources) {
  const kinds = [/gpu/, /^cpu$/, /^memory$/, /^(?!pods$)/, /^/];
  const rank = (/** @type {string} */ name) => kinds.findIndex(kind => kind.test(name));
  return [...new Set(resources)].sort((a, b) => rank(a) - rank(b));
}

/** @param {string} from @param {string} until  Empty means now. */
function secondsBetween(from, until) {
  return Math.max(0, ((Date.parse(until) || clock.now()) - Date.parse(from)) / 1000);
}

/** @param {number} span  In seconds. */
function spanText(span) {
  const [seconds, minutes, hours, days] = [1, 60, 3600, 86400].map(unit => Math.floor(span / unit));
  const rest = (/** @type {number} */ count, /** @type {string} */ unit) => count ? ` ${count}${unit}` : '';
  if (days) return `${days}d${rest(hours % 24, 'h')}`;
  if (hours) return `${hours}h${rest(minutes % 60, 'm')}`;
  return minutes ? `${minutes}m${rest(seconds % 60, 's')}` : `${seconds}s`;
}

/**
 * With the date unless it is today.
 * @param {string|number} time
 */
function timeText(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date(clock.now()).toDateString();
  return date.toLocaleString(
      [], {dateStyle: isToday ? undefined : 'medium', timeStyle: isToday ? 'medium' : 'short', hourCycle: 'h23'});
}

/** @param {Name} name */
function nameText({space, name}) {
  return space === 'default' ? name : `${space}/${name}`;
}

/** @param {Workload} workload */
function runTimeText({run_seconds, time_limit_seconds}) {
  const limit = time_limit_seconds ? spanText(time_limit_seconds) : '';
  return run_seconds === null ? limit && `up to ${limit}` : spanText(run_seconds) + (limit && ` of ${limit}`);
}
