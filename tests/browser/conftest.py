"""The system's Chromium, on a real server that holds the demo."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.clients import PASSWORD
from tests.support.server import Deployment

USER = "admin"
NO_BROWSER = "Browser tests need Chromium: install it, or name it in TEMBORY_TEST_CHROMIUM."

# The limit only ends a test that would hang.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    names = (os.environ.get("TEMBORY_TEST_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("TEMBORY_TEST_REQUIRE_BROWSER") else pytest.skip)(NO_BROWSER)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def site(browser):
    """The server, with `key` for its demo project."""
    with Deployment(ADMIN_USER=USER, ADMIN_PASSWORD=PASSWORD) as deployment:
        deployment.copy_tables()
        server = deployment.serve("--demo")
        server.key = deployment.key("demo")
        yield server


@pytest.fixture
def visitor(browser, site):
    """A page that is not signed in. Any console error fails the test."""
    context = browser.new_context(base_url=site.url, locale="en-GB", viewport={"width": 1360, "height": 860})
    page, errors = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    context.close()
    assert errors == []


@pytest.fixture(scope="package")
def session_cookies():
    return []


@pytest.fixture
def page(visitor, session_cookies):
    """Signed in as the administrator."""
    if not session_cookies:
        visitor.goto("/login")
        visitor.get_by_label("Username").fill(USER)
        visitor.get_by_label("Password").fill(PASSWORD)
        visitor.get_by_role("button", name="Sign in").click()
        visitor.wait_for_url(lambda url: "/login" not in url)
        session_cookies += visitor.context.cookies()
    visitor.context.add_cookies(session_cookies)
    return visitor
