"""Pinning, correcting and forgetting."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, shape, typed
from memory.engine.errors import Refusal
from memory.engine.requests.names import NAME_FIELDS, read_id, read_thread_name
from memory.engine.values import JsonObject, as_text, iso, whole_number
from memory.models.corrections import Correction
from memory.models.threads import Thread
from memory.services.threads.known_facts import known_facts
from memory.services.threads.locking import no_such_thread
from memory.services.threads.scopes import Scope, threads_in
from memory.services.turns.corrections import TOOL_KINDS, Change, fix_tool_kind, make_correction, undo_correction

_TEXTS = ("action", "key", "value", "replacement", "role")
_CHANGE = {
    "action": typed("string", enum=Correction.Action.values),
    "key": typed("string", "The fact's name, such as `serviceId`."),
    "value": typed("string", "The value to pin, correct or forget."),
    "replacement": typed("string", "The right value or text, for `correct`."),
    "turn": "integer",
    "role": typed("string", "With `turn`, names a message instead of a fact.", enum=["user", "assistant", "attendant"]),
}
_CORRECTION = shape(
    {"id": "integer", "target": "string", "madeBy": "string", "madeAt": "string", "undoneAt": "string?"}
    | dict.fromkeys(_TEXTS, "string")
)
_FACT = shape(
    dict.fromkeys(("key", "value", "path", "origin"), "string")
    | {"turn": "integer", "tool": "string?", "replacedBy": "string?"}
    | {"state": typed("string", enum=["current", "superseded", "pinned", "corrected", "forgotten"])}
)
_KIND = shape({"tool": "string", "kind": typed("string?", "null undoes the fix.", enum=[*TOOL_KINDS, None])})


class FactsView(ApiView):
    @documented(
        "List a thread's facts and corrections",
        tag="Corrections",
        query={name: typed("string") for name in shapes.THREAD_NAME if name != "group"},
        reply=shape({"results": many(_FACT), "next": "string?", "corrections": many(_CORRECTION)}),
    )
    def get(self, request: Request) -> HttpResponse:
        thread = self._thread(self.query())
        corrections = [_as_json(correction) for correction in thread.corrections.order_by("-pk")[:500]]
        return reply({"results": known_facts(thread), "next": None, "corrections": corrections})

    @documented(
        "Pin, correct or forget a fact or a message, or reset a thread",
        description="It takes effect at the next load. What was sent before never changes.",
        tag="Corrections",
        body=shape(shapes.THREAD_NAME | _CHANGE, required=["action"]),
        reply=_CORRECTION,
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NAME_FIELDS | _CHANGE.keys())
        turn = whole_number(as_text(body.get("turn") or 0))
        if turn is None:
            raise Refusal("turn must be a turn's number.", field="turn")
        texts = {name: as_text(body[name]) for name in _TEXTS if body.get(name) is not None}
        change = Change(**{"action": "", **texts}, turn=turn)
        correction = make_correction(thread=self._thread(body), change=change, actor=self.actor)
        return reply(_as_json(correction) | {"warnings": self.warnings})

    def _thread(self, fields: JsonObject) -> Thread:
        name = read_thread_name(fields)
        named = threads_in(self.project, Scope(name, read_id(fields, "contactId")), follow_contact=False)
        thread = named.filter(key=name.key).select_related("project").first()
        if thread is None:
            raise no_such_thread()
        return thread


class FactView(ApiView):
    @documented("Undo a correction", tag="Corrections", reply=_CORRECTION)
    def delete(self, request: Request, id: int) -> HttpResponse:
        correction = get_object_or_404(Correction, pk=id, thread__project=self.project)
        return reply(_as_json(undo_correction(correction=correction, actor=self.actor)))


class ToolKindView(ApiView):
    @documented("Fix a tool's kind, for the whole project", tag="Corrections", body=_KIND, reply=_KIND)
    def post(self, request: Request) -> HttpResponse:
        body = self.body(("tool", "kind"))
        tool, kind = as_text(body.get("tool") or ""), body.get("kind") or None
        fix_tool_kind(project=self.project, tool=tool, kind=kind, actor=self.actor)
        return reply({"tool": tool, "kind": kind, "warnings": self.warnings})


def _as_json(correction: Correction) -> JsonObject:
    return {
        "id": correction.pk,
        **{name: getattr(correction, name) for name in ("target", "turn", *_TEXTS)},
        "madeBy": correction.made_by,
        "madeAt": iso(correction.made_at),
        "undoneBy": correction.undone_by or None,
        "undoneAt": iso(correction.undone_at),
    }


urlpatterns = routes({"facts": FactsView, "facts/<int:id>": FactView, "tool-kinds": ToolKindView})
