"""What must hold on every page, and the mechanisms that only a browser shows."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.server import POSTGRES_URL

pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="the markup is the same on both databases")
DOWNLOADS = re.compile(r"format=|download=|\.json|/workflows?/|backups")
# What a person would have to scroll sideways for, outside the boxes that are meant to scroll.
OFF_SCREEN = """() => document.documentElement.scrollWidth > 390 ? [...document.querySelectorAll("main *")]
  .filter(one => one.getBoundingClientRect().right > 391).slice(0, 1).map(one => one.outerHTML.slice(0, 200)) : []"""

# Buttons that are cut, and ids that are broken into a column of letters.
SQUEEZED = """() => [...document.querySelectorAll("main :is(.btn, .id)")].filter(one => one.checkVisibility())
  .filter(one => one.matches(".id")
    ? one.getClientRects().length > 1 + one.textContent.length / 9
    : one.getBoundingClientRect().right > 391)
  .slice(0, 1).map(one => one.outerHTML.slice(0, 200))"""
MENUS_OFF_SCREEN = """async () => {
  const off = [];
  for (const menu of [...document.querySelectorAll("details.menu")].filter(one => one.checkVisibility())) {
    await new Promise(done => { menu.addEventListener("toggle", done, {once: true}); menu.open = true; });
    const {left, right} = menu.querySelector(".menu-items").getBoundingClientRect();
    if (left < 0 || right > 390) off.push(menu.innerText.slice(0, 50));
    menu.open = false;
  }
  return off;
}"""


def kind_of(link):
    parts = urlsplit(link)
    return re.sub(r"\d+", "", parts.path), *re.findall(r"(?:panel|view)=[\w-]+", parts.query)


def test_every_kind_of_page_that_the_demo_links_to_fits_a_phone_in_portuguese(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.set_extra_http_headers({"Accept-Language": "pt-BR"})
    page.context.add_cookies([{"name": "django_language", "value": "pt-br", "url": page.goto("/projects").url}])
    waiting, seen, too_wide = ["/projects"], set(), []
    while waiting:
        assert page.goto(address := waiting.pop(0)).status == 200, address
        too_wide += [
            (address, part) for check in (OFF_SCREEN, SQUEEZED, MENUS_OFF_SCREEN) for part in page.evaluate(check)
        ]
        for link in page.evaluate("() => [...document.querySelectorAll('a')].map(a => String(a.href))"):
            if "/p/demo/" in link and not DOWNLOADS.search(link) and kind_of(link) not in seen:
                seen.add(kind_of(link))
                waiting.append(link.partition("#")[0])
        page.goto("about:blank")
    assert too_wide == [] and len(seen) > 45


def test_a_reload_after_creating_a_key_shows_the_same_one(page):
    page.goto("/p/demo/settings/connect")
    page.get_by_role("button", name="Create a key for n8n").click()
    first = page.locator(".steps .codeblock").first.inner_text()
    page.reload()
    assert "tmb_" in first and page.locator(".steps .codeblock").first.inner_text() == first


def test_a_live_list_keeps_what_is_being_typed_and_back_keeps_the_filter(page, site):
    page.goto("/p/demo/threads")
    page.get_by_label("From", exact=True).fill("2020-01-02")
    site.post("/api/v1/save", {"threadId": "5511987650077", "input": "Cheguei agora", "output": "Olá"}, key=site.key)
    expect(page.locator(".list")).to_contain_text("Cheguei agora")
    expect(page.get_by_label("From", exact=True)).to_have_value("2020-01-02")
    page.get_by_label("Filter by name, phone, id or words").fill("(11) 8765-0077")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_have_text("1 thread")
    page.locator(".list-row").click()
    page.go_back()
    expect(page.get_by_label("Filter by name, phone, id or words")).to_have_value("(11) 8765-0077")


def test_a_filter_waits_for_the_next_field_and_back_shows_the_filter_in_force(page):
    page.goto("/p/demo/threads")
    page.get_by_label("Tool", exact=True).fill("create_booking")
    page.keyboard.press("Tab")
    page.keyboard.type("vip", delay=100)
    page.get_by_role("heading", level=1).click()
    page.wait_for_url(re.compile("tool=create_booking&tag=vip"))
    page.get_by_label("Feedback").select_option("-1")
    page.wait_for_url(re.compile("rating=-1"))
    page.go_back()
    expect(page).not_to_have_url(re.compile("rating=-1"))
    expect(page.get_by_label("Feedback")).to_have_value("")


def test_a_refused_form_shows_its_error_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto("/p/demo/settings/report")
    page.get_by_label("One US dollar is worth").fill("R$ 5,45")
    page.keyboard.press("Enter")
    expect(page.locator(".errorlist")).to_be_in_viewport()
