-- Format 2.

-- A pod that is to be killed without a grace period.
ALTER TABLE pods ADD COLUMN forced INTEGER NOT NULL DEFAULT 0;

-- Format 1 kept no note of what an admin had set. But only an admin could change another user's workload, so the
-- events tell: of each unfinished workload, who last held it or gave it a priority.
CREATE TEMP TABLE set_by_admin AS
WITH specs AS (
  SELECT workload, seq, actor, submitted_by, w.active, w.priority_class,
         detail ->> 'active' < lag(detail ->> 'active') OVER own AS held,
         detail ->> 'priority' != lag(detail ->> 'priority') OVER own AS ranked
  FROM workloads AS w JOIN events ON workload = w.id
  WHERE finished_at IS NULL AND action IN ('Created', 'Updated')
  WINDOW own AS (PARTITION BY workload ORDER BY seq)),
latest AS (
  SELECT workload, 'hold' AS field, actor, submitted_by, max(seq) FROM specs
  WHERE held AND NOT active GROUP BY workload
  UNION ALL
  SELECT workload, 'priority', actor, submitted_by, max(seq) FROM specs
  WHERE ranked AND priority_class IS NULL GROUP BY workload)
SELECT workload, json_group_object(field, actor) AS fields FROM latest
WHERE actor NOT IN (submitted_by, 'scheduler', 'berth/command') GROUP BY workload;

UPDATE statuses
SET details = json_patch(coalesce(details, '{}'), json_object('berth', json_object('setByAdmin', json(fields))))
FROM set_by_admin WHERE set_by_admin.workload = statuses.workload;

DROP TABLE set_by_admin;

-- In format 1 a bare id in a Node's berth/devices was always of an nvidia.com/gpu. Now it is of the Node's one kind of
-- GPU, if it has only one.
UPDATE nodes SET devices = resource || '=' || replace(devices, ',', ',' || resource || '=')
FROM (SELECT node, resource FROM node_resources
      WHERE allocatable > 0 AND (resource IN ('nvidia.com/gpu', 'amd.com/gpu') OR resource GLOB 'nvidia.com/mig-*')
      GROUP BY node HAVING count(*) = 1)
WHERE node = id AND resource != 'nvidia.com/gpu' AND devices IS NOT NULL;

-- What a pod has really used, once it has ended.
ALTER TABLE pods ADD COLUMN cpu_seconds REAL;
ALTER TABLE pods ADD COLUMN peak_memory_bytes INTEGER;
ALTER TABLE pods ADD COLUMN gpu_utilisation REAL;
ALTER TABLE pods ADD COLUMN gpu_memory_bytes INTEGER;

DROP VIEW audit_pods;
CREATE VIEW audit_pods AS
SELECT w.namespace, w.name AS workload, w.uid, p.attempt, s.name AS pod_set, p.rank, p.try, p.node, p.domain, p.devices,
       p.state, p.exit_code, p.started_at, p.ended_at, p.task,
       p.cpu_seconds, p.peak_memory_bytes, p.gpu_utilisation, p.gpu_memory_bytes,
       (SELECT amount / 1000.0 / s.pods FROM reserved_resources AS r
        WHERE (r.workload, r.attempt, r.pod_set, resource) = (p.workload, p.attempt, p.pod_set, 'cpu'))
         AS requested_cpu,
       (SELECT amount / s.pods FROM reserved_resources AS r
        WHERE (r.workload, r.attempt, r.pod_set, resource) = (p.workload, p.attempt, p.pod_set, 'memory'))
         AS requested_memory_bytes,
       (SELECT amount / s.pods FROM reserved_resources AS r
        WHERE (r.workload, r.attempt, r.pod_set, resource) = (p.workload, p.attempt, p.pod_set, 'nvidia.com/gpu'))
         AS requested_gpus
FROM pods AS p
JOIN reserved_pod_sets AS s ON (s.workload, s.attempt, s.position) = (p.workload, p.attempt, p.pod_set)
JOIN workloads AS w ON w.id = p.workload;

-- The tasks of an array need not share a definition, since some may be retried with other requests.
ALTER TABLE workloads ADD COLUMN array_uid TEXT;
UPDATE workloads SET array_uid = array.uid
FROM (SELECT id, document ->> '$.annotations."berth/run-policy"' ->> '$.array.uid' AS uid FROM definitions
      WHERE id IN (SELECT definition FROM workloads WHERE array_name IS NOT NULL)) AS array
WHERE array.id = definition AND array_name IS NOT NULL;

-- From the annotations of its definition.
ALTER TABLE workloads ADD COLUMN title TEXT;
ALTER TABLE workloads ADD COLUMN account TEXT;
ALTER TABLE workloads ADD COLUMN comment TEXT;
CREATE INDEX workloads_deleted ON workloads (finished_at) WHERE deleted_at IS NOT NULL;

DROP VIEW audit_workloads;
CREATE VIEW audit_workloads AS
SELECT w.namespace, w.name, w.uid, w.submitted_by, w.local_queue,
       coalesce(w.cluster_queue, (SELECT parent FROM objects AS o
                                  WHERE o.kind = 'LocalQueue' AND o.namespace = w.namespace AND o.name = w.local_queue))
         AS cluster_queue,
       w.priority, w.state, w.reason, w.created_at, w.admitted_at, w.finished_at, w.exit_code, w.evictions,
       w.deleted_at, w.array_name, w.id,
       (SELECT id FROM workloads AS task
        WHERE (task.array_name, task.namespace, task.array_uid) = (w.array_name, w.namespace, w.array_uid)
        ORDER BY id DESC LIMIT 1) AS array_id,
       w.title, w.account, w.comment,
       (SELECT json_group_array(word.value)
        FROM definitions AS d, json_each('["command", "args"]') AS part,
             json_each(d.document, '$.podSets[0].template.spec.containers[0].' || part.value) AS word
        WHERE d.id = w.definition) AS command,
       (SELECT document ->> '$.podSets[0].template.spec.containers[0].workingDir' FROM definitions
        WHERE id = w.definition) AS folder
FROM workloads_with_status AS w;

-- Commands run inside a pod. Step 0 is the command of an interactive job, which is recorded before it has an attempt.
CREATE TABLE steps (
  workload INTEGER NOT NULL REFERENCES workloads ON DELETE CASCADE,
  number INTEGER NOT NULL CHECK (number >= 0),
  attempt INTEGER CHECK ((attempt IS NULL) = (number = 0)),
  pod_set INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  try INTEGER NOT NULL,
  started_by TEXT NOT NULL,
  from_job TEXT, -- The uid of the workload whose credential started it.
  command TEXT NOT NULL, -- JSON.
  terminal INTEGER NOT NULL,
  started_at TEXT NOT NULL,
  ended_at TEXT,
  exit_code INTEGER CHECK (exit_code IS NULL OR ended_at IS NOT NULL),
  step_group INTEGER CHECK ((step_group IS NULL) = (number = 0)), -- The same for those that were added together.
  name TEXT NOT NULL,
  tasks INTEGER NOT NULL,
  cpus INTEGER NOT NULL,
  overlaps INTEGER NOT NULL, -- If not, no other such step has its cores and GPUs.
  gpus TEXT NOT NULL, -- JSON: their places among the pod's.
  cpu_seconds REAL,
  peak_memory_bytes INTEGER,
  PRIMARY KEY (workload, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_open ON steps (workload) WHERE ended_at IS NULL;

CREATE VIEW audit_steps AS
SELECT w.namespace, w.name AS workload, w.uid, s.number AS step, coalesce(s.attempt, w.attempt) AS attempt,
       r.name AS pod_set, s.rank, s.try, p.node, s.started_by, s.from_job, s.command, s.terminal, s.started_at,
       coalesce(s.ended_at, iif(s.number > 0, p.ended_at, w.finished_at)) AS ended_at, s.exit_code,
       s.step_group, s.name, s.tasks, s.cpus, s.overlaps, s.gpus, s.cpu_seconds, s.peak_memory_bytes
FROM steps AS s
JOIN workloads_with_status AS w ON w.id = s.workload
LEFT JOIN reserved_pod_sets AS r ON (r.workload, r.attempt, r.position) = (w.id, coalesce(s.attempt, w.attempt), s.pod_set)
LEFT JOIN pods AS p ON (p.workload, p.attempt, p.pod_set, p.rank, p.try) = (w.id, r.attempt, s.pod_set, s.rank, s.try);

CREATE INDEX queues_with_rules ON objects (kind)
WHERE kind = 'ClusterQueue' AND (instr(document, '"perUser"') OR instr(document, '"promiseScope"'));
CREATE INDEX events_by_name ON events (name, kind) WHERE workload IS NULL;

CREATE VIEW event_details AS
SELECT seq, CASE WHEN definition IS NULL THEN coalesce(detail, '{}')
                 ELSE substr(detail, 1, length(detail) - 1) || ',' ||
                      (SELECT substr(document, 2) FROM definitions WHERE id = definition) END AS detail
FROM events;

DROP VIEW audit_events;
CREATE VIEW audit_events AS
SELECT e.seq, e.at, e.actor, CAST('Workload' AS TEXT) AS kind, w.namespace, w.name, w.uid, e.action, e.reason,
       CASE WHEN e.definition IS NULL THEN coalesce(e.detail, '{}')
            ELSE (SELECT detail FROM event_details WHERE seq = e.seq) END AS detail,
       CASE WHEN e.definition IS NOT NULL AND e.action != 'Created' THEN
         (SELECT detail FROM event_details
          WHERE seq = (SELECT max(seq) FROM events WHERE workload = e.workload AND seq < e.seq AND definition IS NOT NULL))
       END AS detail_before
FROM events AS e
JOIN workloads AS w ON w.id = e.workload
UNION ALL
SELECT seq, at, actor, kind, namespace, name, uid, action, reason, coalesce(detail, '{}'),
       CASE WHEN action IN ('Updated', 'Deleted') THEN
         (SELECT detail FROM events AS earlier INDEXED BY events_by_name
          WHERE (earlier.name, earlier.kind) = (e.name, e.kind) AND earlier.namespace IS e.namespace
            AND earlier.workload IS NULL AND earlier.seq < e.seq ORDER BY earlier.seq DESC LIMIT 1)
       END
FROM events AS e WHERE workload IS NULL
ORDER BY 1;

-- Seals the record; the manual's page on the chain has the format.
CREATE TABLE chain (
  number INTEGER PRIMARY KEY,
  at TEXT NOT NULL,
  real_time TEXT NOT NULL,
  as_found INTEGER NOT NULL,
  workloads TEXT NOT NULL,
  digest BLOB NOT NULL,
  hash BLOB NOT NULL,
  facts BLOB -- Null once all its workloads have been pruned.
) STRICT;

-- What the blocked classes of a queue wait for.
CREATE TABLE queue_expectations (
  cluster_queue TEXT PRIMARY KEY,
  wake_at TEXT,
  promises INTEGER, -- A digest of the workloads that they must not delay.
  needs_quota INTEGER NOT NULL -- Free nodes alone help none of them.
) STRICT, WITHOUT ROWID;

-- For perUser.order: the dominant share that a user has held since a moment, and its decayed average up to then.
CREATE TABLE user_shares (
  cluster_queue TEXT NOT NULL,
  user TEXT NOT NULL,
  share REAL NOT NULL,
  average REAL NOT NULL,
  since TEXT NOT NULL,
  PRIMARY KEY (cluster_queue, user)
) STRICT, WITHOUT ROWID;

-- What the attempts that have ended used in the period of a Budget. Pruning leaves it.
CREATE TABLE ledgers (
  period_from TEXT NOT NULL,
  period_until TEXT NOT NULL,
  cluster_queue TEXT NOT NULL,
  user TEXT NOT NULL,
  resource TEXT NOT NULL,
  amount_microseconds REAL NOT NULL CHECK (amount_microseconds >= 0),
  PRIMARY KEY (period_from, period_until, cluster_queue, user, resource)
) STRICT, WITHOUT ROWID;

-- A pod that has ended, and keeps its room until the AfterPod hooks have run.
ALTER TABLE pods ADD COLUMN awaits_hooks INTEGER NOT NULL DEFAULT 0 CHECK (NOT awaits_hooks OR ended_at IS NOT NULL);

-- How far each Event hook has come.
CREATE TABLE hook_places (
  hook TEXT PRIMARY KEY,
  delivered_seq INTEGER NOT NULL, -- No event up to this one is left to deliver.
  failures INTEGER NOT NULL CHECK (failures >= 0), -- With the next one.
  message TEXT NOT NULL -- Of the latest of those.
) STRICT, WITHOUT ROWID;
