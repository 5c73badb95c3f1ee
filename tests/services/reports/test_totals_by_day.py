"""Whatever happens to a project's turns, the report's totals say what a count of those turns says."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from uuid import uuid4

from django.db.models import Q
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models.executions import Execution
from memory.models.projects import Project
from memory.services.projects.settings import apply_settings
from memory.services.reports import client_report
from memory.services.reports.client_report import Days
from memory.services.threads import totals
from memory.services.threads.locking import lock_thread_by_id
from tests.support.clients import Api, run_jobs

FIRST = datetime(2026, 2, 26, tzinfo=UTC)
DAYS = [date(2026, 2, 25) + timedelta(step) for step in range(8)]
NAMES = st.sampled_from("abc")
SAVES = st.tuples(
    st.just("save"), NAMES, NAMES | st.none(), st.integers(0, 5 * 24), st.sampled_from(["Quanto custa?", "Oi"])
)
STEPS = st.one_of(
    SAVES,
    st.tuples(st.sampled_from(["close", "handoff", "unlink", "delete"]), NAMES),
    st.tuples(st.just("link"), NAMES, NAMES),
    st.tuples(st.just("zone"), st.sampled_from(["America/Sao_Paulo", "Asia/Kolkata"])),
)


def take(api, project, step):
    match step:
        case "save", thread, contact, hours, said:
            at = (FIRST + timedelta(hours=hours)).isoformat()
            names = {"threadId": thread, "contactId": contact, "messageId": uuid4().hex, "group": thread == "c"}
            api.post("save", names | {"at": at, "input": said, "output": "Certo"})
        case "close", thread:
            api.post("close", {"threadId": thread})
        case "handoff", thread:
            api.post("handoff", {"threadId": thread, "to": "attendant"})
        case "link", one, other:
            api.post("contacts/link", {"contactId": one, "otherContactId": other})
        case "unlink", contact:
            api.post("contacts/unlink", {"contactId": contact})
        case "delete", name:
            for thread in project.threads.filter(external_id=name):
                with lock_thread_by_id(thread.pk) as writer:
                    writer.delete_turns(Q(), 1)
        case "zone", zone:
            apply_settings(project=project, changes={"timeZone": zone}, actor="ana")


def subjects(turn):
    conversation = turn.thread.conversations.filter(first_turn__lte=turn.turn).latest("first_turn").pk
    return {
        ("turn", turn.pk),
        ("thread", turn.thread_id),
        ("conversation", conversation),
        ("person", turn.contact.person_id if turn.contact else -turn.thread_id),
        ("helped" if turn.handed_off else "", conversation),
        (turn.topic, turn.thread_id),
    }


@settings(max_examples=25)
@given(st.lists(SAVES, min_size=4, max_size=6), st.lists(STEPS, min_size=4, max_size=12))
def test_the_totals_equal_a_count_of_the_turns(db, saves, steps):
    project = Project.objects.create(slug=uuid4().hex, name="Salon")
    api = Api.for_project(project)
    for step in (*saves, *steps):
        take(api, project, step)
        totals.count_executions()
    run_jobs()
    assert totals.catch_up(project)
    turns = [
        (turn.at.astimezone(project.zone).date(), subjects(turn)) for turn in Execution.objects.filter(project=project)
    ]
    for days in (Days(first, last) for first in DAYS[:-2] for last in DAYS[::2] if first <= last):
        found = Counter(kind for kind, _ in set().union(*(seen for day, seen in turns if day in days.each)))
        report = client_report.report(project, days)
        assert (report.figures.executions, report.customers) == (found["turn"], found["person"])
        assert (report.conversations, report.conversations - report.by_agent_alone) == (
            found["conversation"],
            found["helped"],
        )
        assert dict(client_report.topics(project, days)).get("prices", 0) == found["prices"]
        assert client_report.active_threads(project, [days]) == [found["thread"]]
