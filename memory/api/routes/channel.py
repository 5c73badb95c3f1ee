"""Receive and handoff."""

from datetime import datetime
from typing import Annotated

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.api.routes.turns import list_refusal
from memory.engine.channels.incoming import MEDIA_KINDS
from memory.engine.channels.settings import MAX_MINUTES
from memory.engine.errors import Refusal
from memory.engine.requests import names
from memory.engine.requests.readers import choice_field, limit_field
from memory.engine.requests.receiving import ReceiveRequest
from memory.engine.requests.shapes import member, shape
from memory.engine.values import JsonObject
from memory.models.threads import Thread
from memory.services.channel.attendants import hand_off
from memory.services.channel.receiving import Received, receive
from memory.services.threads.locking import ensure_thread

api = Routes(tag="Memory", permission="memory")
_NEXT = shape(
    next=member(str, source=lambda got: "stop" if got.reason else "load", enum=["load", "stop"]),
    reason=member(str | None, "Why to stop.", enum=["duplicate", "attendant", "echo", "ignored", None]),
    threadId=str | None,
    contactId=str | None,
    messageId=member(str | None, source="message.message_id"),
    replyTo=member(str | None, "The address to answer, when a webhook gave one.", source="message.customer.reply_to"),
    text=member(str | None, "The words, the caption or the transcript.", source="message.text"),
    media=member(
        JsonObject | None,
        f"Its `kind` is one of {', '.join(MEDIA_KINDS)}.",
        source=lambda got: {"kind": got.message.media} if got.message and got.message.media else None,
    ),
)
RECEIVED = _NEXT | shape(others=member([_NEXT], "Other customers' messages in the same webhook, each to be loaded."))
HANDED = shape(
    threadId=member(str | None, source="external_id"),
    to=member(
        str, source=lambda thread: "attendant" if thread.attendant_until else "agent", enum=["attendant", "agent"]
    ),
    until=member(datetime | None, "When the thread returns to the agent.", source="attendant_until"),
)


def _list_refusal(call: Call, route: str, refusal: Refusal) -> None:
    """Only the names are listed: a webhook holds the instance's key."""
    call.raw, call.fields = b"", {name: value for name, value in call.fields.items() if name in _LISTED}
    list_refusal(call, route, refusal)


_LISTED = names.NAME_FIELDS | {"messageId", "role", "at", "text"}


@api.post(
    "receive",
    RECEIVED,
    is_live=True,
    on_refusal=_list_refusal,
    example={"threadId": "5511900000192", "messageId": "3EB0A1", "text": "Oi, queria marcar uma limpeza"},
)
def receive_message(call: Call, request: ReceiveRequest) -> Received:
    """Store a message as it arrives.

    Send a thread, `messageId` and `text`, or `channel` and its `event`. If `next` is `load`, wait a few seconds, then
    load with the `threadId`, `contactId` and `messageId` of the reply."""
    return receive(project=call.project, request=request)


@api.post("handoff", HANDED, example={"threadId": "5511900000192", "to": "agent"})
def handoff(
    call: Call,
    thread: names.NamedThread,
    to: Annotated[str, choice_field("attendant", "agent", required=True)],
    minutes: Annotated[int, limit_field(0, MAX_MINUTES), "How long the attendant has it. 0 is the project's setting."],
    run_id: Annotated[str, names.RUN_ID],
) -> Thread:
    """Hand a thread to an attendant, or back to the agent.

    When the agent asks for it through a tool, send its `runId`, and that turn's reply still goes out."""
    return hand_off(thread=ensure_thread(call.project, thread), to=to, minutes=minutes, run_id=run_id)
