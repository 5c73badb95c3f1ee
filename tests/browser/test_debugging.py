"""From "the bot booked the wrong service" to the cause and its correction."""

import json

from playwright.sync_api import expect


def next_facts(site):
    _, loaded = site.post("/api/v1/load", {"threadId": "5511900000101"}, key=site.key)
    return json.dumps(json.loads(loaded["context"])["canonicalFacts"])


def test_a_booking_id_leads_to_the_stale_ids_source_and_a_correction_changes_the_next_load(page, site):
    assert "svc_777" not in next_facts(site)
    page.goto("/p/demo/threads")
    page.get_by_label("Search the project").fill("bk_9001")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Stale id").click()
    page.get_by_role("link", name="Source of svc_100").click()
    expect(page.locator("#call-0")).to_contain_text("tabela-de-precos.pdf")

    page.locator("#call-0").get_by_role("link", name="svc_100").first.click()
    page.get_by_role("button", name="Correct, pin or forget").click()
    page.get_by_label("It should be").fill("svc_777")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#panel")).to_contain_text("svc_777")
    assert "svc_777" in next_facts(site)

    page.get_by_role("link", name="Corrections").click()
    expect(page.locator("#corrections")).to_contain_text("admin")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#corrections")).to_contain_text("undone by admin")
    assert "svc_777" not in next_facts(site)


def test_what_was_left_out_is_explained_and_a_replay_brings_it_back(page):
    page.goto("/p/demo/threads?finding=needed_but_left_out")
    page.get_by_role("link", name="Victor").click()
    page.get_by_role("link", name="Left out (").click()
    expect(page.locator("#panel")).to_contain_text("Older than the last 2 tool calls")
    expect(page.locator("#panel")).to_contain_text("Turn 1 · Tool result get_order")

    page.get_by_label("Explain an id or any text").fill("Maia depot")
    page.keyboard.press("Enter")
    expect(page.locator("#explanation")).to_contain_text("Not in the context")
    page.get_by_role("link", name="Replay with that setting").click()
    expect(page.locator("#panel .change.ok").filter(has_text="Maia depot")).to_be_visible()
