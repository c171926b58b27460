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
