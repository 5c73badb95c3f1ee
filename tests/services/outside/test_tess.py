import json

import pytest

from memory.models.jobs import Job
from memory.models.summaries import Summary
from memory.providers import tess as provider
from memory.services.projects.endpoints import endpoint_at
from tests.support.clients import ok, run_jobs
from tests.support.model import SUMMARY
from tests.support.services import connect, json_service
from tests.support.traffic import tables_holding

PAGE = "/p/salon/settings/connections"


@pytest.fixture
def tess(settings, owner, monkeypatch):
    """Each run is still going at its first two polls. `outputs` are given in turn, and None is a failed run."""
    polls, outputs = [], []

    def answer(request):
        if (request.headers["Authorization"], request.headers["x-workspace-id"]) != ("Bearer tess-token", "77"):
            return 401, {}
        if request.path.startswith("/agents?"):
            return 200, {"data": [{"id": 3, "title": "Resumidor"}]}
        if request.path == "/agents/3/execute":
            polls.append(0)
            return 200, {"responses": [{"id": len(polls), "status": "starting", "root_id": 500}]}
        number = int(request.path.rpartition("/")[2])
        polls[number - 1] += 1
        output = outputs[min(number, len(outputs)) - 1]
        status = "starting" if polls[number - 1] < 3 else "succeeded" if output else "failed"
        return 200, {"id": number, "status": status, "output": output, "root_id": 500}

    monkeypatch.setattr(provider, "SECONDS_BETWEEN_REQUESTS", 0)
    with json_service(answer) as service:
        settings.PRIVATE_HOSTS, service.outputs = [service.host], outputs
        assert "Tess AI rejected the key" in connect(owner, "tess", url=service.url, secret="wrong", workspace="77")
        assert "Resumidor" in connect(owner, "tess", url=service.url, secret="tess-token", workspace="77")
        owner.post(PAGE, {"kind": "tess", "action": "choose", "summaries": "3", "agent": "3"})
        yield service


def started(tess):
    return [request.body for request in tess.requests if request.method == "POST"]


def test_a_long_run_is_polled_without_holding_a_worker_and_bad_json_is_mended_in_its_conversation(api, tess):
    tess.outputs += ["Claro! Aqui vai o resumo.", json.dumps(SUMMARY)]
    api.turn("I want to book a haircut on Friday", "Sure")
    run_jobs(rounds=1)
    assert Job.objects.filter(status="pending", attempts=1).exists() and not Summary.objects.exists()
    run_jobs()
    first, mending = started(tess)
    assert [message["role"] for message in first["messages"]] == ["user", "assistant", "user"]
    assert (mending["root_id"], len(mending["messages"]), Summary.objects.get().source) == (500, 1, "model")
    assert tables_holding("tess-token") == []


def test_a_run_that_fails_leaves_an_extract_and_the_page_says_why(api, owner, tess):
    tess.outputs.append(None)
    api.turn("I want to book a haircut on Friday", "Sure")
    run_jobs(rounds=40)
    assert Summary.objects.get().source == "extractive" and "ended as “failed”" in owner.get(PAGE).text


def test_a_polled_review_counts_once_against_the_cap(api, owner, tess):
    tess.outputs.append('{"findings": []}')
    owner.post("/p/salon/findings/review", {"enabled": "on", "percent": 100, "daily_cap": 50})
    api.turn("Oi", "Olá")
    run_jobs()
    page = owner.get("/p/salon/findings/review").context
    assert page["spent"].reviews == 1 and [review.error for review in page["latest"]] == [""]


def test_requests_wait_their_turn(tess, monkeypatch):
    pauses = []
    monkeypatch.setattr(provider, "SECONDS_BETWEEN_REQUESTS", 1000)
    monkeypatch.setattr(provider.time, "sleep", pauses.append)
    provider.list_agents(endpoint_at(tess.url, "", "tess-token", "77"))
    assert 0 < pauses[0] <= 1000


def test_the_output_of_its_n8n_node_is_saved_as_it_is(api):
    node = {
        "output": "Olá!",
        "output_json": None,
        "json_attempts": 1,
        "json_fixes": [],
        "credits": 0.37,
        "root_id": 5,
        "agent_id": 3,
    }
    saved = api.save(input="Oi", **node)
    turn = ok(api.get(f"executions/{saved['id']}"))
    assert (saved["warnings"], turn["output"], turn["usage"]["credits"], turn["cost"]) == ([], "Olá!", 0.37, None)
