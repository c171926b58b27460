"""The dashboard in headless Chromium. BERTH_SCREENSHOTS names a folder for pictures of its pages."""

import os

from harness import PATIENCE, SiteCase
from selenium import webdriver  # type: ignore
from selenium.webdriver.chrome.service import Service  # type: ignore
from selenium.webdriver.common.keys import Keys  # type: ignore

MARKUP = "<img src=x onerror=alert(1)>"
FLAGS = """--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-dev-shm-usage --no-proxy-server --window-size=1360,960"""
VISIBLE = "[...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"


class BrowserCase(SiteCase):
    url: str

    def open_browser(self, *flags):
        options = webdriver.ChromeOptions()
        for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *flags]:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(self.folder)})
        self.browser = self.enterContext(webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options))
        self.addCleanup(self.check_console)
        self.browser.set_page_load_timeout(PATIENCE)
        self.browser.get(self.url)

    def check_console(self):
        self.assertEqual([each for each in self.browser.get_log("browser") if each["source"] != "network"], [])
        self.assertEqual(self.browser.execute_script("return document.images.length"), 0)

    def sign_in(self, token, page="/"):
        if not hasattr(self, "browser"):
            self.open_browser()
        if self.texts("#sign-out"):
            self.click("#sign-out")
        self.visit(page)
        self.browser.find_element("css selector", ".sign-in input").send_keys(token, Keys.ENTER)
        self.until(lambda: self.texts("#who") != [""])

    def visit(self, page):
        self.browser.get(f"{self.url}/#{page}")

    def texts(self, selector):
        return self.browser.execute_script(f"return {VISIBLE}.map(each => each.textContent)", selector)

    def rows(self, title):
        """Of the table in the card with this title."""
        script = f"return {VISIBLE}.map(row => [...row.children].map(cell => cell.textContent)).slice(1)"
        return self.browser.execute_script(script, f'.card[data-key^="{title}"] tr')

    def shows(self, selector, text):
        self.comes_to(
            lambda: text if any(text in each for each in self.texts(selector)) else self.texts(selector), text
        )

    def comes_to(self, look, expected):
        try:
            self.until(lambda: look() == expected)
        except AssertionError:
            self.assertEqual(look(), expected, self.texts("#trouble"))

    def find(self, selector, text=""):
        script = f"return {VISIBLE}.find(each => each.textContent.includes(arguments[1]))"
        return self.until(lambda: self.browser.execute_script(script, selector, text))

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def choose(self, label, words):
        self.find(f'select[aria-label="{label}"]', words).find_element("xpath", f"*[contains(., '{words}')]").click()

    def type_into(self, label, text):
        self.find(f'input[aria-label^="{label}"]').send_keys(Keys.CONTROL + "a" + Keys.NULL, Keys.BACKSPACE, text)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def point_at(self, element, right=0):
        webdriver.ActionChains(self.browser).move_to_element_with_offset(element, right, 0).perform()

    def tab_to(self, text):
        for _ in range(40):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element.text.startswith(text):
                return
        self.fail(f"Tab never reaches {text}")

    def block(self, *patterns):
        self.browser.execute_cdp_cmd("Network.enable", {})
        self.browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": patterns})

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
