import json

import pytest

from memory.engine.agents.report_settings import report_settings
from memory.models.projects import Project
from memory.services.projects.settings import apply_settings
from tests.support.clients import ok, run_jobs, sign_in
from tests.support.route_rules import PAGES
from tests.support.traffic import download, page_address

MARCH = "/p/salon/overview/report?first_day=2026-03-01&last_day=2026-03-31"
BOOKED = [{"name": "agendar", "output": {"id": "ag_1001", "status": "confirmado"}}]
REFUSED = [{"name": "agendar", "output": {"error": "payloadword"}}]


@pytest.fixture
def month(api, project):
    """São Paulo is three hours behind UTC, so each end of its March has a turn on either side."""
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()

    def turn(who, at, said="Quero agendar", reply="Certo", **more):
        cost = {"usage": {"promptTokens": 100, "cost": 0.5}, "agent": {"model": "m", "systemPrompt": "promptword"}}
        return api.save(
            **{
                "threadId": who,
                "contactId": who,
                "at": f"2026-{at}:00Z",
                "input": said,
                "output": reply,
                "toolCalls": [],
                "durationMs": 2000,
            }
            | cost
            | more
        )

    turn("ana", "03-01T02:59", toolCalls=BOOKED)
    turn("ana", "03-01T03:00", "Quanto custa?", durationMs=4000)
    ok(api.post("close", {"threadId": "ana"}))
    ok(api.post("feedback", {"id": turn("ana", "03-10T12:00", toolCalls=BOOKED, tags=["vip"])["id"], "rating": 1}))
    turn("bia", "03-20T12:00", reply="Agendado! draftword", toolCalls=REFUSED, gate=True)
    ok(
        api.post(
            "receive",
            {"threadId": "bia", "messageId": "1", "text": "Eu vejo", "role": "attendant", "at": "2026-03-20T12:05:00Z"},
        )
    )
    turn("caio-web", "04-01T02:59", toolCalls=BOOKED, contactId="caio")
    turn("duda", "04-01T03:00", toolCalls=BOOKED)
    ok(api.post("outcomes", {"name": "Agendamentos", "tools": ["agendar"]}))


def test_every_number_of_a_month_is_right_in_sao_paulo_time(month, owner):
    owner.post("/p/salon/settings/report", {"shows_cost": "on", "currency": "R$", "rate": "5,50"})
    page = owner.get(MARCH).context
    assert {line.name: (line.now, line.before) for line in page["lines"]} == {
        "Conversations": (4, 1),
        "Customers": (3, 1),
        "Handled with no attendant": (75, 100),
        "Agendamentos": (2, 1),
        "Handoffs": (1, 0),
        "Mean response": (2.5, 2),
        "Rated good": (1, 0),
        "Rated bad": (0, 0),
        "Replies stopped": (1, 0),
        "Cost": (11, 2.75),
    }
    assert [topic[:2] for topic in page["topics"]] == [("Bookings", 3), ("Prices", 1)]
    assert "Agendamentos,,2,1" in owner.get(f"{MARCH}&format=csv").text


def test_stats_gives_the_same_figures(month, api):
    def stats(group_by, **filters):
        return {row["key"]: row for row in ok(api.get("stats", groupBy=group_by, **filters))["results"]}

    march = stats("month")["2026-03"]
    assert march == stats("", since="2026-03-01", until="2026-04-01")[None] | {"key": "2026-03"}
    figures = [march[name] for name in ("executions", "threads", "handoffs", "withheld", "outcomes", "tokens", "cost")]
    assert figures == [5, 3, 1, 1, {"Agendamentos": 2}, 400, 2]
    assert march["findings"] == {"unbacked_claim": 1, "tool_failed": 1}
    assert list(stats("day"))[:2] == ["2026-02-28", "2026-03-01"]
    keys = {"tag": "vip", "tool": "agendar", "model": "m", "topic": "prices"}
    assert [stats(group_by)[key]["executions"] for group_by, key in keys.items()] == [1, 5, 6, 1]
    assert [row["executions"] for row in stats("version").values()] == [6, 1]
    assert api.get("stats", groupBy="week").status_code == 400


def test_findings_are_listed_by_the_list_filters(month, api):
    [found] = ok(api.get("findings", finding="unbacked_claim", threadId="bia"))["results"]
    assert (found["threadId"], found["source"]) == ("bia", "rule")
    assert ok(api.get("findings", threadId="ana"))["results"] == []


def test_a_client_sees_the_report_and_what_was_said_and_nothing_else(month, api, project):
    client, thread = sign_in(project, "client"), project.threads.get(external_id="bia")
    assert client.get("/", follow=True).request["PATH_INFO"] == "/p/salon/overview/report"
    addresses = [
        page_address(name, {"thread": thread.pk, "turn": 1})
        for name, rule in PAGES.items()
        if rule.startswith("client")
    ]
    seen = "".join(client.get(address).text for address in (*addresses, MARCH, f"{MARCH}&format=csv", "/projects"))
    transcript = download(client.get(f"/p/salon/conversations/{thread.pk}?download=1")).decode()
    assert transcript == download(api.get("export", format="transcript", threadId="bia")).decode()
    assert "[2026-03-20 09:05] Attendant: Eu vejo" in transcript and "Eu vejo" in seen
    assert [
        word for word in ("promptword", "payloadword", "draftword", "Cost", "error this") if word in seen + transcript
    ] == []


def test_the_projects_page_shows_who_needs_attention(api, owner):
    api.turn("Marca", "Agendado!")
    [row] = owner.get("/projects").context["rows"]
    assert (row["month"].conversations, row["errors"], row["needs_attention"]) == (1, 1, True)


SHOWN = {
    "findings": "Unbacked claim",
    "tools": "argumentword",
    "prompt": "promptword",
    "context": "memoryword",
    "settings": "lastTurns",
}


@pytest.mark.parametrize("part", SHOWN)
def test_a_client_sees_the_part_that_the_owner_shows_and_no_other(api, project, owner, part):
    call = {"name": "buscar", "input": {"q": "argumentword"}, "output": []}
    api.save(input="Oi", output="Olá")
    loaded = api.load(input="Marca", profile={"pet": "memoryword"})
    api.save(id=loaded["id"], output="Agendado!", toolCalls=[call], agent={"systemPrompt": "promptword"})
    client, transcript = sign_in(project, "client"), f"/p/salon/conversations/{project.threads.get().pk}"

    def visible():
        seen = client.get(transcript).text + client.get(f"{transcript}/2").text
        return [name for name, word in SHOWN.items() if word in seen], f'href="{transcript}/2"' in seen

    owner.post("/p/salon/settings/report/clients", {"shows": [part]})
    assert visible() == ([part], True)
    owner.post("/p/salon/settings/report/clients")
    assert visible() == ([], False)


def test_the_report_shows_no_figure_until_all_are_whole(month, owner):
    owner.post("/p/salon/settings/report", {"currency": "R$", "rate": "5"})
    assert "Replies stopped" in owner.get(MARCH).text
    apply_settings(project=Project.objects.get(), changes={"timeZone": "UTC"}, actor="ana")
    assert "Replies stopped" not in owner.get(MARCH).text
    assert owner.get(f"{MARCH}&format=csv").status_code == 503
    run_jobs()
    assert "Agendamentos,,2,0" in owner.get(f"{MARCH}&format=csv").text


def test_a_new_price_reaches_the_report_and_every_cost_is_in_the_project_s_currency(api, owner):
    saved = api.save(input="Oi", output="Olá", usage={"promptTokens": 1_000_000}, agent={"model": "ours"})
    assert "unknown" in owner.get("/projects").text
    owner.post("/p/salon/settings/report", {"shows_cost": "on", "currency": "R$", "rate": "5"})
    owner.post("/p/salon/settings/report/price", {"model": "ours", "tokens_in": "2", "tokens_out": "0"})
    run_jobs()
    for address in ("/p/salon/overview/report", "/projects", f"{saved['url']}&panel=io"):
        assert "R$ 10.00" in owner.get(address).text, address
    assert "R$ 1,000.00" in owner.get("/p/salon/overview/versions").text


@pytest.mark.parametrize(
    ("language", "typed", "rate"),
    [
        ("pt-br", "5,432", 5.432),
        ("pt-br", "5.43", 5.43),
        ("pt-br", "3.000", 1),
        ("en", "3,000", 1),
        ("en", "3.001", 3.001),
    ],
)
def test_a_rate_that_can_be_read_in_two_ways_is_refused(owner, language, typed, rate):
    sent = owner.post(
        "/p/salon/settings/report", {"currency": "$", "rate": typed}, headers={"Accept-Language": language}
    )
    assert (report_settings(Project.objects.get().report).rate, "3000" in sent.text) == (rate, rate == 1)


def test_a_prompt_that_holds_the_memory_in_another_form_is_shown_to_a_client_as_its_template(api, project, owner):
    loaded = api.load(input="Oi", profile={"pet": "memoryword"})
    agent = {"systemPrompt": json.dumps(json.loads(loaded["context"]), indent=1), "promptTemplate": "templateword"}
    api.save(id=loaded["id"], output="Olá", agent=agent)
    owner.post("/p/salon/settings/report/clients", {"shows": ["prompt"]})
    seen = sign_in(project, "client").get(f"/p/salon/conversations/{project.threads.get().pk}/1").text
    assert "templateword" in seen and "memoryword" not in seen
