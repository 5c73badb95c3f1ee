"""A Mem0 server, self-hosted or hosted."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from memory.engine.snapshot import Remembered
from memory.engine.values import Json, JsonObject, clip, read_time
from memory.providers import json_api

ADDRESS = "https://api.mem0.ai"
_MOST = 20
_TEXT_CHARS = 500
_PLAIN_ID = re.compile(r"[\w+][\w@.+:-]*", re.ASCII)
_RESERVED = ("none", "null", "undefined", "all")


def user_id(name: str) -> str:
    """Mem0 reads `*` as everyone, so any id that is not plain is sent as its digest."""
    is_plain = _PLAIN_ID.fullmatch(name) and name.lower() not in _RESERVED
    return name if is_plain else f"id-{hashlib.sha256(name.encode()).hexdigest()[:32]}"


@dataclass(frozen=True, slots=True)
class Mem0:
    url: str
    key: str = field(repr=False)
    is_hosted: bool
    allow_private: bool

    def add(self, user: str, messages: Sequence[JsonObject]) -> None:
        self._call(
            "POST",
            "v3/memories/add/" if self.is_hosted else "memories",
            {"messages": messages, "user_id": user_id(user)},
        )

    def search(self, user: str, query: str) -> list[Remembered]:
        body = {"query": query, "filters": {"user_id": user_id(user)}, "top_k": _MOST}
        answer = self._call("POST", "v3/memories/search/" if self.is_hosted else "search", body)
        try:
            found = answer["results"] if isinstance(answer, dict) else answer
            # A server that ignored the filter must not hand one customer another's memories.
            own = [one for one in found if one.get("user_id", user_id(user)) == user_id(user)][:_MOST]
            return [
                Remembered(
                    clip(str(one["memory"]), _TEXT_CHARS), read_time(one.get("updated_at") or one.get("created_at"))
                )
                for one in own
            ]
        except (KeyError, TypeError, AttributeError):
            raise json_api.not_like("Mem0") from None

    def delete(self, user: str) -> None:
        self._call(
            "DELETE", f"{'v1/memories/' if self.is_hosted else 'memories'}?{urlencode({'user_id': user_id(user)})}"
        )

    def _call(self, method: str, path: str, body: Json = None) -> Json:
        headers = {"Authorization": f"Token {self.key}"} if self.is_hosted else {"X-API-Key": self.key}
        return json_api.call(
            "Mem0", method, f"{self.url}/{path}", body, headers=headers, allow_private=self.allow_private, timeout=120
        )
