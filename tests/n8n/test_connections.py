"""What n8n and Tembory do for each other beyond load and save."""

import pytest

from tests.n8n.conftest import Tembory
from tests.n8n.workflows import AI
from tests.support import programs
from tests.support.server import POSTGRES_URL, Deployment, wait_until

pytestmark = pytest.mark.n8n
FAILS = {"name": "book", "output": {"error": "slot taken"}}


@pytest.fixture
def own():
    """A server that may reach loopback, and whose project a test may change."""
    with Deployment(PRIVATE_HOSTS="127.0.0.1") as deployment:
        yield Tembory(deployment)


def in_django(tembory, code):
    tembory.deployment.run("shell", "--command", f"project = Project.objects.get(); {code}")


def test_a_connected_projects_turns_get_their_tokens_and_prompt_with_no_edit(
    n8n, build, own, world, thread, monkeypatch
):
    monkeypatch.setenv("N8N_API_KEY", n8n.api_key)
    chat = n8n.publish(build.shipped("chat-agent", address=own.server.url, key=own.memory_key))
    chat.say("first", "Oi")
    chat.last_execution()
    own.deployment.run("import", n8n.url, "--project", "salon", "--workflow", chat.id, "--every", 600)
    chat.say(thread, "#book Quero um corte")
    [turn] = wait_until(lambda: (turns := own.turns(thread))[0]["usage"] and turns, "the turn to be completed")
    assert (turn["usage"]["promptTokens"], turn["agent"]["model"]) == (200, "gpt-4.1-mini") and turn["cost"] > 0
    assert turn["agent"]["systemPrompt"].endswith("{{ memory }}")
    assert turn["toolCalls"][0]["nodeType"] == "n8n-nodes-base.httpRequestTool"
    assert turn["agentVersion"] == own.turns("first")[0]["agentVersion"]


def test_the_memory_node_supplies_the_same(n8n, build, tembory, world, thread):
    n8n.publish(build.with_node(3.1)).say(thread, "#book Quero um corte")
    [turn] = tembory.saved_turns(thread)
    assert (turn["usage"]["promptTokens"], turn["agent"]["promptTemplate"]) == (200, "You book haircuts.")


def test_an_alert_reaches_an_n8n_webhook(n8n, build, own):
    hook = n8n.publish(build.blank())
    hook.send({})
    own.deployment.rows(f"UPDATE memory_project SET webhook_url='{n8n.url}{hook.path}'")
    own.call("save", {"threadId": "ana", "input": "Marca", "output": "Não deu.", "toolCalls": [FAILS]})
    assert "tool_failed" in str(hook.last_execution(2)["data"]["resultData"]["runData"]["Webhook"])


def test_the_mcp_client_tool_searches_only_the_customer_in_its_address(n8n, build, tembory, world, thread):
    for who, allergy in ((thread, "zebrina"), ("someone-else", "quokka")):
        tembory.call("save", {"threadId": who, "contactId": who, "input": f"Tenho alergia a {allergy}", "output": "Ok"})
    workflow = build.blank()
    build.add_agent(workflow, "AI Agent", 3.1)
    workflow.connect("Items", "AI Agent")
    address = f"={tembory.server.url}/api/v1/mcp?contactId={{{{ encodeURIComponent($json.sessionId) }}}}"
    parameters = {
        "endpointUrl": address,
        "serverTransport": "httpStreamable",
        "authentication": "bearerAuth",
        "options": {},
    }
    workflow.add(
        "Tembory",
        f"{AI}.mcpClientTool",
        1.2,
        parameters,
        credentials=n8n.credential("httpBearerAuth", token=tembory.key),
    )
    workflow.connect("Tembory", "AI Agent", "ai_tool")
    assert n8n.publish(workflow).say(thread, "#search")[0] == 200
    assert "zebrina" in world.prompts[-1].text and "quokka" not in world.prompts[-1].text
    assert "list_threads" not in world.prompts[-1].text


@pytest.mark.parametrize("kind", ["Redis", "Postgres"])
def test_n8ns_own_memory_node_is_read_and_reads_what_was_written_back(n8n, build, own, world, thread, kind):
    if kind == "Postgres" and not POSTGRES_URL:
        pytest.skip("Needs PostgreSQL.")
    if kind == "Redis":
        port = programs.redis(own.deployment)
        url, credential = f"redis://127.0.0.1:{port}", n8n.credential("redis", host="127.0.0.1", port=port)
    else:
        url = own.deployment.database_url
        credential = n8n.credential(
            "postgres", host="127.0.0.1", database=own.deployment.name, user="postgres", password="-"
        )
    workflow = build.blank()
    build.add_agent(workflow, "AI Agent", 3.1)
    workflow.connect("Items", "AI Agent")
    key = {"sessionIdType": "customKey", "sessionKey": "={{ $json.sessionId }}"}
    workflow.add("Memory", f"{AI}.memory{kind}Chat", 1.3, key, credentials=credential)
    workflow.connect("Memory", "AI Agent", "ai_memory")
    chat = n8n.publish(workflow)
    assert chat.say(thread, "Oi")[0] == 200
    settings = {"where": "", "everyMinutes": 0, "writesSince": "2000-01-01T00:00:00Z"}
    connect = f"connect(project=project, kind='chat_memory', url={url!r}, secret='', settings={settings}, actor='test')"
    imports = (
        "from memory.services.projects.connections import connect; from memory.services.imports.chat_memory import *"
    )
    in_django(own, f"{imports}; start_reading({connect})")
    assert wait_until(lambda: own.turns(thread), "the reading")[0]["output"] == "Resposta a Oi"
    booked = {"name": "create_booking", "input": {"serviceId": "svc_1"}, "output": {"bookingId": "bk_7777"}}
    own.call("save", {"threadId": thread, "input": "Quero zebrina", "output": "Agendado!", "toolCalls": [booked]})
    wait_until(lambda: own.deployment.rows("SELECT 1 FROM memory_job WHERE kind='chat_memory_write' AND status='done'"))
    assert chat.say(thread, "E agora?")[0] == 200
    assert all(word in world.prompts[-1].text for word in ("Resposta a Oi", "Quero zebrina", "bk_7777", "Agendado!"))
