"""n8n's public API, as far as reading executions goes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlencode

from memory.engine.values import JsonObject, gettext_noop, loads
from memory.providers.http import OutgoingError, Reply, send

_PAGE = 250
_TIMEOUT_SECONDS = 60
_MAX_BYTES = 64_000_000
_MAX_PAGES = 40_000
_NOT_N8N = gettext_noop("The address did not answer like n8n's API. Give the address of n8n's editor.")
_BAD_KEY = gettext_noop("n8n rejected the API key. Create one that may list and read executions.")
_FAILED = gettext_noop("n8n answered with the status %(status)s.")


def base_address(url: str) -> str:
    """People paste the address of whatever page of n8n they have open."""
    return re.sub(r"(?<![:/])/(api/v1|home|workflows?|projects|settings|signin)([/?#].*)?$", "", url.strip()).rstrip(
        "/"
    )


@dataclass(frozen=True, slots=True)
class N8nApi:
    url: str
    key: str = field(repr=False)
    allow_private: bool
    workflow_id: str = ""

    def check(self) -> None:
        _executions_in(self._get("executions", limit=1))

    def ids(self, *, after: int = 0, status: str = "") -> Iterator[int]:
        """Newest first, following n8n's cursor. n8n leaves out running executions unless asked for them."""
        cursor = ""
        for _ in range(_MAX_PAGES):
            reply = self._get("executions", limit=_PAGE, cursor=cursor, status=status, workflowId=self.workflow_id)
            if status and reply.status == 400:  # Older versions cannot filter by every status.
                return
            ids, following = _executions_in(reply)
            yield from (number for number in ids if number > after)
            if not ids or min(ids) <= after or following in ("", cursor):
                return
            cursor = following

    def execution(self, number: int) -> JsonObject | None:
        """None when n8n has pruned it since it was listed."""
        reply = self._get(f"executions/{number}", includeData="true")
        if reply.status == 404:
            return None
        record = _object_in(reply)
        return {**record, "url": f"{self.url}/workflow/{record.get('workflowId')}/executions/{number}"}

    def _get(self, path: str, **query: str | int) -> Reply:
        return send(
            "GET",
            f"{self.url}/api/v1/{path}?{urlencode({name: value for name, value in query.items() if value})}",
            headers={"X-N8N-API-KEY": self.key, "Accept": "application/json"},
            timeout=_TIMEOUT_SECONDS,
            max_bytes=_MAX_BYTES,
            allow_private=self.allow_private,
        )


def _object_in(reply: Reply) -> JsonObject:
    if reply.status in (401, 403):
        raise OutgoingError(_BAD_KEY)
    if reply.status not in (200, 404):
        raise OutgoingError(_FAILED, reply.status >= 500 or reply.status == 429, status=reply.status)
    try:
        answer = loads(reply.body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise OutgoingError(_NOT_N8N)
    return answer


def _executions_in(reply: Reply) -> tuple[list[int], str]:
    page = _object_in(reply)
    try:
        return [int(str(entry["id"])[:18]) for entry in page["data"]], str(page.get("nextCursor") or "")
    except (KeyError, TypeError, ValueError):
        raise OutgoingError(_NOT_N8N) from None
