"""Tess AI's agents. It has no JSON mode, so the schema goes in the messages."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from memory.engine.values import Json, JsonObject, as_text, compact, gettext_noop
from memory.providers import json_api
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError

ADDRESS = "https://api.tess.im"
SECONDS_BETWEEN_REQUESTS = 1.05
_SERVICE = "Tess AI"
ENDED = gettext_noop("The Tess agent's run ended as “%(status)s”.")
_turns = defaultdict[str, threading.Lock](threading.Lock)
_last_request: dict[str, float] = {}


class Run(NamedTuple):
    id: str
    root_id: Json
    # None while it runs.
    output: str | None


def list_agents(endpoint: Endpoint) -> list[tuple[str, str]]:
    """Each id with its title."""
    answer = _call(endpoint, "GET", "agents?per_page=100")
    listed = answer.get("data") if isinstance(answer, dict) else answer
    try:
        return [
            (str(agent["id"]), str(agent.get("title") or agent.get("name") or agent["id"])) for agent in listed or []
        ]
    except (KeyError, TypeError, AttributeError):
        raise json_api.not_like(_SERVICE) from None


def start(
    endpoint: Endpoint, messages: Sequence[JsonObject], schema: JsonObject, *, root_id: Json = None, wait: bool = False
) -> Run:
    """With `root_id` the last message goes on in that conversation."""
    rules = [message["content"] for message in messages if message["role"] == "system"]
    opening = [
        {"role": "user", "content": "\n\n".join([*rules, f"Answer only with JSON of this schema:\n{compact(schema)}"])},
        {"role": "assistant", "content": "Understood."},
    ]
    body: JsonObject = {"messages": [*opening, *(m for m in messages if m["role"] != "system")], "waitExecution": wait}
    body |= {"messages": list(messages[-1:]), "root_id": root_id} if root_id else {}
    return _run_in(_call(endpoint, "POST", f"agents/{quote(endpoint.model, safe='')}/execute", body))


def poll(endpoint: Endpoint, run_id: str) -> Run:
    return _run_in(_call(endpoint, "GET", f"agent-responses/{quote(run_id, safe='')}"))


def _run_in(answer: Json) -> Run:
    try:
        run = answer["responses"][0] if "responses" in answer else answer
        if run["status"] in ("failed", "error", "canceled"):
            raise OutgoingError(ENDED, run["status"] != "canceled", status=run["status"])
        output = as_text(run.get("output") or "") if run["status"] == "succeeded" else None
        return Run(str(run["id"]), run.get("root_id") or run["id"], output)
    except (LookupError, TypeError):
        raise json_api.not_like(_SERVICE) from None


def _call(endpoint: Endpoint, method: str, path: str, body: Json = None) -> Json:
    with _turns[endpoint.workspace]:
        time.sleep(max(_last_request.get(endpoint.workspace, -60) + SECONDS_BETWEEN_REQUESTS - time.monotonic(), 0))
        _last_request[endpoint.workspace] = time.monotonic()
    headers = {"Authorization": f"Bearer {endpoint.key}", "x-workspace-id": endpoint.workspace}
    return json_api.call(
        _SERVICE, method, f"{endpoint.url}/{path}", body, headers=headers, allow_private=endpoint.allow_private
    )
