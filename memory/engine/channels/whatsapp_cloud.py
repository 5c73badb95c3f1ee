"""WhatsApp Cloud's webhooks: whole, or one change's `value`, which is what n8n's WhatsApp Trigger gives."""

from collections.abc import Iterator
from dataclasses import replace

from memory.engine.channels.incoming import Customer, Incoming, Skipped, inside, joined, labelled, objects, text_in
from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clip, read_time

_NOT_SPEECH = ("reaction", "system", "request_welcome")
_FILES = {"image": "photo", "video": "video", "document": "document", "sticker": "sticker"}


def read_whatsapp_cloud(event: JsonObject) -> Iterator[Incoming | Skipped]:
    if not event.keys() & {"entry", "value", "messaging_product", "messages", "statuses", "field"}:
        raise Refusal("event is not a WhatsApp Cloud webhook: it has no `entry`. Send its whole body.", field="event")
    changes = [change for entry in objects(event.get("entry")) for change in objects(entry.get("changes"))]
    for value in (inside(change, "value") or change for change in changes or [event]):
        for message in objects(value.get("messages")):
            yield _read(value, message, side="from")
        # What a person types in the WhatsApp Business app. What the API sends comes back only as a status.
        for message in objects(value.get("message_echoes")):
            yield _read(value, message, side="to")


def _read(value: JsonObject, message: JsonObject, *, side: str) -> Incoming | Skipped:
    """`side` is the end of the message that the customer is at."""
    kind, phone, hidden = text_in(message, "type"), text_in(message, side), text_in(message, f"{side}_user_id")
    cards = objects(value.get("contacts"))
    card = next((c for c in cards if phone == c.get("wa_id") or hidden == c.get("user_id")), {})
    phone, hidden = (phone or text_in(card, "wa_id")).removeprefix("+"), hidden or text_in(card, "user_id")
    if kind in _NOT_SPEECH or message.get("group_id") or not (phone or hidden):
        return Skipped("ignored")
    name = text_in(inside(card, "profile"), "name")
    incoming = Incoming(
        message_id=text_in(message, "id"),
        role="user" if side == "from" else "attendant",
        at=read_time(message.get("timestamp")),
        profile={"name": clip(name, 200)} if name else {},
        customer=Customer(text_in(inside(value, "metadata"), "phone_number_id"), phone, hidden, phone or hidden),
    )
    if kind in ("edit", "revoke"):
        change = inside(message, kind)
        text = _content(inside(change, "message"))[0]
        return replace(incoming, text=text, replaces=text_in(change, "original_message_id"))
    text, media, label = _content(message)
    about = inside(message, "context")
    forwarded = labelled("forwarded") if about.get("forwarded") or about.get("frequently_forwarded") else ""
    # A button's reply names the message that held the button, which says nothing new.
    quotes = "" if kind in ("button", "interactive") else text_in(about, "id")
    return replace(incoming, text=text, media=media, label=joined(forwarded, label), quotes=quotes)


def _content(message: JsonObject) -> tuple[str, str, str]:
    """The words, the kind of media and the label."""
    kind = text_in(message, "type") or "text"
    part = inside(message, kind)
    if kind == "audio":
        return "", "audio", ""
    if kind in _FILES:
        return text_in(part, "caption"), kind, labelled(_FILES[kind], text_in(part, "filename"))
    if kind == "location":
        return "", kind, labelled(kind, *(text_in(part, key) for key in ("name", "address", "latitude", "longitude")))
    if kind == "contacts":
        return "", "contact", labelled("contact card", *(d for card in objects(message.get(kind)) for d in _card(card)))
    chosen = inside(part, "button_reply") or inside(part, "list_reply") or inside(part, "nfm_reply") or part
    if text := text_in(chosen, "response_json", "body", "title", "text"):
        return text, "", ""
    return "", "other", labelled("unsupported message", "" if kind == "unsupported" else kind)


def _card(card: JsonObject) -> list[str]:
    phones = (text_in(phone, "phone", "wa_id") for phone in objects(card.get("phones")))
    return [text_in(inside(card, "name"), "formatted_name"), *phones]
