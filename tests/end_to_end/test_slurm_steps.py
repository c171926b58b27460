"""srun and salloc."""

import signal

import slurm_rules
from gang_harness import AWAIT_GO
from harness import PATIENCE
from slurm_harness import SlurmCase
from terminal import Terminal


class Steps(SlurmCase, slurm_rules.SlurmRules):
    def test_tasks_are_laid_out_and_share_cores_and_gpus(self):
        script = """try() { echo $(srun "$@" sh -c 'echo $SLURM_PROCID@$SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES' |sort); }
                    try; try -n3 -m cyclic --gres none; try -N1 -n1 -r1 -G1; try -N1 -n2 --gpus-per-task 1"""
        self.assertEqual(
            self.ran("-w n[1-2] -n4 --gres gpu:2", script).splitlines(),
            ["0@n1:0,1 1@n1:0,1 2@n2:0,1 3@n2:0,1", "0@n1:0,1 1@n2:0,1 2@n1:0,1", "0@n2:0", "0@n1:0 1@n1:1"],
        )

    def test_small_steps_fill_a_job_and_never_exceed_it(self):
        self.ran("-N2 -n4", "for i in $(seq 12); do srun -n1 --exact sleep 0.2 & done; wait")
        most = """SELECT max(n), count(DISTINCT rank), count(*)
                  FROM (SELECT rank, (SELECT count(*) FROM audit_steps AS other
                  WHERE other.rank = s.rank AND other.started_at <= s.started_at AND other.ended_at > s.started_at) AS n
                  FROM audit_steps AS s WHERE exit_code = 0)"""
        self.assertEqual(self.sql(most), [(2, 2, 12)])

    def test_a_task_has_the_variables_of_its_srun_and_leaves_nothing(self):
        self.env["GONE"] = "1"
        script = """unset GONE; export MASTER_ADDR=mine
                    srun -n1 sh -c 'echo ${GONE-unset} $MASTER_ADDR; sleep 600 & echo $! > left'
                    while kill -0 $(cat left) 2>&-; do sleep 0.1; done"""
        self.assertEqual(self.ran("-N2", script), "unset mine\n")

    def test_large_input_reaches_every_task_and_a_reader_that_leaves_stops_none(self):
        self.assertEqual(self.shell("head -c 3000000 /dev/zero | srun -N2 -n3 wc -c"), "3000000\n" * 3)
        self.assertEqual(self.shell("srun sh -c 'seq 300000; touch done' | head -n1; ls done"), "1\ndone\n")
        self.assertIn("cannot write the output", self.shell("srun echo a > /dev/full", status=1))

    def test_one_tasks_output_and_what_is_refused(self):
        self.assertEqual(self.shell("srun -n3 -o 1 sh -c 'echo $SLURM_PROCID $TMPDIR'"), "1 /tmp\n")
        self.assertIn("heterogeneous", self.shell("srun echo a : -n1 echo b", status=1))
        self.assertIn("use mpirun", self.shell("srun --mpi=pmix true", status=1))

    def test_a_step_that_cannot_open_its_file_holds_no_cores(self):
        output = self.ran("", "srun -o missing/out true; srun -o missing/%t true; srun --immediate echo next")
        self.assertRegex(output, r"(?s)cannot write .*missing/out.*cannot write .*missing/0.*\nnext\n$")

    def test_the_job_of_an_srun_or_an_salloc_ends_with_it(self):
        for words in (["srun", "sh", "-c"], ["salloc", "srun", "sh", "-c"]):
            (self.folder / "up").unlink(missing_ok=True)
            client = self.start("slurm", *words, f"echo > up; {AWAIT_GO}")
            self.await_text("up")
            client.send_signal(signal.SIGKILL)
            self.await_queue("", "")

    def test_a_shell_in_a_job(self):
        self.env["PS1"] = "prompt> "
        terminal = Terminal(self, "slurm", "srun", "-N2", "--pty", "sh")
        terminal.expect("prompt> ")
        terminal.type("echo $SLURM_PROCID/$SLURM_NTASKS; exit 5\n")
        terminal.expect("0/2")
        self.assertEqual((terminal.process.wait(PATIENCE), terminal.is_raw()), (5, False))
