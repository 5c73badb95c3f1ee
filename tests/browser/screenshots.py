"""Takes the pictures in docs/images from the demo: python -m tests.browser.screenshots"""

import shutil

from playwright.sync_api import sync_playwright

from tests.support.server import ROOT, Deployment

PASSWORD = "only for screenshots"


def walk_through(page):
    def shoot(name, selector, height=760):
        page.wait_for_selector(selector)
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / f"docs/images/{name}.png", clip={"x": 0, "y": 0, "width": 1280, "height": height})

    page.goto("/login")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Beatriz Nogueira").click()
    page.locator("#turn-2 a").click()
    shoot("gate", "#withheld", height=640)
    page.get_by_label("Search the project").fill("bk_9001")
    page.keyboard.press("Enter")
    shoot("search", "mark", height=330)
    page.get_by_role("link", name="Stale id").click()
    page.locator("#tab-sentToAgent").click()
    shoot("thread", ".legend")
    page.get_by_role("link", name="Source of svc_100").click()
    page.locator("#call-0").get_by_role("link", name="svc_100").first.click()
    shoot("source", "#explanation")
    page.get_by_role("button", name="Correct, pin or forget").click()
    page.get_by_label("It should be").fill("svc_314")
    shoot("correct", "dialog[open]")


if __name__ == "__main__":
    with Deployment(embedded=True, ADMIN_USER="admin", ADMIN_PASSWORD=PASSWORD) as store, sync_playwright() as browsers:
        browser = browsers.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 1280, "height": 760}
        walk_through(browser.new_page(base_url=store.serve("--demo").url, viewport=size, locale="en-GB"))
