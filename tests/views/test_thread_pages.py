"""The thread list, the thread page and the search box."""

import re
from html import unescape
from typing import get_args
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.engine.debugger.diff import blocks_of
from memory.engine.findings.catalog import TITLES
from memory.engine.findings.check import EvidenceRole, at_turn
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.services.demo import add_demo
from memory.views.threads import listing, panels, timeline
from memory.views.threads.changes import STATE_BLOCKS, field_name
from tests.support.clients import sign_in

HOSTILE = "<script>alert(1)</script>"
HTMX = {"HX-Request": "true"}
PLACES = [
    *(f"panel={panel}" for panel in panels.PANELS),
    *(f"view={view}" for view in ("left-out", "changed", "raw", "replay&preset=productionNano", "replay&maxChars=x")),
    "explain=svc_100",
]


def path_of(saved):
    url = urlsplit(saved["url"])
    return f"{url.path}?{url.query}"


def text_of(response):
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def test_the_demo_is_added_once_and_shows_many_kinds_of_finding(db):
    demo, count = add_demo(), Execution.objects.count()
    assert (add_demo(), Execution.objects.count()) == (demo, count)
    found = Execution.objects.exclude(findings=None).values_list("findings__code", "thread__person_name")
    assert len({code for code, _ in found} & set(TITLES)) >= 11
    assert {name for code, name in found if code == "unbacked_claim"} == {"Lúcia", "Uma", "Beatriz Nogueira"}

    client = sign_in(demo, "owner")
    for execution in Execution.objects.filter(thread__person_name__in=["Bia", "Rui"], turn__gte=2):
        for place in PLACES:
            assert f"Turn {execution.turn}" in text_of(client.get(f"{execution.get_absolute_url()}&{place}"))


def test_what_people_write_stays_text_on_every_page(api, owner):
    names = {"threadId": HOSTILE, "contactId": HOSTILE, "runId": HOSTILE}
    call = {"name": HOSTILE, "input": {HOSTILE: HOSTILE}, "output": [{"id": HOSTILE, HOSTILE: 1}] * 2}
    failed = {"name": "x", "error": HOSTILE}
    api.save(
        **names, input=HOSTILE, output=HOSTILE, toolCalls=[call, failed], tags=[HOSTILE], profile={"name": HOSTILE}
    )
    turn = path_of(api.save(**names, id=api.load(**names)["id"], input=HOSTILE, error=HOSTILE, toolCalls=[call]))
    api.post("save", {**names, "at": HOSTILE})

    pages = [f"{turn}&{place}" for place in (*PLACES, f"explain={HOSTILE}")]
    pages += [f"/p/salon/{page}" for page in ("threads", "threads/refused", f"search?q={HOSTILE}")]
    for page in pages:
        response = owner.get(page)
        assert HOSTILE in text_of(response) and "<script>alert" not in response.text, page


def test_a_failed_save_never_looks_healthy(api, owner):
    loaded = api.load(input="Oi")
    assert "Not saved yet" in text_of(owner.get(path_of(loaded)))
    api.post("save", {"threadId": "t1", "id": loaded["id"], "at": "soon"})
    page = text_of(owner.get(path_of(loaded)))
    assert "save refused" in page and "at must be a time" in page
    assert "A turn was not saved" in text_of(owner.get("/p/salon/threads"))


def test_a_long_result_is_whole_in_the_dashboard(api, owner, monkeypatch):
    turn = path_of(api.turn("Oi", "Olá", ("run_sql", {}, "linha " * 7000 + "THE END")))
    assert "THE END" in owner.get(f"{turn}&panel=tools").text

    monkeypatch.setattr(panels, "_INLINE_CHARS", 100)
    page = owner.get(f"{turn}&panel=tools").text
    assert "THE END" not in page
    assert "THE END" in owner.get(re.search(r'hx-get="([^"]+/calls/0)"', page)[1]).text


def test_a_long_thread_lists_a_window_that_grows_to_a_limit_and_slides(api, owner, monkeypatch):
    monkeypatch.setattr(timeline, "WINDOW", 4)
    monkeypatch.setattr(timeline, "MOST_LISTED", 8)
    turn = [path_of(api.save(input=f"m{number}", output="ok", toolCalls=[])) for number in range(16)][5]

    def windows(end):
        html = owner.get(turn).text
        yield [int(number) for number in re.findall(r'id="turn-(\d+)"', html)]
        while more := re.search(rf'id="{end}-turns"[^>]+data-from="(\d+)" data-to="(\d*)"', html):
            html = owner.get(f"{turn}&from={more[1]}&to={more[2]}").text
            yield [int(number) for number in re.findall(r'id="turn-(\d+)"', html)]

    assert list(windows("earlier")) == [[*range(5, 9)], [*range(1, 9)]]
    assert list(windows("later")) == [[*range(5, 9)], [*range(5, 13)], [*range(9, 17)]]


def test_a_refresh_is_empty_until_anything_on_the_page_changes(api, owner):
    loaded, seen = api.load(input="Oi"), {"Page-Version": "none"}
    changes = {
        "Not saved yet": lambda: None,
        "Save refused": lambda: api.post("save", {"threadId": "t1", "id": loaded["id"], "at": "soon"}),
        "Primeira resposta": lambda: api.save(id=loaded["id"], output="Primeira resposta"),
        "Rated bad": lambda: api.post("feedback", {"id": loaded["id"], "rating": -1}),
        "Segunda pergunta": lambda: api.save(input="Segunda pergunta", output="ok"),
    }
    for words, change in changes.items():
        change()
        response = owner.get(path_of(loaded), headers=seen)
        assert words in response.text
        seen = {"Page-Version": response["Page-Version"]}
        assert owner.get(path_of(loaded), headers=seen).status_code == 204


def test_a_filtered_list_opens_the_turn_that_matched(api, owner):
    api.turn("Cancela", "Não deu", ("cancel_order", {}, {"error": "locked"}))
    api.turn("Ok", "Até")
    api.turn("Oi", "Olá", threadId="healthy")
    page = owner.get("/p/salon/threads?finding=tool_failed").text
    [link] = re.findall(r'class="list-row" href="([^"]+)"', page)
    assert 'data-turn="1"' in owner.get(link).text


def test_the_list_pages_by_cursor(api, owner, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    api.save(threadId="older"), api.save(threadId="newer")
    following = unescape(re.search(r'href="([^"]+)" rel="next"', owner.get("/p/salon/threads").text)[1])
    assert [row["thread"].label for row in owner.get(f"/p/salon/threads{following}").context["rows"]] == ["older"]


def test_an_empty_project_offers_a_curl_line_that_works(api, owner):
    body = re.search(r"-d '(.+?)'", text_of(owner.get("/p/salon/threads")))[1]
    assert api.post("save", body, content_type="application/x-www-form-urlencoded").status_code == 200
    assert len(owner.get("/p/salon/threads").context["rows"]) == 1


@pytest.mark.parametrize("text", ["5511900", "000101", "crm-77", "8841", "BK_9001", "horario", "MARINA"])
def test_the_search_box_finds_a_thread_by_anything_known_of_it(api, owner, text):
    names = {"threadId": "5511900000101", "contactId": "crm-77", "runId": 8841}
    api.turn("Sou a Marina. Tem horário?", "Agendado", ("create_booking", {}, {"bookingId": "bk_9001"}), **names)
    api.turn("Oi", "Olá", threadId="other")
    links = re.findall(r'class="list-row" href="([^"?]+)', owner.get("/p/salon/search", {"q": text}).text)
    assert set(links) == {Execution.objects.get(run_id="8841").thread.get_absolute_url()}


def test_replayed_settings_can_be_applied_to_the_project(api, owner):
    owner.post("/p/salon/replay/apply", {"preset": "productionNano"})
    assert api.load()["visual"]["sentToAgent"]["maxChars"] == 2000


def test_the_preview_stores_nothing(api, owner):
    turn = path_of(api.turn("Jabuticaba", "Ok"))
    assert "Jabuticaba" in text_of(
        owner.get(turn.replace("turn=1", "turn=next"), headers={"HX-Target": "execution", **HTMX})
    )
    assert Execution.objects.count() == 1


def test_times_are_in_the_projects_zone_wherever_the_viewer_is(api, owner, project):
    turn = path_of(api.save(input="Oi", at="2026-03-01T12:00:00Z"))
    owner.cookies["tembory_zone"] = "Asia%2FTokyo"
    for zone, time in (("America/Sao_Paulo", "09:00:00"), ("UTC", "12:00:00")):
        project.settings = {"timeZone": zone}
        project.save()
        assert time in text_of(owner.get(turn))


@pytest.mark.parametrize(
    ("page", "queries"),
    [
        ("/p/salon/threads", 10),
        ("/p/salon/threads/refused", 4),
        ("/p/salon/search?q=bk_1", 39),
        ("", 16),
        ("&panel=tools", 16),
    ],
)
def test_a_page_takes_the_same_queries_however_much_is_stored(api, owner, page, queries):
    counts = []
    for turns in (2, 25):
        for number in range(turns):
            turn = path_of(
                api.turn("Oi", "Ok", ("get_x", {}, {"id": "bk_1"}), threadId=max(3 - number, 0), contactId="ana")
            )
        address = page if page.startswith("/") else turn + page
        owner.get(address)
        with CaptureQueriesContext(connection) as captured:
            assert owner.get(address).status_code == 200
        counts.append(len(captured))
    assert counts == [queries, queries]


def test_what_changed_is_told_in_words(api, owner):
    api.turn("Oi", "Olá", ("get_order", {}, {"orderId": "or_1"}))
    loaded = api.load(input="Quero cancelar o pedido", settings={"blocks": {"freshness": False}, "maxTokens": 900})
    page = text_of(owner.get(f"{path_of(loaded)}&view=changed"))
    for words in ("Turn 1 · Customer Oi", "May need a tool", "succeeded get_order"):
        assert words in page
    assert "freshness: on → off" in page and "maxTokens: none → 900" in page
    assert not re.search("reusableTurns|may_need_tool|True|None", page)


def test_a_customers_own_field_keeps_its_name_among_the_changes(api, owner):
    api.turn("Oi", "Olá", contactId="ana")
    api.save(input="Oi", contactId="ana", profile={"intent": "recall"})
    assert "intent recall" in text_of(owner.get(f"{path_of(api.load(contactId='ana'))}&view=changed"))


def test_every_state_field_in_the_demo_has_words(db):
    add_demo()
    contexts = [blocks_of(load.context) for load in Load.objects.all()]
    fields = {(block, name) for blocks in contexts for block in STATE_BLOCKS for name in blocks.get(block, ())}
    assert len(fields) > 5
    assert [name for block, name in fields if field_name(block, name) == name] == []


def test_a_filter_from_a_chart_is_named_in_words(api, owner):
    page = text_of(owner.get("/p/salon/threads?intent=may_need_tool&toolStatus=error"))
    assert "Intent: May need a tool" in page and "Tool outcome: failed" in page


def test_a_corrected_message_keeps_plain_line_breaks(api, owner, project):
    api.turn("Rua A\nCasa 1", "Ok")
    change = {"action": "correct", "turn": 1, "role": "user", "replacement": "Rua B\r\nCasa 2"}
    owner.post(f"{project.threads.get().get_absolute_url()}/corrections", change)
    assert api.context()["conversationFrame"][0]["user"] == "Rua B\nCasa 2"


def test_a_button_pressed_after_the_session_ended_leads_to_a_page_that_says_so(api, owner):
    user = owner.user
    owner.logout()
    after_signing_in = owner.post("/p/salon/replay/apply", {"preset": "audit"}).url.partition("next=")[2]
    owner.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    assert "Nothing was changed" in owner.get(after_signing_in).text


def test_too_many_tool_calls_are_not_blamed_on_a_field(api, owner, settings):
    settings.MAX_TOOL_CALLS = 1
    api.post("save", {"threadId": "t1", "toolCalls": [{"name": "a"}, {"name": "b"}]})
    assert "Too many tool calls in one turn" in text_of(owner.get("/p/salon/threads/refused"))


def test_a_replaced_value_and_a_cut_field_are_told_in_words(api, owner):
    api.turn("Quero o svc_100", "Ok", ("get_service", {}, {"serviceId": "svc_100"}))
    api.post("facts", {"threadId": "t1", "action": "correct", "value": "svc_100", "replacement": "svc_314"})
    turn = path_of(api.load(input="Oi", settings={"blocks": {"toolReuseGuard": False}}))
    assert "serviceId is svc_314 , not svc_100" in text_of(owner.get(f"{turn}&view=changed"))
    assert "Turns with reusable results" in text_of(owner.get(f"{turn}&view=left-out"))


@pytest.mark.parametrize("role", get_args(EvidenceRole))
def test_every_kind_of_evidence_has_a_link(api, owner, role):
    turn = api.turn("Marca", "Agendado!")
    Finding.objects.update(evidence=[at_turn(1, role, tool="agendar", value="ag_1")])
    for address in (turn["url"], "/p/salon/findings", "/p/salon/findings/unbacked_claim"):
        assert owner.get(address).status_code == 200
