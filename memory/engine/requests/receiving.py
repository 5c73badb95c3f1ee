"""The body of receive: one message in plain fields, or a channel's webhook as it came."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from memory.engine.channels.evolution import read_evolution
from memory.engine.channels.incoming import MEDIA_KINDS, Incoming, Skipped, inside
from memory.engine.channels.whatsapp_cloud import read_whatsapp_cloud
from memory.engine.errors import Refusal
from memory.engine.payloads.messages import read_text
from memory.engine.requests import names
from memory.engine.requests.declaring import Field, Fields
from memory.engine.requests.readers import Moment, Object, choice_field, unwrapped
from memory.engine.requests.turns import Profile
from memory.engine.values import Json, JsonObject

CHANNELS = {"evolution": read_evolution, "whatsappCloud": read_whatsapp_cloud}
MAX_MESSAGES = 100
# WhatsApp's own limit.
MAX_TEXT_CHARS = 65_536


def _read_thread(body: JsonObject) -> names.ThreadName:
    """A webhook names its own thread, which the caller may only put in a namespace."""
    if body.get("channel") or body.get("event"):
        return names.ThreadName(namespace=names.read_id(body, "namespace"))
    return names.read_thread_name(body)


def _read_media(value: Json, field: str) -> str:
    value = unwrapped(value)
    return str(choice_field(*MEDIA_KINDS).read(value.get("kind") if isinstance(value, dict) else value, field))


@dataclass(frozen=True, slots=True)
class ReceiveRequest:
    thread: Annotated[names.ThreadName, Fields(_read_thread, names.NAMES, names.NAME_FIELDS)]
    contact_id: names.ContactId
    group: names.Group
    message_id: Annotated[str, names.id_field("messageId", "The channel's id for the message, unique in its thread.")]
    text: Annotated[str, Field(lambda value, _: read_text(value).strip()), "Beside an `event`, its audio's transcript."]
    media: Annotated[str, Field(_read_media, enum=list(MEDIA_KINDS)), "What came with the words, or in their place."]
    role: Annotated[Literal["user", "attendant"], choice_field("user", "attendant", default="user")]
    at: Annotated[Moment, "When the message was sent."]
    profile: Profile
    channel: Annotated[str, choice_field(*CHANNELS)]
    event: Annotated[Object, "The channel's webhook. It names the thread, the contact and the message."]
    settings: Annotated[Object, "May override `attendantIdleMinutes` and `handBackPhrase`."]

    def messages(self) -> list[Incoming | Skipped]:
        found: list[Incoming | Skipped] = self._in_event() if self.channel or self.event else [self._in_fields()]
        if len(found) > MAX_MESSAGES:
            raise Refusal(f"event holds over {MAX_MESSAGES} messages.", code="too_large", field="event", status=413)
        for message in found:
            if isinstance(message, Incoming):
                _check(message)
        return found or [Skipped("ignored")]

    def _in_fields(self) -> Incoming:
        label = f"[{self.media}]" if self.media not in ("", "audio") else ""
        return Incoming(self.message_id, self.role, self.text, self.media, label, self.at, self.profile)

    def _in_event(self) -> list[Incoming | Skipped]:
        if not self.channel:
            raise Refusal(f"channel must say whose webhook this is: {' or '.join(CHANNELS)}.", field="channel")
        # n8n's Webhook node puts the body beside the headers.
        found = list(CHANNELS[self.channel](inside(self.event, "body") or self.event))
        return [self._completed(message) if isinstance(message, Incoming) else message for message in found]

    def _completed(self, message: Incoming) -> Incoming:
        transcript = self.text if message.media and not message.text else ""
        return replace(message, text=message.text or transcript, profile=message.profile | self.profile)


def _check(message: Incoming) -> None:
    if not message.message_id:
        detail = "messageId is missing or empty. It tells a message that is delivered twice from a new one."
        raise Refusal(detail, code="missing_id", field="messageId")
    customer = message.customer
    ids = (
        message.message_id,
        message.replaces,
        *((customer.instance + max(customer.ids, key=len),) if customer else ()),
    )
    if max(map(len, ids)) > names.MAX_NAME_CHARS - 20:
        raise Refusal(f"An id is longer than {names.MAX_NAME_CHARS - 20} characters.", field="messageId")
    if len(message.text) > MAX_TEXT_CHARS:
        raise Refusal(f"text is longer than {MAX_TEXT_CHARS:,} characters.", code="too_large", field="text", status=413)
