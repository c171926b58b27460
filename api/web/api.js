// Talking to the server.

/**
 * @typedef {{name: string, space: string}} Name
 * @typedef {{name: Name, uid: string, submitted_by: string, local_queue: string, cluster_queue: string,
 *     priority: number, state: string, reason: string, created_at: string, finished_at: string,
 *     exit_code: ?number, evictions: number}} Workload
 * @typedef {{id: {attempt: number, pod_set: string, rank: number}, node: string, devices: string, state: string,
 *     exit_code: ?number, started_at: string, ended_at: string}} Pod
 */

/**
 * Throws the server's own words if it refuses.
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const headers = {authorization: `Bearer ${sessionStorage.getItem('token')}`};
  const response = await fetch(path, {...options, headers});
  if (response.ok) return response;
  const {message} = await response.json();
  if (response.status === 401) signOut(message);
  throw new Error(message);
}

/** @param {string} path @param {Record<string, string>} query */
async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

/** @param {string} name @param {unknown} argument */
async function verb(name, argument = {}) {
  return (await request(`/apis/berth/v1/${name}`, {method: 'POST', body: JSON.stringify(argument)})).json();
}

/** @param {string} path @param {AbortSignal} signal @param {(text: string) => void} take */
async function follow(path, signal, take) {
  const {body} = await request(path, {signal});
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let part; reader && !(part = await reader.read()).done;) take(part.value);
}

/** @param {Name} name */
function namePath({space, name}) {
  return `${encodeURIComponent(space)}/${encodeURIComponent(name)}`;
}

/** @param {Name} name */
function workloadPath(name) {
  return `/apis/kueue.x-k8s.io/v1beta2/namespaces/${namePath(name).replace('/', '/workloads/')}`;
}
