import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.errors import Refusal
from memory.engine.requests.receiving import CHANNELS
from tests.support.clients import ok, sign_in
from tests.support.traffic import export, restore, tables_holding
from tests.support.whatsapp import API_KEY, LID, PHONE, cloud, evolution


def receive(api, event, **more):
    channel = "evolution" if "instance" in event else "whatsappCloud"
    return ok(api.post("receive", {"channel": channel, "event": event, **more}))


def load(api, received):
    return api.load(**{name: received[name] for name in ("threadId", "contactId", "messageId")})


QUOTE = {"text": "esse", "contextInfo": {"quotedMessage": {"conversation": "Terça 9h ou 10h?"}}}
PLACE = {"degreesLatitude": -23.5, "degreesLongitude": -46.6, "name": "Casa"}
CARD = {"displayName": "Léo", "vcard": "BEGIN:VCARD\nTEL;waid=551190:+55 11 90000-0000\nEND:VCARD"}
AS_READ = [
    (evolution("m", "oi"), "oi"),
    (evolution("m", {"audioMessage": {"seconds": 4}}), "[audio, not transcribed]"),
    (evolution("m", {"audioMessage": {}, "speechToText": "[audio] quero marcar"}), "quero marcar"),
    (evolution("m", {"imageMessage": {"caption": "esse dente"}}), "[photo] esse dente"),
    (evolution("m", {"ephemeralMessage": {"message": {"conversation": "oi"}}}), "oi"),
    (evolution("m", {"extendedTextMessage": QUOTE}), "[replying to: Terça 9h ou 10h?] esse"),
    (evolution("m", {"buttonsResponseMessage": {"selectedDisplayText": "Confirmar"}}), "Confirmar"),
    (evolution("m", {"listResponseMessage": {"title": "Limpeza"}}), "Limpeza"),
    (evolution("m", {"locationMessage": PLACE}), "[location: Casa, -23.5, -46.6]"),
    (evolution("m", {"contactMessage": CARD}), "[contact card: Léo, +55 11 90000-0000]"),
    (
        evolution("m", {"pollCreationMessageV3": {"name": "Qual dia?"}}),
        "[unsupported message: pollCreation, Qual dia?]",
    ),
    (cloud("m", "text", {"body": "oi"}), "oi"),
    (cloud("m", "audio", {"id": "9"}), "[audio, not transcribed]"),
    (cloud("m", "document", {"filename": "exame.pdf", "caption": "segue"}), "[document: exame.pdf] segue"),
    (cloud("m", "interactive", {"list_reply": {"id": "1", "title": "Limpeza"}}), "Limpeza"),
    (cloud("m", "text", {"body": "promo"}, context={"forwarded": True}), "[forwarded] promo"),
]


@pytest.mark.parametrize(("event", "words"), AS_READ, ids=[words for _, words in AS_READ])
def test_every_kind_of_message_reaches_the_model_as_words(api, event, words):
    loaded = load(api, receive(api, event))
    assert (loaded["next"], loaded["input"], loaded["visual"]["memory"]["profile"]["name"]) == ("answer", words, "Bia")
    assert tables_holding(API_KEY) == []


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (evolution("m", "oi", jid="status@broadcast"), "ignored"),
        (evolution("m", "oi", jid="120363041234567890@g.us"), "ignored"),
        (evolution("m", {"reactionMessage": {"text": "👍"}}), "ignored"),
        (evolution("m", "oi", event="messages.update"), "ignored"),
        (evolution("m", "oi", event="send.message", fromMe=True), "echo"),
        ({"entry": [{"changes": [{"value": {"statuses": [{"status": "read"}]}}]}]}, "ignored"),
    ],
)
def test_what_is_no_message_stops_and_stores_nothing(api, project, event, reason):
    received = receive(api, event)
    assert (received["next"], received["reason"], project.threads.count()) == ("stop", reason, 0)


def test_a_redelivery_changes_nothing_but_may_bring_a_transcript(api):
    audio = evolution("m", {"audioMessage": {}})
    assert [receive(api, audio)["next"], receive(api, audio)["reason"]] == ["load", "duplicate"]
    assert load(api, receive(api, audio, text="quero marcar"))["input"] == "quero marcar"
    assert receive(api, audio, text="outra coisa")["reason"] == "duplicate"


def test_an_edit_or_a_deletion_replaces_a_message_that_waits(api):
    def change(target, **part):
        return evolution(f"c{target}", {"protocolMessage": {"key": {"id": target}, **part}})

    last = [receive(api, evolution(name, words)) for name, words in (("a", "terça"), ("b", "minha senha"))][-1]
    receive(api, change("a", type=14, editedMessage={"conversation": "quarta"}))
    receive(api, change("b", type=0))
    assert load(api, last)["input"] == "quarta\n[deleted message]"
    assert tables_holding("minha senha") == []


def test_one_customer_keeps_one_thread_and_nobody_is_guessed_into_it(api):
    same = [
        evolution("1", "oi", jid=LID, remoteJidAlt=f"{PHONE}@s.whatsapp.net"),
        evolution("2", "oi", jid=LID),
        evolution("3", "oi", jid="551187650001@s.whatsapp.net"),
        evolution("4", "oi"),
    ]
    others = [evolution("5", "oi", jid="99912345678901@lid"), evolution("6", "oi", instance="pizzaria")]
    threads = [receive(api, event)["threadId"] for event in (*same, *others)]
    assert len(set(threads[:4])) == 1 and len(set(threads)) == 3


def test_a_thread_begun_under_a_hidden_id_goes_on_when_the_phone_shows(api):
    first = receive(api, evolution("1", "oi", jid=LID))
    both = receive(api, evolution("2", "tudo bem?", remoteJidAlt=LID))
    assert first["threadId"] == both["threadId"] == receive(api, evolution("3", "alô"))["threadId"]


def test_a_refused_webhook_is_listed_without_its_key(api):
    refused = api.post("receive", {"channel": "evolution", "event": evolution("", "oi")})
    assert (refused.status_code, refused.json()["field"], tables_holding(API_KEY)) == (400, "messageId", [])


def test_received_messages_and_drafts_are_masked_exported_and_erased(api, project, other_api):
    loaded = load(api, first := receive(api, evolution("1", "zebrina 529.982.247-25")))
    api.save(threadId=first["threadId"], id=loaded["id"], output="Rascunho zebrina 529.982.247-25", delivered=False)
    receive(api, evolution("2", "zebrina espera 529.982.247-25"))
    exported = export(api)
    project.mask_personal_data = True
    project.save()
    page = sign_in(project, "viewer").get(project.threads.get().get_absolute_url()).text
    assert "zebrina espera" in page and "Rascunho zebrina" in page
    assert "982.247" not in page + export(api).decode()
    ok(api.post("erase", {"contactId": PHONE}))
    assert tables_holding("zebrina") == []
    restore(project, exported)
    assert [row.text[:9] for row in project.threads.get().received.order_by("message_id")] == ["zebrina 5", "zebrina e"]
    assert receive(api, evolution("1", "zebrina"))["reason"] == "duplicate"


NAMES = [
    "data",
    "key",
    "message",
    "remoteJid",
    "id",
    "conversation",
    "protocolMessage",
    "type",
    "entry",
    "changes",
    "value",
    "messages",
    "from",
    "text",
]
ANYTHING = st.recursive(
    st.none() | st.integers() | st.sampled_from([f"{PHONE}@s.whatsapp.net", "text", "edit", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4),
)


@given(st.sampled_from(list(CHANNELS.values())), st.dictionaries(st.sampled_from(NAMES), ANYTHING))
def test_a_webhook_of_any_shape_is_read_or_refused(read, event):
    try:
        messages = list(read({"event": "messages.upsert", **event}))
    except Refusal as refusal:
        assert refusal.field == "event"
    else:
        assert all(getattr(message, "reason", None) or message.customer.ids for message in messages)
