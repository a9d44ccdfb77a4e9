"""One Chromium, and one server of the demo's data, serve the whole run."""

import os

import pytest
from browser import Browser
from showcase import furnish, serve_demo

from support.loopback import safe_environment
from support.skep import Skep


def pytest_configure():
    environment = safe_environment() | {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.driver.quit()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with serve_demo(tmp_path_factory.mktemp("console") / "demo") as server:
        server.pages = furnish(server)
        yield server


def visiting(chromium, server):
    """Any complaint of the browser's fails the test."""
    chromium.begin(server.url)
    yield chromium
    complaints = chromium.complaints()
    chromium.leave()
    assert not complaints
    assert chromium.requests, "the browser's requests were not seen"


@pytest.fixture
def user(chromium, demo):
    yield from visiting(chromium, demo)


@pytest.fixture
def empty_skep(tmp_path):
    with Skep(tmp_path / "skep") as server:
        yield server


@pytest.fixture
def newcomer(chromium, empty_skep):
    yield from visiting(chromium, empty_skep)
