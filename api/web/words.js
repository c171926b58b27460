// Amounts and times, for people.

/** @param {string} resource @param {number} amount */
function amountText(resource, amount) {
  if (amount > 9e15) return '∞';
  const units = /memory|storage|hugepages/.test(resource) ? ['', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB'] : [''];
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), units.length - 1);
  return (amount / 1024 ** power).toLocaleString('en', {maximumFractionDigits: 2}) + units[power];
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
  const rank = (/** @type {string} */ name) => [/gpu/, /^cpu$/, /^memory$/, /^(?!pods$)/, /^/].findIndex(
      kind => kind.test(name));
  return [...new Set(resources)].sort((a, b) => rank(a) - rank(b));
}

/** @param {string} from @param {string} until  Empty means now. */
function spanText(from, until) {
  const seconds = Math.max(0, Math.floor(((Date.parse(until) || Date.now()) - Date.parse(from)) / 1000));
  const [minutes, hours, days] = [60, 3600, 86400].map(unit => Math.floor(seconds / unit));
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

/**
 * With the date unless it is today.
 * @param {string|number} time
 */
function timeText(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
      [], {dateStyle: isToday ? undefined : 'medium', timeStyle: isToday ? 'medium' : 'short', hour12: false});
}

/** @param {Name} name */
function nameText({space, name}) {
  return space === 'default' ? name : `${space}/${name}`;
}
