"""From a new project to its first execution, as a newcomer goes."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

AGENT_OUTPUT = json.loads((Path(__file__).parents[1] / "captures/agent-output-v3-three-rounds.json").read_text())
SCRIPT = "<script>document.title = 'ran'</script>"


def test_a_newcomer_creates_a_key_posts_an_agents_output_and_reads_every_panel(page, site):
    page.goto("/projects")
    page.get_by_label("Name").fill("Clínica")
    page.get_by_role("button", name="Create project").click()
    expect(page.locator(".empty")).to_contain_text(f"curl {site.url}/api/v1/save")
    page.get_by_role("link", name="Create an API key").click()
    page.get_by_label("Name").fill("n8n")
    page.get_by_role("button", name="Create key").click()
    key = page.locator("#new-key").evaluate("node => (node.value ?? node.textContent).trim()")

    site.post("/api/v1/save", {"threadId": 55, "input": "Quero marcar um corte", "output": "Claro"}, key=key)
    _, loaded = site.post("/api/v1/load", {"threadId": 55, "input": SCRIPT}, key=key)
    _, saved = site.post("/api/v1/save", {"threadId": 55, "id": loaded["id"], **AGENT_OUTPUT}, key=key)
    page.goto(saved["url"])

    panel = page.locator("#panel")
    expect(panel).to_contain_text(f"{len(loaded['context'])} of 20,000 characters")
    expect(panel).to_contain_text("Quero marcar um corte")
    tools = [step["action"]["tool"] for step in AGENT_OUTPUT["intermediateSteps"]]
    for name, texts in {
        "slm": ["Extractive"],
        "tools": [*tools, "intermediateSteps"],
        "io": [SCRIPT, AGENT_OUTPUT["output"]],
        "save": ["Saved", saved["id"]],
    }.items():
        page.locator(f"#tab-{name}").click()
        expect(page).to_have_url(re.compile(f"panel={name}"))
        for text in texts:
            expect(panel).to_contain_text(text)
    assert page.title() != "ran"

    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.locator("#execution").get_by_role("link", name="Audit payload JSON", exact=True).click()
    assert saved["id"] in download.value.path().read_text()


def test_new_turns_and_late_saves_appear_without_a_reload(page, site):
    _, loaded = site.post("/api/v1/load", {"threadId": "live", "input": "Primeira"}, key=site.key)
    page.goto(loaded["url"])
    expect(page.locator("#tab-save")).to_contain_text("waiting")

    site.post("/api/v1/save", {"threadId": "live", "id": loaded["id"], "output": "Resposta"}, key=site.key)
    site.post("/api/v1/save", {"threadId": "live", "input": "Segunda", "output": "Ok"}, key=site.key)
    expect(page.locator(".turn")).to_contain_text(["Resposta", "Segunda"])
    expect(page.locator("#tab-save")).to_contain_text("saved")
    expect(page.locator(".turn[aria-current]")).to_contain_text("Primeira")


def test_keys_move_about_a_long_thread_and_back_returns(page, site):
    for number in range(1, 31):
        _, saved = site.post("/api/v1/save", {"threadId": "long", "input": f"m{number}", "output": "ok"}, key=site.key)
    page.goto(saved["url"])
    expect(page.locator(".turn")).to_have_count(20)

    page.keyboard.press("4")
    expect(page.locator("#panel .bubble").first).to_contain_text("m30")
    page.keyboard.press("k")
    expect(page.locator("#panel .bubble").first).to_contain_text("m29")
    expect(page).to_have_url(re.compile("turn=29&panel=io"))
    page.go_back()
    expect(page.locator("#panel .bubble").first).to_contain_text("m30")

    page.wait_for_load_state()
    page.locator(".timeline").evaluate("timeline => timeline.scrollTop = 0")
    expect(page.locator(".turn")).to_have_count(30)
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()


def test_the_api_reference_opens(visitor):
    visitor.goto("/api/docs")
    expect(visitor.get_by_text("Get the context for a turn")).to_be_visible()
