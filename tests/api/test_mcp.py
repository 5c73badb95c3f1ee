import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clients import Api, ok
from tests.support.server import Deployment
from tests.support.traffic import settle

READ_TOOLS = ["list_threads", "get_thread", "get_execution", "explain_value", "list_findings", "get_stats"]


def rpc(api, method, address="", **params):
    return ok(api.post(f"mcp{address}", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))


def call(api, name, address="", **arguments):
    result = rpc(api, "tools/call", address, name=name, arguments=arguments)["result"]
    return result["content"][0]["text"] if result["isError"] else json.loads(result["content"][0]["text"])


def test_an_agent_reaches_only_the_customer_in_the_address(api):
    for who in ("ana", "bia"):
        api.turn(f"Tenho alergia, sou {who}", "Anotado", threadId=who, contactId=who)
        ok(api.post("close", {"threadId": who}))
    settle()
    found = call(api, "search_memory", "?contactId=ana", query="alergia", contactId="bia", threadId="bia")
    assert {row["threadId"] for row in found["results"]} == {"ana"}
    assert [row["threadId"] for row in call(api, "conversation_history", "?threadId=bia")["results"]] == ["bia"]
    for address in ("", "?contactId=", "?contactId=&threadId=ana"):
        assert "names no customer" in call(api, "search_memory", address, query="alergia", contactId="bia")
    assert "error" in rpc(api, "tools/call", "?contactId=ana", name="list_threads")
    assert api.post("mcp?contact=ana", {}).status_code == 400


@pytest.mark.parametrize(
    ("permission", "tools"),
    [("memory", ["conversation_history", "search_memory"]), ("read", READ_TOOLS), ("manage", [])],
)
def test_a_key_has_the_tools_of_its_permission(project, permission, tools):
    assert [
        tool["name"] for tool in rpc(Api.for_project(project, [permission]), "tools/list")["result"]["tools"]
    ] == tools
    assert Api("wrong").post("mcp", {}).status_code == 401


def test_an_assistant_finds_why_a_booking_failed(api, other_api):
    api.turn("Oi", "Olá", profile={"name": "José"})
    turn = api.turn("Marca", "Agendado!", ("book", {"slot": "sl_12"}, {"error": "slot taken", "log": "x " * 50_000}))
    [thread] = call(api, "list_threads", q="jose")["results"]
    page = call(api, "get_thread", threadId=thread["threadId"], limit=1)
    [newest] = page["results"]
    assert newest["toolCalls"][0]["status"] == "error" and newest["url"] == turn["url"] and len(str(page)) < 2500
    assert call(api, "get_thread", threadId="t1", cursor=page["cursor"])["results"][0]["turn"] == 1
    assert "slot taken" in str(call(api, "get_execution", id=newest["id"]))
    assert call(api, "explain_value", id=newest["id"], value="José")["inContext"]
    assert call(api, "list_findings", finding="unbacked_claim")["results"][0]["executionId"] == turn["id"]
    assert call(api, "get_stats")["results"][0]["executions"] == 2
    assert "no execution" in call(other_api, "get_execution", id=turn["id"])
    assert "contact" in call(api, "list_threads", contact="ana") and "threadId is missing" in call(api, "get_thread")


@pytest.mark.parametrize(
    ("body", "code"),
    [("{", -32700), ("[]", -32600), ('{"id":1,"method":"x"}', -32601), ('{"id":1,"method":"x","params":[1]}', -32602)],
)
def test_a_bad_message_gets_its_json_rpc_error(api, body, code):
    assert api.post("mcp", body).json()["error"]["code"] == code


def test_the_official_client_connects_lists_and_calls():
    from mcp import Client
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    async def converse(url, key):
        http = create_mcp_http_client(headers={"Authorization": f"Bearer {key}"})
        async with http, Client(streamable_http_client(url, http_client=http)) as client:
            return (await client.list_tools()).tools, await client.call_tool("list_threads", {})

    with Deployment() as deployment, ThreadPoolExecutor(1) as pool:
        key, server = deployment.key(), deployment.serve(with_worker=False)
        server.post("/api/v1/save", {"threadId": "ana", "input": "Oi"}, key=key)
        # On a thread of its own, since the browser tests keep an event loop on this one.
        tools, result = pool.submit(asyncio.run, converse(f"{server.url}/api/v1/mcp", key)).result(120)
    assert len(tools) == 8 and json.loads(result.content[0].text)["results"][0]["threadId"] == "ana"
