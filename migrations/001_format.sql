-- Format 1.
--
-- Times are ISO 8601 UTC text with six decimals, so that text order is time order and any tool can read them.
-- Amounts are integers: thousandths for cpu, whole units for the rest. Only the audit_ views are a public interface.
-- Lists of allowed words use instr(), because IN builds a temporary table for every row that is written.

CREATE TABLE settings (
  key TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Every object but a workload. The document is its manifest, checked and with defaults filled in.
CREATE TABLE objects (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  namespace TEXT NOT NULL,
  name TEXT NOT NULL,
  uid TEXT NOT NULL,
  created_at TEXT NOT NULL,
  generation INTEGER NOT NULL,
  parent TEXT, -- A queue's cohort, a cohort's parent, a LocalQueue's ClusterQueue.
  document TEXT NOT NULL,
  UNIQUE (kind, namespace, name)
) STRICT;

CREATE TABLE quotas (
  owner INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  flavor TEXT NOT NULL,
  resource TEXT NOT NULL,
  nominal INTEGER NOT NULL CHECK (nominal >= 0),
  borrowing_limit INTEGER CHECK (borrowing_limit >= 0),
  lending_limit INTEGER CHECK (lending_limit >= 0),
  PRIMARY KEY (owner, flavor, resource)
) STRICT, WITHOUT ROWID;

-- Nodes are many, so they are loaded from these rows and not from their documents.
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  name TEXT NOT NULL,
  ready INTEGER NOT NULL,
  unschedulable INTEGER NOT NULL,
  devices TEXT,
  cpuset TEXT
) STRICT;

CREATE TABLE node_labels (
  node INTEGER NOT NULL REFERENCES nodes ON DELETE CASCADE,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (node, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE node_resources (
  node INTEGER NOT NULL REFERENCES nodes ON DELETE CASCADE,
  resource TEXT NOT NULL,
  allocatable INTEGER NOT NULL CHECK (allocatable >= 0),
  PRIMARY KEY (node, resource)
) STRICT, WITHOUT ROWID;

CREATE TABLE node_taints (
  node INTEGER NOT NULL REFERENCES nodes ON DELETE CASCADE,
  key TEXT NOT NULL,
  effect TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (node, key, effect)
) STRICT, WITHOUT ROWID;

-- A workload's pod sets, labels and annotations. Workloads that are alike share a row, which is parsed once.
CREATE TABLE definitions (
  id INTEGER PRIMARY KEY,
  digest INTEGER NOT NULL,
  document TEXT NOT NULL
) STRICT;
CREATE INDEX definitions_by_digest ON definitions (digest);

-- A deleted workload keeps its row, for the audit, and gives up its name.
CREATE TABLE workloads (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL,
  name TEXT NOT NULL,
  uid TEXT NOT NULL UNIQUE,
  submitted_by TEXT NOT NULL,
  created_at TEXT NOT NULL,
  array_name TEXT,

  generation INTEGER NOT NULL,
  definition INTEGER NOT NULL REFERENCES definitions,
  local_queue TEXT NOT NULL,
  priority INTEGER NOT NULL,
  priority_class TEXT,
  priority_class_kind TEXT,
  active INTEGER NOT NULL,
  time_limit_seconds INTEGER CHECK (time_limit_seconds > 0),

  finished_at TEXT,
  expires_at TEXT, -- When a finished job asks to be deleted.
  deleted_at TEXT CHECK (deleted_at IS NULL OR finished_at IS NOT NULL)
) STRICT;
CREATE UNIQUE INDEX workloads_by_name ON workloads (name, namespace, (CASE WHEN deleted_at IS NULL THEN 0 ELSE id END));
CREATE INDEX workloads_by_array ON workloads (array_name, namespace) WHERE array_name IS NOT NULL;
CREATE INDEX workloads_expiring ON workloads (expires_at) WHERE expires_at IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX workloads_unfinished ON workloads (id) WHERE finished_at IS NULL;
CREATE INDEX workloads_finished ON workloads (finished_at) WHERE finished_at IS NOT NULL AND deleted_at IS NULL;

-- A workload has no row here while it is Pending and nothing has happened to it. So admitting some of many adds a few
-- short rows, and rewrites no page of the others.
CREATE TABLE statuses (
  workload INTEGER PRIMARY KEY REFERENCES workloads ON DELETE CASCADE,
  -- The state and the reason follow from the conditions; they are here to be filtered on.
  state TEXT NOT NULL CHECK (instr('|Pending|Held|Reserved|Admitted|Running|Evicting|Succeeded|Failed|TimedOut|Cancelled|',
                                   '|' || state || '|')),
  reason TEXT,
  cluster_queue TEXT,
  attempt INTEGER, -- The reservation that it shows.
  attempts INTEGER NOT NULL CHECK (attempts >= attempt),
  runner TEXT,
  admitted_at TEXT,
  exit_code INTEGER,
  evictions INTEGER NOT NULL,
  conditions TEXT, -- A line for each: type, status, time, reason and message, between tabs.
  details TEXT, -- JSON: checks, backoff, claim, bookmarks and the like. Most workloads have none.
  deletion_requested_at TEXT
) STRICT;

CREATE VIEW workloads_with_status AS
SELECT w.*, coalesce(state, 'Pending') AS state, reason, cluster_queue, attempt, coalesce(attempts, 0) AS attempts,
       runner, admitted_at, exit_code, coalesce(evictions, 0) AS evictions, conditions, details
FROM workloads AS w
LEFT JOIN statuses ON workload = id;

CREATE TABLE reservations (
  workload INTEGER NOT NULL REFERENCES workloads ON DELETE CASCADE,
  attempt INTEGER NOT NULL CHECK (attempt > 0),
  cluster_queue TEXT NOT NULL,
  option TEXT,
  held_from TEXT NOT NULL,
  admitted_at TEXT,
  held_until TEXT,
  PRIMARY KEY (workload, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE reserved_pod_sets (
  workload INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  pods INTEGER NOT NULL CHECK (pods >= 0),
  levels TEXT,      -- JSON: the label keys that its node selectors use. Null without a topology.
  path_levels TEXT, -- JSON: the label keys of a full path.
  PRIMARY KEY (workload, attempt, position),
  FOREIGN KEY (workload, attempt) REFERENCES reservations ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE reserved_resources (
  workload INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  pod_set INTEGER NOT NULL,
  resource TEXT NOT NULL,
  flavor TEXT NOT NULL,
  amount INTEGER NOT NULL CHECK (amount >= 0),
  PRIMARY KEY (workload, attempt, pod_set, resource),
  FOREIGN KEY (workload, attempt, pod_set) REFERENCES reserved_pod_sets ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- A repair ends the rows of the domains that it changes, and adds new ones.
CREATE TABLE reserved_domains (
  workload INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  pod_set INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  position INTEGER NOT NULL, -- In rank order.
  level_values TEXT NOT NULL,
  path TEXT NOT NULL,
  pods INTEGER NOT NULL CHECK (pods > 0),
  added_at TEXT,
  replaced_at TEXT,
  PRIMARY KEY (workload, attempt, pod_set, serial),
  FOREIGN KEY (workload, attempt, pod_set) REFERENCES reserved_pod_sets ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE options (
  workload INTEGER NOT NULL REFERENCES workloads ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  rank INTEGER NOT NULL,
  flavors TEXT NOT NULL,
  state TEXT NOT NULL CHECK (
    instr('|Scheduled|Pending|QuotaReserved|Admitted|Evicted|Deactivated|', '|' || state || '|')),
  reason TEXT,
  clock_started_at TEXT NOT NULL,
  activates_at TEXT,
  expires_at TEXT,
  preempted_at TEXT,
  destination INTEGER NOT NULL,
  checks TEXT,
  attempt INTEGER CHECK ((attempt IS NOT NULL) = (instr('|QuotaReserved|Admitted|Evicted|', '|' || state || '|') > 0)),
  PRIMARY KEY (workload, position)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_running_option ON options (workload) WHERE state = 'Admitted' OR state = 'Evicted';

CREATE TABLE pods (
  workload INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  pod_set INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  try INTEGER NOT NULL,
  node TEXT,
  domain TEXT,
  devices TEXT,
  state TEXT NOT NULL CHECK (
    instr('|Bound|Starting|Running|Stopping|Succeeded|Failed|Stopped|Lost|', '|' || state || '|')),
  exit_code INTEGER,
  started_at TEXT,
  ended_at TEXT,
  task INTEGER NOT NULL,
  PRIMARY KEY (workload, attempt, pod_set, rank, try),
  FOREIGN KEY (workload, attempt, pod_set) REFERENCES reserved_pod_sets ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX pods_by_node ON pods (node, ended_at);

-- What queues remember between rounds. Parking is by class, so waking never rewrites those who wait.
CREATE TABLE sticky_workloads (
  cluster_queue TEXT PRIMARY KEY,
  uid TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE blocked_classes (
  cluster_queue TEXT NOT NULL,
  class INTEGER NOT NULL,
  PRIMARY KEY (cluster_queue, class)
) STRICT, WITHOUT ROWID;

CREATE TABLE usage_history (
  namespace TEXT NOT NULL,
  local_queue TEXT NOT NULL,
  consumed TEXT NOT NULL, -- JSON: exact decimals by resource.
  sampled_at TEXT,
  PRIMARY KEY (namespace, local_queue)
) STRICT, WITHOUT ROWID;

-- An event is about a workload, or else about the object that it names.
CREATE TABLE events (
  seq INTEGER PRIMARY KEY,
  at TEXT NOT NULL,
  actor TEXT NOT NULL,
  workload INTEGER REFERENCES workloads ON DELETE CASCADE,
  action TEXT NOT NULL,
  reason TEXT,
  detail TEXT,
  definition INTEGER REFERENCES definitions, -- The rest of the detail, for a workload's spec.
  kind TEXT CHECK ((kind IS NULL) = (workload IS NOT NULL)),
  namespace TEXT,
  name TEXT,
  uid TEXT
) STRICT;
CREATE INDEX events_by_workload ON events (workload);
CREATE INDEX events_by_object ON events (uid) WHERE uid IS NOT NULL;

-- Roles on the Unix socket. The user may be '@GROUP' or '*'.
CREATE TABLE grants (
  user TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  namespaces TEXT NOT NULL, -- JSON.
  max_priority INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A revoked token keeps its row, so that its id is never used again.
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE, -- SHA-256 of the secret, which is 256 random bits and so needs no salt.
  user TEXT NOT NULL,
  role TEXT NOT NULL,
  namespaces TEXT NOT NULL,
  max_priority INTEGER NOT NULL,
  created_by TEXT NOT NULL,
  created_at TEXT NOT NULL,
  expires_at TEXT,
  revoked_at TEXT
) STRICT;

-- What a request with an idempotency key was answered.
CREATE TABLE receipts (
  actor TEXT NOT NULL,
  key TEXT NOT NULL,
  digest INTEGER NOT NULL,
  result TEXT NOT NULL,
  at TEXT NOT NULL,
  PRIMARY KEY (actor, key)
) STRICT;

CREATE VIEW audit_workloads AS
SELECT w.namespace, w.name, w.uid, w.submitted_by, w.local_queue,
       coalesce(w.cluster_queue, (SELECT parent FROM objects AS o
                                  WHERE o.kind = 'LocalQueue' AND o.namespace = w.namespace AND o.name = w.local_queue))
         AS cluster_queue,
       w.priority, w.state, w.reason, w.created_at, w.admitted_at, w.finished_at, w.exit_code, w.evictions,
       w.deleted_at, w.array_name
FROM workloads_with_status AS w;

CREATE VIEW audit_assignments AS
SELECT w.namespace, w.name AS workload, w.uid, d.attempt, r.option, s.name AS pod_set, s.levels, d.level_values, d.path,
       d.pods, coalesce(d.added_at, r.held_from) AS held_from, coalesce(d.replaced_at, r.held_until) AS held_until,
       s.path_levels
FROM reserved_domains AS d
JOIN reserved_pod_sets AS s ON (s.workload, s.attempt, s.position) = (d.workload, d.attempt, d.pod_set)
JOIN reservations AS r ON (r.workload, r.attempt) = (d.workload, d.attempt)
JOIN workloads AS w ON w.id = d.workload;

-- One row for the first pod set that has the flavor and resource, with the sum over all that do.
CREATE VIEW audit_usage AS
SELECT w.namespace, w.name AS workload, w.uid, u.attempt, r.option, r.cluster_queue, u.flavor, u.resource,
       (SELECT CASE u.resource WHEN 'cpu' THEN total(amount) / 1000 ELSE CAST(total(amount) AS INTEGER) END
        FROM reserved_resources AS same
        WHERE (same.workload, same.attempt, same.resource, same.flavor) = (u.workload, u.attempt, u.resource, u.flavor))
         AS amount,
       r.held_from, r.admitted_at, r.held_until
FROM reserved_resources AS u
JOIN reservations AS r ON (r.workload, r.attempt) = (u.workload, u.attempt)
JOIN workloads AS w ON w.id = u.workload
WHERE NOT EXISTS (
  SELECT 1 FROM reserved_resources AS earlier
  WHERE (earlier.workload, earlier.attempt, earlier.resource, earlier.flavor) =
        (u.workload, u.attempt, u.resource, u.flavor)
    AND earlier.pod_set < u.pod_set);

CREATE VIEW audit_pods AS
SELECT w.namespace, w.name AS workload, w.uid, p.attempt, s.name AS pod_set, p.rank, p.try, p.node, p.domain, p.devices,
       p.state, p.exit_code, p.started_at, p.ended_at, p.task
FROM pods AS p
JOIN reserved_pod_sets AS s ON (s.workload, s.attempt, s.position) = (p.workload, p.attempt, p.pod_set)
JOIN workloads AS w ON w.id = p.workload;

CREATE VIEW audit_options AS
SELECT w.namespace, w.name AS workload, w.uid, o.name AS option, o.rank, o.state, o.reason, o.activates_at,
       o.expires_at, o.flavors, o.clock_started_at
FROM options AS o
JOIN workloads AS w ON w.id = o.workload;

-- In two parts, so that a search by name or uid can use the indexes of each.
CREATE VIEW audit_events AS
SELECT e.seq, e.at, e.actor, CAST('Workload' AS TEXT) AS kind, w.namespace, w.name, w.uid, e.action, e.reason,
       CASE WHEN e.definition IS NULL THEN coalesce(e.detail, '{}')
            ELSE substr(e.detail, 1, length(e.detail) - 1) || ',' ||
                 (SELECT substr(document, 2) FROM definitions WHERE id = e.definition) END AS detail
FROM events AS e
JOIN workloads AS w ON w.id = e.workload
UNION ALL
SELECT seq, at, actor, kind, namespace, name, uid, action, reason, coalesce(detail, '{}')
FROM events WHERE workload IS NULL
ORDER BY 1;
