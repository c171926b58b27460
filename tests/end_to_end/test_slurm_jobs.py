"""sbatch, and the commands that list and steer its jobs."""

import json
import pwd

from gang_harness import AWAIT_GO
from harness import require_root
from slurm_harness import SlurmCase

URGENT = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "WorkloadPriorityClass", "metadata": {"name": "urgent"}}


class Sbatch(SlurmCase):
    def test_the_script_runs_once_with_the_environment_and_the_variables_of_its_job(self):
        self.env.update({"SECRET": "open-sesame", "SBATCH_ACCOUNT": "optics"})
        script = """#SBATCH -J 'My job' -N2 --ntasks-per-node=2 --mem 1G  # sizes
                    echo ${#SECRET} $SLURM_JOB_NAME $SLURM_NTASKS $SLURM_NODELIST $SLURM_TASKS_PER_NODE $SLURM_JOBID"""
        self.assertEqual(self.ran("-p GPU_short", script), "11 My job 4 n[1-2] 2(x2) 1\n")
        self.assertEqual(
            self.sql("SELECT id, name, title, account FROM audit_workloads"), [(1, "my-job-1", "My job", "optics")]
        )
        self.assertRegex(self.berth("usage", "--by", "account"), r"ACCOUNT.*\noptics +1 ")
        self.assert_stored_nowhere("open-sesame")
        self.assertEqual(self.ran("--export=NONE", "echo ${SECRET-unset}"), "unset\n")
        self.assertEqual(
            self.ran("""--export="A='1,2',SECRET" """, "echo $A $SECRET $(srun printenv A)"), "1,2 open-sesame 1,2\n"
        )

    def test_sizes(self):
        for options, nodes_and_cpus in {
            "-n4": "1 4",
            "-n5": "2 6",
            "-n3 -c3": "3 9",
            "-N3 -n2": "2 2",
            "-N1-9": "3 3",
            "-G4 --cpus-per-gpu 2": "2 8",
            "-n6 --ntasks-per-node 2": "3 6",
            "-N1 -n9 -O": "1 1",
            "-w n1,n3 --mincpus 2": "2 4",
            "-n2 --mem-per-cpu 5G": "2 2",
        }.items():
            self.assertEqual(
                self.shell(f"squeue -ho '%D %C' -j {self.sbatch('-H ' + options)}"), nodes_and_cpus + "\n", options
            )

    def test_features_types_of_gpu_switches_and_qos_reach_the_scheduler(self):
        self.berth("apply", "-f", "-", stdin=json.dumps({**URGENT, "value": 7}))
        for options, nodes in {
            "-C Big_disk": "n3",
            "--gres gpu:v100": "n3",
            "-C 'ib&(big-disk|a100)' -x n[1,3]": "n2",
            "-G a100:4": "n[1-2]",
            "-N2 --switches 1": "n[1-2]",
            "-N2 --segment 2": "n[1-2]",
        }.items():
            self.assertEqual(self.ran(options, "echo $SLURM_NODELIST"), nodes + "\n", options)
        self.assertIn("not available", self.shell("sbatch -N3 --switches 1 --wrap true", status=1))
        self.assertEqual(self.ran("-q Urgent", "echo $SLURM_JOB_QOS"), "urgent\n")
        self.assertEqual(self.sql("SELECT max(priority) FROM audit_workloads"), [(7,)])

    def test_what_berth_cannot_honour_is_refused_or_warned_of(self):
        for options, (status, words) in {
            "--licenses x:1": (1, "--licenses"),
            "-d after:1+5": (1, "no delay"),
            "-N3 -w n1": (1, "--nodelist"),
            "-m plane=2": (1, "--distribution"),
            "-q none": (1, "Invalid qos"),
            "-C '[a|b]'": (1, "brackets"),
            "--n 2": (255, "ambiguous"),
            "-N4": (1, "Node count"),
            "-c5": (1, "not available"),
            "-d afterok:9": (1, "no job 9"),
        }.items():
            self.assertIn(words, self.shell(f"sbatch {options} --wrap true", status=status))
        self.assertEqual(self.sql("SELECT * FROM audit_workloads"), [])
        said = self.shell("sbatch --hint=nomultithread --hint x --mail-type END --wrap true 2>&1")
        self.assertEqual(said, "sbatch: warning: --hint is ignored\nSubmitted batch job 1\n")

    def test_a_job_waits_for_nodes_that_are_out_of_use(self):
        self.shell("scontrol update NodeName=n[1-2] State=DRAIN")
        job = self.sbatch("-N2")
        self.assertEqual(self.shell("sinfo -h -p main -o '%t %N'"), "drain n[1-2]\nidle n3\n")
        self.shell("scontrol update NodeName=n1 State=RESUME")
        self.await_queue(f"-j {job} -t all -o %T", "COMPLETED\n")

    def test_a_preempted_job_is_warned_and_starts_over_whatever_it_exits_with(self):
        self.allow_preemption()
        task = """trap 'echo USR2 >> log' USR2; trap 'echo TERM >> log; exit' TERM
                  echo up >> log; while :; do sleep 0.1; done"""
        (self.folder / "task.sh").write_text(task)
        script = """[ "$SLURM_RESTART_COUNT" ] && exec squeue -h -j $SLURM_JOB_ID -o %L
                    trap : TERM; srun sh task.sh; exit 0"""
        job = self.sbatch("-w n1 -c4 -t 9 --signal USR2@1 --open-mode append", script)
        self.await_text("log")
        self.berth("run", "--queue", "main", "--node", "n1", "--priority", 9, "true")
        self.await_queue("", "")
        self.assertEqual(self.text("log"), "up\nUSR2\nTERM\n")
        self.assertRegex(self.text(f"slurm-{job}.out"), r"JOB 1 ON n1 CANCELLED DUE TO PREEMPTION.*\n(9:00|8:5\d)\n$")
        self.assertEqual(self.shell(f"sacct -nPXD -j {job} -o State"), "REQUEUED\nCOMPLETED\n")

    def test_a_job_that_loses_one_node_starts_over_on_all(self):
        job = self.sbatch("-N2", f"echo $SLURM_NODELIST >> runs; {AWAIT_GO}")
        (first,) = self.await_text("runs")
        self.berth("drain", self.shell(f"scontrol show hostnames {first}").split()[1])
        self.assertNotEqual(self.await_text("runs", 2)[1], first)
        self.assertIn("Restarts=1", self.shell(f"scontrol show job {job}"))


class Steering(SlurmCase):
    def test_a_job_of_either_face_shows_in_both_and_no_id_comes_twice(self):
        self.submit("native", AWAIT_GO, "--title", "From berth", "--comment", "a\nb")
        self.await_queue("-o '%i|%j|%P|%T|%k'", "1|From berth|main|RUNNING|a b\n")
        self.assertEqual(self.shell("srun --jobid 1 printenv BERTH_WORKLOAD"), "native\n")
        self.assertRegex(self.shell("squeue -o %all"), r"^JOBID\|.*\|NAME\|.*\n1\|.*\|From berth\|")
        self.assertEqual(self.sbatch("-H -a 1-3 -J sweep"), "4")
        self.assertRegex(self.berth("get"), r"sweep-2 .* 3 Held")
        self.shell("scancel 1 4")
        self.await_queue("", "")
        self.berth("prune", "--before", "0s")
        self.assertEqual(self.sbatch(""), "5")

    def test_arrays_are_folded_and_steered_by_range(self):
        array = self.sbatch("-a 1-6%1", AWAIT_GO)
        self.shell(f"scancel '{array}_[2,4]'")
        self.await_queue("-o '%i %t %r'", "6_[3,5-6%1] PD JobArrayTaskLimit\n6_1 R None\n")
        self.shell(f"scontrol update JobId={array} ArrayTaskThrottle=3 && scontrol hold {array}_6")
        self.await_queue("-r -S i -o '%K %t'", "1 R\n3 R\n5 R\n6 PD\n")
        self.assertRegex(self.shell(f"sacct -nPX -j {array}_2 -o JobIDRaw,State"), r"^2\|CANCELLED by \d+\n$")

    def test_sacct_has_steps_and_what_they_used(self):
        burn = "python3 -c 'import time; x = b\"x\" * (50 << 20)\nwhile time.process_time() < 0.3: pass'"
        self.ran("-N2", f"srun -J burn {burn}; srun -n1 -N1 sh -c 'exit 4'; true")
        job, batch, first, second = [
            line.split("|")
            for line in self.shell("sacct -nP --units M -o JobID,JobName,State,NNodes,TotalCPU,MaxRSS").splitlines()
        ]
        self.assertEqual(
            [row[:4] for row in (batch, first, second)],
            [["1.batch", "batch", "COMPLETED", "1"], ["1.0", "burn", "COMPLETED", "2"], ["1.1", "sh", "FAILED", "1"]],
        )
        self.assertGreaterEqual(min(float(row[4][3:]) for row in (job, first)), 0.6)
        self.assertGreater(float(first[5][:-1]), 50)

    def test_formats_that_cannot_be_read_are_named(self):
        for line, words in {
            "squeue -o %": "ends in",
            "squeue -O nothing": "nothing",
            "sinfo -S %": "%",
            "sacct -o Colour": "colour",
            "scancel -u ''": "No job",
            "scancel -u no-such-user": "Invalid user",
        }.items():
            self.assertIn(words, self.shell(line, status=1))

    def test_another_user_sees_a_job_but_cannot_steer_it_nor_read_its_script(self):
        require_root(self)
        self.sbatch("-t 10 --export=ALL,KEY=hidden", f"echo hidden; {AWAIT_GO}")
        self.folder.chmod(0o755)
        self.become("nobody")
        self.await_queue("-o '%u %T'", "root RUNNING\n")
        for line in (
            "scancel 1",
            "scontrol requeue 1",
            "scontrol update job 1 comment=a",
            "srun --jobid 1 --overlap true",
        ):
            self.assertIn("denied", self.shell(line, status=1))
        self.assertIn("not yours", self.shell("scontrol write batch_script 1 -", status=1))
        self.assertNotIn("hidden", self.shell("scontrol show job 1; sacct -aP -l"))
        own = self.shell("sbatch --parsable -t 10 -o /dev/null --wrap 'sleep 600'").strip()
        self.await_queue("--me -o %T", "RUNNING\n")
        self.assertIn("more time", self.shell(f"scontrol update job {own} TimeLimit=+1", status=1))
        self.shell(f"scontrol update job {own} TimeLimit=-2 && scancel -t R")
        self.await_queue("-t all -S i -o '%T %l'", "RUNNING 10:00\nCANCELLED 8:00\n")
        self.assertEqual(self.shell("sacct -nPX -o State"), f"CANCELLED by {pwd.getpwnam('nobody').pw_uid}\n")
