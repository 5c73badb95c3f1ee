from tests.support.clients import ok


def diff_of(api, execution):
    return ok(api.get(f"executions/{execution['id']}/diff"))


def test_the_diff_lists_what_entered_left_and_changed_by_block(api):
    api.turn("My name is Ana", "Hello.", ("find_service", {"name": "cut"}, {"serviceId": "svc_100"}))
    api.turn("My name is Bia", "Sorry.", ("find_service", {"name": "cut"}, {"serviceId": "svc_314"}))

    diff = diff_of(api, api.load(input="Thanks", settings={"lastTurns": 1}))

    blocks = {block["block"]: block for block in diff["blocks"]}
    assert (diff["turn"], diff["previousTurn"]) == (3, 2)
    assert diff["settings"] == [{"name": "lastTurns", "before": 10, "after": 1}]
    assert [item["value"] for item in blocks["canonicalFacts"]["entered"]] == ["svc_314"]
    assert [item["value"] for item in blocks["canonicalFacts"]["left"]] == ["svc_100"]
    assert [item["value"] for item in blocks["conversationFrame"]["left"]] == ["My name is Ana", "Hello."]
    assert diff["changed"][0] == {
        "block": "profileFacts",
        "turn": None,
        "label": "name",
        "before": "Ana",
        "after": "Bia",
    }
    assert (blocks["memoryCompression"]["state"], blocks["operationalState"]["state"]) == ("entered", "same")


def test_at_the_first_load_everything_enters(api):
    api.save(input="Hello", output="Hi.", toolCalls=[])

    diff = diff_of(api, api.load())

    assert diff["previousTurn"] is None
    assert {block["state"] for block in diff["blocks"]} == {"entered"}


def test_a_turn_with_no_load_has_no_changes(api):
    api.turn("Hello", "Hi.")

    diff = diff_of(api, api.save(input="Bye", output="Bye."))

    assert (diff["loaded"], diff["blocks"]) == (False, [])


def test_an_id_that_only_moved_to_another_block_has_not_left(api):
    api.turn("Who is free?", "Bia.", ("check_slots", {}, {"providerId": "prv_481"}))
    api.load()

    diff = diff_of(api, api.load(settings={"blocks": {"canonicalFacts": False}}))

    assert diff["left"] == []


def test_a_result_comes_as_a_record_too(api):
    api.turn("Who is free?", "Bia.", ("check_slots", {"day": 5}, {"providerId": "prv_481"}))

    (result,) = [item for item in diff_of(api, api.load())["entered"] if item["block"] == "toolEvidence"]

    assert result["data"] == {"input": {"day": 5}, "status": "success", "output": {"providerId": "prv_481"}}
