"""Closing a conversation, history, search, and summaries that the caller writes."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, shape, typed
from memory.engine.errors import Refusal
from memory.engine.payloads.messages import read_text
from memory.engine.requests.names import NAME_FIELDS, read_flag, read_id, read_thread_name
from memory.engine.requests.turns import MAX_LABEL_CHARS, read_labels, read_limit, read_uuid
from memory.engine.values import Json, JsonObject, as_text, compact, iso
from memory.services.search.query import MAX_RESULTS, SearchRequest, search
from memory.services.summaries.caller import accept_summary
from memory.services.summaries.history import MAX_LISTED, read_history
from memory.services.threads.scopes import read_scope
from memory.services.turns.closing import close_named

_CLOSE = shape(shapes.THREAD_NAME | {"stage": typed("string", "Such as won or lost."), "tags": many("string")})
_CLOSED: JsonObject = {
    "closed": typed("boolean", "False when no conversation was open."),
    "id": typed("string?", "The conversation, as /history names it."),
    "closedAt": "string?",
}
_HISTORY = shape(
    shapes.THREAD_NAME | {"open": many("string", "Up to 5 ids to add `transcript` to."), "limit": "integer"}
)
_CONVERSATION: JsonObject = {
    "id": "string",
    "summary": typed("string", "Empty while `pending`."),
    "source": typed("string", enum=["model", "extractive", "none"]),
    "pending": "boolean",
    "threadId": "string",
    "startedAt": "string",
    "closedAt": typed("string?", "Null for a conversation that went quiet and was never closed."),
    "stage": "string?",
    "tags": many("string"),
    "transcript": many(shape({"turn": "integer", "role": "string", "content": "string"})),
    "truncated": "boolean",
}
_SEARCH = shape(
    shapes.THREAD_NAME
    | {
        "query": typed("string", "Words, or a whole question."),
        "collections": many("string"),
        "tags": many("string", "Only turns, conversations and notes that bear one of these."),
        "limit": typed("integer", default=10),
    },
    required=["query"],
)
_RESULT: JsonObject = {
    "text": "string",
    "score": typed("number", "Comparable within one reply only."),
    "threadId": "string?",
    "turn": "integer?",
    "kind": typed("string", enum=["turn", "summary", "note"]),
    "at": "string",
    "tags": many("string"),
    "collection": "string",
    "title": "string",
}
SUMMARY_REQUEST = shape({"id": "string", "messages": many(shapes.MESSAGE, "Send these to your model.")})
_ACCEPTED: JsonObject = {
    "status": typed("string", enum=["saved", "retry", "failed", "superseded", "duplicate"]),
    "summary": "string?",
    "source": "string?",
    "coversTurn": "integer?",
    "errors": many("string"),
    "repairs": many("string"),
    "dropped": many("string", "Bullets that stated an id absent from the prompt."),
    "summaryRequest": SUMMARY_REQUEST,
}
_WARNINGS: JsonObject = {"warnings": shapes.WARNINGS}


class CloseView(ApiView):
    permission = "memory"

    @documented("End a thread's conversation", tag="Memory", body=_CLOSE, reply=shape(_CLOSED | _WARNINGS))
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NAME_FIELDS | {"stage", "tags"})
        closed = close_named(
            project=self.project,
            name=read_thread_name(body),
            contact_id=read_id(body, "contactId"),
            group=read_flag(body.get("group"), "group"),
            stage=_read_stage(body.get("stage")),
            tags=read_labels(body.get("tags"), "tags"),
        )
        described = {"id": closed and str(closed.pk), "closedAt": closed and iso(closed.closed_at)}
        return reply({"closed": closed is not None, **described, "warnings": self.warnings})


class HistoryView(ApiView):
    permission = "memory"

    @documented(
        "List a contact's earlier conversations",
        tag="Memory",
        body=_HISTORY,
        reply=shape({"results": many(shape(_CONVERSATION)), "next": "string?"} | _WARNINGS),
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NAME_FIELDS | {"open", "limit"})
        scope = read_scope(body)
        if scope is None:
            raise Refusal(
                "Send contactId or threadId, to say whose history it is.", code="missing_id", field="contactId"
            )
        opened, limit = read_labels(body.get("open"), "open"), read_limit(body.get("limit"), MAX_LISTED, MAX_LISTED)
        results = read_history(project=self.project, scope=scope, opened=opened, limit=limit)
        return reply({"results": results, "next": None, "warnings": self.warnings})


class SearchView(ApiView):
    permission = "memory"

    @documented(
        "Search messages, summaries and notes",
        tag="Memory",
        body=_SEARCH,
        reply=shape({"results": many(shape(_RESULT)), "next": "string?"} | _WARNINGS),
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NAME_FIELDS | {"query", "input", "chatInput", "collections", "tags", "limit"})
        asked = SearchRequest(
            query=next(
                filter(None, (read_text(body.get(name)).strip() for name in ("query", "input", "chatInput"))), ""
            ),
            scope=read_scope(body),
            collections=read_labels(body.get("collections"), "collections"),
            tags=read_labels(body.get("tags"), "tags"),
            limit=read_limit(body.get("limit"), 10, MAX_RESULTS),
        )
        if not asked.query:
            raise Refusal("query is missing or empty. Send the words or the question to look for.", field="query")
        if asked.scope is None and not asked.collections:
            detail = "Send threadId, contactId or collections, to say where to search. No search spans all customers."
            raise Refusal(detail, code="missing_id", field="threadId")
        results, warnings = search(project=self.project, request=asked)
        return reply({"results": results, "next": None, "warnings": self.warnings + warnings})


class SummariesView(ApiView):
    permission = "memory"

    @documented(
        "Hand in your own model's answer to a summaryRequest",
        tag="Memory",
        body=shape({"id": "string", "text": typed("any", "The model's answer, as it came.")}, required=["id", "text"]),
        reply=shape(_ACCEPTED | _WARNINGS),
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NAME_FIELDS | {"id", "text"})
        for field in ("id", "text"):
            if body.get(field) is None:
                raise Refusal(f"{field} is missing. Send the summaryRequest's id and the model's text.", field=field)
        text = compact(body["text"]) if isinstance(body["text"], dict) else _answer_text(body["text"])
        accepted = accept_summary(project=self.project, request_id=read_uuid(body["id"]), text=text)
        return reply(accepted | {"warnings": self.warnings})


def _answer_text(value: Json) -> str:
    return value if isinstance(value, str) else read_text(value)


def _read_stage(value: Json) -> str:
    stage = "" if value is None else as_text(value).strip()
    if isinstance(value, dict | list) or len(stage) > MAX_LABEL_CHARS:
        raise Refusal(f"stage must be a text of up to {MAX_LABEL_CHARS} characters.", field="stage")
    return stage


urlpatterns = routes({"close": CloseView, "history": HistoryView, "search": SearchView, "summaries": SummariesView})
