"""Each pod is told which GPUs are its own, and berth hides none that it does not hand out."""

from harness import SiteCase
from sites import apply, node, queue

NVIDIA, AMD, MIG, BIG_MIG = "nvidia.com/gpu", "amd.com/gpu", "nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"
SHOW = 'echo "${CUDA_VISIBLE_DEVICES-unset}|${ROCR_VISIBLE_DEVICES-unset}"'


class Devices(SiteCase):
    def start_site(self, *nodes):
        warnings = apply(self, *nodes, *queue("default", dict.fromkeys(["cpu", NVIDIA, AMD, MIG, BIG_MIG], 9)))
        self.serve()
        return warnings

    def seen_by(self, resource, count=1, pods=1):
        flags = ["--resource", f"{resource}={count}"] if resource else []
        return sorted(self.berth("run", "--pods", pods, *flags, "sh", "-c", SHOW).split())

    def test_amd_gpus_are_numbered_and_kept_across_a_restart(self):
        self.start_site(node("n1", {"cpu": 9, AMD: 4}))
        self.submit("first", f"{SHOW} > first; sleep 600", "--resource", f"{AMD}=2")
        self.assertEqual(self.until(lambda: self.text("first")), "unset|0,1\n")
        self.kill(self.server_pid())
        self.serve()
        self.assertEqual(self.seen_by(AMD, pods=2), ["unset|2", "unset|3"])
        self.assertEqual(self.seen_by(None), ["unset|"])

    def test_a_node_with_every_kind(self):
        devices = f"GPU-a, {AMD}=5, {MIG}=MIG-x, {MIG}=MIG-y, {BIG_MIG}=MIG-z"
        self.start_site(node("n1", {"cpu": 9, NVIDIA: 1, AMD: 1, MIG: 2, BIG_MIG: 1}, devices))
        self.assertEqual(self.seen_by(MIG, pods=2), ["MIG-x|", "MIG-y|"])
        self.assertEqual(
            [self.seen_by(each)[0] for each in (BIG_MIG, NVIDIA, AMD, None)], ["MIG-z|", "GPU-a|", "unset|5", "|"]
        )
        self.berth("verify")

    def test_bare_ids_are_of_a_nodes_only_kind(self):
        self.start_site(node("n1", {"cpu": 9, MIG: 2}, "MIG-x,MIG-y"))
        self.assertEqual(self.seen_by(MIG, 2), ["MIG-x,MIG-y|unset"])

    def test_slices_without_ids_are_not_hidden(self):
        self.assertIn(f"berth/devices names no {MIG}", self.start_site(node("n1", {"cpu": 9, NVIDIA: 1, MIG: 2})))
        self.assertEqual(self.seen_by(MIG), ["unset|unset"])

    def test_a_vendors_other_resources_are_no_gpus(self):
        offered = {"cpu": 9, NVIDIA: 2, "nvidia.com/hostdev": 1}
        apply(self, node("n1", offered), *queue("default", offered))
        self.serve()
        self.assertEqual(self.seen_by("nvidia.com/hostdev"), ["|unset"])

    def test_a_site_without_nodes_hides_nothing(self):
        self.start_site()
        self.assertEqual(self.seen_by(NVIDIA), ["unset|unset"])

    def test_a_site_of_one_has_only_the_gpus_that_its_maker_may_use(self):
        program = self.folder / "nvidia-smi"
        program.write_text("#!/bin/sh\n" + "".join(f"echo '{i}, GPU-{i}abc, 00000000:F{i}:00.0'\n" for i in range(4)))
        program.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"
        for allowed, expected in [("GPU-1a,0", "1,0"), ("1,7,2", "1"), ("2,3", "2,3")]:
            self.env["CUDA_VISIBLE_DEVICES"] = allowed
            self.assertRegex(self.berth("machine"), f"berth/devices: .?{expected}.?\n")
        self.assertEqual(self.berth("run", "--gpus", 2, "printenv", "CUDA_VISIBLE_DEVICES"), "2,3\n")
        self.assertIn("can never have more than 2", self.berth("run", "--gpus", 3, "true", status=1))
