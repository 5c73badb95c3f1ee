"""axe-core on the main pages, as the demo fills them."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.server import POSTGRES_URL

PANELS = ("sentToAgent", "slm", "tools", "io", "save", "memory", "conversation")
PAGES = (
    *("overview", "threads", "threads/refused", "search?q=booking", "findings", "findings/stale_id", "contacts"),
    *("contacts/1", "contacts/1/erase", "knowledge", "keys", "keys/1", "export", "settings", "settings/models"),
    *("settings/connect", "settings/import", "settings/alerts", "settings/privacy", "settings/members"),
    *("overview/versions", "overview/report", "findings/cases", "findings/rules", "findings/review", "conversations"),
    *("settings/whatsapp", "settings/connections", "settings/report", "settings/project", "threads/1/turns/1/rerun"),
    *("settings/audit", *(f"threads/1?panel={panel}" for panel in PANELS)),
)
ON_A_PHONE = ("overview", "threads", "findings", "threads/1?panel=tools")

pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="the markup is the same on both databases")


def serious_violations(page, address):
    assert page.goto(address).status == 200, address
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    found = Axe().run(page).response["violations"]
    serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
    return [(address, violation["id"], violation["nodes"][0]["html"][:200]) for violation in serious]


@pytest.mark.parametrize(
    ("theme", "width", "pages"), [("light", 1360, PAGES), ("dark", 390, ON_A_PHONE)], ids=["wide", "phone"]
)
def test_the_main_pages_have_no_serious_violation(page, theme, width, pages):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 860})
    assert [violation for name in pages for violation in serious_violations(page, f"/p/demo/{name}")] == []


def test_the_sign_in_page_has_none(visitor):
    assert serious_violations(visitor, "/login") == []
