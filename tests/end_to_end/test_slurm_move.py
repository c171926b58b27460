"""What an operator has for moving a site: the links, convert, and replaying sacct's history."""

import json

from harness import EXAMPLES, ROOT, SiteCase
from slurm_harness import SlurmCommands

HISTORY = """JobID|JobName|Partition|Submit|Start|End|Timelimit|NNodes|NCPUS|AllocTRES
7|a|b|GPU_short|2030-01-01T00:00:00|2030-01-01T00:00:00|2030-01-01T00:10:00|00:30:00|2|4|cpu=4,mem=1.5G,gres/gpu=4
7.batch|batch||2030-01-01T00:00:00|2030-01-01T00:00:00|2030-01-01T00:10:00||1|2|cpu=2
8|c|GPU_short|2030-01-01T00:01:00|2030-01-01T00:02:00|2030-01-01T00:03:00|00:05:00|1|1|cpu=1,gres/gpu=1
9|d|main|2030-01-01T00:01:00|Unknown|Unknown|UNLIMITED|1|1|
"""


class Move(SiteCase):
    def test_convert_gives_a_site_and_names_what_it_left_out(self):
        done = self.attempt("slurm", "convert", EXAMPLES / "slurm.conf")
        for words in (
            "GPU_short, which becomes gpu-short",
            "slurm.conf:7: Weight=5",
            "AllowGroups=staff",
            "ClusterName",
        ):
            self.assertIn(words, done.stderr)
        self.berth("apply", "-f", "-", stdin=done.stdout)
        self.assertEqual(
            self.berth("slurm", "sinfo", "-ho", "%P %l %c %m %G %f %N").splitlines(),
            [
                "gpu-short 30:00 4 8000 gpu:a100:2 ib n[1-2]",
                "main* infinite 4 8000 gpu:a100:2 ib n[1-2]",
                "main* infinite 4 8000 gpu:v100:2 big-disk,ib n3",
            ],
        )
        labels = json.loads(self.berth("get", "node", "n3", "-o", "json"))["metadata"]["labels"]
        self.assertEqual([labels[f"topology.berth/switch{each}"] for each in ("", "-2")], ["right", "top"])

    def test_convert_reads_includes_continued_lines_and_any_line_ends(self):
        (self.folder / "nodes").write_bytes(b"\xef\xbb\xbfnodename=a1 \\\r\n  cpus = 3 RealMemory=9 # x\r\n")
        (self.folder / "slurm.conf").write_text("Include nodes\nPartitionName=p Nodes=a1")
        self.assertIn('cpu: "3"', self.berth("slurm", "convert", "slurm.conf"))
        (self.folder / "slurm.conf").write_text("Include nodes\nPartitionName=p Nodes=a2")
        self.assertIn(
            "slurm.conf:2: no NodeName line has the node a2", self.berth("slurm", "convert", "slurm.conf", status=1)
        )

    def test_the_simulator_replays_sacct_on_its_own_peak_or_on_the_converted_site(self):
        def longest_wait():
            report = json.loads(self.berth("simulate", "history", "-o", "json"))
            self.assertEqual((report["jobs"], report["skipped"]), (2, 1))
            return report["outcomes"][0]["waits"]["worst_seconds"]

        (self.folder / "history").write_text(HISTORY)
        self.assertEqual(longest_wait(), 0)
        self.berth("apply", "-f", "-", stdin=self.berth("slurm", "convert", EXAMPLES / "slurm.conf"))
        self.assertEqual(longest_wait(), 540)
        (self.folder / "history").write_text("JobID|State\n1|FAILED\n")
        self.assertIn("--format=JobID", self.berth("simulate", "history", status=1))

    def test_the_manuals_table_of_options_is_the_codes(self):
        self.assertIn(self.berth("slurm", "options"), (ROOT / "docs/slurm-options.md").read_text())


class SiteOfOne(SlurmCommands):
    def test_the_commands_need_no_setting_up(self):
        self.link_commands()
        self.link_commands()
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.assertEqual(self.ran("", "srun echo $SLURM_JOB_PARTITION"), "default\n")
        self.assertEqual(self.shell("srun echo alone; sinfo -ho %P"), "alone\ndefault*\n")

    def test_links_replace_nothing_else(self):
        (self.folder / "srun").write_text("Slurm's")
        self.assertIn("is no link to berth", self.berth("slurm", "link", ".", status=1))
        self.assertEqual((self.text("srun"), (self.folder / "sacct").exists()), ("Slurm's", False))
