"""Closing a conversation, history, search, and summaries that the caller writes."""

from datetime import datetime
from typing import Annotated, Any

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.api.routes.turns import SUMMARY_REQUEST
from memory.engine.errors import Refusal
from memory.engine.payloads.messages import read_text
from memory.engine.requests.declaring import Field, Fields
from memory.engine.requests.names import NAME_FIELDS, NAMES, ContactId, Group, NamedThread
from memory.engine.requests.readers import MAX_LABEL_CHARS, Labels, limit_field, read_as_text, read_uuid
from memory.engine.requests.shapes import member, shape
from memory.engine.values import Json, JsonObject, compact
from memory.models.threads import Conversation
from memory.services.search.query import MAX_RESULTS, SearchRequest, search
from memory.services.summaries.caller import accept_summary
from memory.services.summaries.history import MAX_LISTED, read_history
from memory.services.threads.scopes import Scope, read_scope
from memory.services.turns.closing import close_named

api = Routes(tag="Memory", permission="memory")
_QUERY_NAMES = ("query", "input", "chatInput")
_Whose = Annotated[Scope | None, Fields(read_scope, NAMES, NAME_FIELDS)]

CLOSED = shape(
    closed=member(bool, "False when no conversation was open.", source=bool),
    id=member(str | None, "The conversation, as /history names it.", source=lambda closed: closed and str(closed.pk)),
    closedAt=datetime | None,
)
CONVERSATION = shape(
    id=str,
    summary=member(str, "Empty while `pending`."),
    source=member(str, enum=["model", "extractive", "operator", "none"]),
    pending=bool,
    threadId=str,
    startedAt=datetime,
    closedAt=member(datetime | None, "Null for a conversation that went quiet and was never closed."),
    stage=str | None,
    tags=list[str],
    actions=member(
        [shape(turn=int, at=datetime, tool=str, status=str, ids=dict[str, str], input=Any)],
        "Its latest 20 side effects.",
    ),
    transcript=[shape(turn=int, role=str, content=str)],
    truncated=bool,
)
RESULT = shape(
    text=str,
    score=member(float, "Comparable within one reply only."),
    threadId=str | None,
    turn=int | None,
    kind=member(str, enum=["turn", "summary", "note"]),
    at=datetime,
    tags=list[str],
    collection=str,
    title=str,
)
ACCEPTED = shape(
    status=member(str, enum=["saved", "retry", "failed", "superseded", "duplicate"]),
    summary=str | None,
    source=str | None,
    coversTurn=int | None,
    errors=list[str],
    repairs=list[str],
    dropped=member(list[str], "Bullets that stated an id absent from the prompt."),
    summaryRequest=SUMMARY_REQUEST,
)


def _read_stage(value: Json, field: str) -> str:
    stage = read_as_text(value, field).strip()
    if isinstance(value, dict | list) or len(stage) > MAX_LABEL_CHARS:
        raise Refusal(f"stage must be a text of up to {MAX_LABEL_CHARS} characters.", field=field)
    return stage


@api.post("close", CLOSED, example={"threadId": "5511900000191", "stage": "won"})
def close_conversation(
    call: Call,
    name: NamedThread,
    contact_id: ContactId,
    group: Group,
    stage: Annotated[str, Field(_read_stage), "Such as won or lost."],
    tags: Labels,
) -> Conversation | None:
    """End a thread's conversation."""
    return close_named(project=call.project, name=name, contact_id=contact_id, group=group, stage=stage, tags=tags)


@api.post("history", shape(results=[CONVERSATION], next=None), example={"threadId": "5511900000191"})
def conversation_history(
    call: Call,
    scope: _Whose,
    open: Annotated[Labels, "Up to 5 ids to add `transcript` to."],
    limit: Annotated[int, limit_field(MAX_LISTED, MAX_LISTED)],
) -> JsonObject:
    """List a contact's earlier conversations."""
    if scope is None:
        raise Refusal("Send contactId or threadId, to say whose history it is.", code="missing_id", field="contactId")
    return {"results": read_history(project=call.project, scope=scope, opened=open, limit=limit), "next": None}


def _read_query(body: JsonObject) -> str:
    if query := next(filter(None, (read_text(body.get(name)).strip() for name in _QUERY_NAMES)), ""):
        return query
    raise Refusal("query is missing or empty. Send the words or the question to look for.", field="query")


@api.post("search", shape(results=[RESULT], next=None), example={"threadId": "5511900000191", "query": "14h"})
def search_memory(
    call: Call,
    scope: _Whose,
    query: Annotated[
        str, Fields(_read_query, shape(query=member(str, "Words, or a whole question.", required=True)), _QUERY_NAMES)
    ],
    collections: Labels,
    tags: Annotated[Labels, "Only turns, conversations and notes that bear one of these."],
    limit: Annotated[int, limit_field(10, MAX_RESULTS)],
) -> JsonObject:
    """Search messages, summaries and notes."""
    if scope is None and not collections:
        detail = "Send threadId, contactId or collections, to say where to search. No search spans all customers."
        raise Refusal(detail, code="missing_id", field="threadId")
    results, warnings = search(project=call.project, request=SearchRequest(query, scope, collections, tags, limit))
    return {"results": results, "next": None, "warnings": warnings}


def _read_answer_part(value: Json, field: str) -> str:
    if value is None:
        raise Refusal(f"{field} is missing. Send the summaryRequest's id and the model's text.", field=field)
    return value if isinstance(value, str) else compact(value) if isinstance(value, dict) else read_text(value)


@api.post("summaries", ACCEPTED, ignores=NAME_FIELDS)
def hand_in_summary(
    call: Call,
    id: Annotated[str, Field(_read_answer_part, required=True)],
    text: Annotated[str, Field(_read_answer_part, kind=Any, required=True), "The model's answer, as it came."],
) -> JsonObject:
    """Hand in your own model's answer to a summaryRequest."""
    return accept_summary(project=call.project, request_id=read_uuid(id), text=text)
