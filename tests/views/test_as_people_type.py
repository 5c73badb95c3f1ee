"""Pages take values as people type them, and show them as people read them."""

import csv
import io
import json

import pytest

from memory.models.contacts import Contact
from tests.support.clients import ok, sign_in
from tests.support.forms import form_with
from tests.support.traffic import download

PORTUGUESE = {"Accept-Language": "pt-BR"}
PHONE, TYPED = "5521998761234", "(21) 99876-1234"


@pytest.fixture
def bia(api):
    said = {"input": "Meu CPF é 529.982.247-25", "output": "Obrigada", "tags": ["vip"], "at": "2026-03-01T02:30:00Z"}
    return api.save(threadId=PHONE, contactId=PHONE, profile={"name": "Bia", "email": "bia@example.com"}, **said)


def test_a_typed_phone_leads_to_the_contact_and_erases_nobody_by_itself(bia, owner):
    contact, address = Contact.objects.get(), f"/p/salon/settings/privacy/erase?kind=contact&id={TYPED}"
    assert [row["contact"] for row in owner.get(address).context["others"]] == [contact]
    assert "Bia" in owner.get(f"{contact.get_absolute_url()}/erase").text
    assert f"Perhaps you mean: {PHONE}" in owner.get("/p/salon/export", {"format": "csv", "contactId": TYPED}).text


def test_a_document_finds_its_contact_a_tag_its_turns_and_a_name_the_client_s_conversation(api, bia, owner, project):
    api.save(input="Oi", contactId="caio")
    assert [row["name"] for row in owner.get("/p/salon/contacts?q=52998224725").context["rows"]] == ["Bia"]
    assert len(owner.get("/p/salon/threads/turns?q=VIP").context["rows"]) == 1
    [found] = sign_in(project, "client").get("/p/salon/conversations?q=bia").context["threads"]
    assert found.external_id == PHONE


@pytest.mark.parametrize(("typed", "key"), [("Email", "email"), ("e-mail", "email"), ("Nome", "name")])
def test_a_profile_row_is_one_row_however_it_is_named(api, bia, owner, typed, key):
    address = f"{Contact.objects.get().get_absolute_url()}/profile"
    owner.post(address, {"name": typed, "value": "novo"}, headers=PORTUGUESE)
    assert ok(api.get(f"contacts/{PHONE}"))["profile"] == {"name": "Bia", "email": "bia@example.com"} | {key: "novo"}


def test_a_call_s_dates_have_their_weekday_and_a_structured_reply_is_text(api, owner, project):
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()
    call = ("agendar", {"dia": "2027-01-08"}, {"inicio": "2027-01-10T01:00:00Z", "lote": "2027-13-45"})
    url = api.turn("Marca", json.dumps({"mensagens": [{"texto": "Tudo certo!"}]}), call)["url"]
    tools = owner.get(f"{url}&panel=tools", headers=PORTUGUESE).text.lower()
    assert "sexta-feira" in tools and "sábado, 9 jan, 22:00" in tools
    for address in (f"{url}&panel=conversation", "/p/salon/threads/turns"):
        assert "Tudo certo!" in (page := owner.get(address).text) and "mensagens" not in page


def test_exports_for_people_have_local_times_and_the_comment(api, bia, owner, project):
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()
    ok(api.post("feedback", {"id": bia["id"], "rating": -1, "comment": "Demorou"}))
    [row] = csv.DictReader(io.StringIO(download(api.get("export", format="csv")).decode("utf-8-sig")))
    assert (row["comment"], row["localTime"]) == ("Demorou", "2026-02-28 23:30:00")
    assert "28/02/2026 23:30:00" in download(owner.get("/p/salon/export?format=html", headers=PORTUGUESE)).decode()
    assert "no file was made" in owner.get("/p/salon/export?format=csv&tag=vpi").text


def test_a_collection_is_renamed_unless_the_name_is_taken(api, owner, project):
    for name in ("precos", "horarios"):
        ok(api.post("collections", {"name": name, "text": "O corte custa R$ 80."}))
    page = project.collections.get(name="precos").get_absolute_url()
    for name in ("horarios", "preços"):
        form_with(owner, page, "seen_name").send(owner, name=name)
    assert set(project.collections.values_list("name", flat=True)) == {"preços", "horarios"}
    assert "R$ 80" in api.load(input="Quanto custa o corte?", collections=["preços"])["context"]


def test_the_audit_log_says_what_a_setting_was_and_refuses_swapped_dates(owner):
    form_with(owner, "/p/salon/settings/report", "rate").send(owner, rate="5,5")
    form_with(owner, "/p/salon/settings/whatsapp", "safe_reply").send(owner, safe_reply="Já volto.")
    log = owner.get("/p/salon/settings/audit").text
    assert "rate: 1 → 5.5" in log and "safeReply: none → Já volto." in log
    assert (
        "Swap its two dates" in owner.get("/p/salon/settings/audit?since=2026-02-02&until=2026-01-01&format=csv").text
    )


def test_a_table_s_name_column_names_the_customer_and_never_the_agent(api):
    table = "Telefone;Nome;Remetente;Mensagem\n5511977771111;Robô;bot;Oi!\n5511977771111;Rita Lé;cliente;Abre sábado?\n"
    ok(api.request("POST", "import", table.encode("cp1252"), content_type="text/csv"))
    assert ok(api.get("contacts/5511977771111"))["profile"] == {"name": "Rita Lé"}


@pytest.mark.parametrize(("role", "page"), [("client", "conversations"), ("viewer", "threads")])
def test_a_masked_reader_cannot_spell_out_a_phone_by_searching(api, bia, project, role, page):
    ok(api.post("receive", {"threadId": PHONE, "messageId": "1", "text": "CPF 111.444.777-35"}))
    project.mask_personal_data = True
    project.save()
    reader = sign_in(project, role)
    found = [
        typed
        for typed in ("55219", "98761", "111.44", "bia@ex", "Bi", TYPED)
        if "Bia" in reader.get(f"/p/salon/{page}", {"q": typed}).text
    ]
    assert found == ["Bi", TYPED]


def test_a_client_finds_nobody_by_the_team_s_own_property(api, bia, project):
    ok(api.request("PATCH", f"contacts/{PHONE}", {"properties": {"processo": "proc-7788"}}))
    assert sign_in(project, "client").get("/p/salon/conversations?q=proc-7788").context["threads"] == []


def test_renaming_a_property_to_another_case_keeps_its_value(api, bia):
    for properties in ({"Plano": "ouro"}, {"plano": "prata", "Plano": None}):
        stored = ok(api.request("PATCH", f"contacts/{PHONE}", {"properties": properties}))["properties"]
    assert [held["value"] for held in stored.values()] == ["prata"]
