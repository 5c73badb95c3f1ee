"""Evolution API's webhooks. The messages inside are those of Baileys, the library that it runs on."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.engine.channels.incoming import Customer, Incoming, Skipped, inside, joined, labelled, objects, text_in
from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clip, read_time

# A chat with one person. Groups, status posts and newsletters have other endings.
_ADDRESS = re.compile(r"([0-9]{5,30})(?::[0-9]+)?@(s\.whatsapp\.net|c\.us|lid)")
_WRAPPERS = ("ephemeralMessage", "viewOnceMessage", "viewOnceMessageV2", "viewOnceMessageV2Extension",
             "documentWithCaptionMessage", "editedMessage")  # fmt: skip
_NOT_SPEECH = {"messageContextInfo", "senderKeyDistributionMessage", "reactionMessage", "encReactionMessage",
               "pollUpdateMessage", "keepInChatMessage", "pinInChatMessage", "albumMessage"}  # fmt: skip
# Each kind of file, with its `media.kind` and its label.
_FILES = {
    "imageMessage": ("image", "photo"),
    "videoMessage": ("video", "video"),
    "ptvMessage": ("video", "video"),
    "documentMessage": ("document", "document"),
    "stickerMessage": ("sticker", "sticker"),
}
_WORDS = ("extendedTextMessage", "buttonsResponseMessage", "templateButtonReplyMessage", "listResponseMessage")
_EDIT_OR_DELETION = (0, 14, "REVOKE", "MESSAGE_EDIT")


def read_evolution(event: JsonObject) -> Iterator[Incoming | Skipped]:
    name = text_in(event, "event").lower().replace("_", ".")
    if not name:
        raise Refusal("event is not an Evolution API webhook: it has no `event`. Send its whole body.", field="event")
    instance = text_in(event, "instance")
    for data in objects(inside(event, "data").get("messages") or event.get("data")):
        if name == "send.message":
            yield Skipped("echo")
        elif name == "messages.upsert":
            yield _read(instance, data)
        elif name == "messages.edited":
            yield _read(instance, {"key": data.get("key"), "message": {"protocolMessage": {"type": 14, **data}}})
        elif name == "messages.delete":
            key = inside(data, "key") or data
            yield _read(instance, {"key": key, "message": {"protocolMessage": {"key": key}}})


def _read(instance: str, data: JsonObject) -> Incoming | Skipped:
    key, message = inside(data, "key"), _unwrapped(inside(data, "message"))
    customer = _customer(instance, key)
    if customer is None or not message.keys() - _NOT_SPEECH:
        return Skipped("ignored")
    is_ours = key.get("fromMe") in (True, "true")
    # On a message from the business's phone, the name is the business's.
    name = "" if is_ours else text_in(data, "pushName")
    incoming = Incoming(
        message_id=text_in(key, "id"),
        role="attendant" if is_ours else "user",
        at=read_time(inside(data, "messageTimestamp").get("low") or data.get("messageTimestamp")),
        profile={"name": clip(name, 200)} if name else {},
        customer=customer,
    )
    if change := inside(message, "protocolMessage"):
        text = _content(_unwrapped(inside(change, "editedMessage")))[0]
        if change.get("type", 0) not in _EDIT_OR_DELETION or (inside(change, "editedMessage") and not text):
            return Skipped("ignored")
        return replace(incoming, text=text, replaces=text_in(inside(change, "key"), "id"))
    text, media, label = _content(message)
    # Evolution moves a text's context out of the message, and leaves that of a file in it.
    about = next(filter(None, (inside(part, "contextInfo") for part in (data, *message.values()))), {})
    return replace(incoming, text=text, media=media, label=joined(_origin(about), label))


def _customer(instance: str, key: JsonObject) -> Customer | None:
    chat = _ADDRESS.fullmatch(text_in(key, "remoteJid"))
    if chat is None:
        return None
    # On our own messages, the sender's addresses are the business's.
    names = ("remoteJidAlt", "previousRemoteJid") + (() if key.get("fromMe") else ("senderPn", "senderLid"))
    addresses = [chat, *filter(None, (_ADDRESS.fullmatch(text_in(key, name)) for name in names))]
    phone = next((address[1] for address in addresses if address[2] != "lid"), "")
    hidden = next((f"{address[1]}@lid" for address in addresses if address[2] == "lid"), "")
    return Customer(instance, phone, hidden, f"{phone}@s.whatsapp.net" if phone else hidden)


def _unwrapped(message: JsonObject) -> JsonObject:
    while inner := next(filter(None, (inside(message, wrapper, "message") for wrapper in _WRAPPERS)), None):
        message = {"speechToText": message.get("speechToText")} | inner
    return {name: part for name, part in message.items() if part is not None}


def _content(message: JsonObject) -> tuple[str, str, str]:
    """The words, the kind of media and the label."""
    if "audioMessage" in message:
        heard = text_in(message, "speechToText") or text_in(inside(message, "audioMessage"), "speechToText")
        return heard.removeprefix("[audio]").strip(), "audio", ""
    for name, (kind, label) in _FILES.items():
        if name in message:
            file = inside(message, name)
            return text_in(file, "caption"), kind, labelled(label, text_in(file, "fileName"))
    if place := inside(message, "locationMessage") or inside(message, "liveLocationMessage"):
        parts = (text_in(place, key) for key in ("name", "address", "degreesLatitude", "degreesLongitude"))
        return text_in(place, "caption", "comment"), "location", labelled("location", *parts)
    if cards := objects(message.get("contactMessage") or inside(message, "contactsArrayMessage").get("contacts")):
        return "", "contact", labelled("contact card", *(part for card in cards for part in _card(card)))
    parts_with_words = [
        *(inside(message, name) for name in _WORDS),
        inside(message, "interactiveResponseMessage", "body"),
    ]
    said = (text_in(part, "text", "selectedDisplayText", "title", "selectedButtonId") for part in parts_with_words)
    if text := text_in(message, "conversation") or next(filter(None, said), ""):
        return text, "", ""
    name = next((name for name in message if "Message" in name and name not in _NOT_SPEECH), "")
    details = (text_in(inside(message, name), key) for key in ("name", "orderTitle", "message"))
    return "", "other", labelled("unsupported message", name.partition("Message")[0], *details)


def _card(card: JsonObject) -> list[str]:
    return [text_in(card, "displayName"), *re.findall(r"TEL[^:\n]{0,80}:([^\n]{1,30})", text_in(card, "vcard"))]


def _origin(about: JsonObject) -> str:
    if quoted := _unwrapped(inside(about, "quotedMessage")):
        text, media, _ = _content(quoted)
        return labelled("replying to", text or media)
    return labelled("forwarded") if about.get("isForwarded") else ""
