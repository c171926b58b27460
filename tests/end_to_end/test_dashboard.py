"""Walks the dashboard in headless Chromium. BERTH_SCREENSHOTS names a folder for pictures of each page."""

import os

from api_harness import KUEUE, ApiCase
from harness import PATIENCE
from selenium import webdriver  # type: ignore
from selenium.webdriver.chrome.service import Service  # type: ignore
from selenium.webdriver.common.keys import Keys  # type: ignore

MARKUP = "<img src=x onerror=alert(1)>"
BROWSER_FLAGS = """--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-dev-shm-usage --no-proxy-server --window-size=1360,960"""


class Dashboard(ApiCase):
    def open_browser(self):
        options = webdriver.ChromeOptions()
        for flag in [*BROWSER_FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
            options.add_argument(flag)
        self.browser = self.enterContext(webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options))
        self.browser.set_page_load_timeout(PATIENCE)
        self.browser.get(self.url)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector
        )

    def shows(self, selector, text):
        self.until(lambda: any(text in each for each in self.texts(selector)))

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, text):
        for _ in range(30):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element.text.startswith(text):
                return
        self.fail(f"Tab never reaches {text}")

    def background_in(self, scheme):
        self.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        return self.browser.execute_script("return getComputedStyle(document.body).backgroundColor")

    def picture(self, name):
        if folder := os.environ.get("BERTH_SCREENSHOTS"):
            for scheme in ("dark", "light"):
                self.background_in(scheme)
                self.browser.save_screenshot(f"{folder}/{name}-{scheme}.png")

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
        self.shows("#trouble", "unknown")
        self.press(self.admin, Keys.ENTER)
        self.shows(".branch", "16 of 8, 8 borrowed")
        self.shows("polygon", "vision")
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
        self.shows(".caption", "h2: gpu 2 of 2")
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
        self.shows("pre", "[3] on")
        self.shows("pre", MARKUP)
        self.shows("dd", MARKUP)
        self.picture("workload")
        self.assertEqual(self.texts("img"), [])
        self.assertEqual([each for each in self.browser.get_log("browser") if "401" not in each["message"]], [])
