"""What `./dev package` has made, used from outside the checkout. BERTH_BUILD must be the release build."""

import filecmp
import os
import shutil
import subprocess

from harness import BUILD, EXAMPLES, PATIENCE, ROOT, SiteCase


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Package(SiteCase):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "root"
        (self.root / "var/lib/dpkg").mkdir(parents=True)
        (package,) = (BUILD / "package").glob("*.deb")
        output(
            "dpkg",
            f"--root={self.root}",
            "--log=/dev/null",
            "--force-not-root,bad-path,script-chrootless",
            "-i",
            package,
        )
        self.program = str(self.root / "usr/bin/berth")
        self.env = {"PATH": f"{self.root}/usr/bin:/usr/bin:/bin", "HOME": str(self.folder)}

    def test_the_binary_is_static_stripped_and_small(self):
        self.assertTrue(filecmp.cmp(BUILD / "package/berth", self.program, shallow=False))
        self.assertNotRegex(output("readelf", "--wide", "--headers", self.program), "INTERP|symtab")
        self.assertLess(os.path.getsize(self.program), 16_000_000)

    def test_a_first_job_needs_nothing_else(self):
        self.db = self.folder / ".local/state/berth/berth.db"
        self.assertEqual(
            sorted(self.berth("run", "--pods", 2, "--cpu", "10m", "printenv", "BERTH_RANK").split()), ["0", "1"]
        )
        self.assertEqual(self.sql("SELECT state FROM audit_workloads"), [("Succeeded",)])

    def test_the_units_command_serves_the_example_site(self):
        unit = (self.root / "usr/lib/systemd/system/berth.service").read_text()
        command = (
            unit.partition("ExecStart=")[2]
            .splitlines()[0]
            .replace("$BERTH_FLAGS", "")
            .replace(" /", f" {self.root}/")
            .split()
        )
        self.assertEqual(f"{self.root}{command[0]}", self.program)
        for folder in ("var/lib/berth", "run/berth"):
            (self.root / folder).mkdir(parents=True)
        self.start(*command[1:])
        self.env["BERTH_SERVER"] = f"unix:{self.root}/run/berth/socket"
        self.until(lambda: self.attempt("top").returncode == 0)
        self.berth("apply", "-f", self.root / "usr/share/doc/berth/examples/site.yaml")
        gang = ["--queue", "vision", "--pods", 2, "--gpus", 2, "--require", "rack"]
        self.assertEqual(sorted(self.berth("run", *gang, "printenv", "BERTH_DOMAIN").split()), ["b1/r1/h1", "b1/r1/h2"])

    def test_the_man_page_and_the_completions(self):
        page = subprocess.run(["man", "--warnings", "berth"], env=self.env, capture_output=True, text=True)
        self.assertEqual(page.stderr, "")
        self.assertRegex(page.stdout, r"berth prune\n(.|\n)*--older-than")
        script = '. "$0"; COMP_WORDS=(berth pru); COMP_CWORD=1; _berth_words; echo $COMPREPLY'
        completions = self.root / "usr/share/bash-completion/completions/berth"
        self.assertEqual(output("bash", "-c", script, completions, env=self.env), "prune\n")
        self.assertIn("#compdef berth", (self.root / "usr/share/zsh/vendor-completions/_berth").read_text())


class Embedding(SiteCase):
    def check_example(self, setting):
        shutil.copytree(EXAMPLES, self.folder / "project")
        build = self.folder / "build"
        environment = {**os.environ, "CCACHE_BASEDIR": str(self.folder), "CMAKE_CXX_COMPILER_LAUNCHER": "ccache"}
        output("cmake", "-G", "Ninja", "-S", self.folder / "project", "-B", build, setting, env=environment)
        output("cmake", "--build", build, "--parallel", os.cpu_count(), env=environment)
        self.assertEqual(output(build / "embed", self.db, timeout=PATIENCE), "batch: intro chase\nbatch: finale\n")

    def test_through_find_package(self):
        output("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        (self.folder / "first").rename(self.folder / "moved")
        self.check_example(f"-DCMAKE_PREFIX_PATH={self.folder}/moved")

    def test_through_fetch_content(self):
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".git", "build"))
        for words in (
            "init --initial-branch main",
            "add .",
            "-c user.name=test -c user.email=test@invalid commit -m all",
        ):
            output("git", *words.split(), cwd=repository)
        self.check_example(f"-DBERTH_URL={repository.as_uri()}")
