"""Explain, diff and replay: what an execution was sent, and why."""

from typing import get_args

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, shape, typed
from memory.engine.context.budget import Reason
from memory.engine.debugger.diff import CHANGES
from memory.engine.errors import Refusal
from memory.engine.values import embedded_json
from memory.services.debugger.explain import MAX_VALUE_CHARS, diff, explain
from memory.services.debugger.replay import CAUSES, replay
from memory.services.reports.audit_payload import get_execution

_SOURCE = shape({"turn": "integer?", "tool": "string?", "path": "string?", "origin": "string", "excerpt": "string"})
_EXPLAINED = shape(
    {
        "value": "string",
        "inContext": "boolean",
        "loaded": typed("boolean", "False when the turn had no load, and so no context."),
        "blocks": many("string", "The blocks that held the value."),
        "reason": typed("string?", "Why it was not sent.", enum=[*get_args(Reason), None]),
        "message": "string",
        "sources": many(_SOURCE, "Where memory had it before this load: tool results first, newest first."),
        "seenLater": many(_SOURCE, "Where it is in this turn, or in a turn that was saved after this load."),
        "replacedBy": typed("object?", "The `value`, `turn` and `tool` that had replaced it."),
        "keptBy": typed("object?", "The least change of settings that would have sent it. Pass it to replay."),
        "fix": "string?",
    }
)
_ITEM = shape(
    dict.fromkeys(("block", "label", "value", "before", "after"), "string") | {"turn": "integer?", "data": "object"}
)
_CHANGES = dict.fromkeys(CHANGES, many(_ITEM))
_STATE = typed("string", enum=[*CHANGES, "same"])
_BLOCK = shape({"block": "string", "state": _STATE, "charsBefore": "integer", "chars": "integer", **_CHANGES})
_DIFF = _CHANGES | {"blocks": many(_BLOCK)}
_SINCE = shape(
    {
        "turn": "integer",
        "previousTurn": "integer?",
        "loaded": "boolean",
        "settings": many(shape({"name": "string", "before": "any", "after": "any"}), "The settings that changed."),
        **_DIFF,
    }
)
_REPLAYED = shape(
    {
        "context": "string",
        "identical": "boolean",
        "differsBecause": many(typed("string", enum=list(CAUSES)), "Empty when the context is identical."),
        "notes": many("string", "The same, in words."),
        "settings": "object",
        "chars": "integer",
        "originalChars": "integer",
        "manifest": "object",
        "diff": shape(_DIFF),
        "warnings": shapes.WARNINGS,
    }
)


class ExplainView(ApiView):
    permission = "read"

    @documented(
        "Ask whether a value was in the context, where it came from, and why it was left out",
        tag="Debugger",
        query={"value": typed("string", "An id or any text. Case and accents are ignored.", maxLength=MAX_VALUE_CHARS)},
        reply=_EXPLAINED,
    )
    def get(self, request: Request, id: str) -> HttpResponse:
        return reply(explain(execution=get_execution(self.project, id), value=self.query().get("value", "")))


class DiffView(ApiView):
    permission = "read"

    @documented("See what entered, left and changed since the previous load", tag="Debugger", reply=_SINCE)
    def get(self, request: Request, id: str) -> HttpResponse:
        return reply(diff(execution=get_execution(self.project, id)))


class ReplayView(ApiView):
    permission = "read"

    @documented(
        "Build a past context again",
        description="The thread is read as it was at that load. `settings` overrides the load's own. Stores nothing.",
        tag="Debugger",
        body=shape({"settings": shapes.SETTINGS}),
        reply=_REPLAYED,
    )
    def post(self, request: Request, id: str) -> HttpResponse:
        execution = get_execution(self.project, id)
        given = self.body(["settings"]).get("settings")
        settings = embedded_json(given) if isinstance(given, str) else given
        if settings not in (None, "") and not isinstance(settings, dict):
            raise Refusal('settings must be an object such as {"maxChars": 4000}.', field="settings")
        replayed = replay(execution=execution, settings=settings or {})
        return reply(replayed | {"warnings": self.warnings + replayed["warnings"]})


urlpatterns = routes(
    {
        "executions/<str:id>/explain": ExplainView,
        "executions/<str:id>/diff": DiffView,
        "executions/<str:id>/replay": ReplayView,
    }
)
