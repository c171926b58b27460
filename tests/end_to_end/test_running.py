"""Jobs on a site of one, as a newcomer would run them."""

import json
import signal

from harness import PATIENCE, SiteCase, alive


class Running(SiteCase):
    def test_a_gang_on_an_empty_database_prints_every_rank(self):
        output = self.berth("run", "--pods", 2, "--cpu", "100m", "--", "sh", "-c", "echo rank=$BERTH_RANK/$BERTH_SIZE")
        self.assertEqual(sorted(output.split()), ["rank=0/2", "rank=1/2"])

    def test_run_exits_as_the_job_did(self):
        self.berth("run", "--", "sh", "-c", "exit 7", status=7)
        self.berth("run", "--", "sh", "-c", "kill -9 $$", status=137)
        self.assertIn("cannot run no-such-program", self.berth("run", "no-such-program", status=127))
        self.assertIn("time limit", self.berth("run", "--time", "1s", "sleep", 600, status=124))

    def test_arguments_arrive_exactly_as_typed(self):
        words = ["--db", "-n", "a b", "$(HOME)", "$$", "", "[x,y]", "--", "'; DROP TABLE pods; --", "naïve\n"]
        self.assertEqual(self.berth("run", "printf", "<%s>", *words), "".join(f"<{word}>" for word in words))

    def test_only_named_variables_are_passed_on_and_the_file_is_not_stored(self):
        self.env.update(SECRET="hidden-one", NAMED="yes")
        (self.folder / "vars").write_bytes(b"\xef\xbb\xbf# keys\r\nexport TOKEN='hidden-two'\r\nBOTH=file\r\n")
        script = "echo ${SECRET-unset} $NAMED $TOKEN $BOTH $PWD"
        output = self.berth("run", "-e", "NAMED", "-e", "BOTH=flag", "--env-file", "vars", "sh", "-c", script)
        self.assertEqual(output, f"unset yes hidden-two flag {self.folder}\n")
        self.assertNotIn("hidden", self.berth("export"))

    def test_a_failed_pod_stops_the_rest_of_its_gang(self):
        self.submit("gang", '[ "$BERTH_RANK" = 1 ] && exit 3; sleep 600', "--pods", 3)
        self.berth("wait", "gang", status=3)
        self.assertEqual(
            self.sql("SELECT state FROM audit_pods ORDER BY rank"), [("Stopped",), ("Failed",), ("Stopped",)]
        )

    def test_cancel_ends_every_process_even_one_that_hides_and_ignores_sigterm(self):
        self.submit("stubborn", "setsid sh -c 'trap \"\" TERM; echo $$ > pid; sleep 600' & wait", "--grace", "1s")
        pid = int(self.until(lambda: self.text("pid")))
        self.berth("cancel", "stubborn")
        self.berth("wait", "stubborn", status=130)
        self.assertFalse(alive(pid))

    def test_ctrl_c_cancels(self):
        run = self.start("run", "--name", "slow", "sh", "-c", "echo up; sleep 600")
        self.assertEqual(run.stdout.readline(), "up\n")
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(PATIENCE), 130)
        self.assertEqual(self.state("slow"), "Cancelled")

    def test_logs_follow_and_keep_the_streams_and_the_ranks_apart(self):
        self.submit("talk", "echo out $BERTH_RANK; until [ -e go ]; do sleep 0.05; done; printf err >&2", "--pods", 2)
        logs = self.start("logs", "-f", "--prefix", "talk")
        self.assertEqual(sorted(logs.stdout.readline() for _ in range(2)), ["[0] out 0\n", "[1] out 1\n"])
        (self.folder / "go").touch()
        self.assertEqual(sorted(logs.communicate(timeout=PATIENCE)[1].splitlines()), ["[0] err", "[1] err"])
        self.assertEqual(self.berth("logs", "talk", "--rank", 1), "out 1\n")

    def test_hold_stops_a_job_and_release_runs_it_again(self):
        self.submit("job", 'echo $BERTH_ATTEMPT >> runs; [ "$BERTH_ATTEMPT" = 2 ] || sleep 600')
        self.until(lambda: self.text("runs"))
        self.berth("hold", "job")
        self.until(lambda: self.state("job") == "Held")
        self.kill(self.server_pid(), signal.SIGTERM)
        self.berth("release", "job")
        self.berth("wait", "job")
        self.assertEqual(self.text("runs"), "1\n2\n")

    def test_bad_flags_are_named_and_store_nothing(self):
        for flag, value in [
            ("--cpu", "lots"),
            ("--pods", "0"),
            ("--memory", "100m"),
            ("--time", "soon"),
            ("--slice", "rack"),
            ("--name", "A_b"),
        ]:
            self.assertIn(flag, self.berth("run", flag, value, "true", status=2))
        for flag, value in [("--queue", "nowhere"), ("--require", "rack"), ("--flavor", "gold")]:
            self.assertIn(flag, self.berth("run", flag, value, "true", status=1))
        self.assertIn("did you mean submit", self.berth("sumbit", status=2))
        self.assertEqual(json.loads(self.berth("get", "wl", "-A", "-o", "json"))["items"], [])
