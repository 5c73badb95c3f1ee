import json

import pytest

from memory.engine.errors import Refusal
from memory.formats.export import signed_lines
from memory.models.contacts import ProfileFact
from memory.models.corrections import Correction
from memory.models.projects import Project
from memory.services.projects.settings import apply_settings
from memory.services.store.crypto import signing_key
from memory.services.threads.locking import lock_thread_by_id
from tests.support.clients import Api, ok
from tests.support.traffic import everything_stored, export, fill, records, restore, settle

NOT_EXPORTED = ("Project", "ApiKey", "KeyUse", "AuditEvent", "Job", "Rollup", "QuietCheck")
LOCAL_COLUMNS = ("id", "version", "counted", "needs_counting", "words")


@pytest.fixture
def exported(api, project):
    apply_settings(project=project, changes={"lastTurns": 7}, actor="ana")
    fill(api, project)
    with lock_thread_by_id(project.threads.get(external_id="web-7").pk) as writer:
        for after_turn in (0, 1):
            pin = {"action": "pin", "target": "fact", "key": "k", "value": f"v{after_turn}", "made_by": "ana"}
            writer.add_correction(pinned := Correction(thread=writer.thread, **pin))
            Correction.objects.filter(pk=pinned.pk).update(after_turn=after_turn)
    return export(api)


def emptied(project):
    project.delete()
    fresh = Project.objects.create(slug="salon", name="Salon")
    return fresh, Api.for_project(fresh)


def content():
    """Every stored value but row numbers."""
    row_numbers = {"project_id", "thread_id", "execution_id", "contact_id", "conversation_id", "linked_to_id"}
    row_numbers |= {"collection_id", "note_id", "base_id", "agent_version_id"}
    return {
        table: sorted(
            repr({k: v is None if k in row_numbers else v for k, v in row.items() if k not in LOCAL_COLUMNS})
            for row in rows
        )
        for table, rows in everything_stored(but=NOT_EXPORTED).items()
    }


def test_an_empty_server_gets_every_row_back(project, exported):
    before = content()
    fresh, _ = emptied(project)
    assert restore(fresh, exported) == {"imported": 5, "skipped": 0, "threads": 2, "setAside": 0}
    settle()
    assert content() == before
    assert fresh.settings == {"lastTurns": 7}


def test_the_restored_memory_works_on(project, exported):
    fresh, api = emptied(project)
    restore(fresh, exported)
    loaded = api.load(threadId="5511900000101", contactId="marina")
    profile = json.loads(loaded["context"])["profileFacts"]
    assert (loaded["turn"], profile["plan"], profile["city"]) == (5, "gold", "Recife")
    assert ok(api.post("search", {"query": "horário", "contactId": "marina"}))["results"][0]["turn"] == 1
    assert ok(api.post("search", {"query": "corte", "collections": ["prices"]}))["results"]
    assert ok(api.post(f"executions/{records(exported)[1]['id']}/replay"))["identical"]


def test_importing_twice_or_into_the_source_changes_nothing(project, exported):
    before = everything_stored()
    assert restore(project, exported)["skipped"] == 5
    assert everything_stored() == before
    fresh, _ = emptied(project)
    restore(fresh, exported)
    before = everything_stored()
    assert restore(fresh, exported) == {"imported": 0, "skipped": 5, "threads": 0, "setAside": 0}
    assert everything_stored() == before


def test_a_second_project_on_the_same_server_gets_a_copy(api, other_api, exported):
    shop = Project.objects.get(slug="shop")
    assert [restore(shop, exported)["imported"] for _ in range(2)] == [5, 0]
    assert records(export(api)) == records(exported)
    outputs = [[line.get("output") for line in records(file)] for file in (export(other_api), exported)]
    assert outputs[0] == outputs[1]


def test_a_later_export_adds_what_came_since(api, project, exported):
    api.save(threadId="5511900000101", input="Ainda aí?", output="Sim")
    api.turn("Obrigada", "De nada", threadId="5511900000101")
    later = export(api)
    fresh, api = emptied(project)
    restore(fresh, exported)
    assert restore(fresh, later) == {"imported": 2, "skipped": 4, "threads": 0, "setAside": 0}
    loaded = api.load(threadId="5511900000101")
    assert loaded["turn"] == 6 and "De nada" in loaded["context"]


def test_a_live_thread_of_the_same_name_is_left_alone(project, exported):
    fresh, api = emptied(project)
    api.save(threadId="web-7", input="Someone new", output="Welcome")
    assert restore(fresh, exported)["setAside"] == 1
    assert "Olá" not in api.load(threadId="web-7")["context"]
    assert "Olá" in api.load(threadId="web-7", namespace="imported 1")["context"]
    assert restore(fresh, exported)["imported"] == 0


def test_a_filtered_export_restores_a_thread_that_can_go_on(api, project, exported):
    one_turn = export(api, tool="check_slots")
    fresh, api = emptied(project)
    assert restore(fresh, one_turn)["imported"] == 1
    assert api.turn("Voltei", "Oi", threadId="5511900000101")["turn"] == 5
    ok(api.post("close", {"threadId": "5511900000101"}))


def test_a_changed_or_masked_file_is_refused_whole(api, project, exported):
    Project.objects.update(mask_personal_data=True)
    masked = export(api)
    fresh, _ = emptied(project)
    for file, cause in ((exported.replace(b"Agendado", b"Cancelad"), "changed"), (masked, "masked")):
        with pytest.raises(Refusal, match=cause):
            restore(fresh, file)
    assert not fresh.threads.exists()


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("execution", "turn", -1),
        ("execution", "turn", 99),
        ("execution", "runId", "x" * 300),
        ("execution", "error", "\x00"),
        ("execution", "memo", {"messages": 3}),
        ("execution", "at", "yesterday"),
        ("load", "moment", []),
        ("thread", "externalId", None),
    ],
)
def test_a_signed_record_that_makes_no_sense_names_its_line(api, project, part, name, value):
    api.turn("Oi", "Olá")
    [record] = records(export(api))
    record["restore"][part][name] = value
    fresh, _ = emptied(project)
    with pytest.raises(Refusal, match="Line 2"):
        restore(fresh, b"".join(signed_lines({}, [record], signing_key())))
    assert not fresh.threads.exists()


def test_a_profile_with_a_long_history_comes_back_whole(api, project):
    api.save(input="My name is Ana", output="Hello")
    for visit in range(110):
        api.save(input="Hi", output="Hello", profile={"visits": visit})
    exported, rows = export(api), ProfileFact.objects.count()
    fresh, api = emptied(project)
    for _ in range(2):
        restore(fresh, exported)

    assert api.context()["profileFacts"] == {"name": "Ana", "visits": 109}
    assert ProfileFact.objects.count() == rows


def test_the_report_says_when_a_thread_was_set_aside(project, exported):
    _, api = emptied(project)
    api.save(threadId="web-7", input="Another conversation", output="Hello")
    [note] = ok(api.post("import", exported))["notes"]
    assert "imported 1" in note["reason"] and note["count"] == 1
