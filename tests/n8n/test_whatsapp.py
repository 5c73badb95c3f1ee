"""The shipped WhatsApp workflows, with a scripted model and a loopback Evolution."""

import secrets
import time

import pytest

from tests.support.server import wait_until
from tests.support.whatsapp import API_KEY, cloud, evolution

pytestmark = pytest.mark.n8n


class Chat:
    def __init__(self, flow, world, tembory):
        self.flow, self.world, self.tembory = flow, world, tembory
        self.phone = f"551198{secrets.randbelow(10**7):07}"

    def event(self, message, **key):
        return evolution(secrets.token_hex(8), message, **{"jid": f"{self.phone}@s.whatsapp.net"} | key)

    def write(self, message, **key):
        assert self.flow.send(self.event(message, **key))[0] == 200

    def replies(self):
        """Once every run has ended."""
        self.flow.last_execution()
        return [sent["text"] for sent in self.world.sent if self.phone in sent["number"]]

    def turns(self):
        return self.tembory.turns(f"clinica:{self.phone}")


@pytest.fixture(scope="module")
def flow(build, n8n):
    return n8n.publish(build.shipped("whatsapp-evolution"))


@pytest.fixture
def chat(flow, world, tembory):
    return Chat(flow, world, tembory)


@pytest.mark.parametrize("name", ["whatsapp-evolution", "whatsapp-cloud"])
def test_a_workflow_is_small_and_of_built_in_nodes(build, name):
    kinds = [node["type"] for node in build.shipped(name, tools=False)["nodes"]]
    assert len([kind for kind in kinds if not kind.endswith(("stickyNote", "lmChatOpenAi"))]) <= 14
    assert all(kind.startswith(("n8n-nodes-base.", "@n8n/")) for kind in kinds)


def test_four_messages_in_five_seconds_get_one_model_run_and_one_reply(chat, world):
    for words in ("oi", "queria marcar", "limpeza", "terça de manhã"):
        chat.write(words)
        time.sleep(1.2)
    assert chat.replies() == ["Resposta a oi\nqueria marcar\nlimpeza\nterça de manhã"]
    assert len(world.prompts) == 1
    assert chat.turns()[0]["agent"]["model"] == "gpt-4.1-mini"


def test_a_change_of_mind_during_a_run_gets_one_reply_that_knows_the_booking(chat, world):
    with world.holding_replies() as is_held:
        chat.write("#book marca terça")
        wait_until(is_held, "the first run's booking")
        chat.write("não, quarta!")
        time.sleep(8)
    assert chat.replies() == ["Resposta a não, quarta!"]
    assert "bk_9001" in world.prompts_for("não, quarta!")[0] and world.shop_calls == ["create_booking"]


@pytest.mark.parametrize("during", [False, True], ids=["before a run", "during a run"])
def test_an_attendant_silences_the_agent_which_then_knows_her_price(chat, world, during):
    with world.holding_replies() as is_held:
        chat.write("quanto custa?")
        wait_until(is_held if during else lambda: chat.tembory.call(f"threads?q={chat.phone}")["results"], "the run")
        chat.write("Faço por R$ 150", fromMe=True)
        wait_until(lambda: any("R$ 150" in str(turn["messages"]) for turn in chat.turns()), "her message")
    chat.write("fechado")
    assert chat.replies() == []
    chat.write("#bot", fromMe=True)
    chat.replies()
    chat.write("e o horário?")
    assert chat.replies() == ["Resposta a fechado\ne o horário?"]
    assert "R$ 150" in world.prompts[-1].text


def test_a_false_claim_never_goes_out_and_the_retry_books_once(chat, world):
    chat.write("#lie pode marcar")
    assert (chat.replies(), world.shop_calls) == (["Seu corte está agendado."], ["create_booking"])
    chat.write("obrigada")
    chat.replies()
    assert "Seu corte está agendado." in world.prompts[-1].text and "Agendado!" not in world.prompts[-1].text


def test_a_reply_with_another_day_is_replaced_and_one_booking_stands(chat, world):
    chat.write("#wrongday pode marcar")
    [reply] = chat.replies()
    assert reply.startswith("Desculpe") and world.shop_calls == ["create_booking"]
    assert chat.turns()[0]["gate"]["findings"] == ["mismatched_value"]


def test_the_memory_node_joins_the_received_turn_and_the_gate_still_decides(build, n8n, world, tembory):
    workflow = build.shipped("whatsapp-evolution")
    options = workflow.node("AI Agent")["parameters"]["options"]
    options["systemMessage"] = options["systemMessage"].split("{{ $json.context")[0]
    received = "={{{{ $('Receive').first().json.{} }}}}".format
    build.add_memory(
        workflow,
        "AI Agent",
        threadId=received("threadId"),
        contactId=received("contactId"),
        input="={{ $('Load memory').first().json.input }}",
        options={"messageId": received("messageId")},
    )
    chat = Chat(n8n.publish(workflow), world, tembory)
    chat.write("#lie pode marcar")
    assert (chat.replies(), world.shop_calls) == (["Seu corte está agendado."], ["create_booking"])
    chat.write("obrigada")
    assert chat.replies()[1:] == ["Resposta a obrigada"] and len(chat.turns()) == 3
    assert "bk_9001" in world.prompts[-1].text and "Agendado!" not in world.prompts[-1].text


def test_audio_a_photo_a_redelivery_a_status_and_a_hidden_id(chat, world):
    lid, photo = f"2087{chat.phone[2:]}@lid", chat.event({"imageMessage": {"caption": "esse dente"}})
    steps = [
        [chat.event({"audioMessage": {"seconds": 3}}, remoteJidAlt=lid)],
        [photo, photo, chat.event("promoção", jid="status@broadcast")],
        [chat.event("sou eu", jid=lid)],
    ]
    for events in steps:
        for event in events:
            chat.flow.send(event)
        chat.replies()
    assert [prompt.said for prompt in world.prompts] == ["[audio, not transcribed]", "[photo] esse dente", "sou eu"]
    assert "esse dente" in world.prompts[-1].text and world.sent[-1]["number"] == lid
    assert API_KEY not in str(chat.turns())


def test_the_optional_branch_transcribes_audio(build, n8n, world, tembory):
    workflow = build.shipped("whatsapp-evolution")
    for node in workflow["nodes"]:
        node["disabled"] = False
    chat = Chat(n8n.publish(workflow), world, tembory)
    chat.write({"audioMessage": {"seconds": 3}})
    assert chat.replies() == ["Resposta a quero marcar uma limpeza"]


def test_with_tembory_down_it_still_answers_customers_only(build, n8n, world, tembory, dead_address):
    chat = Chat(n8n.publish(build.shipped("whatsapp-evolution", address=dead_address)), world, tembory)
    chat.write("oi")
    chat.write("aqui é a Carla", fromMe=True)
    assert chat.replies() == ["Resposta a oi"]


def test_the_cloud_workflow_answers_through_the_graph_api(build, n8n, world):
    """Its trigger registers itself with Meta, so a webhook that gives the same item stands in for it."""
    workflow = build.shipped("whatsapp-cloud")
    workflow["nodes"].remove(workflow.node("WhatsApp"))
    workflow.add("Webhook", "n8n-nodes-base.webhook", 2.1, {"httpMethod": "POST"})
    workflow.add("WhatsApp", "n8n-nodes-base.set", 3.4, {"mode": "raw", "jsonOutput": "={{ $json.body }}"})
    workflow.connect("Webhook", "WhatsApp")
    flow = n8n.publish(workflow)
    flow.send(cloud("wamid.1", "text", {"body": "oi"})["entry"][0]["changes"][0]["value"] | {"field": "messages"})
    flow.last_execution()
    assert [(sent["to"], sent["text"]) for sent in world.sent] == [("5511987650001", {"body": "Resposta a oi"})]
