import pytest

from memory.models.audit import AuditEvent
from tests.support.clients import ok, run_jobs

PHONE, LID = "5511900000102@s.whatsapp.net", "100000000000007@lid"


@pytest.fixture
def anas_conversation(api):
    api.save(threadId="a", contactId="ana", input="My passport is zebra4471", output="ok", profile={"name": "Ana"})
    api.save(threadId="c", contactId="caio", input="Hello about a passport", output="ok")
    closed = ok(api.post("close", {"threadId": "a"}))
    run_jobs()
    return closed["id"]


def link(api, one, other):
    return ok(api.post("contacts/link", {"contactId": one, "otherContactId": other}))


@pytest.mark.parametrize(
    ("names", "status"),
    [
        ({"contactId": "caio"}, 200),
        ({"threadId": "c"}, 200),
        ({"threadId": "new", "contactId": "caio"}, 200),
        ({"threadId": "ana"}, 200),
        ({"threadId": "a", "namespace": "other"}, 200),
        ({"contactId": "ana", "namespace": "other"}, 200),
        ({"threadId": "a", "contactId": "caio"}, 409),
        ({"threadId": "a", "contactId": "stranger"}, 409),
        ({"threadId": "a", "contactId": "caio", "group": True}, 409),
    ],
)
def test_nothing_of_one_contact_reaches_another(api, anas_conversation, names, status):
    for route, body in (("search", {"query": "passport"}), ("history", {})):
        response = api.post(route, names | body)
        assert response.status_code == status and b"zebra" not in response.content
    assert api.post("history", names | {"open": [anas_conversation]}).status_code in (404, 409)


def test_another_project_sees_nothing_of_a_contact(other_api, anas_conversation):
    assert ok(other_api.post("search", {"contactId": "ana", "query": "passport"}))["results"] == []
    assert other_api.post("history", {"contactId": "ana", "open": [anas_conversation]}).status_code == 404
    assert other_api.get("contacts/ana").status_code == 404


def test_another_contact_cannot_close_a_thread(api, anas_conversation):
    assert api.post("close", {"threadId": "c", "contactId": "ana"}).json()["code"] == "shared_thread"


def test_a_group_and_its_members_private_threads_stay_apart(api, anas_conversation):
    for member, words in (("ana", "Hi all"), ("caio", "My passport is tiger9902")):
        api.save(threadId="g", group=True, contactId=member, input=words, output="ok")
    in_group = {"threadId": "g", "contactId": "ana", "group": True}
    assert "previousConversations" not in api.context(**in_group)
    assert b"zebra" not in api.post("search", in_group | {"query": "passport"}).content
    assert ok(api.post("history", in_group))["results"] == []
    assert b"tiger" not in api.post("search", {"contactId": "ana", "query": "passport"}).content


def test_two_ids_are_separate_until_linked_one_person_after_and_the_link_is_audited(api):
    api.save(
        threadId=PHONE, contactId=PHONE, input="Quero um orçamento de bolo", output="R$ 90", profile={"name": "Bia"}
    )
    ok(api.post("close", {"threadId": PHONE}))

    def known():
        context = api.context(threadId=LID, contactId=LID)
        found = ok(api.post("search", {"contactId": LID, "query": "orcamento"}))["results"]
        earlier = ok(api.post("history", {"contactId": LID}))["results"]
        return context.get("profileFacts"), context.get("previousConversations"), len(found), len(earlier)

    assert known() == (None, None, 0, 0)
    assert link(api, PHONE, LID)["linkedIds"] == [LID]
    assert known() == ({"name": "Bia"}, 1, 1, 1)
    event = AuditEvent.objects.get(area="contact")
    assert "Linked" in event.action and PHONE not in str(event.details)
    ok(api.post("contacts/unlink", {"contactId": PHONE}))
    assert known() == (None, None, 0, 0)


def test_links_join_whole_persons_and_unlinking_one_keeps_the_rest(api):
    link(api, "a", "b")
    link(api, "c", "d")
    assert link(api, "b", "d")["linkedIds"] == ["a", "c", "d"]
    ok(api.post("contacts/unlink", {"contactId": "a"}))
    assert ok(api.get("contacts/d"))["linkedIds"] == ["b", "c"]
    assert api.post("contacts/link", {"contactId": "z", "otherContactId": "z"}).status_code == 400
    assert api.get("contacts/z").status_code == 404


def test_a_contact_is_read_and_changed_and_only_its_profile_reaches_a_load(api):
    api.save(contactId="crm/7", input="My name is Ana Lima", output="Hi", profile={"company": "Acme"})
    change = {"notes": "Owes money", "properties": {"tier": 2}, "profile": {"company": None, "city": "Porto"}}
    contact = ok(api.request("PATCH", "contacts/crm/7", change))
    assert contact["properties"] == {"tier": {"value": "2", "forAi": False}}
    assert {row["key"]: row["source"] for row in contact["profileSources"]} == {"city": "operator", "name": "user"}
    context = api.context()
    assert context["profileFacts"] == {"name": "Ana Lima", "city": "Porto"} and "Owes" not in str(context)
    assert ok(api.request("PATCH", "contacts/crm/7/", {"properties": {"tier": None}}))["properties"] == {}
    assert [row["notes"] for row in ok(api.get("contacts"))["results"]] == ["Owes money"]


def test_a_field_that_a_workflow_keeps_setting_does_not_push_the_others_out(api):
    api.save(contactId="ana", input="My name is Ana", output="Hello", profile={"plan": "gold", "gone": 1})
    ok(api.request("PATCH", "contacts/ana", {"profile": {"gone": None}}))
    for visit in range(110):
        ok(api.request("PATCH", "contacts/ana", {"profile": {"visits": visit}}))

    assert api.context()["profileFacts"] == {"name": "Ana", "plan": "gold", "visits": 109}


def test_linking_to_a_busy_id_keeps_what_was_known_of_the_quiet_one(api):
    api.save(threadId="a", contactId=PHONE, input="Hi", output="Hello", profile={"plan": "gold", "visits": "first"})
    for visit in range(101):
        api.save(threadId="b", contactId=LID, input="Hi", output="Hello", profile={"visits": visit})
    link(api, PHONE, LID)

    assert api.context(threadId="a")["profileFacts"] == {"plan": "gold", "visits": 100}


def test_after_an_unlinking_no_thread_bears_the_other_persons_name(api):
    api.save(threadId="a", contactId="ana", input="Oi", output="Oi")
    api.save(threadId="c", contactId="caio", input="Oi", output="Oi", profile={"name": "Caio"})
    api.save(threadId="d", contactId="dora", input="Oi", output="Oi")
    link(api, "ana", "caio")
    link(api, "ana", "dora")
    ok(api.post("contacts", {"contactId": "ana", "profile": {"name": "Ana Lima"}}))
    for contact_id in ("dora", "ana"):
        ok(api.post("contacts/unlink", {"contactId": contact_id}))
    names = {row["threadId"]: row["name"] for row in ok(api.get("threads"))["results"]}
    assert names == {"a": "Ana Lima", "c": "Caio", "d": None}


@pytest.mark.parametrize(
    "change",
    [
        {"notes": "x" * 20_001},
        {"properties": {f"name{number}": "x" for number in range(100)}},
        {"profile": {f"name{number}": "x" for number in range(101)}},
        {"profile": {" ": "x"}},
        {"properties": {"plan": "x" * 501}},
    ],
)
def test_a_change_past_a_limit_names_its_field_and_changes_nothing(api, change):
    before = ok(api.post("contacts", {"contactId": "ana", "notes": "Kept", "properties": {"plan": "gold"}}))
    refused = api.post("contacts", {"contactId": "ana", "notes": "Lost", **change})
    assert (refused.status_code, [refused.json()["field"]]) == (400, list(change))
    assert ok(api.get("contacts/ana")) == before
