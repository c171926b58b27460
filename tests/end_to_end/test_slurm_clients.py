"""Programs that were written for Slurm, unmodified. Those in Python come from build/clients, which .ci/run makes."""

from harness import ROOT, require
from slurm_harness import SlurmCase

CLIENTS = ROOT / "build/clients/bin"
SNAKEFILE = """
rule both:
    input: "first"
    output: "second"
    shell: "cat {input} > {output}; echo $SLURM_JOB_ID >> {output}"
rule first:
    output: "first"
    threads: 2
    shell: "echo $SLURM_CPUS_PER_TASK > {output}"
"""
# All nodes are one machine here, with few cores and one /dev/shm.
OPEN_MPI = """OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_hwloc_base_binding_policy=none
              OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self"""


class Clients(SlurmCase):
    def python(self, name):
        require(self, CLIENTS.exists(), "submitit, dask-jobqueue and Parsl in build/clients")
        output = self.shell(f"PATH={CLIENTS}:$PATH python -B {ROOT}/tests/end_to_end/clients/{name}.py")
        self.await_queue("", "")
        return output.splitlines()

    def test_submitit(self):
        self.allow_preemption()
        ranks = [(0, 0, "n1"), (1, 0, "n1"), (2, 1, "n2"), (3, 1, "n2")]
        self.assertEqual(self.python("with_submitit"), ["slurm [1, 4, 9]", "2", str(ranks)])

    def test_dask_jobqueue(self):
        self.assertEqual(self.python("with_dask"), ["[1, 2]"])
        self.assertEqual(self.sql("SELECT title, state FROM audit_workloads"), [("dask-worker", "Cancelled")] * 2)

    def test_parsl(self):
        self.assertRegex(self.python("with_parsl")[-1], r"^2 \['(PENDING|RUNNING)'\]$")

    def test_snakemake(self):
        (self.folder / "Snakefile").write_text(SNAKEFILE)
        self.shell(
            "USER=$(id -un) snakemake --slurm --jobs 2 --cores 2 --max-status-checks-per-second 1"
            " --default-resources mem_mb=1000"
        )
        self.assertEqual(self.text("second"), "2\n2\n")

    def test_both_mpis(self):
        self.env.update(each.partition("=")[::2] for each in OPEN_MPI.split())
        for kind, launcher in (
            ("mpich", "mpiexec.mpich -iface lo"),
            ("mpich", "srun --mpi=pmi2"),
            ("openmpi", "mpirun.openmpi"),
        ):
            self.shell(f"mpicc.{kind} -o allreduce {ROOT}/tests/data/allreduce.c")
            self.go()
            lines = self.ran(
                "-N2 --ntasks-per-node=2 -e errors", f"{launcher} ./allreduce | grep rank | sort"
            ).splitlines()
            self.assertEqual(
                [line[:11] for line in lines], [f"rank {rank} of 4" for rank in range(4)], self.text("errors")
            )
        self.assertEqual(self.sql("SELECT count(DISTINCT uid) FROM audit_steps WHERE rank = 1"), [(3,)])
