"""Writes a database with rows in every table, and what it must read as, for the test of its format.

Usage: make_fixture.py BERTH FOLDER. Run it once for each new format; the files of a released one never change.
"""

import contextlib
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MORE = """
- apiVersion: config.kueue.x-k8s.io/v1beta2
  kind: Configuration
  admissionFairSharing: {usageHalfLifeTime: 1h, usageSamplingInterval: 1m}
- {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {cost-centre: "007"}}}
- apiVersion: v1
  kind: Node
  metadata: {name: spare, labels: {pool: spare}, annotations: {berth/cpuset: 0-1}}
  spec: {taints: [{key: repair, value: fan, effect: NoSchedule}]}
  status: {allocatable: {cpu: 2}}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}
- {apiVersion: berth/v1, kind: Budget, metadata: {name: all}, spec: {period: Month, hours: {cpu: 1000}}}
- apiVersion: berth/v1
  kind: Budget
  metadata: {name: few}
  spec: {clusterQueues: [ruled], period: Day, hours: {cpu: 1}}
- {apiVersion: berth/v1, kind: Hook, metadata: {name: mail}, spec: {when: Event, command: [mail-hook]}}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: lab}}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: AdmissionCheck, metadata: {name: ok}, spec: {controllerName: berth/manual}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: fair}
  spec:
    namespaceSelector: {}
    admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}
    admissionChecksStrategy: {admissionChecks: [{name: ok}]}
    resourceGroups: [{coveredResources: [cpu], flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 2}]}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: fair}, spec: {clusterQueue: fair}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: ruled}
  spec:
    namespaceSelector: {}
    perUser: {order: LeastUsage}
    resourceGroups: [{coveredResources: [cpu], flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 2}]}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: ruled}, spec: {clusterQueue: ruled}}
"""
STORY = """
submit --name done --queue vision --pods 2 --gpus 2 --require rack --time 1h --idempotency-key once -- echo Grüße
submit --name low --queue vision --pods 4 --gpus 2 --require block -- sleep 60
submit --name moving -- sleep 60
submit --name checked --queue fair -- true
submit --name unchecked --queue fair -- true
cycle
report done started
report low started
check checked ok Ready
report done failed --exit-code 3
delete wl done
submit --name full --queue speech --pods 4 --gpus 2 -- sleep 60
submit --name huge --queue speech --gpus 99 -- true
submit --name sweep --queue speech --array 1-3%1 --after low -- true
cycle
report full started
submit --name high --queue vision --pods 4 --gpus 2 --priority urgent -- true
cycle
cancel sweep-3
hold sweep-2
submit --name within --queue ruled --time 50m -- true
submit --name beyond --queue ruled --time 50m -- true
submit --name next --queue speech --gpus 2 -- true
cycle
token create --role viewer --expires 30d
user grant daemon --role launcher
"""


def run_a_step(berth: str, database: Path) -> None:
    """Only a server has steps, and it would run the story's jobs too. So this one is copied from another site."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(sqlite3.connect(database)) as file:
        other = Path(folder) / "other.db"
        subprocess.run([berth, "--db", other, "run", "-i", "true"], input="", text=True, cwd="/", check=True)
        file.execute("ATTACH ? AS other", [str(other)])
        with file:
            file.execute("INSERT INTO steps SELECT * FROM other.steps")


def tell_story(berth: str, folder: Path) -> Path:
    def run(minute: int, *words: str, given: str = "") -> None:
        command = [berth, "--db", str(folder / "live.db"), "--now", f"2030-01-01T00:{minute:02}:00Z", *words]
        subprocess.run(command, input=given, text=True, cwd="/", env={"PATH": "/bin"}, check=True)

    run(0, "apply", "-f", str(EXAMPLES / "site.yaml"), "-f", str(EXAMPLES / "migration.yaml"), "-f", "-", given=MORE)
    for minute, line in enumerate(STORY.strip().splitlines(), 1):
        run(minute, *line.split())
    run_a_step(berth, folder / "live.db")
    return folder / "live.db"


def main(berth: str, target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = tell_story(berth, Path(folder))
        expected = {"export": json.loads(subprocess.check_output([berth, "--db", path, "export"]))}
        with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as file:
            file.row_factory = sqlite3.Row
            (number,) = file.execute("PRAGMA user_version").fetchone()
            for (view,) in file.execute("SELECT name FROM sqlite_schema WHERE name GLOB 'audit_*'").fetchall():
                expected[view] = [dict(row) for row in file.execute(f"SELECT * FROM {view}")]
        for ending, content in (("db", path.read_bytes()), ("json", json.dumps(expected).encode())):
            (target / f"format-{number}.{ending}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]))
