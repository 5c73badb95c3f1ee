from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.imports import Import, N8nSource
from memory.models.jobs import Job
from memory.services.imports import position
from memory.services.imports.sources import start_due_pulls
from tests.support.clients import run_jobs, sign_in


@pytest.fixture
def connect(owner, n8n, settings):
    settings.PRIVATE_HOSTS = [n8n.url.removeprefix("http://")]

    def submit(**fields):
        form = {"url": f"{n8n.url}/home/workflows", "key": n8n.key, **fields}
        response = owner.post(reverse("import_from_n8n", args=["salon"]), form)
        run_jobs()
        return response

    return submit


def asked():
    return [words.split()[0] for words in Execution.objects.order_by("turn").values_list("input", flat=True)]


def next_pull():
    N8nSource.objects.update(next_pull_at=timezone.now())
    start_due_pulls()
    run_jobs()


def test_one_pull_follows_the_cursor_saves_oldest_first_and_forgets_the_key(connect, n8n):
    for number in range(1, 6):
        n8n.add(number)
    assert connect().status_code == 302
    assert (asked(), N8nSource.objects.count()) == (["#1", "#2", "#3", "#4", "#5"], 0)
    assert Execution.objects.get(turn=2).run_url.startswith(f"{n8n.url}/workflow/")


def test_a_schedule_reads_each_execution_once_and_comes_back_for_unfinished_ones(connect, n8n):
    for number, status in enumerate(["running", "waiting", "success"], 1):
        n8n.add(number, status)
    connect(every_minutes=15)
    assert (asked(), n8n.key in str(list(N8nSource.objects.values()))) == (["#3"], False)
    for number in (1, 2, 4):
        n8n.add(number)
    n8n.fetched.clear()
    next_pull()
    next_pull()
    assert (asked(), n8n.fetched, Import.objects.count()) == (["#3", "#1", "#2", "#4"], [1, 2, 4], 2)


def test_a_pull_goes_on_after_an_outage_and_reports_what_n8n_pruned(connect, n8n):
    for number in (1, 2, 3):
        n8n.add(number)
    n8n.failures = {2: 503, 3: 404}
    connect()
    record = Import.objects.get()
    assert (asked(), n8n.fetched, record.status) == (["#1", "#2"], [1, 2], "done")
    assert (record.done, record.total, record.skips[0]["places"]) == (3, 3, ["execution 3"])


def test_a_schedule_shows_its_failure_and_can_be_stopped(connect, n8n, owner):
    connect(every_minutes=60, workflow_id="all")
    n8n.key = "revoked"
    next_pull()
    assert "rejected the API key" in owner.get(reverse("imports", args=["salon"])).text
    owner.post(reverse("remove_n8n", args=["salon", N8nSource.objects.get().pk]))
    assert not N8nSource.objects.exists()


def test_a_wrong_key_or_address_is_said_at_once(connect, n8n):
    assert "rejected the API key" in connect(key="wrong").text
    assert "did not answer like n8n" in connect(url=f"{n8n.url}/elsewhere").text
    assert not N8nSource.objects.exists()


def test_a_private_address_needs_the_administrator_and_any_address_an_owner(owner, project, n8n):
    address, form = reverse("import_from_n8n", args=["salon"]), {"url": n8n.url, "key": n8n.key}
    assert "TEMBORY_PRIVATE_HOSTS" in owner.post(address, form).text
    assert sign_in(project, "operator").post(address, form).status_code == 403


def test_an_execution_that_was_queued_behind_later_ones_is_read_when_it_appears(connect, n8n):
    for number, status in ((100, "success"), (101, "new"), (102, "new"), (103, "new"), (104, "success")):
        n8n.add(number, status)
    connect(every_minutes=5)
    for number in (None, 102, 103, 101, None):
        if number:
            n8n.add(number)
        next_pull()
    assert n8n.fetched == [100, 104, 102, 103, 101] == [int(words[1:]) for words in asked()]


def test_missing_ids_are_given_up_only_after_a_last_look(connect, n8n, monkeypatch):
    n8n.add(3)
    connect(every_minutes=1440)
    monkeypatch.setattr(position, "_GAP_SECONDS", -1)
    n8n.add(2)
    next_pull()
    assert (asked(), N8nSource.objects.get().gaps) == (["#3", "#2"], [])


def test_an_execution_that_n8n_cannot_return_blocks_no_other_and_is_asked_for_again(connect, n8n, owner):
    for number in (1, 2, 3):
        n8n.add(number)
    n8n.broken = {2}
    connect(every_minutes=5)
    assert asked() == ["#1", "#3"]
    assert "failed to return these executions: 2" in owner.get(reverse("imports", args=["salon"])).text
    n8n.broken = set()
    next_pull()
    assert (asked(), N8nSource.objects.get().error) == (["#1", "#3", "#2"], {})


def test_a_single_pull_names_the_execution_that_never_came(connect, n8n):
    for number in (1, 2):
        n8n.add(number)
    n8n.broken = {1}
    connect()
    record = Import.objects.get()
    assert (asked(), record.status, record.error["details"]) == (["#2"], "failed", {"ids": "1"})


def test_a_pull_waits_as_long_as_n8n_asks(owner, n8n, settings):
    settings.PRIVATE_HOSTS = [n8n.url.removeprefix("http://")]
    n8n.add(1)
    owner.post(reverse("import_from_n8n", args=["salon"]), {"url": n8n.url, "key": n8n.key})
    n8n.failures, before = {1: 429}, timezone.now()
    run_jobs(rounds=1)
    assert Job.objects.get(kind="pull", status="pending").due_at >= before + timedelta(seconds=900)


@pytest.fixture
def three_clients(n8n):
    for number, workflow in enumerate(["clinic", "pizzeria", "estate", "clinic"], 1):
        n8n.add(number, workflow=workflow)


@pytest.mark.usefixtures("three_clients")
@pytest.mark.parametrize(("typed", "words"), [("", "several workflows"), ("Clínica", "no executions of a workflow")])
def test_without_a_known_workflow_nothing_is_pulled_and_the_workflows_are_offered(connect, typed, words):
    page = connect(workflow_id=typed).text
    assert words in page and 'value="pizzeria"' in page and "Agent of estate" in page and 'value="all"' in page
    assert (asked(), N8nSource.objects.count(), Import.objects.count()) == ([], 0, 0)


@pytest.mark.usefixtures("three_clients")
@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("clinic", ["#1", "#4"]),
        ("agent of CLINIC", ["#1", "#4"]),
        ("https://n8n.example/workflow/estate/executions/3", ["#3"]),
        ("all", ["#1", "#2", "#3", "#4"]),
    ],
)
def test_a_workflow_is_named_by_id_name_or_address_and_all_of_them_on_request(connect, typed, read):
    connect(workflow_id=typed)
    assert asked() == read


def test_a_schedule_stays_with_the_only_workflow_when_another_client_arrives(connect, n8n):
    n8n.add(1)
    connect(every_minutes=5)
    n8n.add(2, workflow="pizzeria")
    n8n.add(3)
    next_pull()
    assert asked() == ["#1", "#3"]


def test_a_stored_schedule_that_names_no_workflow_stops_until_the_owner_chooses(connect, n8n):
    n8n.add(1)
    connect(every_minutes=5)
    N8nSource.objects.update(workflow_id="")
    n8n.add(2, workflow="pizzeria")
    next_pull()
    assert (asked(), "several workflows" in N8nSource.objects.get().error["message"]) == (["#1"], True)
    n8n.fetched.clear()
    connect(every_minutes=5, workflow_id="all")
    assert (asked(), n8n.fetched, N8nSource.objects.count()) == (["#1", "#2"], [2], 1)


def test_a_single_pull_that_brings_nothing_has_failed(connect, n8n):
    connect(workflow_id="all")
    n8n.add(1)
    n8n.executions[1]["data"]["redactionInfo"] = {"isRedacted": True}
    connect()
    empty, redacted = Import.objects.order_by("created_at")
    assert (empty.status, redacted.status, "redacted" in redacted.error["details"]["reason"]) == (
        "failed",
        "failed",
        True,
    )
