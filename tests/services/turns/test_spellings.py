"""Forget and correct reach a value however it was typed."""

import re

import pytest

PHONES = ["+55 11 98765-4321", "5511987654321", "(11) 98765-4321", "1187654321", "98765-4321"]


def change(api, action, value, **more):
    return api.post("facts", {"threadId": "t1", "action": action, "value": value, **more})


@pytest.mark.parametrize("forgotten", PHONES)
def test_a_forgotten_phone_is_gone_in_every_spelling(api, forgotten):
    lookup = ("buscar_cliente", {"phone": 5511987654321}, {"id": "cli_77", "jid": "5511987654321@s.whatsapp.net"})
    api.turn("Meu telefone é +55 11 98765-4321", "Anotei (11) 98765-4321.", lookup)
    api.turn("é 98765-4321 mesmo", "Certo", ("criar_lead", {"tel": "11987654321"}, {"leadId": "ld_1"}))
    assert change(api, "forget", forgotten).status_code < 300
    context = api.load(input="E agora?")["context"]
    assert re.findall("8765|4321", context) == []
    assert "ld_1" in context


def test_another_areas_number_stays(api):
    api.turn("O meu é (11) 98765-4321", "Certo", ("buscar_loja", {}, {"phone": "5521987654321"}))
    change(api, "forget", "(11) 98765-4321")
    assert "5521987654321" in api.load(input="E agora?")["context"]


@pytest.mark.parametrize(("said", "typed"), [("José", "jose"), ("JOSE", "José"), ("529.982.247-25", "52998224725")])
def test_case_accents_and_punctuation_do_not_hide_a_value(api, said, typed):
    api.turn(f"Anota aí:\n{said}", f"Anotei {said}", ("salvar", {"campo": said}, {"texto": f"ok\n{said}"}))
    change(api, "forget", typed)
    assert said not in api.load(input="E agora?")["context"]


def test_a_correction_replaces_the_id_as_the_thread_spells_it(api):
    api.turn("Quero corte", "Temos.", ("buscar_servico", {}, {"serviceId": "SVC-100"}), profile={"name": "José"})
    change(api, "correct", "svc-100", replacement="SVC-200")
    change(api, "correct", "jose", replacement="Josué")
    context = api.context(input="Pode ser")
    assert [(fix["not"], fix["use"]) for fix in context["decisionState"]["conflicts"]][0] == ("SVC-100", "SVC-200")
    in_play = str([context.get("workingMemory"), context["canonicalFacts"]])
    assert "SVC-200" in in_play and "SVC-100" not in in_play
    assert context["profileFacts"] == {"name": "Josué"}


@pytest.mark.parametrize("earlier", [{"action": "forget"}, {"action": "correct", "replacement": "SVC-200"}])
def test_a_pin_that_would_never_be_sent_is_refused(api, earlier):
    api.turn("Quero o SVC-100", "Certo")
    change(api, value="SVC-100", **earlier)
    refused = change(api, "pin", "svc-100")
    assert (refused.status_code, refused.json()["code"]) == (409, "withdrawn")
    assert change(api, "pin", "SVC-200").status_code < 300
