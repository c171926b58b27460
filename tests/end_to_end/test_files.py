"""Files as people save them give what the clean file gives, or a message that names the cause."""

import json

from harness import EXAMPLES, SiteCase

SITE = (EXAMPLES / "site.yaml").read_text() + "---\n" + (EXAMPLES / "licence.yaml").read_text()
FLAVOR = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: ResourceFlavor\nmetadata:\n  name: {}\n"
DUMP = """
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata:
    name: dumped
    creationTimestamp: "2029-05-01T10:00:00Z"
    finalizers: [kueue.x-k8s.io/resource-in-use]
    generation: 3
    resourceVersion: "81723"
    uid: 5f0c2b1e-7c1d-4e0a-9d55-0a1b2c3d4e5f
    managedFields: [{manager: kubectl, operation: Update, fieldsV1: {"f:spec": {}}}]
  spec: {nodeLabels: {ssd: no, rack: 01, cuda: 12.10, spot: true, zone: 1e3}}
"""


def as_saved(text):
    windows = text.replace("\n", "\r\n")
    return {
        "bom": text.encode("utf-8-sig"),
        "crlf": windows.encode(),
        "cr": text.replace("\n", "\r").encode(),
        "powershell": ("\ufeff" + windows).encode("utf-16-le"),
        "big-endian": ("\ufeff" + text).encode("utf-16-be"),
        "no-last-line-end": text.rstrip().encode(),
    }


class Files(SiteCase):
    def write(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def check_unchanged(self, forms):
        for name, content in forms.items():
            actions = [line.split()[1] for line in self.berth("apply", "-f", self.write(name, content)).splitlines()]
            self.assertEqual(actions, ["unchanged"] * 18, name)

    def test_yaml_and_json_in_any_encoding_and_with_any_line_ends(self):
        self.berth("apply", "-f", self.write("clean", SITE))
        padded = "%YAML 1.2\n---\n---\n# nothing\n---\n" + SITE.replace("\nkind:", "  # why\n\nkind:") + "...\n---\n"
        self.check_unchanged(
            {**as_saved(SITE), "padded": padded, "latin-1": "# caf\xe9\n".encode("latin-1") + SITE.encode()}
        )
        as_json = json.dumps(json.loads(self.berth("export")), indent="\t")
        self.check_unchanged(as_saved(as_json))

    def test_a_dump_keeps_its_labels_as_they_were_typed(self):
        self.berth("apply", "-f", "-", stdin=DUMP)
        labels = json.loads(self.berth("get", "rf", "dumped", "-o", "json"))["spec"]["nodeLabels"]
        self.assertEqual(labels, {"ssd": "no", "rack": "01", "cuda": "12.10", "spot": "true", "zone": "1e3"})

    def test_a_folder_of_mixed_files(self):
        for name in ("a.yaml", "b.YML", "b.yaml~", ".b.yaml.swp", "._a.yaml", "README.md"):
            self.write(
                f"site/{name}", FLAVOR.format(name[0]) if name in ("a.yaml", "b.YML") else b"\0\5 not a manifest"
            )
        self.write("site/c.json", '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "c"}}')
        self.write("site/empty.yaml", "")
        (self.folder / "site/old.yaml").mkdir()
        self.write("site/z.yaml", FLAVOR.format("z") + "  name: again\n")
        self.assertIn('site/z.yaml:5: the key "name" appears twice', self.berth("apply", "-f", "site", status=1))
        self.assertEqual(self.sql("SELECT * FROM objects"), [])
        (self.folder / "site/z.yaml").unlink()
        self.assertEqual(
            self.berth("apply", "-f", "site").split()[::2], ["resourceflavor/a", "resourceflavor/b", "namespace/c"]
        )

    def test_scripts_and_environment_files(self):
        script = as_saved("#!/bin/sh\n#BERTH --cpu 10m -e A=x\ncat <<END\n$A $B.\nEND\n")
        variables = as_saved("# secret\nB=y\n")
        for name in ("bom", "crlf", "cr", "no-last-line-end"):
            self.berth(
                "submit",
                "--name",
                name,
                "--env-file",
                self.write(f"{name}.env", variables[name]),
                self.write(name, script[name]),
            )
            self.berth("wait", name)
            self.assertEqual(self.berth("logs", name), "x y.\n")
        wide = self.write("wide.swf", script["powershell"])
        self.assertIn("UTF-16", self.berth("submit", wide, status=1))
        self.assertIn("UTF-16", self.berth("simulate", wide, status=1))
        self.assertIn("UTF-16", self.berth("run", "--env-file", wide, "true", status=127))

    def test_the_wrong_file_or_name_is_pointed_out(self):
        self.assertIn("did not exist", self.attempt("get").stderr)
        self.assertIn("berth apply -f", self.berth("submit", EXAMPLES / "job.yaml", status=1))
        self.assertIn("this is a database", self.berth("apply", "-f", self.db, status=1))
        self.assertIn("neither a script", self.attempt("submit", "--dry-run", "swep.sh").stderr)
        slip = self.write("slip", SITE.replace("clusterQueue: vision", "clusterQueue: vison"))
        self.assertIn("ClusterQueue vison, which does not exist", self.attempt("apply", "-f", slip).stderr)

    def test_a_fault_in_a_directive_is_given_its_line(self):
        for line, cause in [
            ("#BERTH --time soon", "--time: soon is not a length of time"),
            ("#BERTH --gpu 1", "--gpu"),
            ("#BERTH -e 'open", "a quote is not closed"),
            ("#SBATCH --mem=lots", "is not a size"),
            ("#SBATCH --array=9-1", "is not a list"),
        ]:
            said = self.berth("submit", self.write("job.sh", f"#!/bin/sh\n#BERTH --pods 2\n{line}\ntrue\n"), status=2)
            self.assertRegex(said, f"^berth: job.sh:3: .*{cause}")
