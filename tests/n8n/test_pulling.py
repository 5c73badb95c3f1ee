"""Debugging an agent that knows nothing of Tembory."""

import json

import pytest

from tests.n8n.workflows import AI

pytestmark = [pytest.mark.n8n, pytest.mark.usefixtures("world")]


@pytest.fixture
def pull(n8n, tembory, monkeypatch):
    monkeypatch.setenv("N8N_API_KEY", n8n.api_key)

    def run(published):
        published.last_execution()
        arguments = ("import", n8n.url, "--project", "salon", "--workflow", published.id, "--json")
        return json.loads(tembory.deployment.run(*arguments).stdout)

    return run


def unchanged_agent(build, version, **options):
    workflow = build.blank()
    build.add_agent(workflow, "AI Agent", version, **options)
    workflow.connect("Items", "AI Agent")
    key = {"sessionIdType": "customKey", "sessionKey": "=wa-{{ $('Items').item.json.sessionId }}"}
    workflow.add("Simple Memory", f"{AI}.memoryBufferWindow", 1.3, key)
    workflow.connect("Simple Memory", "AI Agent", "ai_memory")
    return workflow


@pytest.mark.parametrize(("agent", "model"), [(2.2, "anthropic"), (3.1, "gemini"), (3.1, "responses")])
def test_a_pull_brings_every_turn_once(n8n, build, tembory, pull, thread, agent, model):
    chat = n8n.publish(unchanged_agent(build, agent, model=model))
    assert [chat.say(thread, words)[0] for words in ("#three A", "#cancel B", "#crash C")] == [200, 200, 500]
    assert (pull(chat)["saved"], pull(chat)["duplicate"]) == (3, 3)
    three, cancel, crash = tembory.turns(f"wa-{thread}")
    assert (three["output"], len(three["toolCalls"])) == ("Resposta a #three A", 3)
    assert three["usage"].get("estimated") if model == "responses" else three["usage"]["totalTokens"] == 440
    assert (cancel["toolCalls"][0]["status"], "You book haircuts." in json.dumps(cancel)) == ("error", True)
    assert (crash["input"], crash["toolCalls"][0]["name"], bool(crash["error"])) == ("#crash C", "create_booking", True)
    assert "webhook-secret" not in json.dumps([three, cancel, crash])


@pytest.mark.parametrize("agent", [2.2, 3.1])
def test_items_that_an_agent_got_together_stay_apart(n8n, build, tembory, pull, thread, agent):
    chat = n8n.publish(unchanged_agent(build, agent, returnIntermediateSteps=True))
    items = [{"sessionId": f"{thread}a", "chatInput": "#three A"}, {"sessionId": f"{thread}b", "chatInput": "#book B"}]
    assert chat.send({"items": items})[0] == 200
    assert pull(chat)["saved"] == 2
    (first,), (second,) = (tembory.turns(f"wa-{thread}{suffix}") for suffix in "ab")
    assert (first["output"], second["output"]) == ("Resposta a #three A", "Resposta a #book B")
    assert "prv_27" not in json.dumps(second)
