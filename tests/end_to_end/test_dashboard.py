"""The dashboard as a whole: a walk through it, when it says that it is live, and what it does for each role."""

import os
import signal

from api_harness import KUEUE, ApiCase
from browser import MARKUP, BrowserCase, Keys

SPILLS = """return [...document.querySelectorAll('header *, main *')]
    .filter(each => !each.closest('.wide') && each.getBoundingClientRect().right > document.body.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 80))"""


class Dashboard(ApiCase, BrowserCase):
    def test_a_walk_by_keyboard_on_the_example_site(self):
        self.listen()
        policy = {"concurrentAdmissionPolicy": {"migration": {"mode": "TryPreferredFlavors"}}}
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": policy})
        gang = ["--queue", "vision", "--pods", 4, "--cpu", 4, "--memory", "16Gi", "--gpus", 2, "--require", "block"]
        self.submit("pretrain", "sleep 600", *gang, "--priority", 10)
        self.submit("sweep", f"echo '{MARKUP}'; until [ -e go ]; do sleep 0.1; done; echo on; sleep 600", *gang)
        self.until(lambda: self.state("sweep") == "Running")

        self.open_browser()
        self.shows("h1", "Sign in")
        self.press("wrong", Keys.ENTER)
        self.shows(".sign-in", "unknown")
        self.press(self.admin, Keys.ENTER)
        self.shows(".branch", "16 of 8, 8 borrowed")
        self.shows(".legend", "vision")
        self.assertNotEqual(self.background_in("dark"), self.background_in("light"))
        self.picture("overview")
        self.submit("decode", "sleep 600", "--queue", "speech", "--pods", 2, "--gpus", 2, "--require", "rack")
        self.shows(".branch", "speech1 admitted")
        self.tab_to("lab")
        self.press(Keys.ENTER)
        self.until(lambda: len(self.texts(".branch")) == 1)

        self.browser.find_element("link text", "Nodes").send_keys(Keys.ENTER)
        self.shows(".choices", "decode")
        self.assertEqual(self.texts(".domain > span"), ["b1", "r1", "r2", "b2", "r3", "r4"])
        self.tab_to("b1")
        self.press(Keys.ARROW_RIGHT)
        self.shows(".tip", "h2gpu 2 of 2")
        self.tab_to("decode")
        self.press(Keys.ENTER)
        nodes = [node for node, in self.sql("SELECT node FROM audit_pods WHERE workload = 'decode' ORDER BY node")]
        self.until(lambda: self.texts(".node.lit") == nodes)
        self.picture("nodes")

        self.browser.find_element("link text", "Workloads").send_keys(Keys.ENTER)
        self.until(lambda: self.texts("td a") == ["decode", "sweep", "pretrain"])
        self.picture("workloads")
        self.press("/", "swe")
        self.until(lambda: self.texts("td a") == ["sweep"])
        self.tab_to("sweep")
        self.press(Keys.ENTER)
        self.shows(".why", "too little quota is free")
        self.shows("td", "preempted by default/decode")
        self.shows("h2", "Options")
        self.berth("cancel", "decode")
        self.shows(".attempt", "Attempt 2")
        (self.folder / "go").touch()
        self.comes_to(lambda: self.texts(".output > div"), [MARKUP, "on"])
        self.shows("dd", MARKUP)
        self.picture("workload")

    def test_many_tabs_stay_live_on_one_token(self):
        self.listen()
        self.submit("job", "until [ -e go ]; do sleep 0.1; done; echo on; sleep 600", "--queue", "vision")
        self.sign_in(self.admin, "/workloads/default/job")
        # Windows, since a tab that is hidden asks for nothing.
        for _ in range(6):
            self.browser.switch_to.new_window("window")
            self.visit("/workloads/default/job")
            self.shows("h1", "job")
        (self.folder / "go").touch()
        for window in self.browser.window_handles:
            self.browser.switch_to.window(window)
            self.shows(".output", "on")
            self.shows("#link", "live")
        self.click("#sign-out")
        self.browser.switch_to.window(self.browser.window_handles[0])
        self.shows("h1", "Sign in")

    def test_it_is_live_only_while_the_server_answers(self):
        server = self.listen()
        self.sign_in(self.admin)
        self.shows("#link", "live")
        os.kill(server.pid, signal.SIGSTOP)
        self.shows("#trouble", "The server does not answer.")
        self.shows("#link", "as of")
        os.kill(server.pid, signal.SIGCONT)
        self.shows("#link", "live")

        self.block("*/dashboard/*", "*/apis/*")
        self.browser.refresh()
        self.comes_to(lambda: self.texts("#trouble"), ["The server does not answer."])
        self.block()
        self.shows(".branch", "vision")
        self.shows("#link", "live")

        self.berth("token", "revoke", 1)
        self.shows("h1", "Sign in")

    def test_a_broken_address_gives_a_page_that_says_so(self):
        self.listen()
        for page in ("/workloads/default/50%", "/constructor"):
            self.sign_in(self.admin, page)
            self.shows("h2", "There is no such page")
        self.visit("/workloads?text=50%")
        self.shows(".card", "No workload matches")
        self.visit("/workloads/default/missing")
        self.shows("#trouble", "missing")

    def test_the_chart_gives_figures_keeps_its_colours_and_never_outstays_its_labels(self):
        def colours():
            script = "return [...document.querySelectorAll('.swatch')].map(it => [it.textContent, it.style.cssText])"
            return dict(self.browser.execute_script(script))

        self.listen("--executor", "none")
        self.submit("a", "true", "--queue", "vision", "--gpus", 2)
        self.sign_in(self.admin, "/?minutes=5")
        alone = self.until(colours)
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": {"queueingStrategy": "StrictFIFO"}})
        self.submit("b", "true", "--queue", "speech", "--gpus", 1)
        self.comes_to(
            lambda: [row[:2] for row in self.rows("Usage")], [["speech", "1"], ["vision", "2"], ["Total", "3"]]
        )
        self.assertEqual(colours()["vision"], alone["vision"])
        self.assertNotEqual(colours()["speech"], alone["vision"])
        self.point_at(self.find(".u-over"), -400)
        self.comes_to(lambda: self.rows("Usage")[-1][:2], ["Total", "0"])

        self.block("*/dashboard/usage*")
        self.choose("Resource", "cpu")
        self.shows("#trouble", "does not answer")
        self.assertEqual(self.texts(".chart, .legend"), [])
        self.block()
        self.shows(".legend", "cpu × hours")

    def test_every_page_fits_a_phone_over_tls(self):
        self.make_certificate("cert.pem", "key.pem")
        self.listen("--tls-cert", "cert.pem", "--tls-key", "key.pem")
        name = "a-name-that-is-far-longer-than-any-that-a-phone-has-room-for"
        self.submit(name, f"echo {'x' * 300}; sleep 600", "--queue", "vision", "--gpus", 2, "--pods", 5, "--time", "2h")
        self.berth("reserve", "firmware", "--nodes", "h8", "--from", "now+3h", "--for", "1h")
        self.open_browser("--ignore-certificate-errors")
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": True}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        self.sign_in(self.admin)
        pages = {"": "Total", "nodes": name, "workloads": name, "timeline": "firmware", "users": "no Budget"}
        for page, text in {**pages, f"workloads/default/{name}": "x" * 300}.items():
            with self.subTest(page):
                self.visit(f"/{page}")
                self.shows("main", text)
                self.picture(f"phone-{page.replace('/', '-')[:12]}")
                self.assertEqual(self.browser.execute_script(SPILLS), [])
        self.assertTrue(self.url.startswith("https:"))

    def confirm(self, word):
        self.click(".actions button", word)
        self.click("dialog button", f"{word} it")
        self.until(lambda: not self.texts("dialog"))

    def test_an_owner_or_an_admin_acts_after_confirming(self):
        self.listen("--executor", "none")
        owner, other = (self.token("submitter", "--user", user) for user in ("nobody", "daemon"))
        job = {"name": {"name": "job"}, "queue": "vision", "command": ["true"]}
        self.call("POST", "/apis/berth/v1/submit", job, token=owner)
        for token in (other, self.token("viewer")):
            self.sign_in(token, "/workloads/default/job")
            self.shows(".caption", "Only its owner")
            self.assertEqual(self.texts(".actions button"), [])

        self.sign_in(owner, "/workloads/default/job")
        self.click(".actions button", "Cancel")
        self.press(Keys.ENTER)
        self.until(lambda: not self.texts("dialog"))
        self.assertEqual(self.state("job"), "Admitted")
        for word, state in [("Hold", "Held"), ("Release", "Admitted"), ("Cancel", "Cancelled"), ("Retry", "Admitted")]:
            self.confirm(word)
            self.comes_to(lambda: self.state("job"), state)
        self.assertEqual(self.sql("SELECT actor FROM audit_events WHERE action = 'Retried'"), [("nobody",)])

        self.sign_in(self.admin, "/workloads/default/job")
        self.confirm("Hold")
        self.sign_in(owner, "/workloads/default/job")
        self.click(".actions button", "Release")
        self.click("dialog button", "Release it")
        self.shows("dialog .bad", "admin")
        self.assertEqual(self.state("job"), "Held")
