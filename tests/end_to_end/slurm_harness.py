"""The site of examples/slurm.conf, with Slurm's commands on the PATH."""

import subprocess

from gang_harness import GangCase
from harness import EXAMPLES, PATIENCE


class SlurmCommands(GangCase):
    def link_commands(self):
        self.berth("slurm", "link", "bin")

    def shell(self, line, status=0):
        """Its output if it succeeds, else what it said about that."""
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 2,
            **self.identity,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def sbatch(self, options, script="true"):
        (self.folder / "job.sh").write_text(f"#!/bin/bash\n{script}\n")
        return self.shell(f"sbatch --parsable {options} job.sh").strip()

    def ran(self, options, script):
        return self.text(f"slurm-{self.sbatch(f'--wait {options}', script)}.out")

    def await_queue(self, options, text):
        self.until(lambda: self.shell(f"squeue -h {options}") == text)


class SlurmCase(SlurmCommands):
    def setUp(self):
        super().setUp()
        self.set_up_site()
        self.link_commands()

    def apply_queue(self, more=""):
        site = self.berth("slurm", "convert", EXAMPLES / "slurm.conf")
        self.berth(
            "apply", "-f", "-", stdin=site.replace("queueingStrategy: Backfill", more or "queueingStrategy: Backfill")
        )

    def allow_preemption(self):
        self.apply_queue("preemption: {withinClusterQueue: LowerPriority}")
