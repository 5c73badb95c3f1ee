import uuid

import pytest

from memory.models.executions import Execution
from tests.support.clients import Api, ok


def test_a_rating_is_stored_replaced_and_works_as_a_filter(api):
    first, _ = api.turn("Oi", "Olá"), api.turn("Tchau", "Até")
    rated = ok(api.post("feedback", {"id": first["id"], "rating": -1, "comment": "Rude"}))
    assert (rated["turn"], rated["rating"], rated["comment"]) == (1, -1, "Rude")
    assert [found["id"] for found in ok(api.get("executions", rating="-1"))["results"]] == [first["id"]]
    assert ok(api.post("feedback", {"id": first["id"], "rating": "1"}))["comment"] is None
    assert ok(api.get("executions", rating="-1"))["results"] == []


def test_a_rating_outlives_a_later_save(api):
    loaded = api.load(input="Oi")
    ok(api.post("feedback", {"id": loaded["id"], "rating": 1}))
    api.save(id=loaded["id"], output="Olá")
    assert Execution.objects.get().rating == 1


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        *(({"rating": rating}, "rating") for rating in (0, 5, True, None, "good", [1])),
        *(({"id": value}, "id") for value in (None, 7, "undefined")),
        *(({"comment": comment}, "comment") for comment in ({}, "x" * 5001)),
    ],
)
def test_bad_input_is_refused_by_field(api, wrong, field):
    response = api.post("feedback", {"id": str(uuid.uuid4()), "rating": 1} | wrong)
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_only_a_memory_key_of_the_same_project_may_rate(api, other_api, project):
    body = {"id": api.turn("Oi", "Olá")["id"], "rating": 1}
    assert other_api.post("feedback", body).status_code == 404
    assert Api.for_project(project, ["read"]).post("feedback", body).status_code == 403
    assert Execution.objects.get().rating is None
