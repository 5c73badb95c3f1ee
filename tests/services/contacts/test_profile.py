from memory.services.contacts import profiles
from tests.support.clients import ok


def test_a_value_forgotten_where_it_was_given_reaches_no_other_thread(api):
    api.save(threadId="a", contactId="ana", input="Hi", output="Hello", profile={"code": "ZX-99812", "plan": "gold"})
    ok(api.post("facts", {"threadId": "a", "action": "forget", "value": "ZX-99812"}))

    assert api.context(threadId="b", contactId="ana")["profileFacts"] == {"plan": "gold"}


def test_a_field_that_keeps_changing_does_not_push_the_others_out(api, monkeypatch):
    monkeypatch.setattr(profiles, "_ROWS_READ", 5)
    api.save(input="My name is Ana", output="Hello", profile={"plan": "gold"})
    for visit in range(12):
        api.save(input="Hi", output="Hello", profile={"visits": visit})

    assert api.context()["profileFacts"] == {"name": "Ana", "plan": "gold", "visits": 11}
