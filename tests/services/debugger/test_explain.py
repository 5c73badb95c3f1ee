import pytest

from tests.support.clients import Api, ok

SLOTS = ("check_slots", {"day": "friday"}, {"slots": [{"providerId": "prv_481"}], "room": "Sala Açaí", "open": True})


def explained(api, value, **load):
    return ok(api.get(f"executions/{api.load(**load)['id']}/explain", value=value))


def small_talk(api, turns):
    for n in range(turns):
        api.save(input=f"Nice weather {n}", output="It is.", toolCalls=[])


def test_a_sent_id_has_its_blocks_and_its_source(api):
    api.turn("Who is free?", "Bia, prv_481.", SLOTS)

    found = explained(api, "prv_481")

    assert (found["inContext"], found["reason"], found["keptBy"]) == (True, None, None)
    assert found["blocks"] == ["canonicalFacts", "toolEvidence", "conversationFrame"]
    assert [(s["turn"], s["tool"], s["path"], s["origin"]) for s in found["sources"]] == [
        (1, "check_slots", "slots[0].providerId", "output"),
        (1, None, None, "assistant"),
    ]


def test_text_is_found_whatever_its_case_and_accents_but_an_id_only_whole(api):
    api.turn("Who is free?", "Bia.", SLOTS)

    assert explained(api, "sala  ACAI")["sources"][0]["path"] == "room"
    assert explained(api, "prv_48")["reason"] == "never_stored"


def test_an_id_that_the_agent_made_up_was_never_stored(api):
    api.turn("Who is free?", "Bia.", SLOTS)
    saved = api.turn("Book", "Booked.", ("book", {"providerId": "prv_123"}, {"ok": True}))
    api.turn("Again", "prv_123 it is.")

    found = ok(api.get(f"executions/{saved['id']}/explain", value="prv_123"))

    assert (found["inContext"], found["reason"], found["sources"]) == (False, "never_stored", [])
    assert [(s["turn"], s["origin"]) for s in found["seenLater"]] == [(2, "input")]


@pytest.mark.parametrize(
    ("settings", "reason", "kept_by"),
    [
        ({"maxChars": 500}, "budget", {"maxChars": 2000}),
        ({"maxTokens": 125}, "budget", {"maxChars": 2000, "maxTokens": 500}),
        ({"lastTools": 0}, "window", {"lastTools": 5}),
        ({"toolTtlSeconds": 0}, "expired", {"toolTtlSeconds": 3600}),
        ({"blocks": {"toolEvidence": False}}, "disabled", {"blocks": {"toolEvidence": True}}),
        ({"lastTools": 0, "maxChars": 500}, "window", {"lastTools": 5, "maxChars": 2000}),
    ],
)
def test_what_was_left_out_has_a_reason_and_settings_that_really_keep_it(api, settings, reason, kept_by):
    api.turn("Who is free? " * 20, "Bia. " * 20, SLOTS)
    loaded = api.load(settings=settings)

    found = ok(api.get(f"executions/{loaded['id']}/explain", value="Sala Açaí"))

    assert (found["inContext"], found["reason"], found["keptBy"]) == (False, reason, kept_by)
    assert "Sala Açaí" in ok(api.post(f"executions/{loaded['id']}/replay", {"settings": kept_by}))["context"]


def test_the_end_of_an_old_reply_is_outside_the_window(api):
    api.turn("Tell me more", "Well, " * 50 + "I keep bees")
    small_talk(api, 12)

    found = explained(api, "keep bees")

    assert (found["reason"], found["keptBy"]) == ("window", {"lastTurns": 20})
    assert found["sources"][0]["origin"] == "assistant"


def test_a_replaced_id_names_what_replaced_it(api):
    for service in ("svc_100", "svc_314"):
        api.turn(
            "Which?", "Found.", ("find_service", {"name": "cut"}, {"serviceId": service, "room": f"{service[-1]} east"})
        )

    found = explained(api, "svc_100")

    assert (found["reason"], found["replacedBy"]) == (
        "superseded",
        {"value": "svc_314", "turn": 2, "tool": "find_service"},
    )
    assert explained(api, "0 east")["reason"] == "superseded"


def test_the_far_end_of_a_huge_result_is_found_although_no_budget_sends_it(api):
    api.turn("Log?", "Long.", ("read_log", {}, "all is well. " * 5000 + "disk failure"))

    found = explained(api, "disk failure")

    assert (found["reason"], found["keptBy"], found["sources"][0]["tool"]) == ("budget", None, "read_log")


def test_a_turn_with_no_load_says_so(api):
    api.turn("Who is free?", "Bia.", SLOTS)
    saved = api.save(input="Thanks", output="Welcome.")

    found = ok(api.get(f"executions/{saved['id']}/explain", value="prv_481"))

    assert (found["loaded"], found["inContext"], found["sources"][0]["turn"]) == (False, False, 1)


@pytest.mark.parametrize("value", ["", "  ", "\u0301", "x" * 2001])
def test_a_missing_or_huge_value_is_refused(api, value):
    response = api.get(f"executions/{api.load()['id']}/explain", value=value)

    assert (response.status_code, response.json()["field"]) == (400, "value")


@pytest.mark.parametrize(("method", "route"), [("GET", "explain?value=x"), ("GET", "diff"), ("POST", "replay")])
def test_the_debugger_needs_a_read_key_of_the_same_project(api, other_api, project, method, route):
    path = f"executions/{api.load()['id']}/{route}"

    assert other_api.request(method, path).status_code == 404
    assert Api.for_project(project, ["memory"]).request(method, path).status_code == 403
    assert Api.for_project(project, ["read"]).request(method, path).status_code == 200


def test_a_forgotten_value_says_so_and_what_was_sent_before_still_replays(api):
    api.turn("Who is free?", "Bia.", SLOTS)
    before = api.load()
    ok(api.post("facts", {"threadId": "t1", "action": "forget", "value": "prv_481"}))

    assert explained(api, "prv_481")["reason"] == "forgotten"
    assert ok(api.get(f"executions/{before['id']}/explain", value="prv_481"))["inContext"]
    assert ok(api.post(f"executions/{before['id']}/replay"))["identical"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"action": "forget", "turn": 1, "role": "user"}, "forgotten"),
        ({"action": "correct", "turn": 1, "role": "user", "replacement": "I keep hens"}, "superseded"),
        ({"action": "reset"}, "forgotten"),
    ],
)
def test_words_that_an_operator_took_away_say_so(api, change, reason):
    api.turn("I keep bees", "How nice.")
    ok(api.post("facts", {"threadId": "t1", **change}))

    assert explained(api, "bees")["reason"] == reason


def test_a_closed_conversation_says_so(api):
    api.turn("Who is free?", "Bia.", SLOTS)
    ok(api.post("close", {"threadId": "t1"}))

    found = explained(api, "prv_481")

    assert (found["reason"], found["sources"][0]["tool"]) == ("closed", "check_slots")
