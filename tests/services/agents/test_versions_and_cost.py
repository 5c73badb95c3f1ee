import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.agents.versions import changed_lines, with_lines
from memory.models.agents import AgentVersion
from tests.support.clients import ok, run_jobs
from tests.support.traffic import tables_holding


def saved(api, **body):
    return ok(api.get(f"executions/{api.save(**{'input': 'Oi', 'output': 'Olá'} | body)['id']}"))


# gpt-4.1-mini costs US$ 0.40 for a million tokens in, 0.10 when cached, and 1.60 out.
@pytest.mark.parametrize(
    "usage",
    [
        {"promptTokens": 1000, "completionTokens": 100, "cachedTokens": 200},
        {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 200}},
        {"input_tokens": 800, "output_tokens": "100", "cache_read_input_tokens": 200},
        [{"promptTokens": 400, "completionTokens": 100}, {"promptTokens": 600, "cachedTokens": 200}],
    ],
)
def test_every_spelling_of_usage_gives_the_same_cost(api, usage):
    turn = saved(api, usage=usage, agent={"model": "gpt-4.1-mini"})
    assert (turn["usage"]["promptTokens"], turn["cost"]) == (1000, pytest.approx(0.0005))


@pytest.mark.parametrize("model", ["models/gemini-2.5-flash", "openai/gpt-4o", "claude-sonnet-4-5-20250929"])
def test_a_model_is_priced_by_the_name_that_n8n_gives_it(api, model):
    assert saved(api, usage={"model": model, "promptTokens": 1000})["cost"] > 0


def test_an_unknown_price_is_unknown_until_the_project_sets_one(api, owner):
    turn = saved(api, usage=[{"model": "sabia-3", "promptTokens": 10**6}, {"model": "x", "cost": 0.5}])
    assert turn["cost"] is None is ok(api.get("stats"))["results"][0]["cost"] is saved(api, input="Mais")["cost"]
    owner.post("/p/salon/settings/report/price", {"model": "sabia-3", "tokens_in": "0,9", "tokens_out": "2"})
    run_jobs()
    assert ok(api.get(f"executions/{turn['id']}"))["cost"] == pytest.approx(1.4)


def test_a_prompt_is_stored_once_and_neither_the_date_nor_the_context_makes_a_version(api):
    versions = []
    for today in ("Hoje é quarta-feira, 30 de dezembro de 2026, 14:05.", "Hoje é sábado, 2 de janeiro de 2027, 9:30."):
        loaded = api.load(input=today[7:12])
        prompt = f"Você atende a Zebrina. Abrimos às 9:00.\n{today}\n"
        turn = saved(api, id=loaded["id"], input=loaded["input"], agent={"systemPrompt": prompt + loaded["context"]})
        assert turn["agent"]["systemPrompt"] == prompt + "{{ memory }}"
        versions.append(turn["agentVersion"])
    assert versions[0] == versions[1] and tables_holding("zebrina") == ["AgentVersion"]
    changes = [{"systemPrompt": prompt.replace("9:00", "8:00") + "{{ memory }}"}, {"model": "o3"}, {"tools": ["book"]}]
    others = [
        saved(api, agent={"systemPrompt": prompt + "{{ memory }}"} | change)["agentVersion"] for change in changes
    ]
    assert len({*versions, *others}) == 4


def test_a_later_save_completes_the_version_and_the_next_turn_joins_it(api, owner):
    partial = {"promptTemplate": "=Seja breve. {{ $json.context }}", "model": "gpt-4.1-mini"}
    first = saved(api, agent=partial)
    whole = saved(api, id=first["id"], agent=partial | {"name": "AI Agent", "tools": ["book"]})
    assert saved(api, input="Mais", agent=partial)["agentVersion"] == whole["agentVersion"]
    assert len(owner.get("/p/salon/overview/versions").context["rows"]) == 1


def test_a_price_in_the_prompt_is_a_source(api):
    link = "https://pay.example.com/l/7Hq2"
    for agent, codes in ((None, ["unsourced_value"]), ({"promptTemplate": f"O link é {link}"}, [])):
        turn = api.save(
            threadId=str(codes),
            input="Como pago?",
            output=f"Por aqui: {link}",
            toolCalls=[],
            agent=agent or {"systemPrompt": "Oi"},
        )
        assert [found["code"] for found in turn["findings"]] == codes


def test_erasure_reaches_a_customer_named_in_a_prompt(api):
    for phone in ("5511987650001", "5511987650002"):
        api.save(
            threadId=phone, contactId=phone, input="Oi", agent={"version": "v1", "systemPrompt": f"Cliente: {phone}"}
        )
    ok(api.post("erase", {"contactId": "5511987650001"}))
    assert tables_holding("87650001") == []
    ok(api.post("erase", {"contactId": "5511987650002"}))
    assert not AgentVersion.objects.exists()


@pytest.mark.parametrize(("turns", "comparison"), [(5, "unsure"), (30, "better")])
def test_the_versions_page_tells_two_versions_apart_only_on_enough_turns(api, owner, turns, comparison):
    for prompt, reply in (("Regra velha", "Agendado!"), ("Regra nova", "Qual dia?")):
        for number in range(turns):
            api.save(
                threadId=f"{prompt}{number}", input="Marca", output=reply, toolCalls=[], agent={"systemPrompt": prompt}
            )
    new, old = owner.get("/p/salon/overview/versions").context["rows"]
    assert (new["comparison"], new["faults"], old["faults"]) == (comparison, 0, 100)
    assert owner.get(new["version"].get_absolute_url()).context["changes"] == [
        ("-", "Regra velha"),
        ("+", "Regra nova"),
    ]
    assert len(owner.get("/p/salon/overview").context["executions_chart"]["marks"]) == 2


@given(st.text("ab\n"), st.text("ab\n"))
def test_a_prompt_comes_back_from_its_changed_lines(stored, prompt):
    assert with_lines(stored, changed_lines(stored, prompt)) == prompt
