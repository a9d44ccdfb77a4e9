"""Headless Chromium, as a user of the console, and what it has to complain of."""

import json
import os
import shutil
from urllib.parse import urlsplit

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from support.loopback import HOST, wait_until

WIDE, NARROW = (1280, 860), (375, 740)
FLAGS = [
    *"--headless --disable-gpu --disable-quic --no-first-run --disable-dev-shm-usage --hide-scrollbars".split(),
    *"--disable-background-networking --disable-component-update --disable-sync --no-proxy-server".split(),
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]
IS_DRAWN = """const page = document.getElementById("page");
    return page?.ariaBusy === "false" && page.dataset.address === (location.hash || "#/")"""


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
        # With the driver's path given, Selenium Manager is never run.
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
        self.run = self.driver.execute_script
        self.url = None
        self.statuses_expected = set()

    def begin(self, url):
        """A fresh visitor of that server, in a wide, light window."""
        self.driver.get("about:blank")
        self.url = url
        self.complaints()
        self.statuses_expected = set()
        self.resize(*WIDE)
        self.prefer("light")

    def leave(self):
        if self.driver.current_url.startswith(self.url):
            self.run("sessionStorage.clear(); localStorage.clear()")
        self.driver.get("about:blank")

    def complaints(self):
        """Console errors and warnings, which include violations of the policy, and requests to other origins."""
        expected = [f"the server responded with a status of {status} " for status in self.statuses_expected]
        found = [
            entry["message"]
            for entry in self.driver.get_log("browser")
            if entry["level"] in ("SEVERE", "WARNING")
            and not (entry["source"] == "network" and any(text in entry["message"] for text in expected))
        ]
        self.requests = [
            event["params"]["request"]["url"]
            for entry in self.driver.get_log("performance")
            if (event := json.loads(entry["message"])["message"])["method"] == "Network.requestWillBeSent"
            and not event["params"]["documentURL"].startswith("chrome:")  # the new tab that Chromium opens with
        ]
        return found + [f"request to {url}" for url in self.requests if not url.startswith(f"{self.url}/")]

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def until(self, condition, what):
        def attempt():
            try:
                return condition()
            except StaleElementReferenceException:  # a part of the page was drawn anew meanwhile
                return False

        try:
            return wait_until(attempt, what, seconds=60, pause=0.03)
        except TimeoutError as error:
            raise AssertionError(f"{error} at {self.address}, which says:\n{self.text('body')}") from None

    def settle(self):
        self.until(lambda: self.run(IS_DRAWN), "the page")

    def open(self, address):
        self.driver.get(f"{self.url}/{address}")
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    @property
    def address(self):
        return "#" + (urlsplit(self.driver.current_url).fragment or "/")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """With all white space as single spaces."""
        found = self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def card(self, title):
        return self.text(f'section[aria-label="{title}"]')

    def expect(self, text, selector="main"):
        self.until(lambda: text in self.text(selector), f"'{text}' in {selector}")

    def click(self, text, within="body"):
        """The first link or button whose text starts so."""
        find = """return [...document.querySelectorAll(`${arguments[1]} :is(a, button, summary)`)]
            .find(e => e.innerText.trim().startsWith(arguments[0]))"""
        self.until(lambda: (found := self.run(find, text, within)) and not found.click(), f"'{text}' to click")
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def fill(self, selector, *keys):
        (field,) = self.all(selector)
        field.clear()
        field.send_keys(*keys)
        self.settle()

    @property
    def focus(self):
        return self.driver.switch_to.active_element
