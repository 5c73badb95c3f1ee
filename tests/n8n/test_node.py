"""The memory node, packed and installed, on both versions of the Agent."""

import json
from itertools import product

import pytest

from tests.support.server import wait_until

pytestmark = [pytest.mark.n8n, pytest.mark.usefixtures("world")]
agents = pytest.mark.parametrize("agent", [2.2, 3.1])


def log_of(published, node="AI Agent memory"):
    runs = published.last_execution()["data"]["resultData"]["runData"][node]
    return [run.get("error") or run["data"]["ai_memory"][0][0]["json"] for run in runs]


def error_of(published):
    return published.last_execution()["data"]["resultData"]["error"]["message"]


def calls_of(turn):
    return [(call["name"], call["status"]) for call in turn["toolCalls"]]


def two_items(thread, first="#check A"):
    return {
        "items": [{"sessionId": f"{thread}a", "chatInput": first}, {"sessionId": f"{thread}b", "chatInput": "#book B"}]
    }


# Agent 2 refuses OpenAI's Responses API.
@pytest.mark.parametrize(
    ("agent", "model"), [*product([2.2, 3.1], ["openai", "anthropic", "gemini"]), (3.1, "responses")]
)
def test_the_first_of_three_rounds_reaches_the_next_prompt(n8n, build, tembory, world, thread, agent, model):
    chat = n8n.publish(build.with_node(agent, model=model))
    assert chat.say(thread, "#three Um corte") == (200, [{"output": "Resposta a #three Um corte"}])
    log = log_of(chat)
    assert chat.say(thread, "Com quem?")[0] == 200
    assert "prv_27" in world.prompts_for("Com quem?")[0]
    first, second = tembory.turns(thread)
    assert calls_of(first) == [(name, "success") for name in ("check_availability", "Calculator", "create_booking")]
    assert first["toolCalls"][2]["input"] == {"serviceId": "svc_314"}
    assert (second["output"], first["findings"], second["findings"]) == ("Resposta a Com quem?", [], [])
    assert [(entry["action"], entry["visual"]["save"]["status"]) for entry in log] == [
        ("load", "pending"),
        ("save", "saved"),
    ]
    assert all(entry["url"].startswith(tembory.server.url) for entry in log)


@agents
def test_a_streamed_reply_is_saved_with_every_round(n8n, build, tembory, thread, agent):
    workflow = build.with_node(agent)
    workflow.node("Webhook")["parameters"]["responseMode"] = "streaming"
    chat = n8n.publish(workflow)
    assert '"content":"Resposta a #three A"' in chat.say(thread, "#three A")[1]
    assert tembory.call("import", chat.last_execution())["merged"] == 1
    (turn,) = tembory.turns(thread)
    assert (turn["output"], len(turn["toolCalls"])) == ("Resposta a #three A", 3)


@agents
def test_a_booking_made_before_a_crash_is_in_the_next_prompt(n8n, build, tembory, world, thread, agent):
    chat = n8n.publish(build.with_node(agent))
    assert chat.say(thread, "#crash Sim")[0] == 500
    (turn,) = tembory.saved_turns(thread)
    assert (calls_of(turn), "scripted model failure" in turn["error"]) == ([("create_booking", "success")], True)
    chat.say(thread, "Deu certo?")
    assert "bk_9001" in world.prompts_for("Deu certo?")[0]


@agents
def test_failed_and_parallel_calls_have_their_true_status(n8n, build, tembory, thread, agent):
    chat = n8n.publish(build.with_node(agent))
    assert [chat.say(thread, words)[0] for words in ("#cancel", "#parallel")] == [200, 200]
    failed, parallel = tembory.turns(thread)
    assert calls_of(failed) == [("cancel_booking", "error")]
    assert sorted(calls_of(parallel)) == [("check_availability", "success"), ("create_booking", "success")]


@agents
def test_a_redelivered_message_is_answered_once(n8n, build, tembory, world, thread, agent):
    chat = n8n.publish(build.with_node(agent, options={"messageId": "={{ $json.messageId }}"}))
    assert [chat.say(thread, "#book Sim", messageId="wamid.1")[0] for _ in range(2)] == [200, 500]
    assert "already answered" in error_of(chat)
    assert tembory.call("import", chat.last_execution())["skipped"] == 1
    (turn,) = tembory.turns(thread)
    assert (world.shop_calls, bool(turn["error"])) == (["create_booking"], False)


@agents
def test_two_items_at_once_fail_with_advice(n8n, build, world, thread, agent):
    chat = n8n.publish(build.with_node(agent))
    assert (chat.send(two_items(thread))[0], world.prompts) == (500, [])
    assert "Loop Over Items" in error_of(chat)


@agents
@pytest.mark.parametrize("first", ["#check A", "#crash A"])
def test_two_items_in_a_loop_are_kept_apart(n8n, build, tembory, world, thread, agent, first):
    workflow = build.with_node(agent, loop=True)
    workflow.node("AI Agent")["onError"] = "continueRegularOutput"
    chat = n8n.publish(workflow)
    assert chat.send(two_items(thread, first))[0] == 200
    before = [tembory.saved_turns(thread + suffix) for suffix in "ab"]
    assert tembory.call("import", chat.last_execution())["saved"] == 0
    for (one,), (other,) in (before, [tembory.turns(thread + suffix) for suffix in "ab"]):
        assert calls_of(one) == [("check_availability" if first == "#check A" else "create_booking", "success")]
        assert (other["input"], calls_of(other)) == ("#book B", [("create_booking", "success")])
    assert first not in "".join(world.prompts_for("#book B"))


@agents
def test_calls_belong_to_the_agent_that_made_them(n8n, build, tembory, thread, agent):
    workflow = build.with_node(agent)
    build.add_agent(workflow, "Second", agent, text="#book B")
    build.add_memory(workflow, "Second", threadId=f"{thread}b", input="#book B")
    workflow.connect("AI Agent", "Second")
    assert n8n.publish(workflow).say(thread, "#check A")[0] == 200
    assert calls_of(*tembory.turns(thread)) == [("check_availability", "success")]
    assert calls_of(*tembory.turns(f"{thread}b")) == [("create_booking", "success")]


@agents
def test_the_agent_answers_when_tembory_is_down_and_the_log_says_so(n8n, build, thread, agent, dead_address):
    chat = n8n.publish(build.with_node(agent, address=dead_address))
    assert chat.say(thread, "#check Oi") == (200, [{"output": "Resposta a #check Oi"}])
    assert [dead_address in entry["message"] for entry in log_of(chat)] == [True, True]


@agents
def test_a_rejected_key_fails_the_run(n8n, build, world, thread, agent):
    chat = n8n.publish(build.with_node(agent, key="tmb_wrong"))
    assert (chat.say(thread, "Oi")[0], world.prompts) == (500, [])
    assert "rejected the API key" in error_of(chat)


def test_the_test_button_tells_a_good_key_from_a_bad_one(n8n, tembory):
    def test(key):
        data = {"url": f"{tembory.server.url}/", "apiKey": key}
        saved = n8n.credential("temboryAdminApi", **data)["temboryAdminApi"]
        return n8n.rest("credentials/test", {"credentials": {**saved, "type": "temboryAdminApi", "data": data}})[
            "status"
        ]

    assert (test(tembory.memory_key), test("tmb_wrong")) == ("OK", "Error")


@agents
def test_a_connected_model_writes_the_summary(n8n, build, tembory, thread, agent):
    workflow = build.with_node(agent)
    build.add_model(workflow, "AI Agent memory")
    chat = n8n.publish(workflow)

    def summary_after_a_turn():
        assert chat.say(thread, "Quero um corte na cadeira azul")[0] == 200
        return "blue chair" in json.dumps(tembory.turns(thread)[-1]["context"])

    wait_until(summary_after_a_turn, "the summary", seconds=30)
    assert tembory.turns(thread)[-1]["visual"]["slm"]["source"] == "model"
