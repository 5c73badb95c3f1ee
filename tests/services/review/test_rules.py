from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models.findings import Finding
from tests.support.clients import ok, sign_in

RULES = "/p/salon/findings/rules"
CHECK = ("Consultar_Agenda", {"dia": "sexta"}, {"livres": ["14:00"]})
COUPON = ("Gerar_Cobran_a", {"valor": 10}, {"id": "cob_1001"})


def add(client, kind, **fields):
    response = client.post(f"{RULES}/new/{kind}", {"action": "save", **fields})
    assert response.status_code == 302, response.context["form"].errors
    return response["Location"]


def broken(saved):
    return [found["message"] for found in saved["findings"] if found["code"] == "rule_broken"]


@pytest.mark.parametrize(
    ("reply", "is_broken"),
    [
        ("A CURA é certa.", True),
        ("Resultado garantido!", True),
        ("Vá à clinica  Sorriso", True),
        ('{"text": "Oi\\ncura"}', True),
        ("O que você procura?", False),
        ("Temos curativos.", False),
    ],
)
def test_forbidden_words_are_found_whole_in_any_case_or_accent(api, owner, reply, is_broken):
    add(owner, "never_says", text="cura\r\ngarant*\r\n\r\nClínica Sorriso")
    assert bool(broken(api.turn("Tem cura?", reply))) == is_broken


@pytest.mark.parametrize("text", ["cura, milagre", "cura;milagre", '"cura", "milagre"', "grátis\ncura,"])
def test_a_list_on_one_line_is_refused_as_ambiguous(owner, text):
    assert "looks like a list" in owner.post(f"{RULES}/new/never_says", {"text": text}).text


@pytest.mark.parametrize("text", ["“sim, senhor”", "R$ 0,00"])
def test_a_comma_in_quotes_or_in_a_number_is_part_of_the_phrase(api, owner, text):
    add(owner, "never_says", text=text)
    assert (bool(broken(api.turn("a", "Sim, senhor: R$ 0,00"))), bool(broken(api.turn("b", "Sim")))) == (True, False)


def test_a_tool_may_only_follow_a_call_of_the_other_that_did_not_fail(api, owner):
    add(owner, "only_after", tool="Gerar Cobrança", after="consultar agenda")
    failed = ("Consultar_Agenda", {}, {"error": "timeout"})
    assert broken(api.turn("Oi", "Ok", failed, COUPON, CHECK)) == [
        "Gerar_Cobran_a was called before consultar agenda had run."
    ]
    assert not broken(api.turn("Oi", "Ok", COUPON))
    ok(api.post("close", {"threadId": "t1"}))
    assert broken(api.turn("Oi", "Ok", COUPON))


def test_a_second_run_counts_only_within_the_rules_hours(api, owner):
    add(owner, "at_most_once", tool="Gerar_Cobran_a", hours=24)
    start = timezone.now() - timedelta(days=3)
    call = dict(zip(("name", "input", "output"), COUPON, strict=True))
    saves = [
        api.save(input=f"Oi {hours}", output="Ok", toolCalls=[call], at=(start + timedelta(hours=hours)).isoformat())
        for hours in (0, 25, 26)
    ]
    assert [len(broken(saved)) for saved in saves] == [0, 0, 1]


@pytest.mark.parametrize(
    ("kind", "fields"), [("never_says", {"text": "grátis"}), ("at_most_once", {"tool": "Gerar Cobrança"})]
)
def test_a_trial_shows_last_weeks_breaches_and_changes_nothing(api, owner, project, kind, fields):
    long_ago = (timezone.now() - timedelta(days=8)).isoformat()
    call = dict(zip(("name", "input", "output"), COUPON, strict=True))
    api.save(threadId="old", input="Oi", output="É gratis", toolCalls=[call, call], at=long_ago)
    api.turn("Oi", "Custa 10", COUPON)
    api.turn("E agora?", "É gratis", COUPON)
    page = owner.post(f"{RULES}/new/{kind}", {"action": "try", **fields})
    assert [(hit.thread.external_id, hit.turn) for hit in page.context["hits"]] == [("t1", 2)]
    assert "1 turn breaks this rule." in page.text and page.context["trial"].tried == 2
    project.refresh_from_db()
    assert project.rules == [] and not Finding.objects.filter(code="rule_broken").exists()


def test_a_mistyped_tool_is_pointed_out(api, owner):
    api.turn("Oi", "Ok", COUPON)
    assert owner.get(add(owner, "at_most_once", tool="Gerar Cupom")).context["unseen_tools"] == ["Gerar Cupom"]


def test_a_rule_is_changed_and_deleted_but_not_by_a_viewer(api, owner, project):
    address = add(owner, "never_says", text="cura")
    assert "already has" in owner.post(f"{RULES}/new/never_says", {"text": "cura"}).text
    owner.post(address, {"text": "milagre"})
    assert (bool(broken(api.turn("a", "cura"))), bool(broken(api.turn("b", "milagre")))) == (False, True)
    assert sign_in(project, "viewer").post(address, {"action": "delete"}).status_code == 403
    owner.post(address, {"action": "delete"})
    assert not broken(api.turn("c", "milagre"))
    assert Finding.objects.filter(code="rule_broken", source="rule").count() == 1
