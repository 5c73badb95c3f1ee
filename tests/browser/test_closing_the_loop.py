from playwright.sync_api import expect

from tests.browser.conftest import USER
from tests.support.clients import PASSWORD
from tests.support.model import obedient_receptionist
from tests.support.server import Deployment

OLD, GOOD = "Seja simpática.", "Seja simpática.\nPara agendar, use a ferramenta."
BOOKING = {
    "name": "criar_agendamento",
    "input": {"servico": "corte"},
    "output": {"id": "ag_1001", "status": "confirmado"},
}


def test_from_a_false_claim_to_a_prompt_that_fixes_it_and_one_that_breaks_it_again(visitor, loopback):
    page = visitor
    loopback.script(obedient_receptionist)
    with Deployment(
        ADMIN_USER=USER, ADMIN_PASSWORD=PASSWORD, AGENT_URL=loopback.url, AGENT_MODEL="gpt-4.1-mini"
    ) as deployment:
        key, server = deployment.key(), deployment.serve()

        def save(thread, prompt, *calls):
            body = {"threadId": thread, "input": "Pode marcar um corte", "output": "Agendado!", "toolCalls": calls}
            return server.post("/api/v1/save", body | {"agent": {"systemPrompt": prompt}}, key=key)[1]["url"]

        lie = save("ana", OLD)
        save("bia", GOOD, BOOKING)
        page.goto(lie)
        page.get_by_label("Username").fill(USER)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".finding")).to_contain_text("Agendado")
        expect(page.locator("#prompt")).to_contain_text(OLD)

        page.get_by_role("link", name="Try another prompt").click()
        expect(page.get_by_label("System prompt")).to_have_value(OLD)
        page.get_by_label("System prompt").fill(GOOD)
        page.get_by_role("button", name="Answer again").click()
        expect(page.locator(".run").last).to_contain_text("Passed")
        expect(page.locator(".run").last).to_contain_text("would have been done")

        page.get_by_role("button", name="Keep as a test case").click()
        expect(page.get_by_label("Unbacked claim")).to_be_checked()
        page.get_by_role("link", name="Test cases").click()
        expect(page.locator("main")).to_contain_text("Cost: US$")

        # The next prompt is typed while the model is still answering.
        loopback.script(lambda request: loopback.release.wait(60) and obedient_receptionist(request))
        run = page.get_by_role("button", name="Run all cases")
        page.get_by_label("System prompt").fill(GOOD)
        run.click()
        expect(run).to_be_disabled()
        page.get_by_label("System prompt").fill("Seja breve.")
        loopback.release.set()
        expect(page.locator(".list")).to_contain_text("Fixed")
        run.click()
        expect(page.locator(".list")).to_contain_text("Newly broken")

        page.goto(f"{server.url}/p/salon/overview/versions")
        expect(page.locator("main section")).to_have_count(2)
        page.get_by_role("link", name="What changed").click()
        expect(page.locator(".change")).to_contain_text("use a ferramenta")
        page.goto("about:blank")
