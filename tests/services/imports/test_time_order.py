import pytest

from memory.models.executions import Execution
from tests.support.clients import ok

HEADER = "session_id,role,content,timestamp\n"


def rows(*numbers, at=""):
    return HEADER + "".join(f"s1,user,Pergunta {n},{at}\ns1,assistant,Resposta {n},{at}\n" for n in numbers)


def in_time_order():
    return list(Execution.objects.filter(saved_at__isnull=False).order_by("at", "turn").values_list("input", flat=True))


def test_chat_memory_with_no_times_goes_before_a_threads_live_turns_in_its_own_order(api):
    api.save(threadId="s1", input="Hoje", output="Oi")
    assert any("placed before" in note["reason"] for note in ok(api.post("import", rows(1, 2)))["notes"])
    later = ok(api.post("import", rows(1, 2, 3)))
    assert (later["saved"], later["merged"], later["duplicate"]) == (1, 0, 2)
    assert in_time_order() == ["Pergunta 1", "Pergunta 2", "Pergunta 3", "Hoje"]
    assert Execution.objects.get(input="Pergunta 3").extras["metadata"] == {"timeEstimated": True}


def test_files_with_no_times_follow_each_other(api):
    for numbers in ((1, 2), (3,), (1, 2, 4)):
        ok(api.post("import", rows(*numbers)))
    assert in_time_order() == [f"Pergunta {n}" for n in (1, 2, 4, 3)]


@pytest.mark.parametrize("again", ["dateOrder=dmy&timeZone=America/Sao_Paulo", "dateOrder=mdy"])
def test_one_file_with_another_zone_or_date_order_is_not_doubled(api, again):
    table = rows(1, 1, 2, at="03/04/2020 10:00")
    ok(api.post("import?dateOrder=dmy", table))
    second = ok(api.post(f"import?{again}", table))
    assert (second["saved"], second["duplicate"], Execution.objects.count()) == (0, 3, 3)
    assert "another time" in second["notes"][-1]["reason"]


@pytest.mark.parametrize("order", [1, -1])
def test_one_moment_written_in_two_ways_is_one_turn(api, order):
    for at in ("2020-03-25T13:00:00Z", "25/03/2020 10:00")[::order]:
        ok(api.post("import?timeZone=America/Sao_Paulo", rows(1, 1, at=at)))
    assert Execution.objects.count() == 2


def test_times_with_no_zone_are_the_projects(api, project):
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()
    ok(api.post("import", rows(1, at="2020-03-25 10:00")))
    assert Execution.objects.get().at.hour == 13


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        (HEADER, "empty_file", "only a header"),
        ("[]", "empty_file", "no messages"),
        (HEADER + "s1,robot,Oi,\n", "nothing_imported", "system. (line 2)"),
    ],
)
def test_an_import_of_nothing_has_failed(api, body, code, words):
    response = api.post("import", body)
    job = response.json()
    assert (response.status_code, job["status"], job["code"], words in job["detail"]) == (400, "failed", code, True)
