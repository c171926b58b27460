// Talking to the server.

/**
 * @typedef {{name: string, space: string}} Name
 * @typedef {{name: Name, uid: string, submitted_by: string, local_queue: string, cluster_queue: string,
 *     priority: number, state: string, reason: string, created_at: string, finished_at: string, exit_code: ?number,
 *     evictions: number, array: string, time_limit_seconds: ?number, run_seconds: ?number, gpus: number}} Workload
 * @typedef {{workload_uid: string, attempt: number, pod_set: string, rank: number, try_number: number}} PodId
 * @typedef {{cpu_seconds: ?number, peak_memory_bytes: ?number, gpu_utilisation: ?number}} PodUse
 * @typedef {{id: PodId, node: string, devices: string, state: string, exit_code: ?number, started_at: string,
 *     ended_at: string, used: PodUse, requested_cpu: number, requested_memory_bytes: number}} Pod
 */

/** Why a request failed, in words for the reader. */
class Trouble extends Error {
  /** @param {string} message @param {number} status  0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** The server is well, and there is nothing to show. */
  get isRefusal() {
    return [400, 403, 404].includes(this.status);
  }
}

/**
 * A browser has six connections to a server for all its tabs, so a tab asks one thing at a time and keeps none open.
 */
const line = {
  /** @type {Promise<unknown>} */
  latest: Promise.resolve(),
  waitingSince: Infinity,
  patienceMs: 30000,
};

/** @param {string} path @param {RequestInit} options */
async function exchange(path, options) {
  const token = localStorage.getItem('token');
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), line.patienceMs);
  let response, body;
  line.waitingSince = Date.now();
  try {
    response = await fetch(path, {...options, headers: {authorization: `Bearer ${token}`}, signal: giveUp.signal});
    body = await response.json();
  } catch {
    throw new Trouble('The server does not answer.', 0);
  } finally {
    clearTimeout(timer);
    line.waitingSince = Infinity;
  }
  if (response.ok) return body;
  if (response.status === 401 && token === localStorage.getItem('token')) signOut(sentence(body.message));
  throw new Trouble(sentence(body.message), response.status);
}

/** @param {string} path @param {RequestInit} options @returns {Promise<any>} */
function request(path, options = {}) {
  const answer = line.latest.then(() => exchange(path, options));
  line.latest = answer.catch(() => {});
  return answer;
}

/** @param {string} name  Of a route below /dashboard. @param {Record<string, string>} query */
function get(name, query = {}) {
  return request(`/dashboard/${name}?${new URLSearchParams(query)}`);
}

/** @param {string} name @param {unknown} argument */
function verb(name, argument = {}) {
  return request(`/apis/berth/v1/${name}`, {method: 'POST', body: JSON.stringify(argument)});
}
