"""A job's output in the dashboard."""

from api_harness import ApiCase
from browser import MARKUP, BrowserCase

GANG = """seq -f "rank $BERTH_RANK, step %g of a long run that has much to say for itself" 3000
if [ $BERTH_RANK = 2 ]; then
  until [ -e done0 ] && [ -e done1 ] && [ -e done3 ]; do sleep 0.1; done
  echo Traceback >&2; exit 7
fi
touch done$BERTH_RANK; sleep 600"""
LINES = ".output > div"


class Output(ApiCase, BrowserCase):
    def open_job(self, script, *flags):
        self.listen()
        self.submit("job", script, "--queue", "vision", *flags)
        self.sign_in(self.admin, "/workloads/default/job")

    def test_it_opens_on_the_pod_that_failed_and_all_of_each_can_be_reached(self):
        def whole(rank):
            return [f"rank {rank}, step {n} of a long run that has much to say for itself" for n in range(1, 3001)]

        self.open_job(GANG, "--pods", 4)
        self.comes_to(lambda: self.texts(LINES)[-2:], [whole(2)[-1], "Traceback"])
        self.assertEqual(self.rows("Pods")[0][:4], ["main/2", "1", "Failed", "7"])
        self.berth("wait", "job", status=7)
        self.browser.refresh()
        self.shows(".caption", "This is not its start")
        self.assertLess(len(self.texts(LINES)), 3000)
        self.picture("output")

        self.type_into("Search", "STEP 7 of")
        self.comes_to(lambda: self.texts(LINES), ["7" + whole(2)[6]])
        self.shows(".caption", "1 line of 3,001")
        self.type_into("Search", "")
        self.click("button", "Load earlier")
        self.comes_to(lambda: self.texts(LINES), [*whole(2), "Traceback"])

        self.choose("Stream", "stderr only")
        self.comes_to(lambda: self.texts(LINES), ["Traceback"])
        self.choose("Stream", "stdout only")
        self.choose("Pod", "main/1")
        self.comes_to(lambda: self.texts(LINES)[-1:], whole(1)[-1:])
        self.click("button", "Download")
        self.comes_to(lambda: self.text("job-1-main-1-stdout.log").splitlines(), whole(1))

    def test_attempts_are_kept_apart_and_so_are_jobs_of_one_name(self):
        self.open_job("echo run >> runs; wc -l < runs; exit 1")
        self.berth("wait", "job", status=1)
        self.berth("retry", "job")
        self.comes_to(lambda: self.texts(LINES), ["2"])
        self.choose("Attempt", "Attempt 1")
        self.comes_to(lambda: self.texts(LINES), ["1"])

        self.berth("wait", "job", status=1)
        self.berth("delete", "wl", "job")
        self.shows("#trouble", "job")
        self.assertEqual(self.texts(LINES), [])
        self.submit("job", "echo anew", "--queue", "vision")
        self.comes_to(lambda: self.texts(LINES), ["anew"])

    def test_colours_progress_and_order_are_as_in_a_terminal_and_a_selection_stays(self):
        script = rf"""
            printf '\033[31mred\nstill red\033[0m {MARKUP}\r\n'; sleep 0.2; echo between >&2; sleep 0.2
            printf '10%%\r20%%\r'; until [ -e go ]; do sleep 0.1; done
            printf '\033[K100%% \342'; sleep 1.5; printf '\234\223\n'; sleep 600"""
        self.open_job(script)
        self.comes_to(lambda: self.texts(LINES), ["red", f"still red {MARKUP}", "between", "20%"])
        self.assertEqual(self.texts(".output span[style*='187, 0, 0']"), ["red", "still red"])
        self.assertEqual(self.texts(".output .stderr"), ["between"])

        self.browser.execute_script("getSelection().selectAllChildren(document.querySelector('.stderr'))")
        (self.folder / "go").touch()
        final = ["red", f"still red {MARKUP}", "between", "100% ✓"]
        self.comes_to(lambda: self.texts(LINES), final)
        self.assertEqual(self.browser.execute_script("return getSelection().toString().trim()"), "between")
        self.browser.refresh()
        self.comes_to(lambda: self.texts(LINES), final)

    def test_the_parts_before_each_other_add_up_to_the_whole(self):
        script = """for i in $(seq 12); do
            seq -f "$i, and the line is long enough: %g" 800; sleep 0.01; echo error $i >&2; sleep 0.01; done"""
        self.open_job(script)
        self.berth("wait", "job")
        whole = self.call("GET", "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads/job/log").splitlines()
        self.browser.refresh()
        self.comes_to(lambda: self.texts(LINES)[-1:], whole[-1:])
        count = "return document.querySelector('.output').childElementCount"
        while (before := self.browser.execute_script(count)) < len(whole):
            self.click("button", "Load earlier")
            self.until(lambda: self.browser.execute_script(count) > before)
        self.assertEqual(self.texts(LINES), whole)
