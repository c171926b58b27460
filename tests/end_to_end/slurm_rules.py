"""What a job of Slurm's does under every executor."""

from gang_harness import AWAIT_GO
from harness import ROOT
from slurm_harness import SlurmCommands


class SlurmRules(SlurmCommands):
    def test_a_job_of_two_nodes_runs_its_tasks_through_a_restart_of_the_server(self):
        self.link_commands()
        self.shell(f"mpicc.mpich -o allreduce {ROOT}/tests/data/allreduce.c; echo old | tee out > in")
        self.env["GREETING"] = "hello"
        script = f"""cat
            srun -l sh -c 'echo $GREETING $SLURM_NODEID; cd {self.folder}; echo up >> up
                           {AWAIT_GO}; exit $SLURM_PROCID' 2>&- | sort
            echo status ${{PIPESTATUS[0]}} in $PWD
            cd {self.folder}; srun --mpi=pmi2 ./allreduce | grep rank | sort"""
        job = self.sbatch(f"-N2 -D missing -o {self.folder}/out -i {self.folder}/in", script)
        self.await_text("up", 2)
        self.restart(meanwhile=self.go)
        self.await_queue(f"-j {job}", "")
        notice, *lines = self.text("out").splitlines()
        self.assertRegex(notice, "cannot enter .*missing, so this runs in /tmp")
        self.assertEqual(lines[:4], ["old", "0: hello 0", "1: hello 1", "status 1 in /tmp"])
        self.assertRegex("\n".join(lines[4:]), r"^rank 0 of 2.*\nrank 1 of 2.*$")
        self.assertEqual(
            self.shell(f"sacct -nP -j {job} -o State,NNodes"), "COMPLETED|2\nCOMPLETED|1\nFAILED|2\nCOMPLETED|2\n"
        )
