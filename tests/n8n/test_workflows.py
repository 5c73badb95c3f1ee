"""The workflows in n8n/workflows, as shipped."""

import json

import pytest

from tests.support.server import wait_until

pytestmark = pytest.mark.n8n
THREE = ["check_availability", "Calculator", "create_booking"]


def with_several_items(build, name):
    """The workflow behind another trigger, as its note tells users to do."""
    workflow, trigger = build.shipped(name), build.blank()
    workflow["nodes"].remove(workflow.node("Chat"))
    workflow["nodes"] += trigger["nodes"]
    workflow["connections"] |= {**trigger["connections"], "Items": workflow["connections"].pop("Chat")}
    return workflow


@pytest.fixture(scope="module")
def chat(n8n, build):
    return n8n.publish(build.shipped("chat-agent"))


@pytest.mark.parametrize("model", [None, "anthropic", "gemini"], ids=["openai", "anthropic", "gemini"])
def test_the_first_of_three_rounds_reaches_the_next_prompt(n8n, build, tembory, world, thread, model):
    chat = n8n.publish(build.shipped("chat-agent", model=model))
    assert chat.say(thread, '#three Um "corte"') == (200, {"output": 'Resposta a #three Um "corte"'})
    assert chat.say(thread, "Com quem?")[0] == 200
    assert "prv_27" in world.prompts_for("Com quem?")[0]
    first, second = tembory.turns(thread)
    assert [(call["name"], call["status"]) for call in first["toolCalls"]] == [(name, "success") for name in THREE]
    assert (second["output"], first["findings"], second["findings"]) == ("Resposta a Com quem?", [], [])
    assert second["runUrl"] == f"{n8n.url}/workflow/{chat.id}/executions/{second['runId']}"


def test_a_redelivered_message_is_answered_once(chat, tembory, world, thread):
    assert chat.say(thread, "#book Sim", messageId="wamid.1")[1]["output"]
    assert chat.say(thread, "#book Sim", messageId="wamid.1") == (200, {"output": ""})
    assert (world.shop_calls, len(tembory.turns(thread))) == (["create_booking"], 1)


def test_the_error_workflow_puts_a_booking_made_before_a_crash_in_the_ledger(n8n, build, tembory, world, thread):
    on_error = n8n.publish(build.shipped("save-failed-executions", key=tembory.manage_key))
    workflow = build.shipped("chat-agent")
    workflow["settings"]["errorWorkflow"] = on_error.id
    chat = n8n.publish(workflow)
    assert chat.say(thread, "#crash Sim")[0] == 500
    assert on_error.last_execution(1)["status"] == "success"
    (turn,) = tembory.turns(thread)
    assert (turn["error"] != "", [call["name"] for call in turn["toolCalls"]]) == (True, ["create_booking"])
    assert "webhook-secret" not in json.dumps(turn)
    assert "bk_9001" in json.dumps(json.loads(tembory.call("load", {"threadId": thread})["context"])["actionLedger"])


def test_a_failure_is_saved_without_the_error_workflow(chat, tembory, thread):
    assert chat.say(thread, "#crash Sim")[0] == 500
    (turn,) = tembory.turns(thread)
    assert (turn["visual"]["save"]["status"], bool(turn["error"]), bool(turn["output"])) == ("saved", True, False)


def test_the_customer_gets_a_reply_when_tembory_is_down(n8n, build, world, thread, dead_address):
    chat = n8n.publish(build.shipped("chat-agent", address=dead_address))
    assert chat.say(thread, "Oi") == (200, {"output": "Resposta a Oi"})
    assert "Memory is unavailable" in world.prompts_for("Oi")[0]


def test_a_wrong_key_fails_the_run_instead_of_passing_for_an_outage(n8n, build, world, thread):
    chat = n8n.publish(build.shipped("chat-agent", key="tmb_wrong"))
    assert (chat.say(thread, "Oi")[0], world.prompts) == (500, [])
    assert "key" in chat.last_execution()["data"]["resultData"]["error"]["message"]


def test_a_credential_that_was_not_picked_fails_the_run(n8n, build, world, thread):
    workflow = build.shipped("chat-agent")
    del workflow.node("Load memory")["credentials"]
    chat = n8n.publish(workflow)
    assert (chat.say(thread, "Oi")[0], world.prompts) == (500, [])
    assert "Pick your Tembory credential" in chat.last_execution()["data"]["resultData"]["error"]["message"]


def test_two_items_never_mix_customers(n8n, build, tembory, world, thread):
    workflow = with_several_items(build, "chat-agent")
    items = [{"sessionId": f"{thread}a", "chatInput": "#three A"}, {"sessionId": f"{thread}b", "chatInput": "#book B"}]
    status, replies = n8n.publish(workflow).send({"items": items})
    assert (status, replies) == (200, [{"output": "Resposta a #three A"}, {"output": "Resposta a #book B"}])
    for suffix, said, tools in (("a", "#three A", THREE), ("b", "#book B", ["create_booking"])):
        (turn,) = tembory.turns(thread + suffix)
        assert (turn["input"], [call["name"] for call in turn["toolCalls"]]) == (said, tools)
    assert "prv_27" not in "".join(world.prompts_for("#book B"))


def test_the_tools_reach_only_this_customers_history(n8n, build, tembory, world, thread):
    for name, words in ((thread, "Tenho alergia a amônia"), ("someone-else", "Tenho alergia a camarão")):
        tembory.call("save", {"threadId": name, "contactId": name, "input": words, "output": "Anotado"})
        tembory.call("close", {"threadId": name})
    wait_until(lambda: tembory.call("search", {"contactId": thread, "query": "alergia"})["results"], "the index")
    chat = n8n.publish(with_several_items(build, "chat-agent-with-history"))
    messages = [("someone-else", "Oi"), (thread, "#search"), (thread, "#history")]
    assert chat.send({"items": [{"sessionId": name, "chatInput": words} for name, words in messages]})[0] == 200
    searched, listed = (turn["toolCalls"][0] for turn in tembory.turns(thread)[1:])
    assert (searched["status"], listed["status"]) == ("success", "success")
    assert "amônia" in json.dumps(searched["output"], ensure_ascii=False)
    assert "summary" in json.dumps(listed["output"])
    assert "camarão" not in "".join(world.prompts_for("#search") + world.prompts_for("#history"))
    offered = {tool["function"]["name"]: tool["function"] for tool in json.loads(world.prompts[0].text)["tools"]}
    assert offered["search_memory"]["parameters"]["properties"].keys() == {"query"}
    assert offered["earlier_conversations"]["parameters"]["properties"].keys() == {"open"}
