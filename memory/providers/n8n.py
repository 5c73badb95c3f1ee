"""n8n's public API, as far as reading executions goes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import quote, urlencode

from memory.engine.values import JsonObject, gettext_noop, loads
from memory.providers.http import OutgoingError, Reply, TooLarge, send

_PAGE = 250
_TIMEOUT_SECONDS = 60
_MAX_BYTES = 64_000_000
_RECENT_EXECUTIONS = 5_000
_MAX_PAGES = 40_000
_PAGE_PATH = re.compile(r"(?<![:/])/(api/v1|home|workflows?|projects|settings|signin)([/?#].*)?$")
_NOT_N8N = gettext_noop("The address did not answer like n8n's API. Give the address of n8n's editor.")
_BAD_KEY = gettext_noop("n8n rejected the API key. Create one that may list and read executions.")
_FAILED = gettext_noop("n8n answered with the status %(status)s.")


def base_address(url: str) -> str:
    """People paste the address of whatever page of n8n they have open."""
    return _PAGE_PATH.sub("", url.strip()).rstrip("/")


def workflow_in(url: str) -> str:
    """The id in the address of a workflow's page, if that is what it is."""
    match = re.search(r"/workflow/(?!new\b)([\w-]+)", url)
    return match[1] if match else ""


class ExecutionFailed(OutgoingError):
    """n8n is up, but could not return this one execution."""


@dataclass(frozen=True, slots=True)
class N8nApi:
    url: str
    key: str = field(repr=False)
    allow_private: bool
    workflow_id: str = ""

    def has_executions(self) -> bool:
        return bool(_executions_in(self._get("executions", limit=1, workflowId=self.workflow_id))[0])

    def has_workflow(self) -> bool:
        """A workflow that never ran is found only if the key may read workflows."""
        return self.has_executions() or self._get(f"workflows/{quote(self.workflow_id, safe='')}").status == 200

    def recent_workflows(self) -> dict[str, int]:
        """The id of each workflow that ran lately, with its latest execution. This needs no right to read workflows."""
        latest: dict[str, int] = {}
        for number, workflow in islice(self._listed(0, ""), _RECENT_EXECUTIONS):
            latest.setdefault(workflow, number)
        return latest

    def ids(self, *, after: int = 0, status: str = "") -> Iterator[int]:
        """Newest first. n8n leaves out running executions unless asked for them, and queued ones always."""
        return (number for number, _ in self._listed(after, status))

    def _listed(self, after: int, status: str) -> Iterator[tuple[int, str]]:
        cursor = ""
        for _ in range(_MAX_PAGES):
            reply = self._get("executions", limit=_PAGE, cursor=cursor, status=status, workflowId=self.workflow_id)
            if status and reply.status == 400:  # Older versions cannot filter by every status.
                return
            ids, following = _executions_in(reply)
            yield from ((number, workflow) for number, workflow in ids.items() if number > after)
            if not ids or min(ids) <= after or following in ("", cursor):
                return
            cursor = following

    def execution(self, number: int) -> JsonObject | None:
        """None when n8n has pruned it since it was listed, or it is too large."""
        try:
            reply = self._get(f"executions/{number}", includeData="true")
            if reply.status == 404:
                return None
            record = _object_in(reply)
        except TooLarge:
            return None
        except OutgoingError as error:
            if error.message == _BAD_KEY or error.retry_after or error.details.get("status") == 429:
                raise
            self.has_executions()  # If this fails too, n8n itself is down.
            raise ExecutionFailed(error.message, True, **error.details) from None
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
        error = OutgoingError(_FAILED, reply.status >= 500 or reply.status == 429, status=reply.status)
        error.retry_after = reply.retry_after
        raise error
    try:
        answer = loads(reply.body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise OutgoingError(_NOT_N8N)
    return answer


def _executions_in(reply: Reply) -> tuple[dict[int, str], str]:
    """Each execution's id with its workflow's, and the cursor of the next page."""
    page = _object_in(reply)
    try:
        listed = {int(str(entry["id"])[:18]): str(entry.get("workflowId") or "") for entry in page["data"]}
        return listed, str(page.get("nextCursor") or "")
    except (KeyError, TypeError, ValueError):
        raise OutgoingError(_NOT_N8N) from None
