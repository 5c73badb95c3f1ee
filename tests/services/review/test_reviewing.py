from datetime import timedelta

import pytest
from django.db.models import F

from memory.models.findings import Finding
from memory.models.jobs import Job
from memory.models.reviews import ReviewSpending
from tests.support.clients import ok, run_jobs
from tests.support.model import Status

PAGE = "/p/salon/findings/review"
ORDER = ("criar_pedido", {"sabor": "calabresa"}, {"id": "ped_7781"})
WRONG = {"code": "mismatched_value", "rule": 0, "quote": "calabresa", "reason": "O cliente pediu frango."}


@pytest.fixture
def reviewer(loopback, settings):
    settings.AGENT_URL, settings.AGENT_MODEL, settings.AGENT_KEY = loopback.url, "large", "review-key"
    loopback.script({"findings": [WRONG]})
    return loopback


def turn_on(owner, percent=100, cap=100):
    assert owner.post(PAGE, {"enabled": "on", "percent": percent, "daily_cap": cap}).status_code == 302


def order(api, **names):
    return api.turn("Quero uma de frango", "Pedido criado!", ORDER, **names)["id"]


def review_of(api, turn):
    return ok(api.get(f"executions/{turn}/review"))


def test_nothing_goes_to_the_model_until_the_review_is_on(api, reviewer):
    turn = order(api)
    ok(api.post("feedback", {"id": turn, "rating": -1}))
    run_jobs()
    assert not reviewer.requests
    assert api.post(f"executions/{turn}/review").json()["code"] == "review_off"


def test_it_cannot_be_turned_on_without_a_model(owner):
    assert "No model is set" in owner.post(PAGE, {"enabled": "on", "percent": 10, "daily_cap": 5}).text


def test_the_model_reads_the_turn_with_its_context_and_its_finding_is_labelled(api, owner, reviewer):
    api.turn("Moro na Rua Azul", "Anotado.")
    turn_on(owner)
    reviewer.script({"findings": [WRONG, WRONG | {"quote": "quatro queijos"}]})
    turn = order(api)
    assert not reviewer.requests and review_of(api, turn)["status"] == "waiting"
    run_jobs()
    assert all(words in reviewer.prompt() for words in ("Rua Azul", "de frango", "ped_7781", "Pedido criado!"))
    review = review_of(api, turn)
    assert (review["status"], review["model"], review["dropped"]) == ("done", "large", 1)
    (found,) = review["findings"]
    assert (found["source"], found["severity"], found["tool"]) == ("model", "warning", "criar_pedido")
    assert found in api.save(id=turn, tags=["vip"])["findings"]
    run_jobs()
    assert reviewer.keys == ["Bearer review-key"]
    assert "The model saw 1 fault." in owner.get(PAGE).text


def test_the_summary_model_serves_when_no_other_is_set(api, owner, model):
    turn_on(owner)
    model.script({"findings": []})
    turn = order(api)
    run_jobs()
    assert review_of(api, turn)["model"] == "small"


def test_a_bad_rating_is_always_reviewed_with_its_comment(api, owner, reviewer):
    turn_on(owner, percent=0)
    liked, disliked = order(api), order(api, threadId="t2")
    ok(api.post("feedback", {"id": liked, "rating": 1}))
    ok(api.post("feedback", {"id": disliked, "rating": -1, "comment": "Veio errada"}))
    run_jobs()
    assert len(reviewer.requests) == 1 and "Veio errada" in reviewer.prompt()


def test_the_cap_holds_and_a_rated_turn_waits_for_tomorrow(api, owner, reviewer):
    turn_on(owner, cap=5)
    turns = [order(api, threadId=f"t{n}") for n in range(7)]
    run_jobs()
    assert len(reviewer.requests) == 4
    for turn in turns[4:6]:
        ok(api.post("feedback", {"id": turn, "rating": -1}))
    run_jobs(rounds=2)
    assert len(reviewer.requests) == 5 and review_of(api, turns[5])["status"] == "waiting"
    assert api.post(f"executions/{turns[6]}/review").json()["code"] == "review_cap_reached"
    ReviewSpending.objects.update(day=F("day") - timedelta(days=1))
    run_jobs()
    assert review_of(api, turns[5])["status"] == "done"


def test_a_passing_failure_is_tried_again_and_a_lasting_one_is_shown(api, owner, reviewer):
    turn_on(owner, percent=0)
    turn = order(api)
    for steps, status in [
        ((Status(401),), "failed"),
        (("Fine.",), "failed"),
        ((Status(503), {"findings": []}), "done"),
    ]:
        reviewer.script(*steps)
        ok(api.post(f"executions/{turn}/review"))
        run_jobs()
        review = review_of(api, turn)
        assert (review["status"], bool(review["error"])) == (status, status == "failed")
    assert ReviewSpending.objects.get().reviews == 2


def test_a_forgotten_value_does_not_reach_the_model(api, owner, reviewer):
    api.turn("Meu código é ZX99812", "Anotado.")
    turn_on(owner)
    api.turn("Repito: ZX99812", "Certo, ZX99812.", ("buscar", {"codigo": "ZX99812"}, {"codigo": "ZX99812"}))
    ok(api.post("facts", {"threadId": "t1", "action": "forget", "value": "ZX99812"}))
    run_jobs()
    assert "Repito" in reviewer.prompt() and "ZX99812" not in reviewer.prompt()


def test_a_turn_erased_before_its_review_leaves_nothing(api, owner, reviewer):
    turn_on(owner)
    order(api)
    ok(api.post("erase", {"threadId": "t1"}))
    run_jobs()
    assert not reviewer.requests and not Finding.objects.exists()
    assert not Job.objects.filter(status="failed").exists()


def test_a_sentence_is_tried_on_last_week_and_then_judged(api, owner, reviewer):
    api.turn("Dói o dente", "Tome dipirona.")
    api.turn("Obrigado", "De nada.", threadId="t2")
    turn_on(owner)
    reviewer.script({"findings": [{"code": "rule_broken", "rule": 1, "quote": "Tome dipirona", "reason": "Receita."}]})
    address = owner.post("/p/salon/findings/rules/new/sentence", {"text": "Nunca receite remédios."})["Location"]
    run_jobs()
    trial = owner.get(address).context["trial"]
    assert (trial.tried, len(trial.hits), Finding.objects.count()) == (2, 1, 0)
    turn = api.turn("Ainda dói", "Tome dipirona de novo.")["id"]
    run_jobs()
    assert "breaks the rule “Nunca receite remédios.”" in review_of(api, turn)["findings"][0]["message"]
