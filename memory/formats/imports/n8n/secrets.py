"""Keeps an execution's headers and tokens out of what is stored, even where a workflow passed them on."""

import re
from collections.abc import Iterator
from itertools import chain

from memory.engine.values import Json
from memory.formats.imports.n8n.run_data import Execution, object_at, text_at

_SECRET_HEADER = re.compile("auth|cookie|token|key|secret|signature|password", re.IGNORECASE)
_SCHEME = re.compile("^(bearer|basic|token) ", re.IGNORECASE)
_SHORTEST = 8
_MOST = 200
_REMOVED = "[removed]"


def secrets_of(execution: Execution) -> list[str]:
    found = dict.fromkeys(secret for secret in _candidates(execution) if len(secret) >= _SHORTEST)
    return sorted(list(found)[:_MOST], key=len, reverse=True)


def without_secrets(value: Json, secrets: list[str]) -> Json:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, _REMOVED)
        return value
    if isinstance(value, list):
        return [without_secrets(item, secrets) for item in value]
    if isinstance(value, dict):
        is_http = "statusCode" in value or "webhookUrl" in value
        return {key: without_secrets(item, secrets) for key, item in value.items() if not is_http or key != "headers"}
    return value


def _candidates(execution: Execution) -> Iterator[str]:
    yield text_at(execution.data, "resumeToken")
    for run in chain.from_iterable(execution.runs.values()):
        for item in (*run.returned("main"), *run.returned("ai_tool")):
            for name, value in object_at(item, "headers").items():
                if _SECRET_HEADER.search(name):
                    for text in map(text_at, value if isinstance(value, list) else [value]):
                        yield text
                        yield _SCHEME.sub("", text)
