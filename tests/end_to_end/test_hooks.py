"""Hooks under the local executor, and the examples."""

import http.server
import json
import re
import shutil
import socketserver
import subprocess
import threading

import hook_rules
from harness import EXAMPLES, SiteCase, require, require_root
from terminal import Terminal


class Mailbox(socketserver.StreamRequestHandler):
    """Enough of SMTP to take mail, for anybody but `unknown`."""

    letters: list[str]

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.letters.append(b"".join(iter(self.rfile.readline, b".\r\n")).decode())
            self.wfile.write(b"550 no such user\r\n" if b"<unknown" in line else b"250 fine\r\n")


class Receiver(http.server.BaseHTTPRequestHandler):
    """Refuses the first request."""

    posts: list[tuple]

    def do_POST(self):
        self.posts.append((self.headers["Berth-Seq"], json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.send_response(503 if len(self.posts) == 1 else 204)
        self.end_headers()

    def log_message(self, *words):
        pass


class LocalCase(hook_rules.HookCase):
    def setUp(self):
        require_root(self)
        super().setUp()
        self.add_nodes()
        self.set_up_site()


class Locally(LocalCase, hook_rules.HookRules, hook_rules.EventRules):
    def test_a_time_limit_does_not_count_while_the_room_is_held_and_a_retry_waits_for_it(self):
        script = "[ $BERTH_WORKLOAD = b ] || sleep 4; sleep 2; echo after >> story-$BERTH_WORKLOAD"
        self.hook("slow", "AfterPod", script)
        self.submit("a", "true", "--time", "5s")
        self.submit("b", "echo job >> story-b; [ $BERTH_TRY = 2 ]", "--retries", 1)
        self.berth("wait", "a", "b")
        self.assertEqual(self.text("story-b").split(), ["job", "after"] * 2)

    def test_only_admins_set_hooks_and_bad_ones_are_refused_by_field(self):
        def apply(spec):
            hook = f"{{apiVersion: berth/v1, kind: Hook, metadata: {{name: a}}, spec: {{{spec}}}}}"
            return self.berth("apply", "-f", "-", stdin=hook, status=1)

        for spec, words in {
            "when: Never, command: [a]": "spec.when",
            "when: Event": "spec.command: is required",
            "when: Event, command: []": "spec.command: must begin",
            "when: Event, command: a b": "spec.command: must be a list",
            "when: Event, command: [a], timeoutSeconds: 0": "spec.timeoutSeconds",
            "when: Event, command: [a], kinds: [Job]": "spec.kinds[0]",
            "when: Event, command: [a], actions: []": "spec.actions",
            "when: AfterPod, command: [a], everySeconds: 5": "spec.everySeconds: is only for a hook with when: Node",
            "when: NodeHealth, command: [a], onFailure: Reboot": "spec.onFailure",
        }.items():
            self.assertIn(words, apply(spec))
        self.become("nobody")
        self.assertIn("may not", apply("when: Event, command: [a]"))


class Examples(LocalCase):
    def listen(self, handler):
        server = self.enterContext(socketserver.TCPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return server.server_address[1]

    def use_example(self, name, *arguments, **spec):
        """As examples/hooks.yaml has it, with this test's bin on its PATH."""
        self.berth("--db", "parsed.db", "apply", "-f", EXAMPLES / "hooks.yaml")
        hook = json.loads(self.berth("--db", "parsed.db", "get", "hook", name, "-o", "json"))
        program = hook["spec"]["command"][0].replace("/etc/berth", str(EXAMPLES))
        hook["spec"].update(command=["env", f"PATH={self.env['PATH']}", program, *arguments], **spec)
        self.berth("apply", "-f", "-", stdin=json.dumps(hook))

    def test_mail_reaches_those_who_have_asked(self):
        require(self, shutil.which("msmtp"), "msmtp, as a sendmail")
        (self.folder / "bin/sendmail").symlink_to(str(shutil.which("msmtp")))
        sbatch = ["slurm", "sbatch", "--wrap", "exit 1", "-J", "old", "--mail-type=FAIL", "--mail-user=bo@example.org"]
        for words in (["submit", "--hold", "--notify", "al", "true"], [*sbatch, "--hold"]):
            Terminal(self, *words).expect("no notification will be sent")
        self.assertIn("--notify:", self.berth("submit", "--notify=-oQ/tmp", "true", status=2))
        self.assertIn("--notify-on: always", self.berth("submit", "--notify-on", "always", "true", status=2))

        Mailbox.letters = []
        self.use_example("mail", "--host=127.0.0.1", f"--port={self.listen(Mailbox)}", "--from=berth@example.org")
        for name, script, *flags in [
            ("quiet", "exit 1"),
            ("lost", "true", "--notify", "unknown@example.org"),
            ("fine", "true", "--notify", "al@example.org", "--notify-on", "fail"),
            ("own", "true", "--notify-on", "begin,end"),
            ("sweep", "exit $BERTH_ARRAY_INDEX", "--array", "0-2", "--notify", "$(id)@x", "--notify-on", "begin,end"),
        ]:
            self.submit(name, script, *flags)
            self.attempt("wait", name)
        self.assertEqual(self.attempt(*sbatch).stderr, "")
        self.until(lambda: "bo@" in "".join(Mailbox.letters))
        self.assertEqual(
            [re.findall(r"(?m)^(?:To|Subject): (.*)\r", each) for each in Mailbox.letters],
            [
                ["root", "berth: default/own has begun"],
                ["root", "berth: default/own has ended"],
                ["$(id)@x", "berth: default/sweep has begun"],
                ["$(id)@x", "berth: default/sweep has failed"],
                ["bo@example.org", "berth: default/old-10 has failed"],
            ],
        )

    def test_a_webhook_hears_that_a_sick_gpu_has_drained_its_node(self):
        Receiver.posts = []
        self.use_example("webhook", f"http://127.0.0.1:{self.listen(Receiver)}/")
        tool = self.folder / "bin/nvidia-smi"
        tool.write_text('#!/bin/sh\necho "0, 41, 0"; [ $BERTH_NODE = n2 ] && echo "1, 44, 2" || echo "1, 44, [N/A]"')
        tool.chmod(0o755)
        self.use_example("gpu-health")
        self.assertEqual(self.until(self.closed_nodes), {"n2": ("drained", "GPU 1 has 2 uncorrected memory errors")})
        self.until(lambda: len(Receiver.posts) == 2)
        seq, event = Receiver.posts[1]
        self.assertEqual(Receiver.posts[0], Receiver.posts[1])
        self.assertEqual((int(seq), event["name"], event["actor"]), (event["seq"], "n2", "berth/hook"))

        for answer, words in {
            "echo 0, 95, 0": "GPU 0 is at 95 degrees",
            "echo 0, 40, 0": "only 1 of 2 GPUs answer",
            "echo No devices were found; exit 6": "nvidia-smi failed: No devices were found",
        }.items():
            tool.write_text(f"#!/bin/sh\n{answer}")
            done = subprocess.run([EXAMPLES / "hooks/gpu-health.sh", "2"], env=self.env, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stdout), (1, words + "\n"))


class WithoutAnExecutor(SiteCase):
    def test_it_says_that_hooks_for_nodes_do_not_run(self):
        self.serve("--executor", "none")
        self.assertIn("Hook gpu-health does not run", self.attempt("apply", "-f", EXAMPLES / "hooks.yaml").stderr)
